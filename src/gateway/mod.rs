//! Every decision that a proxy makes. Nothing here does I/O or reads a clock.

pub(crate) mod answer;
#[cfg(feature = "cli")]
pub(crate) mod cache;
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
pub(crate) mod config;
#[cfg(feature = "filter")]
pub(crate) mod exchange;
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
pub(crate) mod http;
pub(crate) mod index;
#[cfg(feature = "filter")]
pub(crate) mod memory;
#[allow(dead_code)]
pub(crate) mod metrics;
pub(crate) mod pipeline;
pub(crate) mod spliced;
