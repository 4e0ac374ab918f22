//! A fetched page becomes Markdown: converted off the async threads, and rendered if it is thin.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::Fetched;
use super::browser::{Browser, WaitFor};
use super::entry::Entry;
use super::failure::Failure;
use crate::convert::Wants;
use crate::http::{HeaderList, Headers, MarkdownRequest};
use crate::pipeline::Input;
use crate::{Markdown, Source};

/// How one page is to be rendered.
#[derive(Clone, Copy)]
pub(super) struct Rendering<'a> {
    pub(super) url: &'a Url,
    pub(super) wait_for: WaitFor,
    pub(super) timeout: Duration,
}

/// A page as the browser built it.
pub(super) struct Rendered {
    pub(super) html: Arc<str>,
    markdown: Markdown,
}

pub(super) struct Pipeline {
    pub(super) browser: Option<Browser>,
    /// One for each core. More conversions at once would only hold more memory.
    cores: Arc<Semaphore>,
}

impl Pipeline {
    pub(super) fn new(browser: Option<Browser>) -> Self {
        Self { browser, cores: Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(1, NonZero::get))) }
    }

    /// Runs `work` on a thread of its own, and gives the time that it took.
    pub(super) async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<(T, Duration), Failure> {
        let core = Arc::clone(&self.cores).acquire_owned().await.map_err(|_| Failure::Conversion)?;
        let timed = move || {
            let (_core, started) = (core, Instant::now());
            (work(), started.elapsed())
        };
        tokio::task::spawn_blocking(timed).await.map_err(|_| Failure::Conversion)
    }

    /// `fetched.url` is the page's public address. Without `rendering`, a thin page stays thin.
    pub(super) async fn convert(
        &self,
        request: &MarkdownRequest,
        fetched: Fetched,
        mut headers: HeaderList,
        rendering: Option<Rendering<'_>>,
        started: Instant,
    ) -> Result<Entry, Failure> {
        let Fetched { url, content_type, head, format, body } = fetched;
        let (converter, public, wants) = (request.site.converter.clone(), url.clone(), wants(request));
        let work = move || {
            Input { format, content_type: &content_type, head: &head, url: Some(&public), wants: &wants }
                .read(&converter, &body)
        };
        let (mut converted, busy) = self.compute(work).await?;
        let is_thin = converted.markdown.source() == Source::Fallback;
        let mut is_provisional = false;
        if let Some(rendering) = rendering.filter(|_| is_thin && self.browser.is_some()) {
            let rendered = self.render(request, rendering, &url).await;
            is_provisional = rendered.is_none();
            if let Some(rendered) = rendered.and_then(|rendered| rendered.markdown.into_rendered()) {
                converted.markdown = rendered;
                // The shell's validator says nothing of what its scripts fetched.
                headers.remove("etag");
            }
        }
        let (site, index, public) = (Arc::clone(&request.site), request.index.clone(), request.url.clone());
        let store = move || {
            let converted = match index {
                Some(index) => converted.into_index(&index, &site, public.as_ref())?,
                None => converted,
            };
            Ok::<_, Failure>(Entry::new(url, headers, converted, busy, started.elapsed()))
        };
        Ok(Entry { is_provisional, ..self.compute(store).await?.0? })
    }

    /// The page once it has enough content, or as it was last seen. Links are resolved against `public`.
    pub(super) async fn render(
        &self,
        request: &MarkdownRequest,
        rendering: Rendering<'_>,
        public: &Url,
    ) -> Option<Rendered> {
        let (site, Rendering { url, wait_for, timeout }) = (&request.site, rendering);
        let (browser, started, mut last) = (self.browser.as_ref()?, Instant::now(), None);
        let watch = async {
            // The last third of the time is kept for reading a page that never settles.
            let mut tab = browser.open(url, wait_for, started + timeout * 2 / 3, site.max_html_bytes).await?;
            while let Some((now_at, html)) = tab.look().await? {
                let base = if url == public { now_at } else { public.clone() };
                let (converter, html, wants) = (site.converter.clone(), Arc::<str>::from(html), wants(request));
                let work = move || {
                    let markdown = Input::rendered(Some(&base), &wants).read(&converter, html.as_bytes()).markdown;
                    Rendered { markdown, html }
                };
                let (rendered, _) = self.compute(work).await.map_err(std::io::Error::other)?;
                if last.insert(rendered).markdown.source() != Source::Fallback {
                    break;
                }
            }
            std::io::Result::Ok(())
        };
        if let Err(error) = timeout_at(started + timeout, watch).await.unwrap_or_else(|late| Err(late.into())) {
            log::warn!("cannot render {}: {error}", super::loggable(url));
            return None;
        }
        last
    }
}

/// One conversion is stored for all the views, so that reading a page piece by piece costs the origin one request.
fn wants(request: &MarkdownRequest) -> Wants {
    if request.site.views && request.index.is_none() { Wants::All } else { request.wants() }
}

#[cfg(test)]
mod tests {
    use axum::response::IntoResponse;

    use super::*;

    #[tokio::test]
    async fn a_panic_is_a_500_and_gives_its_core_back() {
        let pipeline = Pipeline::new(None);
        let cores = pipeline.cores.available_permits();
        let failure = pipeline.compute::<()>(|| panic!("a fault in the converter")).await.unwrap_err();
        assert_eq!(failure.into_response().status(), 500);
        assert_eq!(pipeline.cores.available_permits(), cores);
    }
}
