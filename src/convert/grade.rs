//! Where a page's Markdown came from, and how far it can be trusted.

use serde::{Deserialize, Serialize};

/// A body of this many tokens is graded high.
const HIGH_QUALITY_TOKENS: usize = 100;

/// Which step gave the Markdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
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
    #[doc(hidden)]
    pub const ALL: [Self; 5] = [Self::Native, Self::Extracted, Self::Converted, Self::Rendered, Self::Fallback];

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Quality {
    /// Too little content was found.
    Low,
    /// A short page, one whose extraction is in doubt, or one that needed a browser.
    Medium,
    /// At least 100 tokens of content.
    High,
}

impl Quality {
    /// The grade of a body of this many tokens. One of fewer than `least` is thin.
    pub(super) fn of(tokens: usize, least: usize) -> Self {
        match tokens {
            _ if tokens < least => Self::Low,
            HIGH_QUALITY_TOKENS.. => Self::High,
            _ => Self::Medium,
        }
    }

    /// The name used in headers and JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}
