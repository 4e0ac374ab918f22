//! What HTTP asks of a proxy that turns HTML into Markdown. Nothing here does I/O or reads a clock.

#![cfg_attr(
    not(feature = "filter"),
    allow(dead_code, unused_imports, reason = "the command line uses only the parts that read a response")
)]

mod accept;
mod addresses;
mod alias;
mod budget;
mod coding;
mod etag;
mod forwarding;
mod headers;
mod link;
mod negotiate;
mod policy;
mod redirect;
mod refusal;
mod request;
mod response;
mod target;
mod view;

pub(crate) use addresses::Addresses;
pub(crate) use budget::{Budget, Variant};
pub(crate) use coding::{Coding, DecodeError, GZIP_MAGIC};
pub(crate) use headers::{HeaderList, Headers};
#[cfg(feature = "cli")]
pub(crate) use headers::{has_member, members};
#[cfg(feature = "cli")]
pub(crate) use negotiate::is_negotiable;
pub(crate) use negotiate::{INDEX_ACCEPT, Negotiation, negotiate};
pub(crate) use policy::{Figures, Whole, drop_html_headers};
pub(crate) use redirect::Redirect;
pub(crate) use refusal::Refusal;
pub(crate) use request::{HtmlRequest, MarkdownRequest, Method};
pub(crate) use response::{Body, Format, Head, Skip, Verdict, charset};

/// With this request header, `markgate serve` answers with a page's HTML as its browser built it.
pub(crate) const RENDER_HEADER: &str = "x-markdown-render";
