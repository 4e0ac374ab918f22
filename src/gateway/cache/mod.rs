//! What may be kept, under which key, for whom and for how long.

pub(crate) mod freshness;
pub(crate) mod sharing;
