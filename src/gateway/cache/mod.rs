//! What may be kept, under which key, for whom and for how long.

pub mod freshness;
pub mod sharing;
