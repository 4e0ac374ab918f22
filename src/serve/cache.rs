//! The cache of converted pages: what is stored, for how long, and in memory or in Redis.

use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::entry::Entry;
use super::freshness::Lifetimes;
use super::redis::Redis;

const MAX_MEMORY_BYTES: u64 = 128 << 20;

/// `mdproxy:` and the SHA-256 of the URL and of whatever else decides the page.
pub(super) fn key(parts: &[&[u8]]) -> String {
    Sha256::digest(parts.join(&b'\n')).iter().fold("mdproxy:".to_owned(), |mut key, byte| {
        let _ = write!(key, "{byte:02x}");
        key
    })
}

pub(super) struct Cache {
    store: Store,
    pub(super) lifetimes: Lifetimes,
}

enum Store {
    Memory(moka::future::Cache<String, Kept>),
    Redis(Arc<Redis>),
}

/// An entry, and for how long it is kept.
type Kept = (Arc<Entry>, Duration);

struct Retention;

impl moka::Expiry<String, Kept> for Retention {
    fn expire_after_create(&self, _: &String, kept: &Kept, _: Instant) -> Option<Duration> {
        Some(kept.1)
    }

    fn expire_after_update(&self, _: &String, kept: &Kept, _: Instant, _: Option<Duration>) -> Option<Duration> {
        Some(kept.1)
    }
}

impl Cache {
    pub(super) fn new(redis: Option<Arc<Redis>>, lifetimes: Lifetimes) -> Self {
        let weigh = |_: &String, (entry, _): &Kept| u32::try_from(entry.size()).unwrap_or(u32::MAX);
        let memory = || moka::future::Cache::builder().weigher(weigh).max_capacity(MAX_MEMORY_BYTES);
        let store = redis.map_or_else(|| Store::Memory(memory().expire_after(Retention).build()), Store::Redis);
        Self { store, lifetimes }
    }

    pub(super) fn redis(&self) -> Option<&Redis> {
        if let Store::Redis(redis) = &self.store { Some(redis) } else { None }
    }

    /// The stored entry, fresh or not.
    pub(super) async fn get(&self, key: &str) -> Option<Arc<Entry>> {
        match &self.store {
            _ if self.lifetimes.ttl.is_zero() => None,
            Store::Memory(cache) => cache.get(key).await.map(|(entry, _)| entry),
            Store::Redis(redis) => Entry::decode(redis.get(key).await?.into()).map(Arc::new),
        }
    }

    /// Stores the entry, and says whether it could be of any use again.
    pub(super) async fn put(&self, key: &str, entry: &Arc<Entry>) -> bool {
        let retention = self.lifetimes.retention(&entry.receipt(), !entry.conditions().is_empty());
        if self.lifetimes.ttl.is_zero() || retention.is_zero() || entry.is_provisional || !entry.is_shareable() {
            return false;
        }
        match &self.store {
            Store::Memory(cache) => cache.insert(key.to_owned(), (Arc::clone(entry), retention)).await,
            Store::Redis(redis) => redis.set(key, &entry.encode(), retention).await,
        }
        true
    }

    pub(super) async fn remove(&self, key: &str) {
        match &self.store {
            Store::Memory(cache) => cache.invalidate(key).await,
            Store::Redis(redis) => redis.remove(key).await,
        }
    }
}
