//! A map that only grows, so that looking something up takes no lock.

use std::sync::OnceLock;

const BUCKETS: usize = 64;

type Link<K, V> = OnceLock<Box<Entry<K, V>>>;

struct Entry<K, V> {
    key: K,
    value: OnceLock<V>,
    next: Link<K, V>,
}

pub struct Cache<K, V>([Link<K, V>; BUCKETS]);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self([const { OnceLock::new() }; BUCKETS])
    }
}

impl<K: Copy + Eq + std::hash::Hash, V> Cache<K, V> {
    /// The value for `key`. Only the first caller runs `make`, and others who want that key wait for it.
    #[inline]
    pub fn get_or_init(&self, key: K, make: impl FnOnce() -> V) -> &V {
        use std::hash::BuildHasher;
        let mut link = &self.0[rustc_hash::FxBuildHasher.hash_one(key) as usize % BUCKETS];
        loop {
            let entry = link.get_or_init(|| Box::new(Entry { key, value: OnceLock::new(), next: OnceLock::new() }));
            if entry.key == key {
                return entry.value.get_or_init(make);
            }
            link = &entry.next;
        }
    }
}
