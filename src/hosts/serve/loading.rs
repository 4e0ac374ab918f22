//! Loading a page from its origin: the wait for a place, the fetch or the revalidation, and the conversion.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::http::uri::PathAndQuery;
use reqwest::{Response, StatusCode, header};
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::entry::Entry;
use super::failure::Failure;
use super::fetch::{self, FetchError};
use super::flights::Flights;
use super::freshness::{self, Receipt, Redirects};
use super::pages::{Loaded, Page};
use super::pipeline::{Rendered, Rendering};
use super::requests::{Order, Resource};
use super::{Fetched, Server, headers, sharing};
use crate::gateway::http::{HeaderList, Headers, Skip, Verdict};
use crate::gateway::pipeline::max_body_bytes;

/// The most pages being fetched, converted or rendered at once. Their bodies have a bound of their own.
pub(super) const MAX_PAGES_IN_FLIGHT: usize = 512;
/// How long a request waits for one of those places.
const QUEUE_WAIT: Duration = Duration::from_secs(5);

/// The conversions under way, by the page's key, the response's digest, and the client if a browser acts for that.
pub(super) type Conversions = Flights<[String; 3], Result<Page, Failure>>;

/// What came of asking the origin.
enum Arrival {
    Body(Box<Fetched>, HeaderList, Receipt),
    /// There is nothing to convert.
    Settled(Loaded),
}

impl Server {
    /// `key` is given if the page may be stored, and `stored` is a copy that the origin may confirm.
    pub(super) async fn load(
        self: &Arc<Self>,
        order: &Order,
        key: Option<&str>,
        stored: Option<&Page>,
    ) -> Result<Loaded, Failure> {
        let _place = self.place().await?;
        let timeout = order.timeout.unwrap_or(self.settings.request_timeout);
        let arrival = fetch::within(timeout.saturating_sub(order.waited), self.ask_origin(order, stored)).await;
        let (fetched, headers, receipt) = match arrival {
            Ok(Arrival::Body(fetched, headers, receipt)) => (*fetched, headers, receipt),
            Ok(Arrival::Settled(answer)) => return Ok(answer),
            Err(FetchError::TooLarge(limit)) if order.request.index.is_some() => {
                return Err(crate::gateway::index::too_large(limit).into());
            }
            Err(FetchError::Timeout(_)) => return Err(FetchError::Timeout(timeout).into()),
            Err(error) => return Err(error.into()),
        };
        let page = match key.filter(|_| self.cache.lifetimes.are_per_client() && sharing::is_shareable(&headers)) {
            Some(key) => self.convert_once(order, key, stored, fetched, &headers).await?,
            None => self.convert_page(order, fetched, headers.clone(), None).await?,
        };
        Ok(Loaded::Page(page.given_to(order, headers, receipt)))
    }

    /// Requests to which the origin has each sent the same page share one conversion of it.
    async fn convert_once(
        self: &Arc<Self>,
        order: &Order,
        key: &str,
        stored: Option<&Page>,
        fetched: Fetched,
        headers: &HeaderList,
    ) -> Result<Page, Failure> {
        let read = [":status", "content-type", "last-modified"].map(|name| headers.list(name));
        let original = sharing::digest(read.iter().map(Vec::as_slice).chain([&fetched.body[..]]));
        if let Some(page) = stored.filter(|page| self.confirms(order, page, &original)) {
            return Ok(page.clone());
        }
        let client = if order.front.is_some() { order.client.clone() } else { String::new() };
        let name = [key.to_owned(), original.clone(), client];
        let server = Arc::clone(self);
        let order = order.clone();
        let key = key.to_owned();
        let headers = headers.clone();
        let work = async move {
            // Another request may have stored it while this one waited for the origin.
            let stored = server.cache.get(&key, &server.fetcher.bodies).await.ok().flatten();
            if let Some(page) = stored.filter(|page| server.confirms(&order, page, &original)) {
                return Ok(page);
            }
            server.convert_page(&order, fetched, headers, Some(original)).await
        };
        self.conversions.join(name, work).await
    }

    /// Whether `page` was made from a response with this digest.
    fn confirms(&self, order: &Order, page: &Page, original: &str) -> bool {
        let is_same = page.entry.original.as_deref() == Some(original);
        if is_same {
            self.pipeline.metrics.count(Some(&order.request.site), "cache_revalidations");
        }
        is_same
    }

    async fn convert_page(
        &self,
        order: &Order,
        mut fetched: Fetched,
        headers: HeaderList,
        original: Option<String>,
    ) -> Result<Page, Failure> {
        self.pipeline.metrics.count(Some(&order.request.site), "cache_misses");
        let reached = fetched.url.clone();
        if let Some(public) = order.request.url.clone().filter(|_| self.upstream.is_some()) {
            fetched.url = public;
        }
        let rendering = self.rendering(order, &reached);
        let (mut entry, room) =
            self.pipeline.convert(&order.request, fetched, headers, rendering, order.started).await?;
        entry.original = original.filter(|_| !entry.is_from_browser);
        let room = self.fetcher.bodies.refit(room, entry.size())?;
        Ok(Page { entry: Arc::new(entry), age: None, room: Some(room) })
    }

