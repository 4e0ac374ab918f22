//! One request in the proxy: its events go to the exchange, and the exchange's decisions are carried out.

use std::cell::OnceCell;
use std::rc::Rc;

use super::abi::{self, Buffer, LogLevel, Map};
use super::headers::{Cached, serialise};
use super::nginx;
use super::telemetry::Telemetry;
use crate::config::Mode;
use crate::filter::decision::{Action, Answer, Call, Decision, Reply};
use crate::filter::exchange::{Exchange, Worker};
use crate::http::{HeaderList, Headers};

/// What an event tells the proxy.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub(super) enum Flow {
    Continue = 0,
    Pause = 1,
}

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
        Self { worker, telemetry: Telemetry::new(), host: OnceCell::new() }
    }

    fn identify_host(&self) -> Host {
        let problem = match (nginx::is_the_host(), self.worker.config.mode) {
            (true, Mode::Hold) => "nginx cannot hold response headers; use fetch or stream mode",
            (false, Mode::Fetch) => "fetch mode is for nginx; use hold or stream mode",
            (true, _) => return Host::Nginx,
            (false, _) => return Host::Envoy,
        };
        abi::log(LogLevel::Error, format_args!("all traffic passes unconverted: {problem}"));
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
    plugin: Rc<Plugin>,
    exchange: Exchange,
    /// The token of the call that is under way.
    call: Option<u32>,
    /// On nginx, the headers of the filter's own reply, until their event.
    reply_headers: Option<HeaderList>,
}

impl Stream {
    pub(super) fn new(plugin: &Rc<Plugin>) -> Self {
        Self { plugin: Rc::clone(plugin), exchange: Exchange::default(), call: None, reply_headers: None }
    }

    pub(super) fn on_request_headers(&mut self) -> Flow {
        let (plugin, worker) = (&self.plugin, &self.plugin.worker);
        let host = *plugin.host.get_or_init(|| plugin.identify_host());
        if host == Host::Nginx {
            nginx::drop_empty_body();
        }
        let decision = match host {
            Host::Unfit => return Flow::Continue,
            Host::Envoy => self.exchange.on_request_headers(worker, &mut Cached::new(Map::Request), &abi::now),
            Host::Nginx if worker.config.mode == Mode::Fetch && nginx::is_guarded_server() => {
                self.exchange = Exchange::guard(&Map::Request);
                return Flow::Continue;
            }
            Host::Nginx => {
                self.exchange.on_request_headers(worker, &mut nginx::Request::new(worker.config.mode), &abi::now)
            }
        };
        self.carry_out(decision, Chunk::default())
    }

    pub(super) fn on_response_headers(&mut self, end: bool) -> Flow {
        if let Some(headers) = self.reply_headers.take() {
            nginx::label_reply(&headers);
        }
        let decision = if self.is_on_nginx() {
            self.exchange.on_response_headers(&self.plugin.worker, &mut nginx::Response, end, &abi::now)
        } else {
            self.exchange.on_response_headers(&self.plugin.worker, &mut Cached::new(Map::Response), end, &abi::now)
        };
        self.carry_out(decision, Chunk::default())
    }

    pub(super) fn on_response_body(&mut self, size: usize, is_last: bool) -> Flow {
        let read = || abi::read_buffer(Buffer::ResponseBody, size);
        let decision = self.exchange.on_response_body(size, read, &mut Cached::new(Map::Response), is_last, &abi::now);
        self.carry_out(decision, Chunk { size, is_last })
    }

    pub(super) fn on_response_trailers(&mut self) -> Flow {
        let decision =
            self.exchange.on_response_trailers(&mut Cached::new(Map::Response), &mut Map::Trailers, &abi::now);
        self.carry_out(decision, Chunk::default())
    }

    pub(super) fn awaits(&self, token: u32) -> bool {
        self.call == Some(token)
    }

    pub(super) fn on_call_response(&mut self, has_headers: bool, size: usize) {
        self.call = None;
        let headers = match has_headers {
            true if self.is_on_nginx() => nginx::call_headers(),
            true => Some(Map::CallResponse.to_list()),
            false => None,
        };
        let read = || abi::read_buffer(Buffer::CallResponseBody, size);
        let flow = self.answer(headers.map(|headers| Answer { headers, size, read: &read }));
        // nginx resumes by itself. Envoy's calls are all made while it holds a response.
        if flow == Flow::Continue && !self.is_on_nginx() {
            abi::resume_response();
        }
    }

    fn is_on_nginx(&self) -> bool {
        self.plugin.host.get() == Some(&Host::Nginx)
    }

    fn answer(&mut self, answer: Option<Answer<'_>>) -> Flow {
        let decision = self.exchange.on_answer(&self.plugin.worker, answer, &mut Cached::new(Map::Response), &abi::now);
        decision.map_or(Flow::Pause, |decision| self.carry_out(decision, Chunk::default()))
    }

    fn carry_out(&mut self, Decision { action, report }: Decision, chunk: Chunk) -> Flow {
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
                abi::log(LogLevel::Warn, format_args!("reset a response: the proxy refused the new body"));
                self.reset(chunk)
            }
        }
    }

    fn replace(&self, chunk: Chunk, bytes: &[u8]) -> bool {
        match (chunk.size, bytes) {
            (0, []) => true,
            _ if self.is_on_nginx() => nginx::replace_chunk(chunk.size, bytes, chunk.is_last),
            _ => abi::replace_response_body(chunk.size, bytes),
        }
    }

    fn call(&mut self, call: &Call) -> Flow {
        self.call = abi::call(&call.target, &serialise(&call.headers), call.timeout_ms);
        if self.call.is_some() {
            return Flow::Pause;
        }
        abi::log(LogLevel::Warn, format_args!("the proxy refused a call to {}", call.target));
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
            abi::send_reply(status, DETAILS, &serialise(&reply.headers), &reply.body)
        };
        // Pausing with no reply would hang the request.
        if is_sent { Flow::Pause } else { Flow::Continue }
    }

    fn reset(&self, chunk: Chunk) -> Flow {
        if !self.is_on_nginx() {
            abi::reset_response();
            return Flow::Pause;
        }
        // There, asking for a reset is a trap. The whole body is then an error, in the form that refusals have.
        if chunk.size > 0 || chunk.is_last {
            self.replace(chunk, b"Error 502: the page could not be converted; ask for text/html\n");
        }
        Flow::Continue
    }
}
