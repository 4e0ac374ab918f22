//! A fetched page becomes Markdown: converted off the async threads, and rendered if it is thin.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::{Instant, timeout_at};
use url::{Position, Url};

use super::Fetched;
use super::browser::{Browser, Front, WaitFor};
use super::entry::CacheEntry;
use super::failure::Failure;
use super::metrics::{self, Metrics};
use super::queue::Queue;
use crate::convert::Purpose;
use crate::gateway::answer::Converted;
use crate::gateway::http::{HeaderList, MarkdownRequest};
use crate::gateway::pipeline::Input;

/// Between pieces of this size, a conversion looks whether anyone still waits for it.
const PIECE_BYTES: usize = 64 << 10;

/// How one page is to be rendered.
#[derive(Clone, Copy)]
pub(super) struct Rendering<'a> {
    pub(super) url: &'a Url,
    pub(super) front: Option<&'a Front>,
    pub(super) wait_for: WaitFor,
    pub(super) timeout: Duration,
}

/// A page as the browser built it.
pub(super) struct Rendered {
    pub(super) html: Arc<str>,
    converted: Converted,
    /// It tried to go to another address, and ends with a link to that.
    pub(super) leads_away: bool,
}

pub(super) struct Pipeline {
    pub(super) browser: Option<Browser>,
    /// One for each core. More conversions at once would only hold more memory.
    pub(super) cores: Queue,
    pub(super) metrics: Metrics,
}

impl Pipeline {
    pub(super) fn new(browser: Option<Browser>, metrics: Metrics) -> Self {
        Self { browser, cores: Queue::new(std::thread::available_parallelism().map_or(1, NonZero::get)), metrics }
    }

    /// Runs `work` on a thread of its own. `work` can ask whether it is still awaited.
    pub(super) async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static,
    ) -> Result<T, Failure> {
        Ok(Self::compute_on(self.cores.enter().await, work).await?.0)
    }

    /// The same on a core that is taken already, which the caller gets back with the time that the work took.
    async fn compute_on<T: Send + 'static>(
        core: Option<OwnedSemaphorePermit>,
        work: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static,
    ) -> Result<(T, Duration, Option<OwnedSemaphorePermit>), Failure> {
        let (sender, outcome) = oneshot::channel();
        tokio::task::spawn_blocking(move || {
            // In this order, a panic gives the core back before it is known.
            let sender = sender;
            let core = core;
            let started = Instant::now();
            let done = work(&|| !sender.is_closed());
            let _ = sender.send((done, started.elapsed(), core));
        });
        outcome.await.map_err(|_| Failure::Conversion)
    }

    /// `fetched.url` is the page's public address. Without `rendering`, a thin page stays thin. The entry comes with the
    /// body's share of the memory.
    pub(super) async fn convert(
        &self,
        request: &MarkdownRequest,
        fetched: Fetched,
        headers: HeaderList,
        rendering: Option<Rendering<'_>>,
        started: Instant,
    ) -> Result<(CacheEntry, OwnedSemaphorePermit), Failure> {
        let Fetched { url, content_type, head, format, body, room } = fetched;
        let converter = request.site.converter.clone();
        let public = url.clone();
        let purpose = purpose(request);
        let work = move |is_awaited: &dyn Fn() -> bool| {
            let input =
                Input { format, content_type: &content_type, head: &head, url: Some(&public), purpose: &purpose };
            let mut reading = input.start(&converter, body.len());
            for piece in body.chunks(PIECE_BYTES).take_while(|_| is_awaited()) {
                reading.push(piece);
            }
            drop(body);
            is_awaited().then(|| (reading.finish(), room))
        };
        // It keeps the core until it is an entry: in a queue, its documents would be memory that nothing counts.
        let (outcome, busy, mut core) = Self::compute_on(self.cores.enter().await, work).await?;
        let (mut converted, room) = outcome.ok_or(Failure::Conversion)?;
        self.metrics.converted(&request.site, busy);
        let mut is_provisional = false;
        let mut is_from_browser = false;
        if let Some(rendering) = rendering.filter(|_| converted.is_thin() && self.browser.is_some()) {
            drop(core);
            let rendered = self.render(request, rendering, &url).await;
            core = self.cores.enter().await;
            is_provisional = rendered.is_none();
            if let Some(better) = rendered.and_then(|it| converted.rendered(it.converted, it.leads_away)) {
                converted = better;
                is_from_browser = true;
            }
        }
        let request = request.clone();
        let store = move |_: &dyn Fn() -> bool| {
            let converted = converted.index((&request).into())?.unwrap_or(converted);
            Ok::<_, Failure>(CacheEntry::new(url, headers, converted, busy, started.elapsed()))
        };
        let mut entry = Self::compute_on(core, store).await?.0?;
        entry.is_provisional = is_provisional;
        entry.is_from_browser = is_from_browser;
        Ok((entry, room))
    }

    /// The page once it has enough content, or as it was last seen. Links are resolved against `public`.
    pub(super) async fn render(
        &self,
        request: &MarkdownRequest,
        rendering: Rendering<'_>,
        public: &Url,
    ) -> Option<Rendered> {
        let site = &request.site;
        let Rendering { url, front, wait_for, timeout } = rendering;
        let browser = self.browser.as_ref()?;
        let started = Instant::now();
        let mut last = None;
        self.metrics.count(Some(site), metrics::RENDERS);
        let watch = async {
            // The last third of the time is kept for reading a page that never settles.
            let mut tab = browser.open(url, front, wait_for, started + timeout * 2 / 3, site.max_html_bytes).await?;
            let mut refusal = None;
            while let Some(sight) = tab.look().await? {
                // An error page is watched too, since a script on it may go on to the real one.
                refusal = Some(sight.status).filter(|status| !site.statuses.contains(status));
                let leads_away = sight.destination.is_some();
                let (now_at, html) = sight.into_page()?;
                if refusal.is_some() && leads_away {
                    break;
                } else if refusal.is_some() {
                    continue;
                }
                let base = public_address(now_at, url, public);
                let converter = site.converter.clone();
                let html = Arc::<str>::from(html);
                let purpose = purpose(request);
                let work = move |_: &dyn Fn() -> bool| {
                    let converted = Input::rendered(Some(&base), &purpose).read(&converter, html.as_bytes());
                    Rendered { converted, html, leads_away }
                };
                let rendered = self.compute(work).await.map_err(std::io::Error::other)?;
                if !last.insert(rendered).converted.is_thin() || leads_away {
                    break;
                }
            }
            refusal.map_or(Ok(()), |status| Err(std::io::Error::other(format!("the browser got the status {status}"))))
        };
        if let Err(error) = timeout_at(started + timeout, watch).await.unwrap_or_else(|late| Err(late.into())) {
            log::warn!("cannot render {}: {error}", super::target::loggable(url));
            self.metrics.count(Some(site), metrics::FAILED_RENDERS);
            return None;
        }
        last
    }
}

