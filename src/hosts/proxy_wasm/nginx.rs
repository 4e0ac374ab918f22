//! Where nginx's wasm module departs from the ABI as Envoy has it, each with its workaround.

use proxy_wasm::hostcalls;
use proxy_wasm::types::MapType::{self, HttpCallResponseHeaders, HttpRequestHeaders, HttpResponseHeaders};

use super::refusable;
use crate::gateway::config::Mode;
use crate::gateway::exchange::LocalReply;
use crate::gateway::http::{HeaderList, Headers};

/// A map is cut at this many pairs, with no sign of it but a line in the log.
const MAX_PAIRS: usize = 100;

fn property(path: [&str; 2]) -> Option<Vec<u8>> {
    hostcalls::get_property(path.into()).ok()?
}

/// Ask only in a request's event: outside one, reading a property can crash the worker.
pub(super) fn is_the_host() -> bool {
    property(["ngx", "nginx_version"]).is_some()
}

/// The server that fetch mode fetches from has the role `guard`.
pub(super) fn has_role(wanted: &str) -> bool {
    property(["ngx", "markgate_role"]).is_some_and(|role| role == wanted.as_bytes())
}

/// With a declared length of zero, which every call has, a request for a static file gets no response at all.
pub(super) fn drop_empty_body() {
    let is = |name, wanted: &[&[u8]]| HttpRequestHeaders.get(name).is_some_and(|value| wanted.contains(&&*value));
    if is("content-length", &[b"0"]) && is(":method", &[b"GET", b"HEAD"]) {
        HttpRequestHeaders.remove("content-length");
    }
}

/// The request's headers, with pseudo-headers that mean what they do elsewhere.
pub(super) struct RequestHeaders {
    /// As the client wrote it. nginx's `:path` is decoded.
    path: Vec<u8>,
    /// The request comes from the public server, over a socket of its own.
    is_relayed: bool,
    is_fetched: bool,
}

impl RequestHeaders {
    pub(super) fn new(mode: Mode) -> Self {
        Self {
            path: property(["request", "path"]).unwrap_or_default(),
            is_relayed: mode == Mode::Fetch || has_role("filter"),
            is_fetched: mode == Mode::Fetch,
        }
    }

    fn relayed(&self, name: &str) -> Option<Vec<u8>> {
        self.is_relayed.then(|| HttpRequestHeaders.get(name)).flatten()
    }
}

impl Headers for RequestHeaders {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        match name {
            ":path" => Some(self.path.clone()),
            // nginx's is the server's name.
            ":authority" => HttpRequestHeaders.get("host"),
            // nginx keeps the body of any response to HEAD from the client, and a count needs one.
            ":method" if self.is_fetched && HttpRequestHeaders.get(name)? == b"HEAD" => Some(b"GET".into()),
            ":scheme" => self.relayed("x-forwarded-proto").or_else(|| HttpRequestHeaders.get(name)),
            _ => HttpRequestHeaders.get(name),
        }
    }

    fn list(&self, name: &str) -> Vec<u8> {
        HttpRequestHeaders.list(name)
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        if name != ":path" {
            return replace(HttpRequestHeaders, name, value);
        }
        // A new `:path` does not reach the origin. Only the query ever changes here, and that is a variable.
        refusable::set_property("ngx\0args", value.splitn(2, |&byte| byte == b'?').nth(1).unwrap_or_default());
        self.path = value.into();
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        HttpRequestHeaders.add(name, value);
    }

    /// A removed header still reaches the origin, so it first gets a value that asks for nothing.
    fn remove(&mut self, name: &str) {
        if HttpRequestHeaders.get(name).is_some() {
            let harmless = match name {
                "if-match" => "*",
                "if-unmodified-since" => "Fri, 31 Dec 9999 23:59:59 GMT",
                _ => "",
            };
            HttpRequestHeaders.set(name, harmless.as_bytes());
            HttpRequestHeaders.remove(name);
        }
    }

    fn to_list(&self) -> HeaderList {
        let mut all = HttpRequestHeaders.to_list();
        for name in [":path", ":authority"] {
            all.set(name, &self.get(name).unwrap_or_default());
        }
        all
    }
}

