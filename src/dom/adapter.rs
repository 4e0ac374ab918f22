//! Runs `lol_html` over decoded text, and hands its tokens to a sink.
//!
//! `lol_html` is asked only where each token and attribute lies, since its names and values are allocated and its text
//! is decoded a second time. Text is what lies between two tokens.
//!
//! It has no tree, so it guesses where SVG, MathML and raw text begin and end. The sink knows. After a start tag on
//! which the two differ, such as `<svg/>` or XHTML's `<script/>`, a new stream is started in the right state.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lol_html::errors::{MemoryLimitExceededError, RewritingError};
use lol_html::html_content::DocumentEnd;
use lol_html::{
    AsciiCompatibleEncoding, LocalName, Namespace, SharedMemoryLimiter, StartTagHandlingResult, Token,
    TokenCaptureFlags, TransformController, TransformStream, TransformStreamSettings,
};

use super::Tag;
use super::token::{RAW_TEXT_SAMPLE, Sink, Spans, StartTag, tag_named_at, without_marks};
use crate::scan::find;

/// The most attributes kept on one element, which bounds each look-up.
const MAX_ATTRIBUTES: usize = 128;
/// `lol_html` holds some 100 bytes for each attribute of a tag, so a tag with more than this ends the page.
const MAX_WRITTEN_ATTRIBUTES: usize = 1 << 16;
/// What `lol_html` may hold beyond the bytes that it was given. It is room for that many attributes.
const ATTRIBUTE_ROOM: usize = 8 << 20;
/// Tokens past a restart are thrown away, so the pieces written start this small after one, and then double.
const MIN_PIECE: usize = 16;
/// The largest piece, which bounds the tokens that wait for the sink.
const MAX_PIECE: usize = 8 * 1024;
/// `lol_html` may copy an unfinished token at each write. Growing it by at least this share keeps the time linear.
const GROWTH_DIVISOR: usize = 16;

/// Reads one page. The caller appends to `input`.
#[derive(Default)]
pub(super) struct Reader {
    pub(super) input: String,
    /// How much of `input` the sink has had, and how much the stream has.
    done: usize,
    written: usize,
    stream: Option<Box<Stream>>,
    /// The open element, if its content is raw text.
    raw: Option<Tag>,
    /// The sink has had its sample of that text.
    is_skipping: bool,
    is_cut_short: bool,
    spans: Spans,
}

impl Reader {
    /// Passes on the tokens that `input` completes.
    pub(super) fn advance(&mut self, sink: &mut impl Sink) {
        self.read(sink, false);
        let has_sample = self.raw.is_some() && self.written - self.done >= RAW_TEXT_SAMPLE;
        if self.is_skipping || (has_sample && !sink.needs_raw_text()) {
            self.text(self.written, sink);
            self.is_skipping = true;
        }
        self.input.drain(..self.done);
        if let Some(stream) = &mut self.stream {
            stream.origin -= self.done as isize;
        }
        (self.done, self.written) = (0, self.written - self.done);
    }

    /// Passes on the rest. A tag or comment that the end of input cuts off is dropped, as in a browser.
    pub(super) fn finish(mut self, sink: &mut impl Sink) {
        self.read(sink, true);
        if let Some(mut stream) = self.stream.take() {
            // Nothing is left to read, so a failure here loses nothing.
            let _ = stream.lexer().end();
            self.deliver(&stream, sink);
        }
        self.text(self.input.len(), sink);
    }

    /// Bytes held on the heap, those in `lol_html` included.
    #[cfg(any(feature = "filter", test))]
    pub(super) fn memory(&self) -> usize {
        let in_stream = self.stream.as_ref().map_or(0, |stream| {
            let queue = lock(&stream.queue);
            let queued = queue.tokens.capacity() * size_of::<Place>()
                + queue.attributes.capacity() * size_of::<[Range<usize>; 2]>();
            size_of::<Stream>() + stream.held() + queued
        });
        self.input.capacity() + in_stream
    }

    fn read(&mut self, sink: &mut impl Sink, is_last: bool) {
        while self.written < self.input.len() && !self.is_cut_short {
            let mut stream = self.stream.take().unwrap_or_else(|| Stream::new("", self.written, MAX_PIECE));
            if self.input.len() - self.written < stream.least_piece && !is_last {
                return self.stream = Some(stream);
            }
            let end = self.input.ceil_char_boundary(self.written + stream.piece.max(stream.least_piece));
            let outcome = stream.write(&self.input.as_bytes()[self.written..end]);
            self.written = end;
            if let Some(opening) = self.deliver(&stream, sink) {
                self.written = self.done;
                self.stream = Some(Stream::new(&opening, self.done, MIN_PIECE));
            } else if outcome.is_ok() {
                self.stream = Some(stream);
            } else {
                self.text(self.written, sink);
                self.is_cut_short = true;
                sink.cut_short();
            }
        }
        if self.is_cut_short {
            (self.done, self.written) = (self.input.len(), self.input.len());
        }
    }

