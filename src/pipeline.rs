//! From a body to an answer: HTML or native Markdown in, the page or the part that was asked for out.
//!
//! The filter, `serve` and the commands all come through here, and add only their own input and output. That is why the
//! same page gives the same text through each of them.

#![cfg_attr(
    not(all(feature = "cli", feature = "filter")),
    allow(dead_code, reason = "only the filter reads a body in pieces, and only the server stores one")
)]

use std::time::Duration;

use encoding_rs::Encoding;
use url::Url;

use crate::http::{Budget, Figures, Format, Refusal, Whole, charset};
use crate::{Conversion, Converter, Markdown, Page};

/// What is known of a body before it is read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub(crate) format: Format,
    /// Empty if there is none.
    pub(crate) content_type: &'a str,
    pub(crate) url: Option<&'a Url>,
}

impl<'a> Input<'a> {
    /// A page as a browser built it.
    pub(crate) fn rendered(url: Option<&'a Url>) -> Self {
        Self { format: Format::Html, content_type: "text/html; charset=utf-8", url }
    }

    pub(crate) fn page(self) -> Page {
        let page = Page::new().content_type(self.content_type);
        self.url.cloned().into_iter().fold(page, Page::url)
    }

    /// Starts on a body of about this size, whose bytes are still to come.
    pub(crate) fn start(self, converter: &Converter, expected_bytes: usize) -> Reading {
        let state = match self.format {
            Format::Html => State::Html(Box::new(converter.start(&self.page()).expecting(expected_bytes))),
            Format::Markdown => State::Native(converter.clone(), charset(self.content_type), Vec::new()),
        };
        Reading { state, bytes_in: 0 }
    }

    /// Reads a whole body.
    pub(crate) fn read(self, converter: &Converter, body: &[u8]) -> Converted {
        let mut reading = self.start(converter, body.len());
        reading.push(body);
        reading.finish()
    }
}

/// A body that is being read, with any content coding already undone.
pub(crate) struct Reading {
    state: State,
    bytes_in: usize,
}

enum State {
    Html(Box<Conversion>),
    Native(Converter, &'static Encoding, Vec<u8>),
}

impl Reading {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes_in += bytes.len();
        match &mut self.state {
            State::Html(conversion) => conversion.push(bytes),
            State::Native(.., so_far) => so_far.extend_from_slice(bytes),
        }
    }

    pub(crate) fn bytes_in(&self) -> usize {
        self.bytes_in
    }

    /// Records that the rest of the HTML will not be pushed, so that the Markdown says so.
    #[cfg(feature = "filter")]
    pub(crate) fn truncate(&mut self) {
        if let State::Html(conversion) = &mut self.state {
            conversion.truncate();
        }
    }

    /// The heap that the tree of an HTML page takes.
    #[cfg(feature = "filter")]
    pub(crate) fn tree_memory(&self) -> usize {
        if let State::Html(conversion) = &self.state { conversion.memory() } else { 0 }
    }

    pub(crate) fn finish(self) -> Converted {
        let (markdown, native) = match self.state {
            State::Html(conversion) => (conversion.finish(), None),
            State::Native(converter, charset, bytes) => {
                (converter.native(charset.decode(&bytes).0.as_bytes()), Some(bytes))
            }
        };
        Converted { markdown, native, bytes_in: self.bytes_in }
    }
}

/// The whole page, before any budget.
pub(crate) struct Converted {
    pub(crate) markdown: Markdown,
    /// The origin's own bytes, if it sent Markdown.
    pub(crate) native: Option<Vec<u8>>,
    pub(crate) bytes_in: usize,
}

/// What the client gets.
pub(crate) struct Answer {
    pub(crate) body: Vec<u8>,
    /// Nothing here reads a clock, so `busy` is left for the caller to set.
    pub(crate) figures: Figures,
}

impl Converted {
    /// The whole page as it is sent. Native Markdown passes byte for byte.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.native.as_deref().unwrap_or(self.markdown.as_str().as_bytes())
    }

    /// The whole page, or the part that `budget` asks for. `url` is where the client asked.
    pub(crate) fn answer(self, budget: Option<Budget>, url: Option<&Url>) -> Result<Answer, Refusal> {
        let Self { markdown, native, bytes_in } = self;
        let (source, quality, total) = (markdown.source(), markdown.quality(), markdown.tokens());
        let (tokens, whole, body) = match budget.map(|budget| budget.cut(&markdown, url)).transpose()? {
            None => (total, None, native.unwrap_or_else(|| markdown.into_string().into_bytes())),
            Some(part) => {
                let whole = Whole { tokens: total, has_next: part.has_next() };
                (part.tokens(), Some(whole), part.into_string().into_bytes())
            }
        };
        let figures = Figures { source, quality, tokens, bytes_in, bytes_out: body.len(), busy: Duration::ZERO, whole };
        Ok(Answer { body, figures })
    }
}
