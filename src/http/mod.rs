//! What HTTP asks of a proxy that turns HTML into Markdown. Nothing here does I/O or reads a clock.

mod accept;
mod coding;
mod etag;
mod headers;
mod policy;
mod request;
mod response;
mod target;

pub(crate) use coding::{Coding, DecodeError};
#[cfg(test)]
pub(crate) use headers::HeaderList;
pub(crate) use headers::Headers;
pub(crate) use policy::{Figures, drop_html_headers};
pub(crate) use request::{HtmlRequest, MarkdownRequest, Method, Negotiation, negotiate};
pub(crate) use response::{Body, Format, Skip, Verdict};
