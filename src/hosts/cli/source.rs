//! Getting what a command names: its configuration, and its page from a URL, a file or standard input.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use url::Url;

use super::outcome::Error;
use crate::convert::{Converter, Purpose};
use crate::gateway::config::{Config, Site};
use crate::gateway::http::{Format, Provenance, names_markdown_file};
use crate::gateway::pipeline::Input;
use crate::hosts::serve::{Fetched, Fetcher, Limits};

/// In seconds.
pub(super) const DEFAULT_TIMEOUT: &str = "15";

pub(super) struct Resource {
    /// After redirects, if the page was fetched.
    pub(super) url: Option<Url>,
    content_type: String,
    head: Provenance,
    pub(super) format: Format,
    pub(super) body: Vec<u8>,
}

impl Resource {
    pub(super) fn input<'a>(&'a self, purpose: &'a Purpose) -> Input<'a> {
        Input {
            format: self.format,
            content_type: &self.content_type,
            head: &self.head,
            url: self.url.as_ref(),
            purpose,
        }
    }
}

pub(super) fn load(target: &Path, config: &Config, timeout: Duration) -> Result<Resource, Error> {
    let Some(url) = url(target)? else {
        let format = if names_markdown_file(&target.to_string_lossy()) { Format::Markdown } else { Format::Html };
        return Ok(Resource {
            url: None,
            content_type: String::new(),
            head: Provenance::NONE,
            format,
            body: read_input(target)?,
        });
    };
    let Fetched { url, content_type, head, format, body, .. } = fetch(&url, site(config, Some(&url)), timeout)?;
    Ok(Resource { url: Some(url), content_type, head, format, body })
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

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|cause| Error::File { path: path.into(), cause })
}

/// Reads a file, or standard input for `-`.
fn read_input(path: &Path) -> Result<Vec<u8>, Error> {
    if path != Path::new("-") {
        return read_file(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(Error::Stdin)?;
    Ok(bytes)
}

/// With no file, the defaults.
pub(super) fn read_config(path: Option<&Path>) -> Result<Config, Error> {
    let Some(path) = path else { return Config::parse(b"").map_err(Error::Defaults) };
    Config::parse(&read_file(path)?).map_err(|cause| Error::Config { path: path.into(), cause })
}

pub(super) fn site<'a>(config: &'a Config, url: Option<&Url>) -> &'a Site {
    let (host, path) = url.map(|url| (url.host_str().unwrap_or_default(), url.path())).unwrap_or_default();
    config.site(host, path)
}

/// The site's converter, with the flags laid over its options.
pub(super) fn converter(site: &Site, no_extract: bool, no_frontmatter: bool) -> Result<Converter, Error> {
    let mut options = site.options.clone();
    options.extract.take_if(|_| no_extract);
    options.frontmatter.take_if(|_| no_frontmatter);
    let builder = Converter::builder(options).min_content_tokens(site.min_content_tokens);
    Ok(builder.max_page_bytes(site.max_html_bytes).build()?)
}
