//! Working memory that outlives a pass.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic on another thread has lost the device already; what the lock guards stays usable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default + Send> Pool<T> {
    pub fn take(&self) -> T {
        lock(&self.0).pop().unwrap_or_default()
    }

    pub fn give(&self, items: impl IntoIterator<Item = T>) {
        lock(&self.0).extend(items);
    }

    pub fn borrow(&self, work: impl FnOnce(&mut T)) {
        let mut item = self.take();
        work(&mut item);
        self.give([item]);
    }
}
