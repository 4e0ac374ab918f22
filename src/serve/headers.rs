//! Which headers cross the server, and their way between its types and the header policy's.

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::Response;

use crate::http::{HeaderList, Headers, has_member};

const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// What is kept of any URL's response. A stranger's cookies and policies must not be set for this server's own address.
const ABOUT_THE_PAGE: [&str; 7] =
    ["cache-control", "content-encoding", "content-language", "content-signal", "content-type", "etag", "x-robots-tag"];

/// The starts of header names that identify nobody. Any other header may be a credential, as `x-api-key` is.
const ANONYMOUS: [&str; 18] = [
    "accept",
    "baggage",
    "cache-control",
    "connection",
    "dnt",
    "host",
    "if-",
    "pragma",
    "priority",
    "range",
    "referer",
    "sec-",
    "trace",
    "upgrade-insecure-requests",
    "user-agent",
    "via",
    "x-markdown-render",
    "x-token-budget",
];
/// The same for whole names, since `x-forwarded-user` does identify someone.
const FROM_PROXIES: [&str; 7] = [
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-port",
    "x-forwarded-proto",
    "x-real-ip",
    "x-request-id",
    "x-envoy-expected-rq-timeout-ms",
];

pub(super) fn has_credentials(headers: &HeaderMap) -> bool {
    let is_anonymous =
        |name: &str| ANONYMOUS.iter().any(|start| name.starts_with(start)) || FROM_PROXIES.contains(&name);
    !headers.keys().all(|name| is_anonymous(name.as_str()))
}

/// The headers that are meant for the other end, not for this connection.
pub(super) fn end_to_end(headers: &HeaderMap) -> HeaderList {
    let listed = headers.get("connection").map_or(&b""[..], HeaderValue::as_bytes);
    let mut list = HeaderList::default();
    for (name, value) in
        headers.iter().filter(|(name, _)| !HOP_BY_HOP.contains(&name.as_str()) && !has_member(listed, name.as_str()))
    {
        list.add(name.as_str(), value.as_bytes());
    }
    list
}

pub(super) fn of_response(response: &reqwest::Response, is_upstream: bool) -> HeaderList {
    let all = end_to_end(response.headers());
    let mut kept = HeaderList::default();
    for (name, value) in
        all.iter().filter(|&(name, _)| name != "date" && (is_upstream || ABOUT_THE_PAGE.contains(&name)))
    {
        kept.add(name, value);
    }
    kept.set(":status", response.status().as_str().as_bytes());
    kept
}

/// Pseudo-headers are not valid names, and so are left out.
pub(super) fn to_map(headers: &HeaderList) -> HeaderMap {
    let pair = |(name, value)| Some((HeaderName::try_from(name).ok()?, HeaderValue::from_bytes(value).ok()?));
    headers.iter().filter_map(pair).collect()
}

pub(super) fn respond(headers: &HeaderList, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() =
        headers.number(":status").and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or_default();
    *response.headers_mut() = to_map(headers);
    response
}

pub(super) fn names_markdown(headers: &HeaderMap) -> bool {
    let names =
        |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase().contains("text/markdown");
    headers.get_all("accept").iter().any(names)
}

/// Streams the upstream's response to the client.
pub(super) fn relay(response: reqwest::Response, label: impl FnOnce(&mut HeaderList)) -> Response {
    let mut headers = of_response(&response, true);
    label(&mut headers);
    respond(&headers, Body::new(reqwest::Body::from(response)))
}
