//! Getting a page: any URL, or a path of the one upstream site, through the cache where that is safe.

use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderMap;
use tokio::time::Instant;
use url::{Position, Url};

use super::browser::WaitFor;
use super::cache;
use super::entry::Entry;
use super::failure::Failure;
use super::fetch::{self, FetchError};
use super::pipeline::Rendering;
use super::{Server, headers};
use crate::http::{Headers, MarkdownRequest, Skip, Verdict, members};

/// One request for a page.
pub(super) struct Order {
    pub(super) request: Box<MarkdownRequest>,
    /// What to fetch, with any credentials.
    pub(super) url: Url,
    /// For the upstream, the client's headers.
    pub(super) forwarded: HeaderMap,
    pub(super) has_credentials: bool,
    pub(super) bypasses_cache: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) wait_for: Option<WaitFor>,
    pub(super) started: Instant,
}

pub(super) enum Answer {
    Page(Arc<Entry>),
    /// The upstream's own response, unread.
    Skipped(reqwest::Response, Skip),
}

impl Server {
    pub(super) async fn page(&self, order: &Order) -> Result<Answer, Failure> {
        if order.has_credentials || order.bypasses_cache {
            return self.load(order).await;
        }
        let mut own = None;
        let load = async {
            Ok(match own.insert(self.load(order).await?) {
                Answer::Page(entry) if self.may_share(entry) => Some(Arc::clone(entry)),
                _ => None,
            })
        };
        let (request, wait_for) = (&order.request, order.wait_for.unwrap_or(self.settings.playwright_wait_for));
        let public = request.url.as_ref().map_or("", Url::as_str);
        let options =
            format!("{:x} {wait_for:?} {} {public}", request.site.fingerprint, self.pipeline.browser.is_some());
        // An index's links depend on the settings of every site.
        let options = match request.index {
            Some(_) => format!("index {:x} {options}", self.config.sites.fingerprint()),
            None => options,
        };
        let key = cache::key(&[order.url.as_str().as_bytes(), options.as_bytes(), self.settings.user_agent.as_bytes()]);
        match (self.cache.get_or_load(&key, load).await?, own) {
            (_, Some(own)) => Ok(own),
            (Some(shared), None) if request.ask.view.is_none() || request.index.is_some() || shared.has_views() => {
                Ok(Answer::Page(shared))
            }
            (_, None) => self.load(order).await,
        }
    }

    /// Any URL is fetched the same way for everyone. The upstream gets each client's headers, and may answer by them.
    fn may_share(&self, entry: &Entry) -> bool {
        let is_settled =
            |name: &[u8]| name.eq_ignore_ascii_case(b"accept") || name.eq_ignore_ascii_case(b"accept-encoding");
        self.settings.upstream().is_none()
            || (entry.is_shareable() && members(&entry.headers.list("vary")).all(is_settled))
    }

    async fn load(&self, order: &Order) -> Result<Answer, Failure> {
        let _place = self.places.try_acquire().map_err(|_| Failure::Overloaded)?;
        let (site, is_upstream) = (&order.request.site, self.settings.upstream().is_some());
        let is_index = order.request.index.is_some();
        let timeout = order.timeout.unwrap_or(self.settings.request_timeout);
        let fetching = async {
            let (url, forwarded) = (order.url.clone(), order.forwarded.clone());
            let response = if is_upstream {
                self.fetcher.send(url, forwarded).await?
            } else {
                self.fetcher.follow(url, forwarded).await?
            };
            let origin = headers::of_response(&response, is_upstream);
            match order.request.judge(&origin) {
                Verdict::Skip(reason) if is_upstream => return Ok(Err(Answer::Skipped(response, reason))),
                Verdict::Skip(Skip::Status) | Verdict::NotModified => {
                    return Err(FetchError::Status(response.status()));
                }
                _ if is_upstream && !is_index && response.content_length() > Some(site.max_html_bytes as u64) => {
                    return Ok(Err(Answer::Skipped(response, Skip::TooLarge)));
                }
                _ => {}
            }
            match fetch::read(response, site.max_html_bytes, is_index).await {
                // The size showed only on the way, so the client's copy must be fetched anew.
                Err(FetchError::TooLarge(_)) if is_upstream && !is_index => {
                    let again = self.fetcher.send(order.url.clone(), order.forwarded.clone()).await?;
                    Ok(Err(Answer::Skipped(again, Skip::TooLarge)))
                }
                fetched => Ok(Ok((fetched?, origin))),
            }
        };
        let (mut fetched, origin) = match fetch::within(timeout, fetching).await {
            Ok(Ok(page)) => page,
            Ok(Err(skipped)) => return Ok(skipped),
            Err(FetchError::TooLarge(limit)) if is_index => return Err(crate::index::too_large(limit).into()),
            Err(error) => return Err(error.into()),
        };
        let reached = fetched.url.clone();
        if let Some(public) = order.request.url.clone().filter(|_| is_upstream) {
            fetched.url = public;
        }
        // The browser has none of the client's credentials, so it would show some other page.
        let rendering = (!order.has_credentials).then(|| self.rendering(order, &reached));
        Ok(Answer::Page(Arc::new(
            self.pipeline.convert(&order.request, fetched, origin, rendering, order.started).await?,
        )))
    }

    /// The page's HTML as the browser builds it, for a filter that converts it with its own settings.
    pub(super) async fn rendered_html(&self, order: &Order) -> Result<Arc<str>, Failure> {
        let _place = self.places.try_acquire().map_err(|_| Failure::Overloaded)?;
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

    fn rendering<'a>(&self, order: &Order, url: &'a Url) -> Rendering<'a> {
        let left = order.timeout.map_or(Duration::MAX, |whole| whole.saturating_sub(order.started.elapsed()));
        Rendering {
            url,
            wait_for: order.wait_for.unwrap_or(self.settings.playwright_wait_for),
            timeout: left.min(self.settings.playwright_timeout),
        }
    }
}