    /// Empties the stream's queue into the sink. If the stream went astray, gives the opening for a new one.
    fn deliver(&mut self, stream: &Stream, sink: &mut impl Sink) -> Option<String> {
        let Queue { tokens, attributes } = &mut *lock(&stream.queue);
        // Only the end tag of skipped text can start before what is left of the input.
        let place = |offset: usize| offset.saturating_add_signed(stream.origin);
        let mut attributes = attributes.drain(..).map(|pair| pair.map(|it| place(it.start)..place(it.end)));
        for Place { kind, bytes } in tokens.drain(..) {
            let start = place(bytes.start);
            self.text(start, sink);
            (self.done, self.is_skipping) = (place(bytes.end), false);
            match (kind, self.raw.take()) {
                (Kind::Ignored, _) => {}
                (Kind::End, Some(tag)) => sink.end_tag(tag, tag.name()),
                (Kind::End, None) => {
                    let (tag, name) = tag_named_at(&self.input, start + "</".len());
                    sink.end_tag(tag, name);
                }
                (Kind::Start { count, self_closing, is_foreign }, _) => {
                    let (tag, name) = tag_named_at(&self.input, start + "<".len());
                    self.spans.fill(&self.input, attributes.by_ref().take(count.into()));
                    self.spans.self_closing = self_closing;
                    sink.start_tag(StartTag { tag, name, input: &self.input, spans: &self.spans });
                    let should_be_foreign = sink.is_in_foreign_content();
                    // The slash is honoured, since XHTML means it and the rest of the page would be lost.
                    self.raw = (tag.is_raw_text() && !self_closing && !should_be_foreign).then_some(tag);
                    // A `title` is reported as HTML whether it was taken for the page's or for a drawing's.
                    let is_raw_in_doubt = tag == Tag::Title || (tag.is_raw_text() && self_closing);
                    if is_foreign != should_be_foreign || is_raw_in_doubt {
                        let open = self.raw.or(should_be_foreign.then_some(Tag::Svg));
                        return Some(open.map_or_else(String::new, |tag| ["<", tag.name(), ">"].concat()));
                    }
                }
            }
        }
        None
    }

    /// Passes on the text up to `end`.
    #[inline(always)]
    fn text(&mut self, end: usize, sink: &mut impl Sink) {
        if end <= self.done {
            return;
        }
        let text = &self.input[std::mem::replace(&mut self.done, end)..end];
        match self.raw {
            Some(_) if self.is_skipping => {}
            Some(_) => sink.text(text, false),
            None if find(text.as_bytes(), 0, |block| block.any_of(b"<&\r\0")).is_none() => sink.text(text, true),
            None if text.contains('<') => sink.text(&without_marks(text), false),
            None => sink.text(text, false),
        }
    }
}

type Lexer = TransformStream<Recorder, fn(&[u8])>;

/// One run of `lol_html`. After an error it must not be written to again.
struct Stream {
    /// The lock is never taken. It makes a conversion `Sync`, which the stream is not.
    lexer: Mutex<Lexer>,
    /// The stream owns its `Recorder` and does not lend it out, so the two share this.
    queue: Arc<Mutex<Queue>>,
    limiter: SharedMemoryLimiter,
    /// What the limiter lets `lol_html` hold. It grows with each byte written, so that no token is too long.
    allowance: usize,
    /// Where the stream's first byte is, or was, in the reader's input.
    origin: isize,
    /// The bytes written since a write last completed a token.
    unfinished: usize,
    piece: usize,
    least_piece: usize,
}

impl Stream {
    /// A stream that has read `opening`, and goes on from the place `at` in the reader's input.
    fn new(opening: &str, at: usize, piece: usize) -> Box<Self> {
        // A limiter's limit is fixed, so it starts nearly used up and is paid back as the allowance grows.
        let limiter = SharedMemoryLimiter::new(usize::MAX / 2);
        let _ = limiter.increase_usage(usize::MAX / 2 - ATTRIBUTE_ROOM);
        let queue = Arc::default();
        let mut lexer = Lexer::new(TransformStreamSettings {
            transform_controller: Recorder { queue: Arc::clone(&queue), is_foreign: false },
            output_sink: |_| {},
            preallocated_parsing_buffer_size: 0,
            memory_limiter: limiter.clone(),
            encoding: AsciiCompatibleEncoding::utf_8(),
            next_encoding: Arc::default(),
            strict: false,
            graceful_bail_out_on_memory_limit_exceeded: false,
            graceful_bail_out_on_content_handler_error: false,
        });
        // One tag with no attributes needs no memory, so it cannot fail.
        if !opening.is_empty() && lexer.write(opening.as_bytes()).is_ok() {
            lock(&queue).tokens.clear();
        }
        let (lexer, origin) = (Mutex::new(lexer), at as isize - opening.len() as isize);
        Box::new(Self {
            lexer,
            queue,
            limiter,
            allowance: ATTRIBUTE_ROOM,
            origin,
            unfinished: 0,
            piece,
            least_piece: 0,
        })
    }

