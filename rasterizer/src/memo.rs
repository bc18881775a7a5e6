//! Remembers the results of a function.

use std::hash::Hash;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::pool::lock;

/// With this many results it starts afresh.
const CAPACITY: usize = 256;

pub struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn contains(&self, key: &K) -> bool {
        lock(&self.0).contains_key(key)
    }

    /// Other threads do not wait for `make`, so it may run twice for one key.
    pub fn get<E>(&self, key: K, make: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(value) = lock(&self.0).get(&key) {
            return Ok(value.clone());
        }
        let (value, mut values) = (make()?, lock(&self.0));
        if values.len() == CAPACITY {
            values.clear();
        }
        Ok(values.entry(key).or_insert(value).clone())
    }
}
