//! The proxy-wasm filter: [`exchange`] decides, and `host` carries the decisions out.

#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "natively, only the tests drive the exchange"))]

pub(crate) mod decision;
pub(crate) mod exchange;
pub(crate) mod memory;
#[cfg(test)]
mod tests;
mod transfer;
