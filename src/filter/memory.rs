//! The memory of all conversions in flight on one worker.
//!
//! A wasm module's memory never shrinks, and running out of it is a trap that fails browsers' traffic too.

use std::cell::Cell;
use std::rc::Rc;

/// Room for some twenty-five pages of the default largest size at once, or for hundreds of ordinary ones.
pub(super) const MAX_IN_FLIGHT_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct Pool {
    used: Rc<Cell<usize>>,
    limit: usize,
}

impl Pool {
    pub(super) fn new(limit: usize) -> Self {
        Self { used: Rc::default(), limit }
    }

    pub(super) fn lease(&self, bytes: usize) -> Option<Lease> {
        let mut lease = Lease { pool: self.clone(), bytes: 0 };
        lease.grow_to(bytes).then_some(lease)
    }
}

/// A share of the pool, given back on drop, so also when a client leaves midway.
pub(super) struct Lease {
    pool: Pool,
    bytes: usize,
}

impl Lease {
    /// Whether the pool has room for this share to be `bytes`. A conversion that is alone always has:
    /// `max_html_bytes` bounds it, and an idle worker is not overloaded.
    pub(super) fn grow_to(&mut self, bytes: usize) -> bool {
        if bytes <= self.bytes {
            return true;
        }
        let others = self.pool.used.get() - self.bytes;
        if others > 0 && others.saturating_add(bytes) > self.pool.limit {
            return false;
        }
        self.pool.used.set(others + bytes);
        self.bytes = bytes;
        true
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.used.set(self.pool.used.get() - self.bytes);
    }
}
