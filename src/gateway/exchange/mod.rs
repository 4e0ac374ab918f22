//! One request and its response, as a state machine that knows no proxy. A host gives the [`Exchange`] each of its
//! events, and carries out the [`Decision`] that it gets back.

#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]

mod begin;
mod decision;
mod events;
mod finish;
mod render;
mod state;
#[cfg(test)]
mod tests;
mod transfer;

pub(crate) use decision::{Action, Call, CallResponse, Decision, LocalReply, Report};
pub(crate) use state::{Exchange, Worker};
pub(crate) use transfer::Clock;
