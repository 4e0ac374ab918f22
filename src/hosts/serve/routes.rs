//! The four routes.

use std::sync::Arc;

use axum::body::Bytes;
use axum::http::Method;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::browser::WaitFor;
use super::failure::{Failure, json};
use super::headers::names_markdown;
use super::pages::Loaded;
use super::pipeline::Rendered;
use super::reply::Reply;
use super::requests::Order;
use super::{FetchError, Server, headers, settings, target};
use crate::gateway::http::{self, HeaderList, Headers, RENDER_HEADER};

#[derive(Deserialize)]
struct ConvertBody {
    url: String,
    timeout: Option<f64>,
    wait_for: Option<WaitFor>,
}

pub(super) async fn handle(server: Arc<Server>, parts: Parts, body: Result<Bytes, Failure>) -> Response {
    let started = Instant::now();
    let _counted = server.requests.enter().await;
    let is_get = matches!(parts.method, Method::GET | Method::HEAD);
    // The upstream may have a page of this name, which is what a client behind the proxy means.
    let wants_page =
        server.upstream.is_some() && (names_markdown(&parts.headers) || parts.headers.contains_key("x-forwarded-host"));
    let outcome = match parts.uri.path() {
        "/health" if is_get && !wants_page => Ok(server.health().await),
        "/convert" if parts.method == Method::POST => server.convert(&parts, body, started).await,
        _ if is_get => server.get(&parts, started).await,
        "/convert" => Err(Failure::Method("GET, HEAD, POST")),
        _ => Err(Failure::Method("GET, HEAD")),
    };
    let outcome = outcome.map_err(|failure| match failure {
        // A 408 would blame the client of a site, and invite it to repeat the request at once.
        Failure::Fetch(FetchError::Timeout(timeout)) if server.upstream.is_some() => Failure::SlowOrigin(timeout),
        other => other,
    });
    if let Some(counter) = outcome.as_ref().err().and_then(Failure::counter) {
        server.pipeline.metrics.count(None, counter);
    }
    let response = outcome.unwrap_or_else(Failure::into_response);
    let source = response.headers().get("x-markdown-source").and_then(|value| value.to_str().ok()).unwrap_or("-");
    let path = target::without_credentials(parts.uri.path());
    log::info!("{} {path} {} {source} {} ms", parts.method, response.status().as_u16(), started.elapsed().as_millis());
    response
}

impl Server {
    async fn health(&self) -> Response {
        let browser =
            async { if let Some(browser) = &self.pipeline.browser { browser.is_healthy().await } else { false } };
        let redis = async { Some(self.cache.redis()?.check().await) };
        let (playwright, fault) = tokio::join!(browser, redis);
        let mut health = json!({"status": "ok", "playwright": playwright, "redis": fault == Some(None)});
        if let Some(fault) = fault.flatten() {
            health["redis_error"] = fault.to_string().into();
        }
        json(&health)
    }

    async fn convert(
        self: &Arc<Self>,
        parts: &Parts,
        body: Result<Bytes, Failure>,
        started: Instant,
    ) -> Result<Response, Failure> {
        if self.settings.upstream().is_some() {
            return Err(Failure::OtherSite);
        }
        let bad = |error: &dyn std::fmt::Display| Failure::BadRequest(format!("the request's body: {error}"));
        target::check_host(parts)?;
        let bytes = body?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let asked: ConvertBody = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&text))
            .map_err(|error| bad(&error))?;
        let timeout = asked
            .timeout
            .map(|it| settings::seconds(it).ok_or_else(|| bad(&"timeout: not a number of seconds above zero")));
        let order = self.order_url(&asked.url, parts, started)?;
        let bypasses_cache = order.bypasses_cache || target::take_nocache(&parts.uri.to_string()).1;
        let order = Order { timeout: timeout.transpose()?, wait_for: asked.wait_for, bypasses_cache, ..order };
        let Loaded::Page(page) = self.page(&order).await? else { return Err(Failure::Conversion) };

        let as_json = |reply: &mut Reply| {
            let bytes = reply.body.to_vec();
            let markdown = http::charset(&reply.headers.text("content-type").unwrap_or_default()).decode(&bytes).0;
            let source = order.request.site.source_name(reply.figures.source);
            let signal = reply.figures.quality.as_str();
            let body =
                json!({"markdown": markdown, "tokens": reply.figures.tokens, "source": source, "signal": signal});
            reply.body = body.to_string().into_bytes().into();
            for name in ["content-length", "etag", ":status"] {
                reply.headers.remove(name);
            }
            reply.headers.set("content-type", b"application/json");
        };
        self.respond(&order.request, &page, target::own_url(parts, &order.request), as_json).await
    }

    /// Answers a filter's call with the page's HTML as the browser built it.
    async fn render(&self, order: &Order) -> Result<Response, Failure> {
        let Rendered { html, leads_away, .. } = self.rendered(order).await?;
        let headers = HeaderList::new(&[
            ("content-type", "text/html; charset=utf-8"),
            // This keeps a browser from running a stranger's page as this server's own.
            ("content-security-policy", "sandbox"),
            ("cache-control", "no-store"),
            (RENDER_HEADER, if leads_away { "link" } else { "html" }),
        ]);
        let room = self.outbox.reserve(html.len()).await?;
        let body = self.outbox.hold(html.as_bytes().to_vec().into(), Some(room)).map_err(|_| Failure::Overloaded)?;
        Ok(headers::respond(&headers, body))
    }

    async fn get(self: &Arc<Self>, parts: &Parts, started: Instant) -> Result<Response, Failure> {
        let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
        let url = path.strip_prefix('/').unwrap_or(path);
        target::check_host(parts)?;
        if parts.headers.contains_key(RENDER_HEADER) {
            return self.render(&self.order_render(url, parts, started)?).await;
        }
        let (own_url, order) = match self.upstream {
            Some(_) => match self.order_path(path, parts, started).await? {
                Ok(order) => (order.request.own_url(), order),
                Err(response) => return Ok(response),
            },
            None => self.order_url(url, parts, started).map(|order| (target::own_url(parts, &order.request), order))?,
        };
        match self.page(&order).await? {
            Loaded::Skipped(response, reason) => {
                self.pipeline.metrics.skipped(&order.request.site, reason);
                self.relay(response, |headers| order.request.label_skipped(reason, headers)).await
            }
            Loaded::Redirect(redirect) => Ok(headers::redirect(&redirect)),
            Loaded::Page(page) => {
                let if_none_match = headers::to_list(&parts.headers).list("if-none-match");
                self.respond(&order.request, &page, own_url, |reply| reply.revalidate(&if_none_match)).await
            }
        }
    }
}