    async fn ask_origin(&self, order: &Order, stored: Option<&Page>) -> Result<Arrival, FetchError> {
        let site = &order.request.site;
        let is_upstream = self.upstream.is_some();
        // An origin that gives clients different pages need not give those different validators.
        let held = stored.filter(|page| page.entry.receipt(&order.client).is_some());
        let (response, redirects) = self.send(order, held.map(|page| &*page.entry)).await?;
        let origin = headers::of_response(&response, is_upstream);
        if let Some(held) = held.filter(|_| response.status() == StatusCode::NOT_MODIFIED) {
            self.pipeline.metrics.count(Some(site), "cache_revalidations");
            let (headers, receipt) =
                self.receive(freshness::renewed(&held.entry.headers, &origin), &response, redirects);
            return Ok(Arrival::Settled(Loaded::Page(held.given_to(order, headers, receipt))));
        }
        let skipped = |response, reason| Ok(Arrival::Settled(Loaded::Skipped(response, reason)));
        let is_index = order.request.index.is_some();
        let is_relayed = is_upstream && !is_index;
        let format = match order.request.judge(&origin) {
            Verdict::Redirect(redirect) => return Ok(Arrival::Settled(Loaded::Redirect(redirect))),
            Verdict::Skip(reason) if is_upstream => return skipped(response, reason),
            Verdict::Skip(Skip::Status) | Verdict::NotModified => return Err(FetchError::Status(response.status())),
            // After redirects, it is the last URL that may name a Markdown file.
            Verdict::Skip(_) => None,
            Verdict::Use(body) => is_upstream.then_some(body.format),
        };
        let limit = format.map_or(site.max_html_bytes, |format| max_body_bytes(format, site));
        if is_relayed && response.content_length() > Some(limit as u64) {
            return skipped(response, Skip::TooLarge);
        }
        let (headers, receipt) = self.receive(origin, &response, redirects);
        match self.fetcher.bodies.read(response, limit, format).await {
            // The size showed only on the way, so the client's copy must be fetched anew.
            Err(FetchError::TooLarge(_)) if is_relayed => skipped(self.send(order, None).await?.0, Skip::TooLarge),
            fetched => Ok(Arrival::Body(Box::new(fetched?), headers, receipt)),
        }
    }

    /// The headers and the lifetime of a page that has just come in `response`.
    fn receive(&self, mut headers: HeaderList, response: &Response, redirects: Redirects) -> (HeaderList, Receipt) {
        let now = SystemTime::now();
        let date = response.headers().get(header::DATE).map(|date| date.as_bytes());
        let lifetime = self.cache.lifetimes.stated(&Receipt::new(&headers, date, now));
        redirects.limit(&mut headers, lifetime);
        let receipt = Receipt::new(&headers, date, now);
        (headers, receipt)
    }

    async fn send(&self, order: &Order, held: Option<&Entry>) -> Result<(Response, Redirects), FetchError> {
        let conditions = held.map(|entry| freshness::conditions(&entry.headers)).unwrap_or_default();
        match &order.resource {
            Resource::Url(url) => {
                let held = held.map(|entry| (&*entry.url, headers::to_map(&conditions)));
                self.fetcher.follow(url.clone(), headers::to_map(&order.forwarded), held).await
            }
            Resource::Path(target) => {
                let sent = order.forwarded.iter().chain(conditions.iter()).collect();
                Ok((self.ask_upstream(target, &sent).await?, Redirects::default()))
            }
        }
    }

    pub(super) async fn ask_upstream(&self, target: &PathAndQuery, sent: &HeaderList) -> Result<Response, FetchError> {
        let upstream = self.upstream.as_ref().ok_or_else(|| FetchError::Transport("no UPSTREAM is set".into()))?;
        upstream.get(target, headers::to_map(sent)).await
    }

    /// The page as the browser builds it, for a filter that converts it with its own settings.
    pub(super) async fn rendered(&self, order: &Order) -> Result<Rendered, Failure> {
        let _place = self.place().await?;
        let Resource::Url(url) = &order.resource else { return Err(Failure::NotRendered) };
        let rendering = self.rendering(order, url).ok_or(Failure::NotRendered)?;
        self.pipeline.render(&order.request, rendering, url).await.ok_or(Failure::NotRendered)
    }

    async fn place(&self) -> Result<OwnedSemaphorePermit, Failure> {
        tokio::time::timeout(QUEUE_WAIT, self.places.enter()).await.ok().flatten().ok_or(Failure::Overloaded)
    }

    /// `reached` is where the fetch found the page.
    fn rendering<'a>(&self, order: &'a Order, reached: &'a Url) -> Option<Rendering<'a>> {
        let url = match (&order.front, &order.resource) {
            // The browser has none of the client's credentials, so it would show some other page.
            _ if order.has_credentials => return None,
            (Some(front), _) => &front.page,
            (None, Resource::Url(_)) => reached,
            (None, Resource::Path(_)) => return None,
        };
        let left = order.timeout.map_or(Duration::MAX, |whole| whole.saturating_sub(order.started.elapsed()));
        Some(Rendering {
            url,
            front: order.front.as_deref(),
            wait_for: order.wait_for.unwrap_or(self.settings.playwright_wait_for),
            timeout: left.min(self.settings.playwright_timeout),
        })
    }
}

impl Page {
    fn given_to(&self, order: &Order, headers: HeaderList, receipt: Receipt) -> Self {
        Self {
            entry: Arc::new(self.entry.given_to(&order.client, headers, receipt)),
            age: None,
            room: self.room.clone(),
        }
    }
}
