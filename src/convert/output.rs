//! The result of a conversion.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value;

use super::Converter;
use super::limits::Limit;
use crate::base::meter::{Allowance, Meter, PageSize};
use crate::convert::site::{Entry, Section};
use crate::html::metadata::Metadata;
use crate::markdown::document::{Document, Kind};
use crate::markdown::{Places, front_matter};

/// A body of this many tokens is graded high.
const HIGH_QUALITY_TOKENS: usize = 100;

/// Which step gave the Markdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// The origin sent Markdown.
    Native,
    /// The page's main content.
    Extracted,
    /// The whole page, because extraction is off.
    Converted,
    /// The page as a browser built it.
    Rendered,
    /// The whole page, because no step found enough content.
    Fallback,
}

impl Source {
    #[cfg(any(feature = "cli", all(feature = "filter", target_arch = "wasm32")))]
    pub(crate) const ALL: [Self; 5] = [Self::Native, Self::Extracted, Self::Converted, Self::Rendered, Self::Fallback];

    /// The name used in headers and JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Extracted => "extracted",
            Self::Converted => "converted",
            Self::Rendered => "rendered",
            Self::Fallback => "fallback",
        }
    }
}

/// How far the Markdown can be trusted to be the page's content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    /// Too little content was found.
    Low,
    /// A short page, one whose extraction is in doubt, or one that needed a browser.
    Medium,
    /// At least 100 tokens of content.
    High,
}

impl Quality {
    /// The name used in headers and JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// Markdown before its front matter and notices.
pub(super) struct Body {
    pub(super) document: Document,
    pub(super) places: Places,
    pub(super) tokens: usize,
    pub(super) limits: Vec<Limit>,
    /// Extraction had to guess, and may well have guessed wrong.
    pub(super) is_doubtful: bool,
    pub(super) site_links: Option<Section>,
}

/// A converted page.
#[derive(Clone, Debug)]
pub struct Markdown {
    pub(super) converter: Converter,
    document: Document,
    tokens: usize,
    body_tokens: usize,
    source: Source,
    quality: Quality,
    metadata: Metadata,
    is_truncated: bool,
    /// The page without extraction, if that was wanted beside this.
    pub(crate) full: Option<Box<Self>>,
    /// The page's `robots` tag keeps it out of search engines.
    pub(crate) is_noindex: bool,
    /// Empty unless they were wanted.
    pub(crate) menus: Vec<Entry>,
    /// The source's name, if the front matter must say what a streamed response's headers cannot.
    streamed_as: Option<&'static str>,
}

impl Markdown {
    /// One without metadata, whose count is that of a document with no front matter.
    fn bare(converter: Converter, document: Document, tokens: usize, (source, quality): (Source, Quality)) -> Self {
        let (metadata, is_truncated, full, streamed_as) = (Metadata::default(), false, None, None);
        let (body_tokens, menus) = (tokens, Vec::new());
        Self {
            converter,
            document,
            tokens,
            body_tokens,
            source,
            quality,
            metadata,
            is_truncated,
            full,
            is_noindex: false,
            menus,
            streamed_as,
        }
    }

    pub(super) fn new(converter: Converter, body: Body, source: Source, metadata: Metadata) -> Self {
        let Body { document, tokens, limits, site_links, is_doubtful, .. } = body;
        let best = if is_doubtful { Quality::Medium } else { Quality::High };
        let quality = if source == Source::Fallback { Quality::Low } else { grade(&converter, tokens).min(best) };
        let is_truncated = limits.iter().any(|limit| limit.truncates());
        let mut page = Self { metadata, is_truncated, ..Self::bare(converter, document, tokens, (source, quality)) };
        for limit in &limits {
            page.extend_body(|document| document.push(Kind::Paragraph, limit.notice()));
        }
        // A page that was cut short ends with its notice.
        if let Some(Section { markdown, has_more }) = site_links.filter(|_| !is_truncated) {
            let section = Document::unparsed(markdown, 0);
            page.extend_body(|document| document.push_from(&section, 0..section.blocks().len()));
            page.document.has_more_links = has_more;
        }
        page.with_front_matter()
    }

    /// Lets `push` add blocks at the end, and counts only those.
    pub(super) fn extend_body(&mut self, push: impl FnOnce(&mut Document)) {
        let (length, before) = (self.body().len(), self.body_tokens);
        push(&mut self.document);
        self.body_tokens = self.converter.0.counter.count_with_head(self.document.body(), length, before);
        // Stream mode's front matter holds the body's count.
        let (old, new) = (format!("\ntokens: {before}\n"), format!("\ntokens: {}\n", self.body_tokens));
        let yaml = self.document.front_matter();
        self.set_front_matter(if self.streamed_as.is_some() { yaml.replace(&old, &new) } else { yaml.to_owned() });
    }

