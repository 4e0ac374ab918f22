//! The memory of all conversions in flight on one worker.
//!
//! A wasm module's memory never shrinks, and running out of it is a trap that fails browsers' traffic too.

use std::cell::Cell;
use std::rc::Rc;

/// Room for about eight pages of the default largest size at once, or for hundreds of ordinary ones.
pub(super) const MAX_IN_FLIGHT_BYTES: usize = 256 << 20;

/// What memory is wanted for. The later a page is turned away, the more it costs, and in stream mode only the
/// first refusal still leaves the client its HTML. So each stage keeps a part of the pool free for the next.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    Admitting,
    Reading,
    /// A worker finishes one page at a time, so all can count on the same spare part.
    Finishing,
}

impl Stage {
    fn share(self, limit: usize) -> usize {
        match self {
            Self::Admitting => limit / 8 * 3,
            Self::Reading => limit / 2,
            // The last quarter is for the gaps that growing buffers leave in the heap.
            Self::Finishing => limit / 4 * 3,
        }
    }
}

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
        lease.grow_to(bytes, Stage::Admitting).then_some(lease)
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
    pub(super) fn grow_to(&mut self, bytes: usize, stage: Stage) -> bool {
        if bytes <= self.bytes {
            return true;
        }
        let others = self.pool.used.get() - self.bytes;
        if others > 0 && others.saturating_add(bytes) > stage.share(self.pool.limit) {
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

/// A cap on work whose memory is the proxy's, and so can only be counted.
pub(super) struct Slots {
    taken: Rc<()>,
    limit: usize,
}

/// Given back on drop.
pub(super) struct Slot {
    _share: Rc<()>,
}

impl Slots {
    pub(super) fn new(limit: usize) -> Self {
        Self { taken: Rc::default(), limit }
    }

    pub(super) fn take(&self) -> Option<Slot> {
        (Rc::strong_count(&self.taken) <= self.limit).then(|| Slot { _share: Rc::clone(&self.taken) })
    }
}
