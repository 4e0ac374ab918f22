//! Calls into the proxy.
//!
//! The SDK has wrappers for these, but they panic on any status that they do not expect, and by default one trap
//! makes Envoy fail all later traffic. Here a refusal is a value.

use std::ptr;
use std::time::Duration;

use proxy_wasm::types::{BufferType, LogLevel, MapType, MetricType, StreamType};

use crate::http::Headers;

/// A plain number, since a host may return one that the SDK's enum lacks.
type Status = u32;

const OK: Status = 0;

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    fn proxy_log(level: u32, text: *const u8, size: usize) -> Status;
    fn proxy_get_current_time_nanoseconds(time: &mut u64) -> Status;
    fn proxy_get_buffer_bytes(buffer: u32, start: usize, most: usize, data: &mut *mut u8, size: &mut usize) -> Status;
    fn proxy_set_buffer_bytes(buffer: u32, start: usize, old_size: usize, data: *const u8, size: usize) -> Status;
    fn proxy_get_header_map_pairs(map: u32, data: &mut *mut u8, size: &mut usize) -> Status;
    fn proxy_get_header_map_value(map: u32, key: *const u8, len: usize, data: &mut *mut u8, size: &mut usize)
    -> Status;
    fn proxy_replace_header_map_value(map: u32, key: *const u8, len: usize, data: *const u8, size: usize) -> Status;
    fn proxy_add_header_map_value(map: u32, key: *const u8, len: usize, data: *const u8, size: usize) -> Status;
    fn proxy_remove_header_map_value(map: u32, key: *const u8, len: usize) -> Status;
    fn proxy_send_local_response(
        status: u32,
        details: *const u8,
        details_size: usize,
        body: *const u8,
        body_size: usize,
        headers: *const u8,
        headers_size: usize,
        grpc_status: i32,
    ) -> Status;
    fn proxy_define_metric(kind: u32, name: *const u8, len: usize, id: &mut u32) -> Status;
    safe fn proxy_increment_metric(id: u32, amount: i64) -> Status;
    safe fn proxy_record_metric(id: u32, value: u64) -> Status;
    safe fn proxy_close_stream(stream: u32) -> Status;
}

/// Takes over the bytes that a host call returns, without copying them.
fn receive(call: impl FnOnce(&mut *mut u8, &mut usize) -> Status) -> Option<Vec<u8>> {
    let (mut data, mut size) = (ptr::null_mut(), 0);
    if call(&mut data, &mut size) != OK || data.is_null() {
        return None;
    }
    // SAFETY: the host got `data` from the SDK's allocator export, as a boxed slice of `size` bytes, and filled it.
    Some(unsafe { Vec::from_raw_parts(data, size, size) })
}

pub(super) fn log(level: LogLevel, text: &str) {
    // SAFETY: the pointer and length are those of a live slice, which the host only reads.
    unsafe { proxy_log(level as u32, text.as_ptr(), text.len()) };
}

pub(super) fn now() -> Duration {
    let mut nanoseconds = 0;
    // SAFETY: the host writes one `u64` through the reference.
    unsafe { proxy_get_current_time_nanoseconds(&mut nanoseconds) };
    Duration::from_nanos(nanoseconds)
}

/// Exactly the first `size` bytes of a buffer.
pub(super) fn read_buffer(buffer: BufferType, size: usize) -> Option<Vec<u8>> {
    if size == 0 {
        return Some(Vec::new());
    }
    // SAFETY: the host writes only through the two references.
    receive(|data, length| unsafe { proxy_get_buffer_bytes(buffer as u32, 0, size, data, length) })
        .filter(|bytes| bytes.len() == size)
}

/// Whether the host put `bytes` in place of the `old_size` bytes that it had.
pub(super) fn replace_response_body(old_size: usize, bytes: &[u8]) -> bool {
    let body = BufferType::HttpResponseBody as u32;
    // SAFETY: the pointer and length are those of a live slice, which the host only reads.
    unsafe { proxy_set_buffer_bytes(body, 0, old_size, bytes.as_ptr(), bytes.len()) == OK }
}

