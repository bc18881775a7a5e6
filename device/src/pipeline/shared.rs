//! Shares equal objects for as long as somebody uses them.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::lock;

/// Objects by the hash of their key. When hashes collide, the newer object is the one that is shared.
pub(super) struct Shared<T>(Mutex<FxHashMap<u64, Weak<T>>>);

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Shared<T> {
    pub fn find(&self, key: impl Hash, has_key: impl FnOnce(&T) -> bool) -> Option<Arc<T>> {
        let object = lock(&self.0).get(&FxBuildHasher.hash_one(key))?.upgrade()?;
        has_key(&object).then_some(object)
    }

    pub fn insert(&self, key: impl Hash, object: &Arc<T>) {
        let mut objects = lock(&self.0);
        if objects.len() == objects.capacity() {
            objects.retain(|_, object| object.strong_count() > 0);
            // Room for as many again keeps the cost of these sweeps constant for each insertion.
            let live = objects.len();
            objects.reserve(live);
        }
        objects.insert(FxBuildHasher.hash_one(key), Arc::downgrade(object));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn objects_are_shared_while_they_live_and_forgotten_after() {
        let (shared, kept) = (Shared::default(), Arc::new(0));
        shared.insert(0, &kept);
        (1..10_000).for_each(|number| shared.insert(number, &Arc::new(number)));
        assert!(Arc::ptr_eq(&shared.find(0, |_| true).unwrap(), &kept));
        assert!(shared.find(0, |_| false).is_none());
        assert!(shared.find(9_999, |_| true).is_none());
        assert!(lock(&shared.0).capacity() < 64);
    }
}
