//! One request in the proxy: its events go to the exchange, and the exchange's decisions are carried out.

mod actions;

use std::rc::Rc;

use proxy_wasm::traits::{Context, HttpContext};
use proxy_wasm::types::MapType::{
    HttpCallResponseHeaders, HttpRequestHeaders, HttpResponseHeaders, HttpResponseTrailers,
};
use proxy_wasm::types::{Action as Flow, BufferType};

use super::headers::Cached;
use super::hold::{self, Hold};
use super::plugin::{Host, Plugin};
use super::{abandoned, nginx, now, refusable};
use crate::gateway::config::Mode;
use crate::gateway::exchange::Exchange;
use crate::gateway::exchange::decision::{Action, CallResponse};
use crate::gateway::http::{HeaderList, Headers};
use crate::gateway::memory::Lease;

/// The part of the body that an event is about. Only in such an event can the body be written.
#[derive(Clone, Copy)]
struct Chunk {
    size: usize,
    is_last: bool,
}

pub(super) struct Stream {
    id: u32,
    plugin: Rc<Plugin>,
    exchange: Exchange,
    hold: Hold,
    /// The token of the call that is under way.
    call: Option<u32>,
    /// On nginx, the headers of the filter's own reply, until their event.
    reply_headers: Option<HeaderList>,
    /// Counts the Markdown that the proxy has yet to send.
    unread: Option<Lease>,
}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _: usize, _: bool) -> Flow {
        let worker = &self.plugin.worker;
        let host = self.plugin.identify_host();
        if host == Host::Nginx {
            nginx::drop_empty_body();
        }
        let decision = match host {
            Host::Unfit => return Flow::Continue,
            Host::Envoy => self.exchange.on_request_headers(worker, &mut Cached::new(HttpRequestHeaders), &now),
            Host::Nginx if worker.config.mode == Mode::Fetch && nginx::is_guarded_server() => {
                self.exchange = Exchange::guard(&HttpRequestHeaders);
                return Flow::Continue;
            }
            Host::Nginx => self.exchange.on_request_headers(worker, &mut nginx::Request::new(worker.config.mode), &now),
        };
        self.carry_out(decision, None)
    }

    fn on_http_response_headers(&mut self, _: usize, end: bool) -> Flow {
        if let Some(headers) = self.reply_headers.take() {
            nginx::label_reply(&headers);
        }
        let decision = if self.plugin.is_on_nginx() {
            self.exchange.on_response_headers(&self.plugin.worker, &mut nginx::Response, end, &now)
        } else {
            self.exchange.on_response_headers(&self.plugin.worker, &mut Cached::new(HttpResponseHeaders), end, &now)
        };
        if let (Action::Reply(reply), true) = (&decision.action, self.plugin.is_on_nginx()) {
            nginx::overwrite_headers(reply);
            self.exchange = Exchange::Refusing(reply.body.clone());
            return Flow::Continue;
        }
        if decision.action == Action::Hold && !self.enter(Hold::Silent(now())) {
            self.plugin.note_cannot_hold("the proxy has no timer, without which a response could hang");
            return self.release();
        }
        self.carry_out(decision, None)
    }

    fn on_http_response_body(&mut self, size: usize, is_last: bool) -> Flow {
        self.hold.note_body(&self.plugin);
        let read = || refusable::read_buffer(BufferType::HttpResponseBody, size);
        let decision = self.exchange.on_response_body(size, read, &mut Cached::new(HttpResponseHeaders), is_last, &now);
        let flow = self.carry_out(decision, Some(Chunk { size, is_last }));
        // Otherwise the next chunk is likely to come first, and takes the answer along.
        if self.hold == Hold::Written && is_last {
            self.plugin.alarm.hurry();
        }
        flow
    }

    fn on_http_response_trailers(&mut self, _: usize) -> Flow {
        self.hold.note_body(&self.plugin);
        let decision =
            self.exchange.on_response_trailers(&mut Cached::new(HttpResponseHeaders), &mut HttpResponseTrailers, &now);
        self.carry_out(decision, None)
    }
}

impl Context for Stream {
    fn on_http_call_response(&mut self, token: u32, header_count: usize, size: usize, _: usize) {
        // The SDK routes by the stream's id, which may since have gone to another request.
        if self.call.take_if(|awaited| *awaited == token).is_none() {
            return;
        }
        let headers = match header_count > 0 {
            true if self.plugin.is_on_nginx() => nginx::call_headers(),
            true => Some(HttpCallResponseHeaders.to_list()),
            false => None,
        };
        let read = || refusable::read_buffer(BufferType::HttpCallResponseBody, size);
        let flow = self.answer(headers.map(|headers| CallResponse { headers, size, read: &read }), None);
        // nginx resumes by itself. Envoy's calls are all made while it holds a response.
        if flow == Flow::Continue && !self.plugin.is_on_nginx() {
            refusable::resume_response();
        }
    }

    /// The alarm's event.
    fn on_foreign_function(&mut self, _: u32, _: usize) {
        match self.hold {
            Hold::Silent(since) if hold::is_in_vain(&self.plugin, now().abs_diff(since)) => {
                if self.release() == Flow::Continue {
                    self.enter(Hold::Released);
                    refusable::resume_response();
                    // This wake comes after any body that was kept from the filter, and before any new one.
                    self.plugin.alarm.hurry();
                }
            }
            Hold::Written => {
                self.enter(Hold::Open);
                refusable::resume_response();
            }
            Hold::Released => {
                self.enter(Hold::Open);
            }
            Hold::Open | Hold::Silent(_) | Hold::Primed => {}
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.enter(Hold::Open);
        if let Some(token) = self.call.filter(|_| self.plugin.is_on_nginx()) {
            abandoned::note_call(self.id, token);
        }
    }
}

impl Stream {
    pub(super) fn new(id: u32, plugin: &Rc<Plugin>) -> Self {
        Self {
            id,
            plugin: Rc::clone(plugin),
            exchange: Exchange::default(),
            hold: Hold::Open,
            call: None,
            reply_headers: None,
            unread: None,
        }
    }

    /// Keeps the alarm in step with the state. False, and no change, if the state needs a wake that cannot be had.
    fn enter(&mut self, next: Hold) -> bool {
        match (self.hold.needs_waking(), next.needs_waking()) {
            (false, true) if !self.plugin.alarm.set(self.id) => return false,
            (true, false) => self.plugin.alarm.cancel(self.id),
            _ => {}
        }
        self.hold = next;
        true
    }

    /// Lets headers that were to be held leave before their body.
    fn release(&mut self) -> Flow {
        let decision = self.exchange.release(&self.plugin.worker, &mut Cached::new(HttpResponseHeaders), &now);
        self.carry_out(decision, None)
    }

    fn answer(&mut self, answer: Option<CallResponse<'_>>, chunk: Option<Chunk>) -> Flow {
        let decision =
            self.exchange.on_answer(&self.plugin.worker, answer, &mut Cached::new(HttpResponseHeaders), &now);
        decision.map_or(Flow::Pause, |decision| self.carry_out(decision, chunk))
    }
}