    fn lexer(&mut self) -> &mut Lexer {
        self.lexer.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), RewritingError> {
        self.limiter.decrease_usage(bytes.len());
        self.allowance += bytes.len();
        self.lexer().write(bytes)?;
        self.unfinished = if lock(&self.queue).tokens.is_empty() { self.unfinished + bytes.len() } else { 0 };
        self.piece = MAX_PIECE.min(2 * self.piece);
        self.least_piece =
            if self.unfinished > MAX_PIECE { self.unfinished.min(self.held()) / GROWTH_DIVISOR } else { 0 };
        Ok(())
    }

    /// What `lol_html` holds, rounded up to a power of two. The limiter tells only whether more would fit.
    fn held(&self) -> usize {
        let is_enough = |&guess: &usize| {
            let rest = self.allowance - guess;
            let fits = self.limiter.increase_usage(rest).is_ok();
            self.limiter.decrease_usage(rest);
            fits
        };
        (MAX_PIECE.ilog2()..=self.allowance.ilog2()).map(|power| 1 << power).find(is_enough).unwrap_or(self.allowance)
    }
}

/// The tokens of one write, as offsets in the stream.
#[derive(Default)]
struct Queue {
    tokens: Vec<Place>,
    /// The name and value of each start tag's attributes, in order.
    attributes: Vec<[Range<usize>; 2]>,
}

struct Place {
    kind: Kind,
    bytes: Range<usize>,
}

enum Kind {
    /// It has `count` attributes in the queue, and `is_foreign` is what `lol_html` takes its content to be.
    Start {
        count: u8,
        self_closing: bool,
        is_foreign: bool,
    },
    End,
    /// A comment or a doctype.
    Ignored,
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Recorder {
    queue: Arc<Mutex<Queue>>,
    is_foreign: bool,
}

const ALL_BUT_TEXT: TokenCaptureFlags = TokenCaptureFlags::all().difference(TokenCaptureFlags::TEXT);

impl TransformController for Recorder {
    fn initial_capture_flags(&self) -> TokenCaptureFlags {
        ALL_BUT_TEXT
    }

    fn handle_start_tag(&mut self, _: LocalName<'_>, namespace: Namespace) -> StartTagHandlingResult<Self> {
        self.is_foreign = namespace != Namespace::Html;
        Ok(ALL_BUT_TEXT)
    }

    fn handle_end_tag(&mut self, _: LocalName<'_>) -> TokenCaptureFlags {
        ALL_BUT_TEXT
    }

    #[inline]
    fn handle_token(&mut self, token: &mut Token<'_>) -> Result<(), RewritingError> {
        let mut queue = lock(&self.queue);
        let (kind, location) = match token {
            Token::StartTag(tag) => {
                let (attributes, before) = (tag.attributes(), queue.attributes.len());
                if attributes.len() > MAX_WRITTEN_ATTRIBUTES {
                    return Err(RewritingError::MemoryLimitExceeded(MemoryLimitExceededError));
                }
                queue.attributes.extend(attributes.iter().take(MAX_ATTRIBUTES).filter_map(|attribute| {
                    let name = attribute.name_source_location()?.bytes();
                    let value = attribute.value_source_location().map_or(name.end..name.end, |value| value.bytes());
                    Some([name, value])
                }));
                let count = (queue.attributes.len() - before) as u8;
                let kind = Kind::Start { count, self_closing: tag.self_closing(), is_foreign: self.is_foreign };
                (kind, tag.source_location())
            }
            Token::EndTag(tag) => (Kind::End, tag.source_location()),
            Token::Comment(comment) => (Kind::Ignored, comment.source_location()),
            Token::Doctype(doctype) => (Kind::Ignored, doctype.source_location()),
            Token::TextChunk(_) => return Ok(()),
        };
        queue.tokens.push(Place { kind, bytes: location.bytes() });
        Ok(())
    }

    fn handle_end(&mut self, _: &mut DocumentEnd<'_>) -> Result<(), RewritingError> {
        Ok(())
    }

    fn should_emit_content(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests;
