//! A converted page, and its stored form.

use std::time::Duration;

use axum::body::Bytes;
use serde::{Deserialize, Serialize};
use url::Url;

use super::freshness::{self, Receipt};
use crate::convert::Wants;
use crate::gateway::http::{Figures, Format, Head, HeaderList, Headers};
use crate::gateway::pipeline::{Content, Converted, Input};
use crate::markdown::document::Document;
use crate::{Converter, Markdown, Quality, Source};

/// Starts every stored value. A line of JSON follows, and then the body, the blocks and the views, whose lengths are in
/// the JSON. So a request reads only as much as it needs.
const FORMAT: &[u8] = b"markgate 2\n";
/// About what an entry and its key take beside the parts that have no fixed size.
const ENTRY_BYTES: usize = 1024;
/// The same for one of its headers or clients.
const ITEM_BYTES: usize = 160;
/// For how many clients a page is fresh at once. Any other costs a request to the origin, but no conversion.
const MAX_CLIENTS: usize = 64;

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
    is_noindex: bool,
    pub(super) busy: Duration,
    pub(super) elapsed: Duration,
    /// Lets a value that was cut short be told from a whole one.
    pub(super) bytes_out: usize,
    /// The clients that the origin gave this very page, the latest last. Where all are alike, there is one, with no name.
    receipts: Vec<(String, Receipt)>,
    /// Stands for the response that was converted, where a later one is compared with that.
    pub(super) original: Option<String>,
    /// The browser made it, so that the origin's HTML can stay the same while this changes.
    pub(super) is_from_browser: bool,
    /// The lengths of `blocks` and `views`.
    lengths: [usize; 2],
    #[serde(skip)]
    pub(super) body: Bytes,
    /// The blocks of a converted page, as JSON. Native Markdown and an index are parsed instead.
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
    pub(super) fn new(url: Url, headers: HeaderList, page: Converted, busy: Duration, elapsed: Duration) -> Self {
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
            receipts: Vec::new(),
            original: None,
            is_from_browser: false,
            lengths: [blocks.len(), views.len()],
            views,
            url: url.into(),
            headers,
            source: page.source().as_str().into(),
            quality: markdown.quality().as_str().into(),
            tokens: markdown.tokens(),
            bytes_in: *bytes_in,
            is_noindex: markdown.is_noindex,
            busy,
            elapsed,
            bytes_out: page.bytes().len(),
            blocks,
            body: Bytes::copy_from_slice(page.bytes()),
            is_provisional: false,
        }
    }

    /// Those of the whole page. `None` for a damaged entry, with an unknown source or grade.
    pub(super) fn figures(&self) -> Option<Figures> {
        let source = Source::ALL.into_iter().find(|source| source.as_str() == self.source)?;
        let quality = quality(&self.quality)?;
        let Self { tokens, bytes_in, bytes_out, busy, is_noindex, .. } = *self;
        Some(Figures { source, quality, tokens, bytes_in, bytes_out, busy, whole: None, is_noindex })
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

    pub(super) fn receipt(&self, client: &str) -> Option<&Receipt> {
        self.receipts.iter().find(|(name, _)| name == client).map(|(_, receipt)| receipt)
    }

    pub(super) fn latest_receipt(&self) -> Option<&Receipt> {
        self.receipts.last().map(|(_, receipt)| receipt)
    }

    /// Whether the origin can show that it still holds.
    pub(super) fn can_be_confirmed(&self) -> bool {
        self.original.is_some() || freshness::conditions(&self.headers).iter().next().is_some()
    }

    /// This page, as the origin has just given it to `client` with these headers.
    pub(super) fn given_to(&self, client: &str, mut headers: HeaderList, receipt: Receipt) -> Self {
        if self.is_from_browser {
            headers.remove("etag");
            headers.remove("last-modified");
        }
        // The other clients must not get a header that was meant for this one.
        let is_lasting = |(name, _): &(&str, &[u8])| !["age", "expires"].contains(name);
        let is_same = self.headers.iter().filter(is_lasting).eq(headers.iter().filter(is_lasting));
        let mut receipts: Vec<_> =
            self.receipts.iter().filter(|(name, _)| is_same && name != client).cloned().collect();
        if receipts.len() >= MAX_CLIENTS {
            receipts.remove(0);
        }
        receipts.push((client.to_owned(), receipt));
        Self { receipts, headers, ..self.clone() }
    }

    /// The memory that it takes.
    pub(super) fn size(&self) -> usize {
        let headers: usize = self.headers.iter().map(|(name, value)| ITEM_BYTES + name.len() + value.len()).sum();
        let head = ENTRY_BYTES + self.url.capacity() + headers + self.receipts.len() * ITEM_BYTES;
        head + self.body.len() + self.blocks.len() + self.views.len()
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let head = serde_json::to_vec(self).unwrap_or_default();
        [FORMAT, &head, b"\n", &self.body, &self.blocks, &self.views].concat()
    }

    pub(super) fn decode(value: Bytes) -> Option<Self> {
        let rest = value.strip_prefix(FORMAT)?;
        let (head, rest) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        let entry: Self = serde_json::from_slice(head).ok()?;
        let (body, rest) = rest.split_at_checked(entry.bytes_out)?;
        let (blocks, views) = rest.split_at_checked(entry.lengths[0])?;
        let is_whole = views.len() == entry.lengths[1] && entry.figures().is_some();
        let [body, blocks, views] = [body, blocks, views].map(|part| value.slice_ref(part));
        is_whole.then_some(Self { body, blocks, views, ..entry })
    }
}

fn quality(name: &str) -> Option<Quality> {
    [Quality::Low, Quality::Medium, Quality::High].into_iter().find(|quality| quality.as_str() == name)
}
