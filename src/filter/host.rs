//! The only code that speaks proxy-wasm. This file takes the proxy's events, and [`abi`] calls back.
//!
//! The Rust SDK is not used. Its wrappers panic on a status that they do not expect and on header bytes that are not
//! UTF-8, it can only send UTF-8 headers on a call, and it never forgets a call whose client has left.

mod abi;
mod headers;
mod nginx;
mod stream;
mod telemetry;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::exchange::Worker;
use super::memory::{MAX_IN_FLIGHT_BYTES, Pool};
use crate::config::{Config, Mode};
use abi::{Buffer, LogLevel};
use stream::{Flow, Plugin, Stream};

/// One instance of the module. Several configurations can share it, and so its memory.
struct Instance {
    pool: Pool,
    plugins: BTreeMap<u32, Rc<Plugin>>,
    streams: BTreeMap<u32, Stream>,
}

thread_local! {
    static INSTANCE: RefCell<Instance> = RefCell::new(Instance {
        pool: Pool::new(MAX_IN_FLIGHT_BYTES),
        plugins: BTreeMap::new(),
        streams: BTreeMap::new(),
    });
}

/// A proxy that raised an event from inside one of the module's calls would find the instance busy.
fn with_instance<T>(event: impl FnOnce(&mut Instance) -> Option<T>) -> Option<T> {
    INSTANCE.with(|instance| event(&mut *instance.try_borrow_mut().ok()?))
}

/// Traffic with no stream passes, as it must on a host that carries on after the configuration was refused.
fn with_stream(id: u32, event: impl FnOnce(&mut Stream) -> Flow) -> Flow {
    with_instance(|instance| instance.streams.get_mut(&id).map(event)).unwrap_or(Flow::Continue)
}

#[unsafe(no_mangle)]
extern "C" fn proxy_abi_version_0_2_1() {}

#[unsafe(no_mangle)]
extern "C" fn _initialize() {
    std::panic::set_hook(Box::new(|panic| abi::log(LogLevel::Critical, format_args!("{panic}"))));
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_vm_start(_: u32, _: usize) -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_configure(id: u32, size: usize) -> bool {
    let started = abi::now();
    let json = abi::read_buffer(Buffer::PluginConfiguration, size).ok_or("the proxy did not hand it over".into());
    let config = match json.and_then(|json| Config::parse(&json).map_err(|error| error.to_string())) {
        Ok(config) => config,
        Err(error) => {
            abi::log(LogLevel::Error, format_args!("invalid configuration: {error}"));
            return false;
        }
    };
    if config.mode != Mode::Hold && config.sites().any(|site| site.render.is_some()) {
        abi::log(LogLevel::Warn, format_args!("`render` has no effect outside hold mode"));
    }
    // The first count loads the vocabulary, which no request should wait for.
    for site in config.sites() {
        site.converter.count_tokens("ready");
    }
    abi::log(LogLevel::Info, format_args!("ready in {} ms", abi::now().saturating_sub(started).as_millis()));
    with_instance(|instance| {
        let plugin = Plugin::new(Worker::new(config, instance.pool.clone()));
        instance.plugins.insert(id, Rc::new(plugin));
        Some(())
    })
    .is_some()
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_context_create(id: u32, plugin: u32) {
    with_instance(|instance| instance.streams.insert(id, Stream::new(instance.plugins.get(&plugin)?)));
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_request_headers(id: u32, _: usize, _: bool) -> Flow {
    with_stream(id, Stream::on_request_headers)
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_response_headers(id: u32, _: usize, end: bool) -> Flow {
    with_stream(id, |stream| stream.on_response_headers(end))
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_response_body(id: u32, size: usize, end: bool) -> Flow {
    with_stream(id, |stream| stream.on_response_body(size, end))
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_response_trailers(id: u32, _: usize) -> Flow {
    with_stream(id, Stream::on_response_trailers)
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_http_call_response(_: u32, token: u32, headers: usize, size: usize, _: usize) {
    with_instance(|instance| {
        let (&id, stream) = instance.streams.iter_mut().find(|(_, stream)| stream.awaits(token))?;
        abi::act_for(id).then(|| stream.on_call_response(headers > 0, size))
    });
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_delete(id: u32) {
    with_instance(|instance| {
        if instance.streams.remove(&id).is_none() {
            instance.plugins.remove(&id);
        }
        Some(())
    });
}

// nginx calls these three without looking whether they exist.

#[unsafe(no_mangle)]
extern "C" fn proxy_on_request_body(_: u32, _: usize, _: bool) -> Flow {
    Flow::Continue
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_done(_: u32) -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_log(_: u32) {}
