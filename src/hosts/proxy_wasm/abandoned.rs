//! Calls that nginx drops unanswered because their request has ended.
//!
//! The SDK remembers each call until its response, and has no way to cancel one. Left alone, its table would grow
//! with every such call, and it would trap once a token came round again. So it is given the missing event. Envoy
//! needs none of this, since it answers every call even after the client has left.

use std::cell::RefCell;

use super::gate::sdk;

thread_local! {
    /// The stream and the token of each call.
    static CALLS: RefCell<Vec<(u32, u32)>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn note_call(stream: u32, token: u32) {
    CALLS.with_borrow_mut(|calls| calls.push((stream, token)));
}

/// Call this only while a stream is being created. That is the one event in which the dispatcher can be entered
/// again, and it comes before an id or a token can be used anew.
pub(super) fn forget_calls(root: u32) {
    for (stream, token) in CALLS.take() {
        // Without a stand-in for the stream, the dispatcher would search its roots, which it has borrowed.
        sdk::on_context_create(stream, root);
        sdk::on_http_call_response(root, token, 0, 0, 0);
        sdk::on_delete(stream);
    }
}