/// The response's headers.
pub(super) struct ResponseHeaders;

impl Headers for ResponseHeaders {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        HttpResponseHeaders.get(name)
    }

    fn list(&self, name: &str) -> Vec<u8> {
        HttpResponseHeaders.list(name)
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        replace(HttpResponseHeaders, name, value);
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        HttpResponseHeaders.add(name, value);
    }

    /// Removing a Link or Cache-Control that is not there follows a pointer that was never set.
    fn remove(&mut self, name: &str) {
        if !matches!(name, "link" | "cache-control") || !self.list(name).is_empty() {
            HttpResponseHeaders.remove(name);
        }
    }

    fn to_list(&self) -> HeaderList {
        HttpResponseHeaders.to_list()
    }
}

/// Setting a header that has several lines removes them all, the new one too. The second try finds none.
fn replace(mut map: MapType, name: &str, value: &[u8]) {
    map.set(name, value);
    map.set(name, value);
}

/// The headers of a call's response, unless the call failed or some are missing.
pub(super) fn call_headers() -> Option<HeaderList> {
    // After a failure, asking for the whole map can crash the worker.
    HttpCallResponseHeaders.get(":dispatch_status").filter(|status| status == b"ok")?;
    let mut headers = HttpCallResponseHeaders.to_list();
    let is_whole = headers.iter().count() < MAX_PAIRS;
    headers.remove(":dispatch_status");
    is_whole.then_some(headers)
}

/// Starts the filter's own reply, and gives the headers for [`label_reply`].
///
/// nginx ends a reply's body with a newline. Markdown has one of its own to give up. After any other body the
/// newline lies beyond the declared length, where the public server drops it.
pub(super) fn send_reply(status: u16, LocalReply { mut headers, body }: LocalReply) -> Option<HeaderList> {
    if !matches!(status, 204 | 304) {
        headers.set("content-length", body.len().to_string().as_bytes());
    }
    headers.remove(":status");
    let body = body.strip_suffix(b"\n").filter(|rest| !rest.is_empty()).unwrap_or(&body);
    // Details would become the status line's text.
    refusable::send_reply(status, "", &HeaderList::default(), body).then_some(headers)
}

/// Repeated headers collapse if they are sent with the reply, but not if they are added in its headers event.
pub(super) fn label_reply(headers: &HeaderList) {
    ResponseHeaders.remove("content-length");
    for (name, value) in headers.iter() {
        match name {
            // nginx has already given these a line, and refuses a second.
            "date" | "server" => HttpResponseHeaders.set(name, value),
            _ => HttpResponseHeaders.add(name, value),
        }
    }
}

/// Once the origin has answered, a reply loses its headers and can hang. So the origin's response is made into it.
pub(super) fn overwrite_headers(LocalReply { headers, body }: &LocalReply) {
    let origins = ResponseHeaders.to_list().end_to_end();
    for (name, _) in origins.iter().filter(|(name, _)| !matches!(*name, ":status" | "date" | "server")) {
        ResponseHeaders.remove(name);
    }
    for (name, value) in headers.iter() {
        ResponseHeaders.set(name, value);
    }
    ResponseHeaders.set("content-length", body.len().to_string().as_bytes());
}

/// Puts `bytes` in place of the chunk at hand, which has `old_size` bytes.
pub(super) fn replace_chunk(old_size: usize, bytes: &[u8], may_be_last: bool) -> bool {
    // An emptied chunk is dropped together with its mark of the end, and the client would wait for ever.
    let bytes = if bytes.is_empty() && may_be_last { b"\n" } else { bytes };
    // The new bytes are cut to the size that is given for the old.
    refusable::replace_response_body(old_size.max(bytes.len()), bytes)
}
