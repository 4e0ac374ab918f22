//! What HTTP asks of a proxy that turns HTML into Markdown. Nothing here does I/O or reads a clock.

#![cfg_attr(
    not(feature = "filter"),
    allow(dead_code, unused_imports, reason = "the command line uses only the parts that read a response")
)]

mod accept;
mod budget;
mod coding;
mod etag;
mod headers;
mod policy;
mod request;
mod response;
mod target;

pub(crate) use budget::{Budget, Refusal};
pub(crate) use coding::{Coding, DecodeError};
pub(crate) use headers::{HeaderList, Headers};
#[cfg(feature = "cli")]
pub(crate) use headers::{has_member, members};
pub(crate) use policy::{Figures, Whole, drop_html_headers};
pub(crate) use request::{HtmlRequest, MarkdownRequest, Method, Negotiation, negotiate};
#[cfg(feature = "cli")]
pub(crate) use response::charset;
pub(crate) use response::{Body, Format, Skip, Verdict};

/// What a client needs in order to read a response that it fetched itself.
#[cfg(feature = "cli")]
pub(crate) mod client {
    use super::headers::{essence, is};
    use super::response::is_html;
    use super::{Coding, Format};

    pub(crate) fn coding(content_encoding: &[u8]) -> Option<Coding> {
        Coding::parse(content_encoding)
    }

    pub(crate) fn format(content_type: &str, at_markdown_path: bool) -> Option<Format> {
        let name = essence(content_type.as_bytes());
        let is_markdown = is(name, "text/markdown") || (at_markdown_path && is(name, "text/plain"));
        is_html(name).then_some(Format::Html).or(is_markdown.then_some(Format::Markdown))
    }
}

/// With this request header, `markgate serve` answers with a page's HTML as its browser built it.
pub(crate) const RENDER_HEADER: &str = "x-markdown-render";