/// What readers call the address that the browser has come to, given that they call `opened` by the name `public`.
fn public_address(now_at: Url, opened: &Url, public: &Url) -> Url {
    match now_at.origin() == opened.origin() {
        true if now_at[..Position::AfterQuery] == opened[..Position::AfterQuery] => public.clone(),
        true => {
            Url::parse(&[&public[..Position::BeforePath], &now_at[Position::BeforePath..]].concat()).unwrap_or(now_at)
        }
        false => now_at,
    }
}

/// One conversion is stored for all the views, so that reading a page piece by piece costs the origin one request.
fn purpose(request: &MarkdownRequest) -> Purpose {
    let all_views = request.site.views && request.index.is_none();
    if all_views { Purpose { all_views, ..Purpose::default() } } else { request.purpose() }
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_a_500_and_gives_its_core_back() {
        let pipeline = pipeline();
        let failure = pipeline.compute::<()>(|_| panic!("a fault in the converter")).await.unwrap_err();
        assert_eq!((failure.into_response().status().as_u16(), pipeline.cores.busy()), (500, 0));
    }

    #[tokio::test]
    async fn work_learns_that_its_client_has_left() {
        let ((started, has_started), (stopped, has_stopped)) = (oneshot::channel(), oneshot::channel());
        let work = move |is_awaited: &dyn Fn() -> bool| {
            started.send(is_awaited()).unwrap();
            while is_awaited() {
                std::thread::yield_now();
            }
            stopped.send(()).unwrap();
        };
        let pipeline = pipeline();
        tokio::select! {
            _ = pipeline.compute(work) => panic!("the work ended while it was awaited"),
            was_awaited = has_started => assert!(was_awaited.unwrap()),
        }
        has_stopped.await.unwrap();
    }

    fn pipeline() -> Pipeline {
        Pipeline::new(None, Metrics::new(&crate::gateway::config::Config::parse(b"").unwrap()))
    }
}
