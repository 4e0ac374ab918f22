//! A converted page, and its stored form.

use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;

use super::freshness::{self, Receipt};
use crate::convert::Wants;
use crate::document::Document;
use crate::http::{Figures, Format, Head, HeaderList, Headers, has_member};
use crate::pipeline::{Content, Converted, Input};
use crate::{Converter, Markdown, Quality, Source};

/// Starts every stored value. A line of JSON follows, and then the body, the blocks and the views, whose lengths are in
/// the JSON. So a request reads only as much as it needs.
const FORMAT: &[u8] = b"markgate 2\n";
/// The same with only a body, and with no time of receipt.
const FIRST_FORMAT: &[u8] = b"markgate 1\n";
/// The version that stored the first format. It is a part of every key, so that later versions find those values.
pub(super) const FIRST_VERSION: &str = "0.1.0";
/// About what an entry takes beside its three long parts.
const HEAD_BYTES: usize = 2048;

/// A converted page, with all that its response is made from.
#[derive(Clone, Deserialize, Serialize)]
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
    #[serde(default)]
    receipt: Option<Receipt>,
    /// The version that converted it.
    #[serde(default = "first_version")]
    pub(super) version: String,
    /// The lengths of `blocks` and `views`.
    #[serde(default)]
    lengths: [usize; 2],
    #[serde(skip)]
    pub(super) body: Bytes,
    /// The blocks of a converted page, as JSON. A value that lacks them has its Markdown parsed.
    #[serde(skip)]
    blocks: Bytes,
    /// The [`Views`] of a converted page, as JSON.
    #[serde(skip)]
    views: Bytes,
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
    full_quality: Text,
}

impl Entry {
    pub(super) fn new(
        url: Url,
        (headers, receipt): (HeaderList, Receipt),
        page: Converted,
        busy: Duration,
        elapsed: Duration,
    ) -> Self {
        let Converted { markdown, bytes_in, .. } = &page;
        let blocks =
            (markdown.source() != Source::Native).then(|| serde_json::to_vec(markdown.document()).ok()).flatten();
        let views = markdown.full.as_ref().and_then(|full| {
            let full_quality = full.quality().as_str();
            let full = (full.as_str(), full.document(), full.tokens(), full.is_truncated());
            let (title, is_truncated) = (markdown.metadata().get("title"), markdown.is_truncated());
            serde_json::to_vec(&Views { title, is_truncated, full, full_quality }).ok()
        });
        let [blocks, views] = [blocks, views].map(|json| Bytes::from(json.unwrap_or_default().into_boxed_slice()));
        Self {
            receipt: Some(receipt),
            version: env!("CARGO_PKG_VERSION").into(),
            lengths: [blocks.len(), views.len()],
            views,
            url: url.into(),
            headers,
            source: page.source().as_str().into(),
            quality: markdown.quality().as_str().into(),
            tokens: markdown.tokens(),
            bytes_in: *bytes_in,
            busy,
            elapsed,
            bytes_out: page.bytes().len(),
            blocks,
            body: Bytes::copy_from_slice(page.bytes()),
            is_provisional: false,
        }
    }

    /// Those of the whole page. `None` for an entry that names a source or a grade that this version does not know.
    pub(super) fn figures(&self) -> Option<Figures> {
        let source = Source::ALL.into_iter().find(|source| source.as_str() == self.source)?;
        let quality = quality(&self.quality)?;
        let Self { tokens, bytes_in, bytes_out, busy, .. } = *self;
        Some(Figures { source, quality, tokens, bytes_in, bytes_out, busy, whole: None })
    }

    /// A release without views stored too little for them.
    pub(super) fn has_views(&self) -> bool {
        !self.views.is_empty() || self.source == Source::Native.as_str()
    }

    fn with_views(&self, page: Markdown, converter: &Converter) -> Markdown {
        let Ok(views) = serde_json::from_slice::<Views<String, Document>>(&self.views) else { return page };
        let (title, (text, document, tokens, is_truncated)) = (views.title.as_deref(), views.full);
        let source = if page.source() == Source::Extracted { Source::Converted } else { page.source() };
        let grade = (source, quality(&views.full_quality).unwrap_or(page.quality()));
        let stored = |document| Markdown::stored(converter.clone(), document, tokens, grade);
        let full = document.with_text(text).map(|document| Box::new(stored(document).described(title, is_truncated)));
        let mut page = page.described(title, views.is_truncated);
        page.full = full;
        page
    }

    /// The page as it was converted. `figures` are the entry's own.
    pub(super) fn page(&self, converter: &Converter, figures: &Figures, for_view: bool) -> Converted {
        let stored = serde_json::from_slice::<Document>(&self.blocks).ok();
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

    /// A value of the first format has none, and counts as new until its store drops it.
    pub(super) fn receipt(&self) -> Receipt {
        self.receipt.unwrap_or_else(|| Receipt::new(&self.headers, None))
    }

    /// The headers that ask the origin whether this still holds. There are none for another version's conversion,
    /// which 304s would keep for ever.
    pub(super) fn conditions(&self) -> HeaderMap {
        if self.version == env!("CARGO_PKG_VERSION") { freshness::conditions(&self.headers) } else { HeaderMap::new() }
    }

    /// The same page, after a 304 with these headers and this date.
    pub(super) fn renewed(&self, latest: &HeaderList, date: Option<&HeaderValue>) -> Self {
        let headers = freshness::renewed(&self.headers, latest);
        Self { receipt: Some(Receipt::new(&headers, date)), headers, ..self.clone() }
    }

    /// The memory that it takes.
    pub(super) fn size(&self) -> usize {
        HEAD_BYTES + self.body.len() + self.blocks.len() + self.views.len()
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let head = serde_json::to_vec(self).unwrap_or_default();
        [FORMAT, &head, b"\n", &self.body, &self.blocks, &self.views].concat()
    }

    pub(super) fn decode(value: Bytes) -> Option<Self> {
        let rest = value.strip_prefix(FORMAT).or(value.strip_prefix(FIRST_FORMAT))?;
        let (head, rest) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        let entry: Self = serde_json::from_slice(head).ok()?;
        let (body, rest) = rest.split_at_checked(entry.bytes_out)?;
        let (blocks, views) = rest.split_at_checked(entry.lengths[0])?;
        let is_whole = views.len() == entry.lengths[1] && entry.figures().is_some();
        let [body, blocks, views] = [body, blocks, views].map(|part| value.slice_ref(part));
        is_whole.then_some(Self { body, blocks, views, ..entry })
    }
}

fn first_version() -> String {
    FIRST_VERSION.into()
}

fn quality(name: &str) -> Option<Quality> {
    [Quality::Low, Quality::Medium, Quality::High].into_iter().find(|quality| quality.as_str() == name)
}
