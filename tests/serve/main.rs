//! `markgate serve` against origins on loopback, with real Chromium, Redis and nginx.

#![cfg(feature = "cli")]
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod access;
mod addresses;
mod browser;
mod cache;
mod forward_proxy;
mod freshness;
mod front;
mod load;
mod memory;
mod metrics;
mod redis;
mod routes;
mod server;
#[allow(dead_code, unused_imports, reason = "the proxy suite uses the rest")]
#[path = "../support/mod.rs"]
mod support;
mod upstream;
mod views;
