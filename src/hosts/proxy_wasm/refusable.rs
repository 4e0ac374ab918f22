//! The calls whose wrappers in the SDK panic when a proxy refuses them. By default, one trap makes Envoy fail all
//! later traffic, so here a refusal is a value. `clippy.toml` bans the wrappers.
//!
//! Each status is a plain number, since proxies return some that the SDK's enum does not have.

// SAFETY, for every call below: each pointer and length is that of a live slice, which the host only reads, and the
// host writes only through the references.

use std::ptr;
use std::time::{Duration, UNIX_EPOCH};

use proxy_wasm::hostcalls;
use proxy_wasm::types::{BufferType, MapType, MetricType, Status, StreamType};

use crate::gateway::http::{HeaderList, Headers};

const OK: u32 = Status::Ok as u32;

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    fn proxy_get_buffer_bytes(of: BufferType, at: usize, most: usize, data: &mut *mut u8, len: &mut usize) -> u32;
    fn proxy_set_buffer_bytes(of: BufferType, at: usize, old_size: usize, data: *const u8, len: usize) -> u32;
    fn proxy_get_header_map_value(
        map: MapType,
        key: *const u8,
        len: usize,
        data: &mut *mut u8,
        size: &mut usize,
    ) -> u32;
    fn proxy_get_header_map_pairs(map: MapType, data: &mut *mut u8, size: &mut usize) -> u32;
    fn proxy_replace_header_map_value(map: MapType, key: *const u8, len: usize, data: *const u8, size: usize) -> u32;
    fn proxy_add_header_map_value(map: MapType, key: *const u8, len: usize, data: *const u8, size: usize) -> u32;
    fn proxy_remove_header_map_value(map: MapType, key: *const u8, len: usize) -> u32;
    fn proxy_get_property(path: *const u8, len: usize, data: &mut *mut u8, size: &mut usize) -> u32;
    fn proxy_set_property(path: *const u8, len: usize, data: *const u8, size: usize) -> u32;
    fn proxy_send_local_response(
        status: u32,
        details: *const u8,
        details_size: usize,
        body: *const u8,
        body_size: usize,
        headers: *const u8,
        headers_size: usize,
        grpc_status: i32,
    ) -> u32;
    safe fn proxy_continue_stream(stream: StreamType) -> u32;
    safe fn proxy_close_stream(stream: StreamType) -> u32;
    fn proxy_define_metric(kind: MetricType, name: *const u8, len: usize, id: &mut u32) -> u32;
    safe fn proxy_set_tick_period_milliseconds(period: u32) -> u32;
    fn proxy_register_shared_queue(name: *const u8, len: usize, id: &mut u32) -> u32;
    fn proxy_enqueue_shared_queue(queue: u32, data: *const u8, size: usize) -> u32;
    fn proxy_dequeue_shared_queue(queue: u32, data: &mut *mut u8, size: &mut usize) -> u32;
}

/// Takes over the bytes that a call returns, without copying them.
fn receive(call: impl FnOnce(&mut *mut u8, &mut usize) -> u32) -> Option<Vec<u8>> {
    let mut data = ptr::null_mut();
    let mut size = 0;
    if call(&mut data, &mut size) != OK || data.is_null() {
        return None;
    }
    // SAFETY: the host got `data` from the SDK's allocator, as a boxed slice of `size` bytes, and filled it.
    Some(unsafe { Vec::from_raw_parts(data, size, size) })
}

/// Exactly the first `size` bytes of a buffer. nginx refuses the body of a call that was cut off.
pub(super) fn read_buffer(buffer: BufferType, size: usize) -> Option<Vec<u8>> {
    if size == 0 {
        return Some(Vec::new());
    }
    receive(|data, len| unsafe { proxy_get_buffer_bytes(buffer, 0, size, data, len) }).filter(|all| all.len() == size)
}

/// Whether the host put `bytes` in place of the `old_size` bytes that it had. Envoy refuses once a chunk has left.
pub(super) fn replace_response_body(old_size: usize, bytes: &[u8]) -> bool {
    unsafe { proxy_set_buffer_bytes(BufferType::HttpResponseBody, 0, old_size, bytes.as_ptr(), bytes.len()) == OK }
}

/// A whole map. Even the SDK's getter of bytes panics on a name that is not UTF-8.
pub(super) fn headers(map: MapType) -> Option<HeaderList> {
    serialised(map)
        .map(|map| pairs(&map).filter_map(|(name, value)| Some((str::from_utf8(name).ok()?, value))).collect())
}

fn serialised(map: MapType) -> Option<Vec<u8>> {
    receive(|data, size| unsafe { proxy_get_header_map_pairs(map, data, size) })
}

