//! What HTTP asks of a proxy that turns HTML into Markdown. Nothing here does I/O or reads a clock.

#![cfg_attr(
    not(feature = "filter"),
    allow(dead_code, unused_imports, reason = "the command line uses only the parts that read a response")
)]

mod accept;
mod alias;
mod budget;
mod coding;
mod etag;
mod forwarding;
mod headers;
mod link;
mod policy;
mod redirect;
mod request;
mod response;
mod target;
mod view;

pub(crate) use alias::{Addresses, is_same_site};
pub(crate) use budget::{Budget, Refusal};
pub(crate) use coding::{Coding, DecodeError, GZIP_MAGIC};
pub(crate) use headers::{HeaderList, Headers};
#[cfg(feature = "cli")]
pub(crate) use headers::{has_member, members};
pub(crate) use policy::{Figures, Whole, drop_html_headers};
pub(crate) use request::{HtmlRequest, INDEX_ACCEPT, MarkdownRequest, Method, Negotiation, ROUTED_SUFFIX, negotiate};
#[cfg(any(feature = "cli", target_arch = "wasm32"))]
pub(crate) use request::{SUFFIX_HEADER, routed_suffix};
pub(crate) use response::{Body, Format, Head, Skip, Verdict, charset};

/// With this request header, `markgate serve` answers with a page's HTML as its browser built it.
pub(crate) const RENDER_HEADER: &str = "x-markdown-render";
