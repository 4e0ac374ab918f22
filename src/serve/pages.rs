//! Getting a page, of any URL or of the one upstream site, through the cache where that is safe.

use std::sync::Arc;

use tokio::sync::oneshot;
use url::Url;

use super::entry::{Entry, FIRST_VERSION};
use super::failure::Failure;
use super::flights::Flights;
use super::freshness::Policy;
use super::orders::Order;
use super::{FetchError, Server, cache};
use crate::http::{Headers, Redirect, Skip, members};

#[derive(Clone)]
pub(super) struct Page {
    pub(super) entry: Arc<Entry>,
    /// The origin was not asked.
    pub(super) is_hit: bool,
}

pub(super) enum Loaded {
    Page(Page),
    /// The upstream's own response, unread.
    Skipped(reqwest::Response, Skip),
    Redirect(Redirect),
}

/// What a request accepts of a stored page.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) enum Accepts {
    Fresh,
    /// Only one that the origin has just confirmed.
    Revalidated,
    /// Only one that can give the views.
    WithViews,
}

/// The pages that are being looked up or loaded. The outcome is `None` where it is for one client alone.
pub(super) type Loads = Flights<(String, Accepts), Result<Option<Page>, Failure>>;

impl Server {
    pub(super) async fn page(self: &Arc<Self>, order: &Order) -> Result<Loaded, Failure> {
        if order.has_credentials || order.bypasses_cache {
            return self.load(order, None).await;
        }
        // The policy `ttl` shields an origin from its clients too.
        let revalidates = order.revalidates && self.cache.lifetimes.policy == Policy::Origin;
        let accepts = if revalidates { Accepts::Revalidated } else { Accepts::Fresh };
        let needs_views = order.request.ask.view.is_some() && order.request.index.is_none();
        match self.shared(order, accepts).await? {
            Loaded::Page(page) if needs_views && !page.entry.has_views() => {
                self.shared(order, Accepts::WithViews).await
            }
            answer => Ok(answer),
        }
    }

    /// Concurrent requests for one page share one look-up and one load.
    async fn shared(self: &Arc<Self>, order: &Order, accepts: Accepts) -> Result<Loaded, Failure> {
        let (key, (sender, mut own)) = (self.key(order), oneshot::channel());
        let work = {
            let (server, order, key) = (Arc::clone(self), order.clone(), key.clone());
            async move {
                let answer = server.through_cache(&key, &order, accepts).await?;
                let shared = server.shareable(&answer).cloned();
                // It goes to the client whose headers were sent, if that is still there.
                let _ = sender.send(answer);
                Ok(shared)
            }
        };
        let shared = self.loads.join((key, accepts), work).await?;
        if shared.as_ref().is_some_and(|page| page.is_hit) {
            self.pipeline.metrics.count(Some(&order.request.site), "cache_hits");
        }
        match (shared, own.try_recv()) {
            (_, Ok(own)) => Ok(own),
            (Some(page), _) => Ok(Loaded::Page(page)),
            (None, _) => self.load(order, None).await,
        }
    }

    async fn through_cache(&self, key: &str, order: &Order, accepts: Accepts) -> Result<Loaded, Failure> {
        let stored = self.cache.get(key).await.filter(|entry| accepts != Accepts::WithViews || entry.has_views());
        let is_usable =
            |entry: &Arc<Entry>| accepts != Accepts::Revalidated && self.cache.lifetimes.is_fresh(&entry.receipt());
        if let Some(entry) = stored.clone().filter(is_usable) {
            return Ok(Loaded::Page(Page { entry, is_hit: true }));
        }
        let answer = self.load(order, stored.as_deref()).await;
        let is_replaced = match answer.as_ref().ok().and_then(|answer| self.shareable(answer)) {
            Some(page) => self.cache.put(key, &page.entry).await,
            None => false,
        };
        // An origin that is failing has not said that the page is gone.
        let is_outdated = match &answer {
            Ok(Loaded::Page(_) | Loaded::Redirect(_)) => true,
            Ok(Loaded::Skipped(response, _)) => !response.status().is_server_error(),
            Err(failure) => matches!(failure, Failure::Fetch(FetchError::Status(it)) if it.is_client_error()),
        };
        if stored.is_some() && is_outdated && !is_replaced {
            self.cache.remove(key).await;
        }
        answer
    }

    fn key(&self, order: &Order) -> String {
        let (request, wait_for) = (&order.request, order.wait_for.unwrap_or(self.settings.playwright_wait_for));
        let public = request.url.as_ref().map_or("", Url::as_str);
        let settings = request.site.fingerprint_in(FIRST_VERSION);
        let options = format!("{settings:x} {wait_for:?} {} {public}", self.pipeline.browser.is_some());
        // An index's links depend on the settings of every site.
        let options = match request.index {
            Some(_) => format!("index {:x} {options}", self.config.sites.fingerprint()),
            None => options,
        };
        cache::key(&[order.url.as_str().as_bytes(), options.as_bytes(), self.settings.user_agent.as_bytes()])
    }

    /// Any URL is fetched the same way for everyone. The upstream gets each client's headers, and may answer by them.
    fn shareable<'a>(&self, answer: &'a Loaded) -> Option<&'a Page> {
        let Loaded::Page(page @ Page { entry, .. }) = answer else { return None };
        let is_settled =
            |name: &[u8]| name.eq_ignore_ascii_case(b"accept") || name.eq_ignore_ascii_case(b"accept-encoding");
        let is_for_all = || entry.is_shareable() && members(&entry.headers.list("vary")).all(is_settled);
        (self.settings.upstream().is_none() || is_for_all()).then_some(page)
    }
}