    /// `bytes` is its size as it was read.
    #[expect(clippy::disallowed_methods, reason = "the reading of native Markdown begins here")]
    pub(crate) fn native(converter: Converter, text: String, bytes: usize) -> Self {
        let meter = Meter::for_page(PageSize::new(bytes, text.len(), converter.0.max_page_bytes));
        Self::of_text(converter, text, meter.allowance())
    }

    /// Markdown that no tree stands behind: the origin's own, or an index.
    pub(crate) fn of_text(converter: Converter, text: String, allowance: Allowance) -> Self {
        let (fields, body_start) = front_matter::read(&text).unwrap_or_default();
        let body_tokens = converter.count_tokens(&text[body_start..]);
        let tokens = converter.0.counter.count_with_tail(&text, body_start, body_tokens);
        let grade = (Source::Native, grade(&converter, body_tokens));
        let mut document = Document::unparsed(text, body_start);
        document.allowance = allowance;
        Self { tokens, metadata: Metadata(fields), ..Self::bare(converter, document, body_tokens, grade) }
    }

    /// Native Markdown that was saved with CRLF has the same views as any other.
    pub(super) fn with_plain_line_ends(&self) -> Cow<'_, Self> {
        if self.source != Source::Native || !self.as_str().contains('\r') {
            return Cow::Borrowed(self);
        }
        let plain = Self::of_text(self.converter.clone(), self.as_str().replace("\r\n", "\n"), self.allowance());
        Cow::Owned(Self { streamed_as: self.streamed_as, ..plain })
    }

    /// A view of this page, which was written under `meter`. If that has stopped, the view says so. Its front matter has
    /// none of the page's own fields, which the reader did not ask for.
    pub(super) fn derived(&self, mut document: Document, meter: &Meter) -> Self {
        let stop = meter.stop();
        if let Some(notice) = stop.map(|stop| stop.notice()).filter(|it| !document.body().trim_end().ends_with(it)) {
            document.push(Kind::Paragraph, notice);
        }
        let tokens = meter.counted(document.body(), self.converter.count_tokens(document.body()));
        document.allowance = meter.allowance();
        self.framed(document, tokens, stop.is_some())
    }

    fn framed(&self, document: Document, tokens: usize, is_cut: bool) -> Self {
        let view = Self::bare(self.converter.clone(), document, tokens, (self.source, self.quality));
        let view = Self { is_truncated: self.is_truncated || is_cut, streamed_as: self.streamed_as, ..view };
        let stays_bare = self.source == Source::Native && self.streamed_as.is_none() && !is_cut;
        if stays_bare { view } else { view.with_front_matter() }
    }

    /// The most tokens that front matter adds to a view of this page, which may be one that `is_cut`.
    pub(super) fn frame_tokens(&self, is_cut: bool) -> usize {
        let mut empty = Document::default();
        empty.allowance = self.allowance();
        match self.framed(empty, 0, is_cut).tokens {
            0 => 0,
            // For the blank line, and for the digits of a count.
            tokens => tokens + 3,
        }
    }

    /// Adds to the front matter what a streamed response cannot say in its headers. Native Markdown stays as it is,
    /// and only its views say it.
    #[cfg(feature = "filter")]
    pub(crate) fn with_stream_fields(self, source_name: &'static str) -> Self {
        let streamed = Self { streamed_as: Some(source_name), ..self };
        let mut streamed = if streamed.source == Source::Native { streamed } else { streamed.with_front_matter() };
        streamed.full = streamed.full.take().map(|full| Box::new(full.with_stream_fields(source_name)));
        streamed
    }

    /// Adds a field to the front matter, unless the operator has one of that name.
    #[cfg(any(feature = "cli", feature = "filter"))]
    pub(crate) fn add_field(&mut self, name: &str, value: &str) {
        self.full.iter_mut().for_each(|full| full.add_field(name, value));
        if self.converter.0.options.frontmatter.as_ref().is_some_and(|operators| !operators.0.contains_key(name)) {
            let field = front_matter::write(&serde_json::Map::from_iter([(name.to_owned(), value.into())]));
            let others = self.document.front_matter().trim_end().strip_suffix("---").unwrap_or("---\n");
            self.set_front_matter([others, field.trim_start_matches("---\n")].concat());
        }
    }

