//! Gives a stream an event when the proxy has none for it.
//!
//! The tick is what a stream can count on, and it runs only while one waits. A message to a shared queue comes back
//! in the same turn of the proxy's event loop, so it is used to be quick.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::gate::sdk;
use super::refusable;

/// Short beside a page's latency, and long enough to cost an idle worker under 1% of its time.
const TICK_MS: u32 = 25;

const QUEUE: &str = "markgate.wake";

#[derive(Default)]
pub(super) struct Alarm {
    streams: RefCell<BTreeSet<u32>>,
    is_ticking: Cell<bool>,
    is_hurried: Cell<bool>,
}

impl Alarm {
    /// Wakes the stream at every tick until it is cancelled. False on a host that has no tick.
    pub(super) fn set(&self, stream: u32) -> bool {
        self.is_ticking.set(self.is_ticking.get() || refusable::set_tick_period(TICK_MS));
        if self.is_ticking.get() {
            self.streams.borrow_mut().insert(stream);
        }
        self.is_ticking.get()
    }

    pub(super) fn cancel(&self, stream: u32) {
        self.streams.borrow_mut().remove(&stream);
    }

    /// Wakes the streams once more, as soon as the proxy has dealt with the events at hand.
    pub(super) fn hurry(&self) {
        // All workers share the queue, and it calls the one that registered last. One that loses a race has its tick.
        if !self.is_hurried.replace(true)
            && let Some(queue) = refusable::register_queue(QUEUE)
        {
            refusable::enqueue(queue);
        }
    }

    pub(super) fn on_queue_ready(&self, queue: u32) {
        while refusable::dequeue(queue) {}
        self.ring();
    }

    pub(super) fn on_tick(&self) {
        // Stopping a tick late spares a busy worker two calls for each request.
        if self.streams.borrow().is_empty() && self.is_ticking.replace(false) {
            refusable::set_tick_period(0);
        }
        self.ring();
    }

    /// The SDK has no timer for a stream. A foreign function is the one event that it will route to any of them, and
    /// it makes that stream the subject of calls to the proxy.
    fn ring(&self) {
        self.is_hurried.set(false);
        let streams = self.streams.borrow().clone();
        for stream in streams {
            sdk::on_foreign_function(stream, 0, 0);
        }
    }
}