/// Whether the host will answer the request with this text, which no cache is to keep.
pub(super) fn send_error(status: u16, body: &str) -> bool {
    /// For the proxy's access log.
    const DETAILS: &str = "markgate_refused";
    /// A map of one pair, laid out as `values` reads it.
    const HEADERS: &[u8] = b"\x01\0\0\0\x0d\0\0\0\x08\0\0\0cache-control\0no-store\0";
    const NOT_GRPC: i32 = -1;
    // SAFETY: the pointers and lengths are those of live slices, which the host only reads.
    let answer = unsafe {
        proxy_send_local_response(
            status.into(),
            DETAILS.as_ptr(),
            DETAILS.len(),
            body.as_ptr(),
            body.len(),
            HEADERS.as_ptr(),
            HEADERS.len(),
            NOT_GRPC,
        )
    };
    answer == OK
}

pub(super) fn reset_response() {
    proxy_close_stream(StreamType::HttpResponse as u32);
}

/// A counter or histogram. It does nothing on a host that has no metrics.
pub(super) struct Metric(Option<u32>);

impl Metric {
    pub(super) fn define(kind: MetricType, name: &str) -> Self {
        let mut id = 0;
        // SAFETY: the host reads a live slice and writes one `u32` through the reference.
        let status = unsafe { proxy_define_metric(kind as u32, name.as_ptr(), name.len(), &mut id) };
        Self((status == OK).then_some(id))
    }

    pub(super) fn add(&self, amount: usize) {
        // Envoy refuses to add zero.
        if let Some(id) = self.0.filter(|_| amount > 0) {
            proxy_increment_metric(id, amount as i64);
        }
    }

    pub(super) fn record(&self, value: u64) {
        if let Some(id) = self.0 {
            proxy_record_metric(id, value);
        }
    }
}

/// One of the current stream's header maps, which stays in the proxy.
pub(super) struct HeaderMap(u32);

impl HeaderMap {
    pub(super) fn request() -> Self {
        Self(MapType::HttpRequestHeaders as u32)
    }

    pub(super) fn response() -> Self {
        Self(MapType::HttpResponseHeaders as u32)
    }

    pub(super) fn trailers() -> Self {
        Self(MapType::HttpResponseTrailers as u32)
    }
}

impl Headers for HeaderMap {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        // SAFETY: the host reads a live slice and writes only through the two references.
        receive(|data, size| unsafe { proxy_get_header_map_value(self.0, name.as_ptr(), name.len(), data, size) })
    }

    fn list(&self, name: &str) -> Vec<u8> {
        // Asked by name, a host gives only the first of several lines. The others need the whole map.
        let Some(first) = self.get(name) else { return Vec::new() };
        // SAFETY: the host writes only through the two references.
        let map = receive(|data, size| unsafe { proxy_get_header_map_pairs(self.0, data, size) });
        map.and_then(|map| Some(values(&map, name)?.join(&b", "[..]))).unwrap_or(first)
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        // SAFETY: the pointers and lengths are those of live slices, which the host only reads.
        unsafe { proxy_replace_header_map_value(self.0, name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        // SAFETY: the pointers and lengths are those of live slices, which the host only reads.
        unsafe { proxy_add_header_map_value(self.0, name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
    }

    fn remove(&mut self, name: &str) {
        // SAFETY: the pointer and length are those of a live slice, which the host only reads.
        unsafe { proxy_remove_header_map_value(self.0, name.as_ptr(), name.len()) };
    }
}

/// The values under `name` in a serialised map: a count, two lengths for each pair, then each name and value
/// with a NUL after it.
fn values<'a>(map: &'a [u8], name: &str) -> Option<Vec<&'a [u8]>> {
    let number = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) as usize;
    let (count, rest) = map.split_first_chunk()?;
    let (lengths, mut text) = rest.split_at_checked(number(count).checked_mul(8)?)?;
    let mut next = |length| {
        let (field, rest) = text.split_at_checked(number(length))?;
        text = rest.get(1..)?;
        Some(field)
    };
    let mut found = Vec::new();
    for [name_length, value_length] in lengths.as_chunks::<4>().0.as_chunks::<2>().0 {
        let (key, value) = (next(name_length)?, next(value_length)?);
        if key.eq_ignore_ascii_case(name.as_bytes()) {
            found.push(value);
        }
    }
    Some(found)
}
