//! Converted pages, their stored form, and the sharing of one fetch among concurrent misses.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use axum::body::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::failure::Failure;
use super::store::Store;
use crate::http::{HeaderList, Headers, has_member};

/// Starts every stored value, which goes on with a line of JSON and then the body.
const FORMAT: &[u8] = b"markgate 1\n";

/// A converted page, with all that its response is made from.
#[derive(Deserialize, Serialize)]
pub(super) struct Entry {
    /// After redirects.
    pub(super) url: String,
    /// The origin's, with `:status`.
    pub(super) headers: HeaderList,
    pub(super) source: String,
    pub(super) quality: String,
    pub(super) tokens: usize,
    pub(super) bytes_in: usize,
    pub(super) busy: Duration,
    pub(super) elapsed: Duration,
    /// Lets a value that was cut short be told from a whole one.
    pub(super) bytes_out: usize,
    #[serde(skip)]
    pub(super) body: Bytes,
    /// A render failed, so a later request may do better.
    #[serde(skip)]
    pub(super) is_provisional: bool,
}

impl Entry {
    /// Whether it may go to anyone but the client that it was fetched for.
    pub(super) fn is_shareable(&self) -> bool {
        let directives = self.headers.list("cache-control").to_ascii_lowercase();
        let is_private =
            ["private", "no-store"].iter().any(|word| memchr::memmem::find(&directives, word.as_bytes()).is_some());
        !is_private && self.headers.get("set-cookie").is_none() && !has_member(&self.headers.list("vary"), "*")
    }

    fn encode(&self) -> Option<Vec<u8>> {
        Some([FORMAT, &serde_json::to_vec(self).ok()?, b"\n", &self.body].concat())
    }

    fn decode(value: Arc<[u8]>) -> Option<Self> {
        let head = value.strip_prefix(FORMAT)?.split(|&byte| byte == b'\n').next()?;
        let (entry, start): (Self, _) = (serde_json::from_slice(head).ok()?, FORMAT.len() + head.len() + 1);
        let is_whole =
            value.len().checked_sub(start) == Some(entry.bytes_out) && super::reply::figures(&entry).is_some();
        is_whole.then(|| Self { body: Bytes::from_owner(value).slice(start..), ..entry })
    }
}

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
