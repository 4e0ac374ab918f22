//! Getting the page that a command names: a URL, a file, or standard input.

use std::path::Path;
use std::time::Duration;

use url::Url;

use super::{Error, read_input, site};
use crate::gateway::config::{Config, Site};
use crate::gateway::http::{Format, Head};
use crate::hosts::serve::{Fetched, Fetcher, Limits, is_markdown};

/// In seconds.
pub(super) const DEFAULT_TIMEOUT: &str = "15";

pub(super) struct Loaded {
    /// After redirects, if the page was fetched.
    pub(super) url: Option<Url>,
    pub(super) content_type: String,
    pub(super) head: Head,
    pub(super) format: Format,
    pub(super) body: Vec<u8>,
}

pub(super) fn load(target: &Path, config: &Config, timeout: Duration) -> Result<Loaded, Error> {
    let Some(url) = url(target)? else {
        let format = if is_markdown(target) { Format::Markdown } else { Format::Html };
        return Ok(Loaded {
            url: None,
            content_type: String::new(),
            head: Head::NONE,
            format,
            body: read_input(target)?,
        });
    };
    let Fetched { url, content_type, head, format, body, .. } = fetch(&url, site(config, Some(&url)), timeout)?;
    Ok(Loaded { url: Some(url), content_type, head, format, body })
}

fn url(target: &Path) -> Result<Option<Url>, Error> {
    let parse = |text: &str| Url::parse(text).map_err(|cause| Error::Url { text: text.into(), cause });
    target.to_str().filter(|text| text.contains("://")).map(parse).transpose()
}

fn fetch(url: &Url, site: &Site, timeout: Duration) -> Result<Fetched, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
    let fetched = runtime.block_on(async {
        // The user named the address, and it is often their own development server.
        let fetcher = Fetcher::new(concat!("markgate/", env!("CARGO_PKG_VERSION")), None, |_, _| true)?;
        let limits = Limits { timeout, max_bytes: site.max_html_bytes };
        fetcher.get(url.clone(), Default::default(), &site.statuses, limits).await
    });
    // Dropping the runtime would wait for a name look-up that has outlived the timeout.
    runtime.shutdown_background();
    fetched.map_err(|cause| {
        let mut url = url.clone();
        // Only a URL without a host refuses, and it has no password.
        let _ = url.set_password(None);
        Error::Fetch { url: url.into(), cause }
    })
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("must be a number of seconds above zero")
}
