//! One response body on its way to becoming Markdown.

use std::time::Duration;

use super::memory::{Lease, Pool};
use crate::config::Mode;
use crate::http::{Body, Coding, DecodeError, Figures, Format, MarkdownRequest, Skip};
use crate::{Conversion, Markdown, Page};

/// What a body of unknown size is expected to need. Nearly all real pages are smaller.
const ASSUMED_BODY_BYTES: usize = 512 << 10;

/// Chunks below this size are joined, so that an origin that drips bytes cannot multiply their memory.
const SMALL_CHUNK: usize = 4096;

/// Gives the time. It is a function because asking the proxy has a cost, which browsers must not pay.
pub(super) type Clock<'a> = &'a dyn Fn() -> Duration;

/// The body for the client.
pub(super) struct Product {
    pub(super) bytes: Vec<u8>,
    pub(super) figures: Figures,
}

pub(super) struct Transfer {
    pub(super) request: Box<MarkdownRequest>,
    pub(super) body: Body,
    pub(super) mode: Mode,
    /// Plain HTML is parsed as it arrives. Other bodies are read from `kept` at the end.
    conversion: Option<Conversion>,
    /// The origin's chunks, in the buffers that they arrived in. Hold mode may have to hand them back.
    kept: Vec<Vec<u8>>,
    received: usize,
    busy: Duration,
    lease: Lease,
}

impl Transfer {
    /// Reserves the memory that `body` is likely to need, or says why it cannot be taken on.
    pub(super) fn admit(request: &MarkdownRequest, body: &Body, pool: &Pool) -> Result<Lease, Skip> {
        let limit = request.site.max_html_bytes;
        let expected = match body.length {
            Some(length) => usize::try_from(length).ok().filter(|&length| length <= limit).ok_or(Skip::TooLarge)?,
            None => ASSUMED_BODY_BYTES.min(limit),
        };
        // Once for the bytes and once for their tree.
        pool.lease(2 * expected).ok_or(Skip::Overloaded)
    }

    pub(super) fn new(request: Box<MarkdownRequest>, body: Body, mode: Mode, lease: Lease) -> Self {
        let is_plain_html = body.format == Format::Html && body.coding == Coding::Identity;
        let conversion = is_plain_html.then(|| start(&request, &body));
        Self { request, body, mode, conversion, kept: Vec::new(), received: 0, busy: Duration::ZERO, lease }
    }

    /// Takes a chunk in. An error names the limit that it crossed, after which no more may be pushed.
    pub(super) fn push(&mut self, chunk: Vec<u8>, clock: Clock) -> Result<(), Skip> {
        let limit = self.request.site.max_html_bytes;
        let within_limit = &chunk[..chunk.len().min(limit.saturating_sub(self.received))];
        self.received += chunk.len();
        if let Some(conversion) = &mut self.conversion {
            let start = clock();
            conversion.push(within_limit);
            self.busy += clock().saturating_sub(start);
        }
        let mut memory = self.conversion.as_ref().map_or(0, Conversion::memory);
        if self.mode == Mode::Hold || self.conversion.is_none() {
            match self.kept.last_mut() {
                Some(last) if last.len() < SMALL_CHUNK && chunk.len() < SMALL_CHUNK => last.extend(chunk),
                _ => self.kept.push(chunk),
            }
            memory += self.received;
        }
        if self.received > limit {
            return Err(Skip::TooLarge);
        }
        if self.lease.grow_to(memory) { Ok(()) } else { Err(Skip::Overloaded) }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.received == 0
    }

    /// Whether all of a declared length has arrived. `None` if none was declared.
    pub(super) fn is_complete(&self) -> Option<bool> {
        self.body.length.map(|length| self.received as u64 >= length)
    }

    /// The origin's bytes so far. Only hold mode is sure to have them.
    pub(super) fn original(&self) -> Vec<u8> {
        self.kept.concat()
    }

    /// Converts what has arrived. `cut` names the limit that stopped the body short, if one did.
    ///
    /// In stream mode the headers have already promised Markdown, so HTML past a limit gives its first part,
    /// marked as such. Otherwise a limit is an error.
    pub(super) fn finish(&mut self, mut cut: Option<Skip>, clock: Clock) -> Result<Product, Skip> {
        let may_truncate = self.mode == Mode::Stream && self.body.format == Format::Html;
        let allowed = |cut: Option<Skip>| cut.filter(|_| !may_truncate).map_or(Ok(()), Err);
        allowed(cut)?;
        let started = clock();
        let (mut conversion, bytes_in) = match self.conversion.take() {
            Some(conversion) => (conversion, self.received.min(self.request.site.max_html_bytes)),
            None => {
                let decoded = self.decode(&mut cut)?;
                allowed(cut)?;
                if self.body.format == Format::Markdown {
                    let markdown = self.request.site.converter.native(&decoded);
                    let figures = self.figures(&markdown, decoded.len());
                    return Ok(timed(decoded, figures, clock().saturating_sub(started)));
                }
                let mut conversion = start(&self.request, &self.body);
                conversion.push(&decoded);
                (conversion, decoded.len())
            }
        };
        // Nothing can fail from here on, so the Markdown may have the original's memory.
        self.kept = Vec::new();
        if cut.is_some() {
            conversion.truncate();
        }
        let mut markdown = conversion.finish();
        let figures = self.figures(&markdown, bytes_in);
        if self.mode == Mode::Stream {
            markdown = markdown.with_stream_fields(self.request.site.source_name(figures.source));
        }
        Ok(timed(markdown.into_string().into_bytes(), figures, clock().saturating_sub(started)))
    }

    fn decode(&self, cut: &mut Option<Skip>) -> Result<Vec<u8>, Skip> {
        let limit = self.request.site.max_html_bytes;
        let mut input = self.original();
        input.truncate(limit);
        if self.body.coding == Coding::Identity {
            return Ok(input);
        }
        let mut decoded = Vec::new();
        match self.body.coding.decode(&input, limit, &mut decoded) {
            Err(DecodeError::TooLarge) => *cut = Some(Skip::TooLarge),
            // Input that was cut short is bound to end badly.
            Err(DecodeError::Corrupt) if cut.is_none() => return Err(Skip::Encoding),
            _ => {}
        }
        Ok(decoded)
    }

    fn figures(&self, markdown: &Markdown, bytes_in: usize) -> Figures {
        let (source, quality, tokens) = (markdown.source(), markdown.quality(), markdown.tokens());
        Figures { source, quality, tokens, bytes_in, bytes_out: 0, busy: self.busy }
    }
}

fn start(request: &MarkdownRequest, body: &Body) -> Conversion {
    let mut page = Page::new().content_type(&body.content_type);
    if let Some(url) = &request.url {
        page = page.url(url.clone());
    }
    request.site.converter.start(&page)
}

fn timed(bytes: Vec<u8>, figures: Figures, finishing: Duration) -> Product {
    Product { figures: Figures { bytes_out: bytes.len(), busy: figures.busy + finishing, ..figures }, bytes }
}
