//! A converted page, and its stored form.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::convert::Wants;
use crate::document::Document;
use crate::http::{Figures, Format, Head, HeaderList, Headers, has_member};
use crate::pipeline::{Content, Converted, Input};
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
    /// The blocks of a converted page, as JSON of their own, which is read apart. Values that lack them have
    /// their Markdown parsed.
    #[serde(default)]
    pub(super) blocks: String,
    /// The [`Views`] of a converted page, as JSON that only a request for a view reads.
    #[serde(default)]
    pub(super) views: String,
    #[serde(skip)]
    pub(super) body: Bytes,
    /// A render failed, so a later request may do better.
    #[serde(skip)]
    pub(super) is_provisional: bool,
}

/// What the views need beside the page.
#[derive(Deserialize, Serialize)]
struct Views<Text, Blocks> {
    title: Option<Text>,
    is_truncated: bool,
    /// The page without extraction, with its tokens and whether it was cut short.
    full: (Text, Blocks, usize, bool),
    /// An older value has none.
    full_quality: Option<Text>,
}

impl Entry {
    pub(super) fn new(url: Url, headers: HeaderList, page: Converted, busy: Duration, elapsed: Duration) -> Self {
        let Converted { markdown, bytes_in, .. } = &page;
        let blocks =
            (markdown.source() != Source::Native).then(|| serde_json::to_string(markdown.document()).ok()).flatten();
        let views = markdown.full.as_ref().and_then(|full| {
            let full_quality = Some(full.quality().as_str());
            let full = (full.as_str(), full.document(), full.tokens(), full.is_truncated());
            let (title, is_truncated) = (markdown.metadata().get("title"), markdown.is_truncated());
            serde_json::to_string(&Views { title, is_truncated, full, full_quality }).ok()
        });
        Self {
            views: views.unwrap_or_default(),
            url: url.into(),
            headers,
            source: page.source().as_str().into(),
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
        let quality = quality(&self.quality)?;
        let Self { tokens, bytes_in, bytes_out, busy, .. } = *self;
        Some(Figures { source, quality, tokens, bytes_in, bytes_out, busy, whole: None })
    }

    /// A release without views stored too little for them.
    pub(super) fn has_views(&self) -> bool {
        !self.views.is_empty() || self.source == Source::Native.as_str()
    }

    fn with_views(&self, page: Markdown, converter: &Converter) -> Markdown {
        let Ok(views) = serde_json::from_str::<Views<String, Document>>(&self.views) else { return page };
        let (title, (text, document, tokens, is_truncated)) = (views.title.as_deref(), views.full);
        let source = if page.source() == Source::Extracted { Source::Converted } else { page.source() };
        let grade = (source, views.full_quality.as_deref().and_then(quality).unwrap_or(page.quality()));
        let stored = |document| Markdown::stored(converter.clone(), document, tokens, grade);
        let full = document.with_text(text).map(|document| Box::new(stored(document).described(title, is_truncated)));
        let mut page = page.described(title, views.is_truncated);
        page.full = full;
        page
    }

    /// The page as it was converted. `figures` are the entry's own.
    pub(super) fn page(&self, converter: &Converter, figures: &Figures, for_view: bool) -> Converted {
        let stored = serde_json::from_str::<Document>(&self.blocks).ok();
        match stored.and_then(|stored| stored.with_text(String::from_utf8(self.body.to_vec()).ok()?)) {
            Some(document) => {
                let grade = (figures.source, figures.quality);
                let markdown = Markdown::stored(converter.clone(), document, self.tokens, grade);
                let markdown = if for_view { self.with_views(markdown, converter) } else { markdown };
                Converted { markdown, native: None, content: Content::Page, bytes_in: self.bytes_in }
            }
            None => {
                let origins_type = self.headers.text("content-type").filter(|_| figures.source == Source::Native);
                let content_type = &origins_type.unwrap_or_default();
                let input =
                    Input { format: Format::Markdown, content_type, head: &Head::NONE, url: None, wants: &Wants::Page };
                let page = input.read(converter, &self.body);
                // An index is stored as text too, and only the origin's own Markdown is spared the default budget.
                Converted { native: page.native.filter(|_| figures.source == Source::Native), ..page }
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

fn quality(name: &str) -> Option<Quality> {
    [Quality::Low, Quality::Medium, Quality::High].into_iter().find(|quality| quality.as_str() == name)
}
