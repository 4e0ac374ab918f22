//! Reading a request: which page it is for, and how that is to be fetched.

use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use tokio::time::Instant;
use url::{Position, Url};

use super::browser::WaitFor;
use super::failure::Failure;
use super::fetch::within;
use super::headers::{self, redirect, relay};
use super::{Server, freshness, target};
use crate::http::{self, HeaderList, Headers, MarkdownRequest, Negotiation, Skip};

/// One request for a page.
#[derive(Clone)]
pub(super) struct Order {
    pub(super) request: Box<MarkdownRequest>,
    /// What to fetch, with any credentials.
    pub(super) url: Url,
    /// For the upstream, the client's headers.
    pub(super) forwarded: HeaderMap,
    pub(super) has_credentials: bool,
    pub(super) bypasses_cache: bool,
    /// The client said `no-cache`.
    pub(super) revalidates: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) wait_for: Option<WaitFor>,
    pub(super) started: Instant,
}

impl Order {
    fn new(request: Box<MarkdownRequest>, url: Url, forwarded: HeaderMap, parts: &Parts, started: Instant) -> Self {
        let revalidates = freshness::forbids_reuse(&headers::to_list(&parts.headers));
        let (has_credentials, bypasses_cache, timeout, wait_for) = (false, false, None, None);
        Self { request, url, forwarded, has_credentials, bypasses_cache, revalidates, timeout, wait_for, started }
    }
}

impl Server {
    pub(super) fn order_url(&self, text: &str, parts: &Parts, started: Instant) -> Result<Order, Failure> {
        let mut url = target::parse(text)?;
        let (path, bypasses_cache) = target::take_nocache(&url[Position::BeforePath..]);
        let mut asked = HeaderList::default();
        asked.set("accept", b"text/markdown");
        if let Some(budget) = parts.headers.get("x-token-budget") {
            asked.set("x-token-budget", budget.as_bytes());
        }
        point(&mut asked, url.scheme(), &url[Position::BeforeHost..Position::AfterPort], &path);
        let request = match http::negotiate(&self.config, &mut asked) {
            Negotiation::Markdown(request) => request,
            Negotiation::Refused(_, refusal) => return Err(refusal.into()),
            _ => return Err(Failure::OtherSite),
        };
        url = target::with_path(&url, &asked)?;
        let has_credentials = !url.username().is_empty() || url.password().is_some();
        // An origin's own Markdown is better than any conversion.
        let accept = HeaderValue::from_static("text/markdown, text/html;q=0.9, application/xhtml+xml;q=0.9, */*;q=0.1");
        let forwarded = HeaderMap::from_iter([(header::ACCEPT, accept)]);
        Ok(Order { has_credentials, bypasses_cache, ..Order::new(request, url, forwarded, parts, started) })
    }

    /// The order for a path of the upstream, or its own response if the client is not to get Markdown.
    pub(super) async fn order_path(
        &self,
        upstream: &Url,
        path: &str,
        parts: &Parts,
        started: Instant,
    ) -> Result<Result<Order, Response>, Failure> {
        let (path, bypasses_cache) = target::take_nocache(path);
        let mut asked = headers::to_list(&parts.headers).end_to_end();
        let (scheme, authority) = target::public_origin(parts);
        point(&mut asked, scheme, authority, &path);
        // Whoever comes here for no reason that markgate knows of was sent for Markdown by other means.
        if !http::is_negotiable(&self.config, &asked) {
            asked.set("accept", b"text/markdown");
        }
        let negotiation = http::negotiate(&self.config, &mut asked);
        let url = target::with_path(upstream, &asked)?;
        match asked.get("x-forwarded-host") {
            Some(host) => asked.set("host", &host),
            None => asked.remove("host"),
        }
        asked.remove("content-length");
        let send = async || {
            within(self.settings.request_timeout, self.fetcher.send(url.clone(), headers::to_map(&asked))).await
        };
        match negotiation {
            Negotiation::Refused(_, refusal) => Err(refusal.into()),
            Negotiation::Ignored => Ok(Err(relay(send().await?, |_| {}))),
            Negotiation::Disabled(site) => {
                self.pipeline.metrics.skipped(&site, Skip::Disabled);
                Ok(Err(relay(send().await?, |headers| Skip::Disabled.mark(headers))))
            }
            Negotiation::Html(request) => {
                let response = send().await?;
                Ok(Err(match request.redirect_for(&headers::of_response(&response, true)) {
                    Some(to) => redirect(to),
                    None => relay(response, |headers| request.label(headers)),
                }))
            }
            Negotiation::Markdown(request) => {
                // The whole page is needed for the cache; the client's validator is checked against that.
                asked.remove("if-none-match");
                let bypasses_cache = bypasses_cache || request.redirects_from_html();
                let (forwarded, has_credentials) =
                    (headers::to_map(&asked), headers::to_list(&parts.headers).has_credentials());
                Ok(Ok(Order { has_credentials, bypasses_cache, ..Order::new(request, url, forwarded, parts, started) }))
            }
        }
    }
}

fn point(asked: &mut HeaderList, scheme: &str, authority: &str, path: &str) {
    for (name, value) in [(":method", "GET"), (":scheme", scheme), (":authority", authority), (":path", path)] {
        asked.set(name, value.as_bytes());
    }
}
