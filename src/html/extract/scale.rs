//! Numbers as the model reads them: 64 steps each, by arithmetic that gives the same on every target.

use std::ops::Range;

/// Three steps for each doubling.
pub(super) fn size(count: u32) -> u8 {
    // A float's bits are its logarithm, near enough.
    ((((count as f32 + 1.0).to_bits() - 1f32.to_bits()) as u64 * 3) >> 23).min(63) as u8
}

/// `part` as a share of `whole`.
pub(super) fn share(part: u32, whole: u32) -> u8 {
    ((part as f32 * 63.0 / whole.max(1) as f32) as u8).min(63)
}

/// One for the whole, and more for ever smaller parts, the finer the larger they are.
pub(super) fn smallness(part: u32, whole: u32) -> u8 {
    1 + size((whole as f32 * 16.0 / part.max(1) as f32) as u32).saturating_sub(size(16)).min(62)
}

/// How far `to` lies before or after `from`, with the middle step for no distance.
pub(super) fn offset(from: u32, to: u32) -> u8 {
    let steps = size(from.abs_diff(to)).div_ceil(2).min(31);
    if to < from { 32 - steps } else { 32 + steps }
}

/// How far a passage lies before or after a run of passages.
pub(super) fn distance(run: &Range<usize>, index: usize) -> u8 {
    offset(index.min(run.end.saturating_sub(1)).max(run.start) as u32, index as u32)
}

pub(super) fn flag(is_set: bool) -> u8 {
    u8::from(is_set)
}
