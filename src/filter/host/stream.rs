//! One request in the proxy: its events go to the exchange, and the exchange's decisions are carried out.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use log::{error, info, warn};
use proxy_wasm::traits::{Context, HttpContext};
use proxy_wasm::types::MapType::{
    HttpCallResponseHeaders, HttpRequestHeaders, HttpResponseHeaders, HttpResponseTrailers,
};
use proxy_wasm::types::{Action as Flow, BufferType};

use super::headers::{Cached, serialise};
use super::telemetry::Telemetry;
use super::{abandoned, nginx, now, refusable};
use crate::config::Mode;
use crate::filter::decision::{Action, Call, CallResponse, Decision, Reply};
use crate::filter::exchange::{Exchange, Worker};
use crate::filter::memory::Lease;
use crate::http::{HeaderList, Headers};

#[derive(Clone, Copy, PartialEq)]
enum Host {
    /// Or any other that follows the ABI.
    Envoy,
    Nginx,
    /// One that cannot run the configured mode.
    Unfit,
}

/// One configuration, as loaded.
pub(super) struct Plugin {
    worker: Worker,
    telemetry: Telemetry,
    /// Found out at the first request.
    host: OnceCell<Host>,
}

impl Plugin {
    pub(super) fn new(worker: Worker) -> Self {
        Self { telemetry: Telemetry::new(&worker.config), worker, host: OnceCell::new() }
    }

    fn identify_host(&self) -> Host {
        let problem = match (nginx::is_the_host(), self.worker.config.mode) {
            (true, Mode::Hold) => "nginx cannot hold response headers; use fetch or stream mode",
            (false, Mode::Fetch) => "fetch mode is for nginx; use hold or stream mode",
            (true, _) => return Host::Nginx,
            (false, _) => return Host::Envoy,
        };
        error!("markgate: all traffic passes unconverted: {problem}");
        Host::Unfit
    }
}

/// The part of the body that an event is about.
#[derive(Clone, Copy, Default)]
struct Chunk {
    size: usize,
    is_last: bool,
}

pub(super) struct Stream {
    id: u32,
    plugin: Rc<Plugin>,
    exchange: Exchange,
    /// The token of the call that is under way.
    call: Option<u32>,
    /// On nginx, the headers of the filter's own reply, until their event.
    reply_headers: Option<HeaderList>,
    /// Counts the Markdown that the proxy has yet to send.
    unread: Option<Lease>,
}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _: usize, _: bool) -> Flow {
        let (plugin, worker) = (&self.plugin, &self.plugin.worker);
        let host = *plugin.host.get_or_init(|| plugin.identify_host());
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
        self.carry_out(decision, Chunk::default())
    }

    fn on_http_response_headers(&mut self, _: usize, end: bool) -> Flow {
        if let Some(headers) = self.reply_headers.take() {
            nginx::label_reply(&headers);
        }
        let decision = if self.is_on_nginx() {
            self.exchange.on_response_headers(&self.plugin.worker, &mut nginx::Response, end, &now)
        } else {
            self.exchange.on_response_headers(&self.plugin.worker, &mut Cached::new(HttpResponseHeaders), end, &now)
        };
        self.carry_out(decision, Chunk::default())
    }

    fn on_http_response_body(&mut self, size: usize, is_last: bool) -> Flow {
        let read = || refusable::read_buffer(BufferType::HttpResponseBody, size);
        let decision = self.exchange.on_response_body(size, read, &mut Cached::new(HttpResponseHeaders), is_last, &now);
        self.carry_out(decision, Chunk { size, is_last })
    }

    fn on_http_response_trailers(&mut self, _: usize) -> Flow {
        let decision =
            self.exchange.on_response_trailers(&mut Cached::new(HttpResponseHeaders), &mut HttpResponseTrailers, &now);
        self.carry_out(decision, Chunk::default())
    }
}

