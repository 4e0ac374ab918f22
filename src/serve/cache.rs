//! The cache of converted pages, and the sharing of one fetch among concurrent misses.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::entry::Entry;
use super::failure::Failure;
use super::store::Store;

/// `mdproxy:` and the SHA-256 of the URL and of whatever else decides the page.
pub(super) fn key(parts: &[&[u8]]) -> String {
    Sha256::digest(parts.join(&b'\n')).iter().fold("mdproxy:".to_owned(), |mut key, byte| {
        let _ = write!(key, "{byte:02x}");
        key
    })
}

/// `None` where the origin's response went to one client as it came.
type Outcome = Result<Option<Arc<Entry>>, Failure>;

pub(super) struct Cache {
    pub(super) store: Store,
    is_on: bool,
    under_way: Mutex<HashMap<String, Weak<OnceCell<Outcome>>>>,
}

impl Cache {
    pub(super) fn new(redis: Option<redis::Client>, ttl: Duration) -> Self {
        Self { store: Store::new(redis, ttl), is_on: !ttl.is_zero(), under_way: Mutex::default() }
    }

    /// The stored entry, or what `load` gives. Concurrent callers wait for one load; if its client leaves, another takes over.
    pub(super) async fn get_or_load(&self, key: &str, load: impl Future<Output = Outcome>) -> Outcome {
        let shared = {
            let mut under_way = self.under_way.lock().unwrap_or_else(PoisonError::into_inner);
            under_way.retain(|_, load| load.strong_count() > 0);
            let unfinished = under_way.get(key).and_then(Weak::upgrade).filter(|load| !load.initialized());
            let shared = unfinished.unwrap_or_default();
            under_way.insert(key.to_owned(), Arc::downgrade(&shared));
            shared
        };
        let work = || async {
            if self.is_on
                && let Some(entry) = self.store.get(key).await.and_then(Entry::decode)
            {
                return Ok(Some(Arc::new(entry)));
            }
            let entry = load.await?;
            let storable = entry.as_ref().filter(|entry| self.is_on && entry.is_shareable() && !entry.is_provisional);
            if let Some(value) = storable.and_then(|entry| entry.encode()) {
                self.store.put(key, value).await;
            }
            Ok(entry)
        };
        shared.get_or_init(work).await.clone()
    }
}
