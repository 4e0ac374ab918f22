//! What HTTP asks of a proxy that turns HTML into Markdown. Nothing here does I/O or reads a clock.

#![allow(dead_code, unused_imports)]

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
mod verdict;
mod view;

pub(crate) use accept::names_markdown;
pub(crate) use addresses::Addresses;
pub(crate) use budget::{Budget, Variant};
pub(crate) use coding::{Coding, DecodeError, GZIP_MAGIC};
pub(crate) use forwarding::{BROWSER_MARK, RENDER_FROM_HEADER, RENDER_HEADER};
pub(crate) use headers::{HeaderList, Headers, has_member, members};
pub(crate) use negotiate::{INDEX_ACCEPT, MAX_AUTHORITY_BYTES, Negotiation, is_negotiable, negotiate};
pub(crate) use policy::{Figures, Whole, drop_html_headers};
pub(crate) use redirect::Redirect;
pub(crate) use refusal::Refusal;
pub(crate) use request::{HtmlRequest, MarkdownRequest, Method};
pub(crate) use response::{Body, Format, Head, Skip, charset};
pub(crate) use verdict::Verdict;
