//! The bounds on one conversion: a meter for its work, and a cap on its output.
//!
//! A conversion runs on the thread that also serves browsers, and anyone can post a comment. Limits inside each
//! construct would have to be remembered by every new one, so these two are enforced where all constructs pass: the
//! tree charges for whatever it hands out, and the writer for whatever it is given. Work is counted in units, never in
//! time, so that a page is cut at the same place on every machine.

#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod probe;
#[cfg(test)]
mod tests;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};

/// A unit is the reading or writing of one byte, which may take a few dozen instructions. A conversion may spend this
/// many for each byte of its input.
const UNITS_PER_INPUT_BYTE: i64 = 64;
/// A smaller page has the allowance of one of this size.
const MIN_INPUT_BYTES: usize = 200_000;
/// What cutting the Markdown into parts may spend for each byte of the input, beside what the conversion left.
const RESERVE_UNITS_PER_INPUT_BYTE: i64 = 8;
/// The units for going from one node, or one class name, to the next.
const STEP_UNITS: usize = 4;

/// Markdown is nearly always far smaller than its HTML. Long base URLs and deep nesting can make it
/// larger, so it is cut at this much more than its input.
const OUTPUT_ALLOWANCE_BYTES: usize = 1 << 20;

pub(crate) const WORK_NOTICE: &str = "*Truncated: the page takes more work to convert than the limit.*";

/// Why a conversion stopped before the end of its page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Work,
    Output,
}

/// One thread uses it. Its fields are atomic only so that the public `Element` stays `Send` and `Sync`; a relaxed
/// load or store costs what a plain one does.
pub(crate) struct Meter {
    /// Below zero, the conversion has stopped.
    left: AtomicI64,
    reserve: i64,
    cap: usize,
    met_cap: AtomicBool,
}

impl Default for Meter {
    /// A meter with no limits.
    fn default() -> Self {
        Self::resume(i64::MAX)
    }
}

impl Meter {
    pub(crate) fn for_input(bytes: usize) -> Self {
        let for_each_byte = |units| (bytes.max(MIN_INPUT_BYTES) as i64).saturating_mul(units);
        let (units, reserve) = (for_each_byte(UNITS_PER_INPUT_BYTE), for_each_byte(RESERVE_UNITS_PER_INPUT_BYTE));
        #[cfg(any(test, feature = "fuzzing"))]
        let units = probe::grant(units);
        Self { left: units.into(), reserve, cap: bytes.saturating_add(OUTPUT_ALLOWANCE_BYTES), met_cap: false.into() }
    }

    /// The units that are left for cutting the Markdown. Some are, even if the conversion has spent all of its own.
    pub(crate) fn rest(&self) -> i64 {
        self.left.load(Relaxed).max(0).saturating_add(self.reserve)
    }

    /// Goes on from another meter's [`rest`](Self::rest).
    pub(crate) fn resume(rest: i64) -> Self {
        Self { left: rest.into(), reserve: 0, cap: usize::MAX, met_cap: false.into() }
    }

    /// Returns whether the work may go on.
    #[inline(always)]
    pub(crate) fn charge(&self, units: usize) -> bool {
        let left = self.left.load(Relaxed) - units as i64;
        self.left.store(left, Relaxed);
        left >= 0
    }

    /// Charges for work that the page can do without, unless it would take over half of what is left. Returns whether
    /// to do it.
    pub(crate) fn spare(&self, units: usize) -> bool {
        units as i64 <= self.left.load(Relaxed) / 2 && self.charge(units)
    }

    /// Charges for reading this many bytes.
    #[inline(always)]
    pub(crate) fn read(&self, bytes: usize) -> bool {
        self.charge(bytes)
    }

    /// Charges for going to another node.
    #[inline(always)]
    pub(crate) fn step(&self) -> bool {
        self.charge(STEP_UNITS)
    }

    /// The most bytes that any text written for this page may have.
    pub(crate) fn cap(&self) -> usize {
        self.cap
    }

    /// Records that a text would have passed the cap, which also ends the work.
    #[cold]
    pub(crate) fn meet_cap(&self) {
        if self.is_running() {
            self.met_cap.store(true, Relaxed);
            self.left.store(-1, Relaxed);
        }
    }

    #[inline(always)]
    pub(crate) fn is_running(&self) -> bool {
        self.left.load(Relaxed) >= 0
    }

    pub(crate) fn stop(&self) -> Option<Stop> {
        (!self.is_running()).then(|| if self.met_cap.load(Relaxed) { Stop::Output } else { Stop::Work })
    }
}
