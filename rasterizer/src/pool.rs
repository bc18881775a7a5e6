//! Working memory that outlives a pass, and threads that borrow it.

use std::sync::atomic::{AtomicUsize, Ordering};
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

    /// Runs `work` on this thread and on others of the current thread pool, `most` in all, each with an item.
    pub fn share(&self, most: usize, work: impl Fn(&mut T) + Sync) {
        let run = || {
            let mut item = self.take();
            work(&mut item);
            self.give([item]);
        };
        rayon::in_place_scope(|scope| {
            (1..most.min(rayon::current_num_threads())).for_each(|_| scope.spawn(|_| run()));
            run();
        });
    }

    /// Calls `work` for each of `tasks`. A thread begins with a run of its own, the same every time, so that its cache
    /// holds what they share; then it helps with the others'.
    pub fn for_each<Task: Sync>(&self, tasks: &[Task], work: impl Fn(&mut T, &Task) + Sync) {
        #[repr(align(128))]
        struct Run<'a, Task>(&'a [Task], AtomicUsize);

        let runs = tasks.chunks(tasks.len().div_ceil(rayon::current_num_threads()).max(1));
        let runs = Vec::from_iter(runs.map(|tasks| Run(tasks, AtomicUsize::new(0))));
        self.share(tasks.len(), |item| {
            let own = rayon::current_thread_index().unwrap_or(0) % runs.len().max(1);
            for Run(tasks, next) in runs[own..].iter().chain(&runs[..own]) {
                while next.load(Ordering::Relaxed) < tasks.len()
                    && let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed))
                {
                    work(item, task);
                }
            }
        });
    }
}
