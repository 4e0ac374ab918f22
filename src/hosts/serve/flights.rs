//! One piece of work for all who want it at the same time.
//!
//! Whoever still waits drives the work, and it is dropped when the last of them leaves. `moka`'s `try_get_with` would
//! drop it with the first, and fetch the page anew for the others.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use futures_util::future::{BoxFuture, FutureExt, WeakShared};

pub(super) struct Flights<K, T>(Mutex<HashMap<K, WeakShared<BoxFuture<'static, T>>>>);

impl<K: Eq + Hash, T: Clone> Flights<K, T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// The outcome of the work under way for `key`, or else that of `work`.
    pub(super) async fn join(&self, key: K, work: impl Future<Output = T> + Send + 'static) -> T {
        let flight = {
            let mut flights = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            // Those that have ended are cleared away when the table would otherwise grow.
            if flights.len() == flights.capacity() {
                flights.retain(|_, flight| flight.upgrade().is_some());
            }
            let unfinished = flights.get(&key).and_then(WeakShared::upgrade).filter(|it| it.peek().is_none());
            let flight = unfinished.unwrap_or_else(|| work.boxed().shared());
            flights.extend(flight.downgrade().map(|weak| (key, weak)));
            flight
        };
        flight.await
    }
}