impl Context for Stream {
    fn on_http_call_response(&mut self, token: u32, header_count: usize, size: usize, _: usize) {
        // The SDK routes by the stream's id, which may since have gone to another request.
        if self.call.take_if(|awaited| *awaited == token).is_none() {
            return;
        }
        let headers = match header_count > 0 {
            true if self.is_on_nginx() => nginx::call_headers(),
            true => Some(HttpCallResponseHeaders.to_list()),
            false => None,
        };
        let read = || refusable::read_buffer(BufferType::HttpCallResponseBody, size);
        let flow = self.answer(headers.map(|headers| CallResponse { headers, size, read: &read }));
        // nginx resumes by itself. Envoy's calls are all made while it holds a response.
        if flow == Flow::Continue && !self.is_on_nginx() {
            refusable::resume_response();
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(token) = self.call.filter(|_| self.is_on_nginx()) {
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
            call: None,
            reply_headers: None,
            unread: None,
        }
    }

    fn is_on_nginx(&self) -> bool {
        self.plugin.host.get() == Some(&Host::Nginx)
    }

    fn answer(&mut self, answer: Option<CallResponse<'_>>) -> Flow {
        let decision =
            self.exchange.on_answer(&self.plugin.worker, answer, &mut Cached::new(HttpResponseHeaders), &now);
        decision.map_or(Flow::Pause, |decision| self.carry_out(decision, Chunk::default()))
    }

    fn carry_out(&mut self, Decision { action, report, unread }: Decision, chunk: Chunk) -> Flow {
        self.unread = unread.or(self.unread.take());
        if let Some(report) = &report {
            self.plugin.telemetry.record(report);
        }
        // nginx does not mark the chunk that completes a declared length.
        let chunk = Chunk { is_last: chunk.is_last || report.is_some(), ..chunk };
        match action {
            Action::Forward => Flow::Continue,
            Action::Replace(bytes) if self.replace(chunk, &bytes) => Flow::Continue,
            // Left in the proxy's buffer, a page would turn into a 500 on passing that buffer's limit.
            Action::Hold if self.replace(chunk, &[]) => Flow::Pause,
            Action::Call(call) if self.replace(chunk, &[]) => self.call(&call),
            Action::Reply(reply) => self.reply(*reply),
            Action::Reset => self.reset(chunk),
            Action::Replace(_) | Action::Hold | Action::Call(_) => {
                warn!("markgate: reset a response: the proxy refused the new body");
                self.reset(chunk)
            }
        }
    }

    fn replace(&self, chunk: Chunk, bytes: &[u8]) -> bool {
        match (chunk.size, bytes) {
            (0, []) => true,
            _ if self.is_on_nginx() => nginx::replace_chunk(chunk.size, bytes, chunk.is_last),
            _ => refusable::replace_response_body(chunk.size, bytes),
        }
    }

    fn call(&mut self, call: &Call) -> Flow {
        // The SDK carries only text, and a header that was changed or left out could change the page.
        let headers = call.headers.iter().map(|(name, value)| Ok((name, str::from_utf8(value).map_err(|_| name)?)));
        let headers = match headers.collect::<Result<_, &str>>() {
            Ok(headers) => headers,
            Err(name) => {
                info!("markgate: made no call to {}: the request's {name} header is not UTF-8", call.target);
                return self.answer(None);
            }
        };
        let timeout = Duration::from_millis(call.timeout_ms.into());
        self.call = self.dispatch_http_call(&call.target, headers, None, Vec::new(), timeout).ok();
        if self.call.is_some() {
            return Flow::Pause;
        }
        warn!("markgate: the proxy refused a call to {}", call.target);
        self.answer(None)
    }

    fn reply(&mut self, mut reply: Reply) -> Flow {
        /// For Envoy's access log.
        const DETAILS: &str = "markgate_refused";
        let status = reply.headers.number(":status").unwrap_or(502);
        let is_sent = if self.is_on_nginx() {
            self.reply_headers = nginx::send_reply(status, reply);
            self.reply_headers.is_some()
        } else {
            reply.headers.remove(":status");
            refusable::send_reply(status, DETAILS, &serialise(&reply.headers), &reply.body)
        };
        // Pausing with no reply would hang the request.
        if is_sent { Flow::Pause } else { Flow::Continue }
    }

    fn reset(&self, chunk: Chunk) -> Flow {
        if !self.is_on_nginx() {
            refusable::reset_response();
            return Flow::Pause;
        }
        // There, asking for a reset is a trap. The whole body is then an error, in the form that refusals have.
        if chunk.size > 0 || chunk.is_last {
            self.replace(chunk, b"Error 502: the page could not be converted; ask for text/html\n");
        }
        Flow::Continue
    }
}
