//! A converted page, and its stored form.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::document::Document;
use crate::http::{Figures, Format, HeaderList, Headers, has_member};
use crate::pipeline::{Converted, Input};
use crate::{Converter, Markdown, Quality, Source};

/// Starts every stored value, which goes on with a line of JSON and then the body.
const FORMAT: &[u8] = b"markgate 1\n";

/// A converted page, with all that its response is made from.
#[derive(Deserialize, Serialize)]
pub(super) struct Entry {
    /// After redirects.
    pub(super) url: String,
    /// The origin's, with `:status`.
    pub(super) headers: HeaderList,
    pub(super) source: String,
    pub(super) quality: String,
    pub(super) tokens: usize,
    pub(super) bytes_in: usize,
    pub(super) busy: Duration,
    pub(super) elapsed: Duration,
    /// Lets a value that was cut short be told from a whole one.
    pub(super) bytes_out: usize,
    /// The blocks of a converted page, as JSON of their own, which only a request for a part reads. Values that lack
    /// them have their Markdown parsed.
    #[serde(default)]
    pub(super) blocks: String,
    #[serde(skip)]
    pub(super) body: Bytes,
    /// A render failed, so a later request may do better.
    #[serde(skip)]
    pub(super) is_provisional: bool,
}

impl Entry {
    pub(super) fn new(url: Url, headers: HeaderList, page: Converted, busy: Duration, elapsed: Duration) -> Self {
        let Converted { markdown, bytes_in, .. } = &page;
        let blocks = page.native.is_none().then(|| serde_json::to_string(markdown.document()).ok()).flatten();
        Self {
            url: url.into(),
            headers,
            source: markdown.source().as_str().into(),
            quality: markdown.quality().as_str().into(),
            tokens: markdown.tokens(),
            bytes_in: *bytes_in,
            busy,
            elapsed,
            bytes_out: page.bytes().len(),
            blocks: blocks.unwrap_or_default(),
            body: Bytes::copy_from_slice(page.bytes()),
            is_provisional: false,
        }
    }

    /// Those of the whole page. `None` for an entry that names a source or a grade that this version does not know.
    pub(super) fn figures(&self) -> Option<Figures> {
        let sources = [Source::Native, Source::Extracted, Source::Converted, Source::Rendered, Source::Fallback];
        let source = sources.into_iter().find(|source| source.as_str() == self.source)?;
        let qualities = [Quality::Low, Quality::Medium, Quality::High];
        let quality = qualities.into_iter().find(|quality| quality.as_str() == self.quality)?;
        let Self { tokens, bytes_in, bytes_out, busy, .. } = *self;
        Some(Figures { source, quality, tokens, bytes_in, bytes_out, busy, whole: None })
    }

    /// The page as it was converted. `figures` are the entry's own.
    pub(super) fn page(&self, converter: &Converter, figures: &Figures) -> Converted {
        let stored = serde_json::from_str::<Document>(&self.blocks).ok();
        match stored.and_then(|stored| stored.with_text(String::from_utf8(self.body.to_vec()).ok()?)) {
            Some(document) => {
                let grade = (figures.source, figures.quality);
                let markdown = Markdown::stored(converter.clone(), document, self.tokens, grade);
                Converted { markdown, native: None, bytes_in: self.bytes_in }
            }
            None => {
                let origins_type = self.headers.text("content-type").filter(|_| figures.source == Source::Native);
                let content_type = &origins_type.unwrap_or_default();
                Input { format: Format::Markdown, content_type, url: None }.read(converter, &self.body)
            }
        }
    }

    /// Whether it may go to anyone but the client that it was fetched for.
    pub(super) fn is_shareable(&self) -> bool {
        let directives = self.headers.list("cache-control").to_ascii_lowercase();
        let is_private =
            ["private", "no-store"].iter().any(|word| memchr::memmem::find(&directives, word.as_bytes()).is_some());
        !is_private && self.headers.get("set-cookie").is_none() && !has_member(&self.headers.list("vary"), "*")
    }

    pub(super) fn encode(&self) -> Option<Vec<u8>> {
        Some([FORMAT, &serde_json::to_vec(self).ok()?, b"\n", &self.body].concat())
    }

    pub(super) fn decode(value: Arc<[u8]>) -> Option<Self> {
        let head = value.strip_prefix(FORMAT)?.split(|&byte| byte == b'\n').next()?;
        let (entry, start): (Self, _) = (serde_json::from_slice(head).ok()?, FORMAT.len() + head.len() + 1);
        let is_whole = value.len().checked_sub(start) == Some(entry.bytes_out) && entry.figures().is_some();
        is_whole.then(|| Self { body: Bytes::from_owner(value).slice(start..), ..entry })
    }
}
