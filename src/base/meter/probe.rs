//! How tests read a conversion's meter, and make it run out early.

use std::cell::Cell;

thread_local! {
    /// The most that this thread's meters are given.
    pub(super) static LIMIT: Cell<i64> = const { Cell::new(i64::MAX) };
    /// What its last meter was given, and what was left of that in the end.
    pub(super) static GRANTED: Cell<i64> = const { Cell::new(0) };
    pub(super) static LEFT: Cell<i64> = const { Cell::new(0) };
    pub(super) static CAP: Cell<usize> = const { Cell::new(0) };
}

pub(super) fn grant(units: i64, cap: usize) -> i64 {
    CAP.set(cap);
    GRANTED.set(units.min(LIMIT.get()));
    GRANTED.get()
}

pub(crate) fn share_used() -> f64 {
    1.0 - LEFT.get() as f64 / GRANTED.get() as f64
}

#[cfg(feature = "fuzzing")]
pub(crate) fn cap() -> usize {
    CAP.get()
}
