//! What a conversion leaves: a page's Markdown, with nothing in it that depends on who asks.
//!
//! Front matter and the closing link are added for each answer, so that one conversion can serve any number of them.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};

use super::converter::Converter;
use super::grade::{Quality, Source};
use super::site::{MenuItem, Section};
use super::writing::Attempt;
use crate::base::meter::{Allowance, Meter, PageSize};
use crate::html::metadata::Metadata;
use crate::markdown::document::{BlockKind, Document};
use crate::markdown::front_matter;

/// All that the answers for a page are made from. Its serialized form lacks the documents, which `stored` adds.
#[derive(Clone, Deserialize, Serialize)]
pub struct Renditions {
    pub(crate) page: Rendition,
    /// The page without extraction, if that was wanted beside it.
    pub(crate) full: Option<Rendition>,
    /// Empty unless they were wanted.
    #[serde(skip)]
    pub(crate) menus: Vec<MenuItem>,
    /// The page's `robots` tag keeps it out of search engines.
    pub(crate) is_noindex: bool,
}

impl From<Rendition> for Renditions {
    fn from(page: Rendition) -> Self {
        Self { page, full: None, menus: Vec::new(), is_noindex: false }
    }
}

/// One text of a page, with its count and its grade.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Rendition {
    #[serde(skip)]
    pub(crate) document: Document,
    /// What the conversion left on its meter, for whatever is made of the text.
    pub(crate) allowance: Allowance,
    /// Those of the document's whole text.
    pub(crate) tokens: usize,
    pub(crate) source: Source,
    pub(crate) quality: Quality,
    #[serde(deserialize_with = "metadata")]
    pub(crate) metadata: Metadata,
    pub(crate) is_truncated: bool,
    /// No tree stands behind it, and nothing is added to it: it is the origin's own Markdown, or an index.
    pub(crate) is_verbatim: bool,
    /// The site links are not all that the page has, and lack their last line, which leads to whoever answers.
    pub(super) has_more_links: bool,
}

fn metadata<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Metadata, D::Error> {
    Deserialize::deserialize(deserializer).map(Metadata)
}

impl Rendition {
    /// Ends an attempt's text with its notices and site links.
    pub(super) fn new(converter: &Converter, attempt: Attempt, metadata: Metadata, allowance: Allowance) -> Self {
        let Attempt { mut document, tokens, source, notices, is_truncated, site_links, is_doubtful, .. } = attempt;
        let best = match source {
            Source::Fallback => Quality::Low,
            _ if is_doubtful => Quality::Medium,
            _ => Quality::High,
        };
        let quality = Quality::of(tokens, converter.0.min_content_tokens).min(best);
        let counted = document.text().len();
        for notice in notices {
            document.push(BlockKind::Paragraph, notice);
        }
        let mut has_more_links = false;
        // A page that was cut short ends with its notice.
        if let Some(Section { markdown, has_more }) = site_links.filter(|_| !is_truncated) {
            let section = Document::unparsed(markdown, 0);
            document.push_from(&section, 0..section.blocks().len());
            has_more_links = has_more;
        }
        let (body, added) = document.text().split_at(counted);
        let tokens = converter.0.counter.count_joined(["", body, added], tokens);
        Self {
            document,
            allowance,
            tokens,
            source,
            quality,
            metadata,
            is_truncated,
            is_verbatim: false,
            has_more_links,
        }
    }

    /// The origin's own Markdown. `bytes` is its size as it was read.
    #[expect(clippy::disallowed_methods, reason = "the reading of native Markdown begins here")]
    pub(crate) fn native(converter: &Converter, text: String, bytes: usize) -> Self {
        let meter = Meter::for_page(PageSize::new(bytes, text.len(), converter.0.max_page_bytes));
        Self::verbatim(converter, text, Source::Native, meter.allowance())
    }

    pub(crate) fn verbatim(converter: &Converter, text: String, source: Source, allowance: Allowance) -> Self {
        let (fields, body_start) = front_matter::read(&text).unwrap_or_default();
        let (head, body) = text.split_at(body_start);
        let body_tokens = converter.count_tokens(body);
        Self {
            tokens: converter.0.counter.count_joined([head, body, ""], body_tokens),
            document: Document::unparsed(text, body_start),
            allowance,
            source,
            quality: Quality::of(body_tokens, converter.0.min_content_tokens),
            metadata: Metadata(fields),
            is_truncated: false,
            is_verbatim: true,
            has_more_links: false,
        }
    }

    /// Native Markdown that was saved with CRLF has the same views as any other.
    pub(super) fn with_plain_line_ends(&self, converter: &Converter) -> Cow<'_, Self> {
        let text = self.document.text();
        if !self.is_verbatim || !text.contains('\r') {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self::verbatim(converter, text.replace("\r\n", "\n"), self.source, self.allowance))
    }
}
