//! The result of a conversion.

use std::fmt;

use serde_json::{Map, Value};

use super::Converter;
use super::limits::Limit;
use crate::document::{Document, Kind};
use crate::extract::Metadata;
use crate::markdown::front_matter;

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
    /// A short page, or one that needed a browser.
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
    pub(super) tokens: usize,
    pub(super) limits: Vec<Limit>,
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
}

impl Markdown {
    pub(super) fn new(converter: Converter, body: Body, source: Source, metadata: Metadata) -> Self {
        let Body { mut document, mut tokens, limits } = body;
        let quality = if source == Source::Fallback { Quality::Low } else { grade(&converter, tokens) };
        for limit in &limits {
            let length = document.body().len();
            document.push(Kind::Paragraph, limit.notice());
            tokens = converter.0.counter.count_with_head(document.body(), length, tokens);
        }
        let is_truncated = limits.iter().any(|limit| limit.truncates());
        Self { converter, document, tokens, body_tokens: tokens, source, quality, metadata, is_truncated }
            .with_front_matter(Map::new())
    }

    pub(super) fn native(converter: Converter, text: String) -> Self {
        let (fields, body_start) = front_matter::read(&text).unwrap_or_default();
        let body_tokens = converter.count_tokens(&text[body_start..]);
        let tokens = converter.0.counter.count_with_tail(&text, body_start, body_tokens);
        let (source, quality, metadata) = (Source::Native, grade(&converter, body_tokens), Metadata(fields));
        let document = Document::unparsed(text, body_start);
        Self { converter, document, tokens, body_tokens, source, quality, metadata, is_truncated: false }
    }

    /// Adds to the front matter what a streamed response cannot say in its headers.
    #[cfg(feature = "filter")]
    pub(crate) fn with_stream_fields(self, source_name: &str) -> Self {
        let fields = [
            ("tokens", self.body_tokens.into()),
            ("source", source_name.into()),
            ("quality", self.quality.as_str().into()),
        ];
        self.with_front_matter(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// Marks the conversion of a page that a browser built. `None` if that is no better than the thin page.
    #[cfg(any(feature = "cli", feature = "filter"))]
    pub(crate) fn into_rendered(self) -> Option<Self> {
        (self.source != Source::Fallback).then_some(Self { source: Source::Rendered, quality: Quality::Medium, ..self })
    }

    /// Writes the front matter anew: the page's fields, the operator's, then `more`.
    fn with_front_matter(mut self, more: Map<String, Value>) -> Self {
        let Some(operators) = &self.converter.0.options.frontmatter else { return self };
        let mut fields = self.metadata.0.clone();
        fields.extend(operators.0.clone());
        fields.retain(|_, value| !value.is_null());
        fields.extend(self.is_truncated.then(|| ("truncated".to_owned(), true.into())).into_iter().chain(more));
        let mut yaml = front_matter::write(&fields);
        if self.body().is_empty() {
            yaml.pop();
        }
        self.document.set_front_matter(&yaml);
        self.tokens = self.converter.0.counter.count_with_tail(self.document.text(), yaml.len(), self.body_tokens);
        self
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    /// A page that was stored with its count and its grade. It has no metadata.
    #[cfg(feature = "cli")]
    pub(crate) fn stored(converter: Converter, document: Document, tokens: usize, grade: (Source, Quality)) -> Self {
        let ((source, quality), metadata) = (grade, Metadata::default());
        Self { converter, document, tokens, body_tokens: tokens, source, quality, metadata, is_truncated: false }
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
