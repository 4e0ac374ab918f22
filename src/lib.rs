//! HTML to clean, faithful Markdown with an exact token count.
//!
//! This is the core of the markgate proxy filter and command line. For the library alone, depend
//! on it with `default-features = false`.
//!
//! One call covers the common case:
//!
//! ```
//! let markdown = markgate::convert("<h1>Mulch</h1><p>Spread it <em>a hand</em> deep.</p>");
//! assert_eq!(markdown.as_str(), "# Mulch\n\nSpread it *a hand* deep.\n");
//! assert_eq!(markdown.tokens(), 12);
//! ```
//!
//! A [`Converter`] is built once from [`Options`] and [`Rule`]s, and can be shared between threads.
//! It converts whole pages, or starts a [`Conversion`] that takes bytes as they arrive. Malformed
//! HTML is never an error.

mod address;
#[cfg(feature = "cli")]
#[doc(hidden)]
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
pub mod cli;
#[cfg(any(feature = "cli", feature = "filter"))]
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
mod config;
mod convert;
mod document;
mod dom;
mod extract;
#[cfg(feature = "filter")]
mod filter;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(any(feature = "cli", feature = "filter"))]
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
mod http;
#[cfg(any(feature = "cli", feature = "filter"))]
mod index;
mod markdown;
mod meter;
mod options;
#[cfg(any(feature = "cli", feature = "filter"))]
mod pipeline;
mod rules;
mod scan;
#[cfg(feature = "cli")]
#[allow(clippy::disallowed_methods, reason = "its URLs are those of requests and settings, not of pages")]
mod serve;
mod site;
mod tokens;
mod view;

#[cfg(feature = "stages")]
#[doc(hidden)]
pub use convert::stages::stages;
pub use convert::{
    Conversion, Converter, ConverterBuilder, Markdown, Page, Part, PartError, Quality, Source, built_in_rules, convert,
};
pub use dom::{Element, Node};
pub use extract::Metadata;
#[cfg(feature = "fit")]
#[doc(hidden)]
pub use extract::fit;
pub use options::{
    BulletChar, CodeBlockStyle, Deduplicate, EmDelimiter, Extract, FenceChar, FrontMatter, HeadingStyle, LinkStyle,
    OptionError, Options, SiteLinks, StrongDelimiter, Tokenizer,
};
pub use rules::{Context, Filter, Handler, Outcome, Rule};
pub use url::Url;
pub use view::{Request, View, ViewError};
