//! The only code that speaks proxy-wasm. The SDK dispatches the proxy's events, and [`abi`] calls back.

mod abi;
mod telemetry;

use std::rc::Rc;

use proxy_wasm::traits::{Context, HttpContext, RootContext};
use proxy_wasm::types::{self, BufferType, ContextType, LogLevel};

use super::exchange::{Action, Decision, Exchange, Worker};
use super::memory::{MAX_IN_FLIGHT_BYTES, Pool};
use crate::config::Config;
use abi::HeaderMap;
use telemetry::Telemetry;

/// The entry point, which the proxy calls once for each instance of the module.
#[unsafe(no_mangle)]
extern "C" fn _initialize() {
    std::panic::set_hook(Box::new(|panic| abi::log(LogLevel::Critical, &panic.to_string())));
    proxy_wasm::set_root_context(|_| Box::new(Root::default()));
}

thread_local! {
    /// Several configurations can share one instance, and so its memory.
    static POOL: Pool = Pool::new(MAX_IN_FLIGHT_BYTES);
}

struct Plugin {
    worker: Worker,
    telemetry: Telemetry,
}

#[derive(Default)]
struct Root {
    plugin: Option<Rc<Plugin>>,
}

impl Context for Root {}

impl RootContext for Root {
    fn on_configure(&mut self, size: usize) -> bool {
        let Some(json) = abi::read_buffer(BufferType::PluginConfiguration, size) else {
            abi::log(LogLevel::Error, "markgate: the proxy did not hand over the configuration");
            return false;
        };
        let config = match Config::parse(&json) {
            Ok(config) => config,
            Err(error) => {
                abi::log(LogLevel::Error, &format!("markgate: invalid configuration: {error}"));
                return false;
            }
        };
        // The first count loads the vocabulary, which no request should wait for.
        for site in config.sites() {
            site.converter.count_tokens("ready");
        }
        let worker = Worker { config, pool: POOL.with(Pool::clone) };
        self.plugin = Some(Rc::new(Plugin { worker, telemetry: Telemetry::new() }));
        true
    }

    fn create_http_context(&self, _: u32) -> Option<Box<dyn HttpContext>> {
        // The SDK panics on `None`.
        Some(match &self.plugin {
            Some(plugin) => Box::new(Stream { plugin: Rc::clone(plugin), exchange: Exchange::default() }),
            None => Box::new(Unconfigured),
        })
    }

    fn get_type(&self) -> Option<ContextType> {
        Some(ContextType::HttpContext)
    }
}

/// Passes traffic on a host that carries on after the configuration was refused.
struct Unconfigured;

impl Context for Unconfigured {}

impl HttpContext for Unconfigured {}

struct Stream {
    plugin: Rc<Plugin>,
    exchange: Exchange,
}

impl Stream {
    /// `buffered` is the size of the chunk at hand, if any.
    fn carry_out(&self, decision: Decision, buffered: usize) -> types::Action {
        if let Some(report) = decision.report {
            self.plugin.telemetry.record(&report);
        }
        let (bytes, then) = match &decision.action {
            Action::Forward => return types::Action::Continue,
            Action::Reset => return reset(),
            Action::Reply(refusal) if abi::send_error(refusal.status, &refusal.body) => return types::Action::Pause,
            // Pausing with no reply would hang the request.
            Action::Reply(_) => return types::Action::Continue,
            // Left in the proxy's buffer, a page would turn into a 500 on passing that buffer's limit.
            Action::Hold => (&[][..], types::Action::Pause),
            Action::Replace(bytes) => (&bytes[..], types::Action::Continue),
        };
        if (buffered == 0 && bytes.is_empty()) || abi::replace_response_body(buffered, bytes) {
            return then;
        }
        abi::log(LogLevel::Warn, "markgate: reset a response: the proxy refused the new body");
        reset()
    }
}

fn reset() -> types::Action {
    abi::reset_response();
    types::Action::Pause
}

impl Context for Stream {}

impl HttpContext for Stream {
    fn on_http_request_headers(&mut self, _: usize, _: bool) -> types::Action {
        let decision = self.exchange.on_request_headers(&self.plugin.worker, &mut HeaderMap::request(), &abi::now);
        self.carry_out(decision, 0)
    }

    fn on_http_response_headers(&mut self, _: usize, end: bool) -> types::Action {
        let headers = &mut HeaderMap::response();
        let decision = self.exchange.on_response_headers(&self.plugin.worker, headers, end, &abi::now);
        self.carry_out(decision, 0)
    }

    fn on_http_response_body(&mut self, size: usize, end: bool) -> types::Action {
        let read = || abi::read_buffer(BufferType::HttpResponseBody, size);
        let decision = self.exchange.on_response_body(read, &mut HeaderMap::response(), end, &abi::now);
        self.carry_out(decision, size)
    }

    fn on_http_response_trailers(&mut self, _: usize) -> types::Action {
        let (headers, trailers) = (&mut HeaderMap::response(), &mut HeaderMap::trailers());
        let decision = self.exchange.on_response_trailers(headers, trailers, &abi::now);
        self.carry_out(decision, 0)
    }
}
