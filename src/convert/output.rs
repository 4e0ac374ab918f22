//! The result of a conversion.

use std::fmt;

use super::converter::Converter;
use super::grade::{Quality, Source};
use super::rendition::Rendition;
use crate::html::metadata::Metadata;

/// A converted page.
#[derive(Clone, Debug)]
pub struct Markdown {
    pub(super) converter: Converter,
    /// With its front matter and its closing link.
    pub(crate) text: Rendition,
}

impl Markdown {
    /// The whole text, front matter included.
    pub fn as_str(&self) -> &str {
        self.text.document.text()
    }

    /// The whole text, without a copy.
    pub fn into_string(self) -> String {
        self.text.document.into_text()
    }

    /// The text after the front matter.
    pub fn body(&self) -> &str {
        self.text.document.body()
    }

    /// The token count of the whole text.
    pub fn tokens(&self) -> usize {
        self.text.tokens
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
        self.text.source
    }

    /// The grade.
    pub fn quality(&self) -> Quality {
        self.text.quality
    }

    /// What the page says of itself, whether or not front matter is on.
    pub fn metadata(&self) -> &Metadata {
        &self.text.metadata
    }

    /// Whether a limit cut the content short. The text then ends with a notice.
    pub fn is_truncated(&self) -> bool {
        self.text.is_truncated
    }
}

impl fmt::Display for Markdown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
