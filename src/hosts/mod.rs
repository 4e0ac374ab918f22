//! Input and output, for each way that markgate is run.

#[cfg(feature = "cli")]
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
pub mod cli;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
#[cfg(all(feature = "filter", target_arch = "wasm32"))]
mod proxy_wasm;
#[cfg(feature = "cli")]
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
pub(crate) mod serve;
