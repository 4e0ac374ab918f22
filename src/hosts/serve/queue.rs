//! A bounded resource, and the requests that wait for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(super) struct Queue {
    places: Arc<Semaphore>,
    size: usize,
    waiting: AtomicUsize,
}

/// Counts one who waits, until it is served or gives up.
struct Waiter<'a>(&'a AtomicUsize);

impl Queue {
    pub(super) fn new(size: usize) -> Self {
        Self { places: Arc::new(Semaphore::new(size)), size, waiting: 0.into() }
    }

    /// Waits in turn for a place, which is given back when it is dropped.
    pub(super) async fn enter(&self) -> Option<OwnedSemaphorePermit> {
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let _waiter = Waiter(&self.waiting);
        Arc::clone(&self.places).acquire_owned().await.ok()
    }

    pub(super) fn waiting(&self) -> usize {
        self.waiting.load(Ordering::Relaxed)
    }

    pub(super) fn busy(&self) -> usize {
        self.size - self.places.available_permits()
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}
