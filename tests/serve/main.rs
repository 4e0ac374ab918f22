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
#[allow(dead_code, unused_imports, reason = "the proxy suite uses the rest")]
#[path = "../proxy/harness/mod.rs"]
mod harness;
mod load;
mod memory;
mod metrics;
#[allow(dead_code, reason = "the proxy suite uses the rest")]
#[path = "../proxy/pages.rs"]
mod pages;
mod redis;
mod routes;
mod server;
mod upstream;
mod views;