/// Envoy refuses every use of a map that it no longer has, and a proxy can refuse a value too.
impl Headers for MapType {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        receive(|data, size| unsafe { proxy_get_header_map_value(*self, name.as_ptr(), name.len(), data, size) })
    }

    fn list(&self, name: &str) -> Vec<u8> {
        // Asked by name, a host gives only the first of several lines. The others need the whole map.
        let Some(first) = self.get(name) else { return Vec::new() };
        let Some(map) = serialised(*self) else { return first };
        let values = pairs(&map).filter(|(key, _)| key.eq_ignore_ascii_case(name.as_bytes())).map(|(_, value)| value);
        values.collect::<Vec<_>>().join(&b", "[..])
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        unsafe { proxy_replace_header_map_value(*self, name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        unsafe { proxy_add_header_map_value(*self, name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
    }

    fn remove(&mut self, name: &str) {
        unsafe { proxy_remove_header_map_value(*self, name.as_ptr(), name.len()) };
    }

    fn to_list(&self) -> HeaderList {
        headers(*self).unwrap_or_default()
    }
}

/// A count, two lengths for each pair, then each name and value with a NUL after it.
fn serialise(headers: &HeaderList) -> Vec<u8> {
    let fields = || headers.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
    let numbers = [headers.iter().count()].into_iter().chain(fields().map(<[u8]>::len));
    let text = fields().flat_map(|field| field.iter().copied().chain([0]));
    numbers.flat_map(|number| (number as u32).to_le_bytes()).chain(text).collect()
}

/// Ends early if the map is malformed.
fn pairs(map: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let number = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) as usize;
    let parts = map.split_first_chunk().and_then(|(count, rest)| rest.split_at_checked(number(count).checked_mul(8)?));
    let (lengths, mut text) = parts.unwrap_or_default();
    let mut next = move |length| {
        let (field, rest) = text.split_at_checked(number(length))?;
        text = rest.get(1..)?;
        Some(field)
    };
    let lengths = lengths.as_chunks::<4>().0.as_chunks::<2>().0;
    lengths.iter().map_while(move |[name, value]| Some((next(name)?, next(value)?)))
}

/// `path` has a NUL between its segments. A host refuses a property that it does not know, or does not have yet.
pub(super) fn property(path: &str) -> Option<Vec<u8>> {
    receive(|data, size| unsafe { proxy_get_property(path.as_ptr(), path.len(), data, size) })
}

/// `path` is as for [`property`]. nginx refuses a variable that it does not know or cannot change.
pub(super) fn set_property(path: &str, value: &[u8]) {
    unsafe { proxy_set_property(path.as_ptr(), path.len(), value.as_ptr(), value.len()) };
}

/// Whether the host will answer the request with this. nginx refuses a status that it does not allow, and the
/// SDK's wrapper also has no `details`.
pub(super) fn send_reply(status: u16, details: &str, headers: &HeaderList, body: &[u8]) -> bool {
    const NOT_GRPC: i32 = -1;
    let headers = serialise(headers);
    let answer = unsafe {
        proxy_send_local_response(
            status.into(),
            details.as_ptr(),
            details.len(),
            body.as_ptr(),
            body.len(),
            headers.as_ptr(),
            headers.len(),
            NOT_GRPC,
        )
    };
    answer == OK
}

/// A host need not be able to resume a response: nginx is not.
pub(super) fn resume_response() {
    proxy_continue_stream(StreamType::HttpResponse);
}

/// A host need not be able to reset a response: nginx is not.
pub(super) fn reset_response() {
    proxy_close_stream(StreamType::HttpResponse);
}

/// A host refuses this if it has no metrics, or no room for another.
pub(super) fn define_metric(kind: MetricType, name: &str) -> Option<u32> {
    let mut id = 0;
    let status = unsafe { proxy_define_metric(kind, name.as_ptr(), name.len(), &mut id) };
    (status == OK).then_some(id)
}

/// Zero stops the tick. A host need not have one.
pub(super) fn set_tick_period(milliseconds: u32) -> bool {
    proxy_set_tick_period_milliseconds(milliseconds) == OK
}

/// A host need not have queues.
pub(super) fn register_queue(name: &str) -> Option<u32> {
    let mut id = 0;
    let status = unsafe { proxy_register_shared_queue(name.as_ptr(), name.len(), &mut id) };
    (status == OK).then_some(id)
}

/// Adds a message that says nothing. A host refuses it if the queue is full.
pub(super) fn enqueue(queue: u32) {
    let message = [0];
    unsafe { proxy_enqueue_shared_queue(queue, message.as_ptr(), message.len()) };
}

/// Drops the oldest message, and gives whether there was one.
pub(super) fn dequeue(queue: u32) -> bool {
    receive(|data, size| unsafe { proxy_dequeue_shared_queue(queue, data, size) }).is_some()
}

/// Neither proxy can refuse to tell the time.
pub(super) fn now() -> Duration {
    hostcalls::get_current_time().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default()
}