    /// Marks the conversion of a page that a browser built. `None` if that is no better than the thin page.
    #[cfg(any(feature = "cli", feature = "filter"))]
    pub(crate) fn into_rendered(self) -> Option<Self> {
        let rendered = |page: Self| Self { source: Source::Rendered, quality: Quality::Medium, ..page };
        let mut page = (self.source != Source::Fallback).then(|| rendered(self))?;
        page.full = page.full.take().map(|full| Box::new(rendered(*full)));
        Some(page)
    }

    /// Writes the front matter anew: the page's fields, the operator's, then ours.
    fn with_front_matter(mut self) -> Self {
        let Some(operators) = &self.converter.0.options.frontmatter else { return self };
        let mut fields = self.metadata.0.clone();
        fields.extend(operators.0.clone());
        fields.retain(|_, value| !value.is_null());
        let streamed = self.streamed_as.map(|source| {
            [("tokens", self.body_tokens.into()), ("source", source.into()), ("quality", self.quality.as_str().into())]
        });
        let ours = self.is_truncated.then_some(("truncated", Value::Bool(true))).into_iter();
        fields.extend(ours.chain(streamed.into_iter().flatten()).map(|(name, value)| (name.to_owned(), value)));
        self.set_front_matter(front_matter::write(&fields));
        self
    }

    fn set_front_matter(&mut self, mut yaml: String) {
        if self.body().is_empty() {
            yaml.pop();
        }
        self.document.set_front_matter(&yaml);
        self.tokens = self.converter.0.counter.count_with_tail(self.document.text(), yaml.len(), self.body_tokens);
        // Every change to the text ends here.
        if self.as_str().len() > self.allowance().cap() {
            self.cut_to_cap();
        }
    }

    /// The front matter and the closing links took more than the body left for them.
    #[cold]
    fn cut_to_cap(&mut self) {
        let allowance = self.allowance();
        let has_front_matter = self.converter.0.options.frontmatter.is_some();
        let yaml = if has_front_matter { "---\ntruncated: true\n---\n\n" } else { "" };
        let text = allowance.cut([yaml, self.body()].concat()).into_inner();
        let body_start = if text.starts_with(yaml) { yaml.len() } else { 0 };
        self.tokens = self.converter.count_tokens(&text);
        self.body_tokens = self.converter.count_tokens(&text[body_start..]);
        self.document = Document::unparsed(text, body_start);
        self.document.allowance = allowance;
        self.is_truncated = true;
    }

    pub(crate) fn allowance(&self) -> Allowance {
        self.document.allowance
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    /// A page that was stored with its count and its grade. It has no metadata.
    #[cfg(feature = "cli")]
    pub(crate) fn stored(converter: Converter, document: Document, tokens: usize, grade: (Source, Quality)) -> Self {
        let body_tokens = tokens.saturating_sub(converter.count_tokens(document.front_matter()));
        Self { body_tokens, ..Self::bare(converter, document, tokens, grade) }
    }

    /// Gives a stored page back what its views tell of it.
    #[cfg(feature = "cli")]
    pub(crate) fn described(self, title: Option<&str>, is_truncated: bool) -> Self {
        let metadata = Metadata(title.map(|title| ("title".to_owned(), title.into())).into_iter().collect());
        Self { metadata, is_truncated, ..self }
    }

    /// The whole text, front matter included.
    pub fn as_str(&self) -> &str {
        self.document.text()
    }

    /// The whole text, without a copy.
    pub fn into_string(self) -> String {
        self.document.into_text()
    }

    /// The text after the front matter.
    pub fn body(&self) -> &str {
        self.document.body()
    }

    /// The token count of the whole text.
    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// The words in the whole text, as white space parts them.
    pub fn words(&self) -> usize {
        self.as_str().split_whitespace().count()
    }

    /// The characters in the whole text.
    pub fn characters(&self) -> usize {
        self.as_str().chars().count()
    }

    /// Which step gave the Markdown.
    pub fn source(&self) -> Source {
        self.source
    }

    /// The grade.
    pub fn quality(&self) -> Quality {
        self.quality
    }

    /// What the page says of itself, whether or not front matter is on.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Whether a limit cut the content short. The text then ends with a notice.
    pub fn is_truncated(&self) -> bool {
        self.is_truncated
    }
}

fn grade(converter: &Converter, tokens: usize) -> Quality {
    match tokens {
        _ if tokens < converter.0.min_content_tokens => Quality::Low,
        HIGH_QUALITY_TOKENS.. => Quality::High,
        _ => Quality::Medium,
    }
}

impl fmt::Display for Markdown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
