//! Getting a page, of any URL or of the one upstream site, through the cache where that is safe.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::oneshot;
use url::Url;

use super::body::Room;
use super::entry::Entry;
use super::failure::Failure;
use super::flights::Flights;
use super::freshness::Demand;
use super::requests::{Order, Resource};
use super::{FetchError, Server, sharing};
use crate::gateway::http::{Redirect, Skip};

#[derive(Clone)]
pub(super) struct Page {
    pub(super) entry: Arc<Entry>,
    /// Only a hit has one: the origin was not asked.
    pub(super) age: Option<Duration>,
    /// Its share of the memory, unless the cache counts it.
    pub(super) room: Option<Room>,
}

pub(super) enum Loaded {
    Page(Page),
    /// The upstream's own response, unread.
    Skipped(reqwest::Response, Skip),
    Redirect(Redirect),
}

/// What requests must have in common to share one look-up and one load.
#[derive(Eq, Hash, PartialEq)]
pub(super) struct Alike {
    key: String,
    client: String,
    demand: Demand,
    timeout: Option<Duration>,
}

/// The pages that are being looked up or loaded. The outcome is `None` where it is for one request alone.
pub(super) type Loads = Flights<Alike, Result<Option<Page>, Failure>>;

impl Server {
    pub(super) async fn page(self: &Arc<Self>, order: &Order) -> Result<Loaded, Failure> {
        if order.has_credentials || order.bypasses_cache {
            return self.load(order, None, None).await;
        }
        let loaded = self.through_cache(&self.key(order), order).await?;
        if let Loaded::Page(Page { age: Some(_), .. }) = loaded {
            self.pipeline.metrics.count(Some(&order.request.site), "cache_hits");
        }
        Ok(loaded)
    }

    async fn through_cache(self: &Arc<Self>, key: &str, order: &Order) -> Result<Loaded, Failure> {
        // A site's stored page is confirmed for each request by itself, so none need wait for another.
        if self.cache.lifetimes.are_per_client()
            && let Some(stored) = self.cache.get(key, &self.fetcher.bodies).await?
        {
            return self.refresh(key, order, Some(stored)).await;
        }
        let mut order = order.clone();
        loop {
            let (shared, own) = self.share(key, &order).await;
            match (shared, own) {
                (_, Some(own)) => return own,
                (Ok(Some(page)), _) => return Ok(Loaded::Page(page)),
                (Ok(None), _) => return self.look_up(key, &order).await,
                // That was the time of a request that came earlier. This one still has the rest of its own.
                (Err(Failure::Fetch(FetchError::Timeout(whole))), _) if order.started.elapsed() < whole => {
                    order.waited = order.started.elapsed();
                }
                (Err(failure), _) => return Err(failure),
            }
        }
    }

    /// Joins the load that is under way, or starts one. Gives the outcome for all, and this request's own if the load
    /// was made with its headers.
    async fn share(
        self: &Arc<Self>,
        key: &str,
        order: &Order,
    ) -> (Result<Option<Page>, Failure>, Option<Result<Loaded, Failure>>) {
        let (sender, mut own) = oneshot::channel();
        let alike =
            Alike { key: key.to_owned(), client: order.client.clone(), demand: order.demand, timeout: order.timeout };
        let work = {
            let server = Arc::clone(self);
            let order = order.clone();
            let key = key.to_owned();
            async move {
                let answer = server.look_up(&key, &order).await;
                let shared = answer.as_ref().map(|answer| server.for_others(answer).cloned()).map_err(Failure::clone);
                let _ = sender.send(answer);
                shared
            }
        };
        (self.loads.join(alike, work).await, own.try_recv().ok())
    }

    /// The page, if requests that came while it was loaded may have it too.
    fn for_others<'a>(&self, answer: &'a Loaded) -> Option<&'a Page> {
        let Loaded::Page(page @ Page { entry, .. }) = answer else { return None };
        let lifetimes = self.cache.lifetimes;
        let is_for_all = match lifetimes.is_before_site {
            // Any URL is fetched the same way for everyone.
            false => !sharing::varies_by_anything(&entry.headers),
            true if lifetimes.are_per_client() && lifetimes.of(entry.latest_receipt()?).is_zero() => false,
            true => sharing::is_shareable(&entry.headers),
        };
        is_for_all.then_some(page)
    }

    async fn look_up(self: &Arc<Self>, key: &str, order: &Order) -> Result<Loaded, Failure> {
        let stored = self.cache.get(key, &self.fetcher.bodies).await?;
        self.refresh(key, order, stored).await
    }

    /// The stored page if it is fresh for this request. Otherwise the origin's answer, which then takes its place.
    async fn refresh(self: &Arc<Self>, key: &str, order: &Order, stored: Option<Page>) -> Result<Loaded, Failure> {
        let now = SystemTime::now();
        let lifetimes = self.cache.lifetimes;
        let receipt = stored.as_ref().and_then(|page| page.entry.receipt(&order.client).copied());
        if let (Some(page), Some(receipt)) = (&stored, receipt)
            && lifetimes.is_fresh(&receipt, order.demand, now)
        {
            return Ok(Loaded::Page(Page { age: Some(receipt.age(now)), ..page.clone() }));
        }
        let answer = self.load(order, Some(key), stored.as_ref()).await;
        if !order.demand.may_store {
            return answer;
        }
        let is_outdated = match &answer {
            Ok(Loaded::Page(Page { entry, .. })) => {
                // Most requests for a page with no lifetime teach the cache nothing, and Redis would get it all again.
                let is_known = |stored: &Page| {
                    let has_no_lifetime = entry.latest_receipt().is_some_and(|it| lifetimes.of(it).is_zero());
                    has_no_lifetime
                        && receipt.is_some_and(|it| lifetimes.of(&it).is_zero())
                        && entry.original.is_some()
                        && (&entry.original, &entry.headers) == (&stored.entry.original, &stored.entry.headers)
                };
                !stored.as_ref().is_some_and(is_known) && !self.cache.put(key, entry).await
            }
            Ok(Loaded::Redirect(_)) => true,
            // An origin that is failing has not said that the page is gone.
            Ok(Loaded::Skipped(response, _)) => !response.status().is_server_error(),
            Err(failure) => matches!(failure, Failure::Fetch(FetchError::Status(it)) if it.is_client_error()),
        };
        // What a client gets that never had the page says nothing of it.
        if is_outdated && receipt.is_some() {
            self.cache.remove(key).await;
        }
        answer
    }

    fn key(&self, order: &Order) -> String {
        let request = &order.request;
        let wait_for = order.wait_for.unwrap_or(self.settings.playwright_wait_for);
        let public = request.url.as_ref().map_or("", Url::as_str);
        // An index's links depend on the settings of every site.
        let index = request.index.as_ref().map(|_| self.config.sites.fingerprint());
        let browser = (self.pipeline.browser.is_some(), wait_for, self.settings.render_from.as_ref().map(Url::as_str));
        let settings = format!("{:?}", (request.site.fingerprint, index, browser, public, &self.settings.user_agent));
        let address = match &order.resource {
            Resource::Url(url) => url.to_string(),
            Resource::Path(target) => format!("{} {target}", self.settings.upstream().map_or("", Url::as_str)),
        };
        sharing::key(&address, &order.forwarded, &settings, self.cache.lifetimes.policy)
    }
}
