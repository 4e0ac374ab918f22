//! Loading a page from its origin: the wait for a place, the fetch or the revalidation, and the conversion.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Response, StatusCode, header};
use tokio::sync::OwnedSemaphorePermit;
use url::{Position, Url};

use super::entry::Entry;
use super::failure::Failure;
use super::fetch::{self, FetchError};
use super::freshness::Receipt;
use super::orders::Order;
use super::pages::{Loaded, Page};
use super::pipeline::Rendering;
use super::{Fetched, Server, headers};
use crate::http::{HeaderList, Skip, Verdict};

/// The most pages being fetched, converted or rendered at once. Their bodies have a bound of their own.
pub(super) const MAX_PAGES_IN_FLIGHT: usize = 512;
/// How long a request waits for one of those places.
const QUEUE_WAIT: Duration = Duration::from_secs(5);

/// What came of asking the origin.
enum Arrival {
    Body(Box<Fetched>, HeaderList, Receipt),
    /// There is nothing to convert.
    Settled(Loaded),
}

impl Server {
    /// `stored` is a copy that the origin may confirm.
    pub(super) async fn load(&self, order: &Order, stored: Option<&Entry>) -> Result<Loaded, Failure> {
        let _place = self.place().await?;
        let timeout = order.timeout.unwrap_or(self.settings.request_timeout);
        let (mut fetched, origin) = match fetch::within(timeout, self.ask_origin(order, stored)).await {
            Ok(Arrival::Body(fetched, headers, receipt)) => (*fetched, (headers, receipt)),
            Ok(Arrival::Settled(answer)) => return Ok(answer),
            Err(FetchError::TooLarge(limit)) if order.request.index.is_some() => {
                return Err(crate::index::too_large(limit).into());
            }
            Err(error) => return Err(error.into()),
        };
        self.pipeline.metrics.count(Some(&order.request.site), "cache_misses");
        let reached = fetched.url.clone();
        if let Some(public) = order.request.url.clone().filter(|_| self.settings.upstream().is_some()) {
            fetched.url = public;
        }
        // The browser has none of the client's credentials, so it would show some other page.
        let rendering = (!order.has_credentials).then(|| self.rendering(order, &reached));
        let entry = self.pipeline.convert(&order.request, fetched, origin, rendering, order.started).await?;
        Ok(Loaded::Page(Page { entry: Arc::new(entry), is_hit: false }))
    }

    async fn ask_origin(&self, order: &Order, stored: Option<&Entry>) -> Result<Arrival, FetchError> {
        let (site, is_upstream) = (&order.request.site, self.settings.upstream().is_some());
        let response = self.send(order, stored).await?;
        let (origin, date) = (headers::of_response(&response, is_upstream), response.headers().get(header::DATE));
        if let Some(stored) = stored.filter(|_| response.status() == StatusCode::NOT_MODIFIED) {
            self.pipeline.metrics.count(Some(site), "cache_revalidations");
            let entry = Arc::new(stored.renewed(&origin, date));
            return Ok(Arrival::Settled(Loaded::Page(Page { entry, is_hit: false })));
        }
        let skipped = |response, reason| Ok(Arrival::Settled(Loaded::Skipped(response, reason)));
        let (receipt, is_index) = (Receipt::new(&origin, date), order.request.index.is_some());
        let is_relayed = is_upstream && !is_index;
        match order.request.judge(&origin) {
            Verdict::Redirect(redirect) => return Ok(Arrival::Settled(Loaded::Redirect(redirect))),
            Verdict::Skip(reason) if is_upstream => return skipped(response, reason),
            Verdict::Skip(Skip::Status) | Verdict::NotModified => return Err(FetchError::Status(response.status())),
            _ if is_relayed && response.content_length() > Some(site.max_html_bytes as u64) => {
                return skipped(response, Skip::TooLarge);
            }
            _ => {}
        }
        match self.fetcher.bodies.read(response, site.max_html_bytes, is_index).await {
            // The size showed only on the way, so the client's copy must be fetched anew.
            Err(FetchError::TooLarge(_)) if is_relayed => skipped(self.send(order, None).await?, Skip::TooLarge),
            fetched => Ok(Arrival::Body(Box::new(fetched?), origin, receipt)),
        }
    }

    async fn send(&self, order: &Order, stored: Option<&Entry>) -> Result<Response, FetchError> {
        let (url, mut forwarded) = (order.url.clone(), order.forwarded.clone());
        let held = stored.map(|entry| (&*entry.url, entry.conditions()));
        if self.settings.upstream().is_none() {
            return self.fetcher.follow(url, forwarded, held).await;
        }
        forwarded.extend(held.map(|(_, conditions)| conditions).unwrap_or_default());
        self.fetcher.send(url, forwarded).await
    }

    /// The page's HTML as the browser builds it, for a filter that converts it with its own settings.
    pub(super) async fn rendered_html(&self, order: &Order) -> Result<Arc<str>, Failure> {
        let _place = self.place().await?;
        let is_other_site = self
            .settings
            .upstream()
            .is_some_and(|own| own[..Position::BeforePath] != order.url[..Position::BeforePath]);
        if order.has_credentials || is_other_site {
            return Err(Failure::NotRendered);
        }
        let rendered = self.pipeline.render(&order.request, self.rendering(order, &order.url), &order.url).await;
        rendered.map(|rendered| rendered.html).ok_or(Failure::NotRendered)
    }

    async fn place(&self) -> Result<OwnedSemaphorePermit, Failure> {
        tokio::time::timeout(QUEUE_WAIT, self.places.enter()).await.ok().flatten().ok_or(Failure::Overloaded)
    }

    fn rendering<'a>(&self, order: &Order, url: &'a Url) -> Rendering<'a> {
        let left = order.timeout.map_or(Duration::MAX, |whole| whole.saturating_sub(order.started.elapsed()));
        Rendering {
            url,
            wait_for: order.wait_for.unwrap_or(self.settings.playwright_wait_for),
            timeout: left.min(self.settings.playwright_timeout),
        }
    }
}
