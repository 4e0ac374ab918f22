//! The lol_html adapter: the only file that knows which tokenizer is in use.
//!
//! lol_html is asked only where tags, comments and doctypes lie. Text is what lies between them,
//! so no token is decoded, copied or allocated on its way to the tree.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use lol_html::errors::RewritingError;
use lol_html::html_content::DocumentEnd;
use lol_html::{
    AsciiCompatibleEncoding, LocalName, Namespace, SharedMemoryLimiter, StartTagHandlingResult, Token,
    TokenCaptureFlags, TransformController, TransformStream, TransformStreamSettings,
};

use super::Tag;
use super::attribute::RawAttributes;

/// Receives a page's tokens in order.
pub(super) trait Sink {
    fn start_tag(&mut self, tag: Tag, name: &str, attributes: RawAttributes<'_>, self_closing: bool);
    fn end_tag(&mut self, tag: Tag, name: &str);
    /// All the text between two other tokens, as written.
    fn text(&mut self, text: &str);
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Start,
    SelfClosing,
    End,
    Ignored,
}

type Spans = Rc<RefCell<Vec<(Kind, Range<usize>)>>>;
type Stream = TransformStream<Recorder, fn(&[u8])>;

/// After a restart, input is fed in slices that double from this size, so that a page full of
/// restarts does not read the same bytes again and again.
const FIRST_SLICE: usize = 64;

pub(super) struct Tokenizer {
    stream: Stream,
    spans: Spans,
    /// Input that no finished token covers yet. The caller appends to it.
    pub(super) input: String,
    /// How much of `input` the stream has seen.
    fed: usize,
    /// How much the stream has seen in all.
    streamed: usize,
}

impl Tokenizer {
    pub(super) fn new() -> Self {
        let spans = Spans::default();
        Self { stream: stream(&spans), spans, input: String::new(), fed: 0, streamed: 0 }
    }

    /// Passes on every token that `input` now completes.
    pub(super) fn advance(&mut self, sink: &mut impl Sink) {
        let mut done = 0;
        while self.fed < self.input.len() {
            let end = self.input.len().min(self.fed + self.streamed.max(FIRST_SLICE));
            // With strict mode off and no memory limit, the stream has no way to fail.
            let mut restart = self.stream.write(&self.input.as_bytes()[self.fed..end]).is_err();
            self.streamed += end - self.fed;
            self.fed = end;
            for (kind, span) in self.spans.borrow_mut().drain(..) {
                let (start, end) = (span.start + self.fed - self.streamed, span.end + self.fed - self.streamed);
                if let Some(text) = self.input.get(done..start).filter(|text| !text.is_empty()) {
                    sink.text(text);
                }
                done = end;
                let tag = emit(kind, self.input.get(start..end).unwrap_or_default(), sink);
                // lol_html ignores the slash, and would read the rest of the page as this element's content.
                if kind == Kind::SelfClosing && (tag.is_raw_text() || matches!(tag, Tag::Svg | Tag::Math)) {
                    (restart, self.fed) = (true, done);
                    break;
                }
            }
            if restart {
                (self.stream, self.streamed) = (stream(&self.spans), 0);
            }
        }
        self.input.drain(..done);
        self.fed -= done;
    }

    /// Passes on the last text. A tag or comment that the end of input cuts off is dropped, as in a browser.
    pub(super) fn finish(mut self, sink: &mut impl Sink) {
        self.advance(sink);
        let opens_markup =
            |pair: &[u8]| pair[0] == b'<' && (pair[1].is_ascii_alphabetic() || b"/!?".contains(&pair[1]));
        let end = self.input.as_bytes().windows(2).position(opens_markup).unwrap_or(self.input.len());
        sink.text(&self.input[..end]);
    }
}

fn emit(kind: Kind, source: &str, sink: &mut impl Sink) -> Tag {
    let inside = match kind {
        Kind::Start | Kind::SelfClosing => source.get(1..source.len() - 1),
        Kind::End => source.get(2..source.len() - 1),
        Kind::Ignored => None,
    };
    let Some(inside) = inside else { return Tag::Other };
    let name_end = inside.bytes().position(|byte| byte.is_ascii_whitespace() || byte == b'/');
    let (name, attributes) = inside.split_at(name_end.unwrap_or(inside.len()));
    let tag = Tag::from_name(name);
    match kind {
        Kind::End => sink.end_tag(tag, name),
        _ => sink.start_tag(tag, name, RawAttributes(attributes), kind == Kind::SelfClosing),
    }
    tag
}

fn stream(spans: &Spans) -> Stream {
    TransformStream::new(TransformStreamSettings {
        transform_controller: Recorder(Rc::clone(spans)),
        output_sink: |_| {},
        preallocated_parsing_buffer_size: 0,
        memory_limiter: SharedMemoryLimiter::new(usize::MAX),
        encoding: AsciiCompatibleEncoding::utf_8(),
        next_encoding: Default::default(),
        // Strict mode gives up on some markup inside `select`.
        strict: false,
        graceful_bail_out_on_memory_limit_exceeded: false,
        graceful_bail_out_on_content_handler_error: false,
    })
}

struct Recorder(Spans);

const ALL_BUT_TEXT: TokenCaptureFlags = TokenCaptureFlags::all().difference(TokenCaptureFlags::TEXT);

impl TransformController for Recorder {
    fn initial_capture_flags(&self) -> TokenCaptureFlags {
        ALL_BUT_TEXT
    }

    fn handle_start_tag(&mut self, _: LocalName<'_>, _: Namespace) -> StartTagHandlingResult<Self> {
        Ok(ALL_BUT_TEXT)
    }

    fn handle_end_tag(&mut self, _: LocalName<'_>) -> TokenCaptureFlags {
        ALL_BUT_TEXT
    }

    #[inline]
    fn handle_token(&mut self, token: &mut Token<'_>) -> Result<(), RewritingError> {
        let (kind, location) = match token {
            Token::StartTag(tag) if tag.self_closing() => (Kind::SelfClosing, tag.source_location()),
            Token::StartTag(tag) => (Kind::Start, tag.source_location()),
            Token::EndTag(tag) => (Kind::End, tag.source_location()),
            Token::Comment(comment) => (Kind::Ignored, comment.source_location()),
            Token::Doctype(doctype) => (Kind::Ignored, doctype.source_location()),
            Token::TextChunk(_) => return Ok(()),
        };
        self.0.borrow_mut().push((kind, location.bytes()));
        Ok(())
    }

    fn handle_end(&mut self, _: &mut DocumentEnd<'_>) -> Result<(), RewritingError> {
        Ok(())
    }

    fn should_emit_content(&self) -> bool {
        false
    }
}
