//! Calls into the proxy. A refusal is a value, never a panic: by default one trap makes Envoy fail all later traffic.

use std::mem::ManuallyDrop;
use std::time::Duration;
use std::{fmt, ptr};

/// A plain number, since hosts differ in which they return.
type Status = u32;

const OK: Status = 0;
const RESPONSE_STREAM: u32 = 1;

#[derive(Clone, Copy)]
pub(super) enum LogLevel {
    Debug = 1,
    Info = 2,
    Warn = 3,
    Error = 4,
    Critical = 5,
}

#[derive(Clone, Copy)]
pub(super) enum Buffer {
    ResponseBody = 1,
    CallResponseBody = 4,
    PluginConfiguration = 7,
}

/// One of the current stream's header maps, which stays in the proxy.
#[derive(Clone, Copy)]
pub(super) enum Map {
    Request = 0,
    Response = 2,
    Trailers = 3,
    CallResponse = 6,
}

pub(super) enum MetricType {
    Counter = 0,
    Histogram = 2,
}

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    fn proxy_log(level: u32, text: *const u8, size: usize) -> Status;
    fn proxy_get_current_time_nanoseconds(time: &mut u64) -> Status;
    fn proxy_get_property(path: *const u8, len: usize, data: &mut *mut u8, size: &mut usize) -> Status;
    fn proxy_set_property(path: *const u8, len: usize, data: *const u8, size: usize) -> Status;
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
    fn proxy_http_call(
        target: *const u8,
        target_size: usize,
        headers: *const u8,
        headers_size: usize,
        body: *const u8,
        body_size: usize,
        trailers: *const u8,
        trailers_size: usize,
        timeout_ms: u32,
        token: &mut u32,
    ) -> Status;
    fn proxy_define_metric(kind: u32, name: *const u8, len: usize, id: &mut u32) -> Status;
    safe fn proxy_increment_metric(id: u32, amount: i64) -> Status;
    safe fn proxy_record_metric(id: u32, value: u64) -> Status;
    safe fn proxy_set_effective_context(id: u32) -> Status;
    safe fn proxy_continue_stream(stream: u32) -> Status;
    safe fn proxy_close_stream(stream: u32) -> Status;
}

/// Where the host puts the bytes that it returns. They are left unset, since the host fills them all.
#[unsafe(no_mangle)]
extern "C" fn proxy_on_memory_allocate(size: usize) -> *mut u8 {
    ManuallyDrop::new(Box::<[u8]>::new_uninit_slice(size)).as_mut_ptr().cast()
}

/// Takes over the bytes that a host call returns, without copying them.
fn receive(call: impl FnOnce(&mut *mut u8, &mut usize) -> Status) -> Option<Vec<u8>> {
    let (mut data, mut size) = (ptr::null_mut(), 0);
    if call(&mut data, &mut size) != OK || data.is_null() {
        return None;
    }
    // SAFETY: the host got `data` from `proxy_on_memory_allocate`, as a boxed slice of `size` bytes, and filled it.
    Some(unsafe { Vec::from_raw_parts(data, size, size) })
}

// SAFETY, for every call below: each pointer and length is that of a live slice, which the host only reads, and the
// host writes only through the references.

pub(super) fn log(level: LogLevel, text: fmt::Arguments<'_>) {
    let line = format!("markgate: {text}");
    unsafe { proxy_log(level as u32, line.as_ptr(), line.len()) };
}

pub(super) fn now() -> Duration {
    let mut nanoseconds = 0;
    unsafe { proxy_get_current_time_nanoseconds(&mut nanoseconds) };
    Duration::from_nanos(nanoseconds)
}

/// `path` has a NUL between its segments.
pub(super) fn property(path: &str) -> Option<Vec<u8>> {
    receive(|data, size| unsafe { proxy_get_property(path.as_ptr(), path.len(), data, size) })
}

pub(super) fn set_property(path: &str, value: &[u8]) {
    unsafe { proxy_set_property(path.as_ptr(), path.len(), value.as_ptr(), value.len()) };
}

/// Exactly the first `size` bytes of a buffer.
pub(super) fn read_buffer(buffer: Buffer, size: usize) -> Option<Vec<u8>> {
    if size == 0 {
        return Some(Vec::new());
    }
    receive(|data, length| unsafe { proxy_get_buffer_bytes(buffer as u32, 0, size, data, length) })
        .filter(|bytes| bytes.len() == size)
}

/// Whether the host put `bytes` in place of the `old_size` bytes that it had.
pub(super) fn replace_response_body(old_size: usize, bytes: &[u8]) -> bool {
    unsafe { proxy_set_buffer_bytes(Buffer::ResponseBody as u32, 0, old_size, bytes.as_ptr(), bytes.len()) == OK }
}

/// Whether the host will answer the request with this. `headers` is a serialised map.
pub(super) fn send_reply(status: u16, details: &str, headers: &[u8], body: &[u8]) -> bool {
    const NOT_GRPC: i32 = -1;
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

/// Starts a request with no body, and gives the token that its response will bear. `headers` is a serialised map.
pub(super) fn call(target: &str, headers: &[u8], timeout_ms: u32) -> Option<u32> {
    const EMPTY_MAP: &[u8] = &[0; 4];
    let mut token = 0;
    let status = unsafe {
        proxy_http_call(
            target.as_ptr(),
            target.len(),
            headers.as_ptr(),
            headers.len(),
            EMPTY_MAP.as_ptr(),
            0,
            EMPTY_MAP.as_ptr(),
            EMPTY_MAP.len(),
            timeout_ms,
            &mut token,
        )
    };
    (status == OK).then_some(token)
}

/// Whether later calls now concern this stream. A call's response is otherwise an event of the whole plugin.
pub(super) fn act_for(stream: u32) -> bool {
    proxy_set_effective_context(stream) == OK
}

pub(super) fn resume_response() {
    proxy_continue_stream(RESPONSE_STREAM);
}

pub(super) fn reset_response() {
    proxy_close_stream(RESPONSE_STREAM);
}

impl Map {
    pub(super) fn first(self, name: &str) -> Option<Vec<u8>> {
        receive(|data, size| unsafe { proxy_get_header_map_value(self as u32, name.as_ptr(), name.len(), data, size) })
    }

    pub(super) fn serialised(self) -> Option<Vec<u8>> {
        receive(|data, size| unsafe { proxy_get_header_map_pairs(self as u32, data, size) })
    }

    pub(super) fn replace(self, name: &str, value: &[u8]) {
        unsafe { proxy_replace_header_map_value(self as u32, name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
    }

    pub(super) fn append(self, name: &str, value: &[u8]) {
        unsafe { proxy_add_header_map_value(self as u32, name.as_ptr(), name.len(), value.as_ptr(), value.len()) };
    }

    pub(super) fn delete(self, name: &str) {
        unsafe { proxy_remove_header_map_value(self as u32, name.as_ptr(), name.len()) };
    }
}

/// A counter or histogram. It does nothing on a host that has no metrics.
pub(super) struct Metric(Option<u32>);

impl Metric {
    pub(super) fn define(kind: MetricType, name: &str) -> Self {
        let mut id = 0;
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
