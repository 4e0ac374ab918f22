//! A client for one fixed address that sends a request's target byte for byte.
//!
//! The proxy in front has judged the path as the client spelled it. `Url`, and so `reqwest`, resolves `\`, `..` and
//! `%2e` in its own way, which can turn a path that was let through into one that is guarded.

use std::io;
use std::net::IpAddr;

use axum::http::uri::PathAndQuery;
use axum::http::{HeaderMap, Method, Request, Response, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{Client, ResponseFuture};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use reqwest::{Body, ResponseBuilderExt};
use url::{Position, Url};

use super::FetchError;

/// The most that is buffered of one response, and so also the limit on its head.
pub(super) const MAX_BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Verbatim {
    origin: Url,
    /// A client with TLS and one without have different types.
    client: Box<dyn Fn(Request<Body>) -> ResponseFuture + Send + Sync>,
}

impl Verbatim {
    /// Over https, the certificate must be for `name`. Connections are made from `source`, if that is given.
    pub(super) fn new(origin: Url, name: &str, source: Option<IpAddr>) -> io::Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_local_address(source);
        let mut builder = Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_max_idle_per_host(64).http1_max_buf_size(MAX_BUFFER_BYTES);
        if origin.scheme() == "http" {
            let client = builder.build(tcp);
            return Ok(Self { origin, client: Box::new(move |request| client.request(request)) });
        }
        let name = name.trim_matches(['[', ']']).to_owned().try_into().map_err(io::Error::other)?;
        #[allow(deprecated, reason = "it takes the provider that reqwest has; the advised one is a second C library")]
        let tls = HttpsConnectorBuilder::new().with_native_roots()?.https_only();
        let tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name)).enable_http1();
        let client = builder.build(tls.wrap_connector(tcp));
        Ok(Self { origin, client: Box::new(move |request| client.request(request)) })
    }

    /// One request, whatever its answer. Without a `Host` among the headers, the address is sent as that.
    pub(super) async fn send(
        &self,
        method: Method,
        target: &PathAndQuery,
        headers: HeaderMap,
        body: Body,
    ) -> Result<reqwest::Response, FetchError> {
        let authority = &self.origin[Position::BeforeHost..Position::AfterPort];
        let uri = Uri::builder().scheme(self.origin.scheme()).authority(authority).path_and_query(target.clone());
        let mut request = Request::new(body);
        *request.method_mut() = method;
        *request.uri_mut() = uri.build().map_err(|error| FetchError::caused_by(&error))?;
        *request.headers_mut() = headers;
        let (head, body) = (self.client)(request).await.map_err(|error| FetchError::caused_by(&error))?.into_parts();

        // This only labels the response, whose file extension may tell its format.
        let mut url = self.origin.clone();
        url.set_path(target.path());
        url.set_query(target.query());
        let response = Response::builder().status(head.status).url(url).body(Body::wrap(body));
        let mut response = response.map_err(|error| FetchError::caused_by(&error))?;
        *response.headers_mut() = head.headers;
        Ok(response.into())
    }
}
