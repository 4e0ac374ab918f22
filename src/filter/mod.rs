//! The proxy-wasm filter: [`exchange`] decides, and `host` carries the decisions out.

#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "natively, only the tests drive the exchange"))]

#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
mod allocator;
mod decision;
mod exchange;
#[cfg(target_arch = "wasm32")]
mod host;
mod memory;
#[cfg(test)]
mod tests;
mod transfer;
