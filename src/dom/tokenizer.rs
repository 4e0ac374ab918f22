//! Text to tokens, as the HTML standard cuts them.
//!
//! Tokens are places in the input, so none is copied or allocated, and the parser reads each byte once. One that the
//! input cuts off is read again from its start, which leaves no state to carry between chunks.

use memchr::memchr;

use super::Tag;
use super::markup::{self, Spans, StartTag};
use super::raw_text::RawText;
use crate::scan::find;

/// How much of a raw text a sink gets, at least, if it does not need all of it.
pub(super) const RAW_TEXT_SAMPLE: usize = 1024;

/// Receives a page's tokens in order.
pub(super) trait Sink {
    fn start_tag(&mut self, start: StartTag<'_>);
    fn end_tag(&mut self, tag: Tag, name: &str);
    /// All the text between two other tokens, as written. If it is plain, it has no `&`, CR or NUL.
    fn text(&mut self, text: &str, is_plain: bool);
    /// Whether SVG or MathML is open, where no element holds raw text.
    fn is_in_foreign_content(&self) -> bool;
    /// Whether the open element's raw text matters beyond its start. Half of the web's HTML is text that does not.
    fn needs_raw_text(&self) -> bool;
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Markup,
    Raw(RawText),
    /// The sink has had its sample.
    Skipping(RawText),
}

#[derive(Default)]
pub(super) struct Tokenizer {
    /// Input that no finished token covers yet. The caller appends to it.
    pub(super) input: String,
    /// An unfinished token is read again only once the input has doubled, which keeps the time linear.
    retry_length: usize,
    state: State,
    spans: Spans,
}

impl Tokenizer {
    /// Passes on tokens that `input` completes.
    pub(super) fn advance(&mut self, sink: &mut impl Sink) {
        if self.input.len() >= self.retry_length {
            let done = self.read(sink, false);
            self.input.drain(..done);
            self.retry_length = 2 * self.input.len();
        }
    }

    /// Passes on the rest. A tag or comment that the end of input cuts off is dropped, as in a browser.
    pub(super) fn finish(mut self, sink: &mut impl Sink) {
        self.read(sink, true);
    }

    /// Gives how much of the input is done with.
    fn read(&mut self, sink: &mut impl Sink, is_last: bool) -> usize {
        let Self { input, state, spans, .. } = self;
        let mut reader = Reader { input, done: 0, is_last, state, spans, sink };
        while reader.text().and_then(|()| reader.markup()).is_some() {}
        reader.done
    }
}

/// Its methods give `None` when the input runs out.
struct Reader<'a, S> {
    input: &'a str,
    done: usize,
    is_last: bool,
    state: &'a mut State,
    spans: &'a mut Spans,
    sink: &'a mut S,
}

impl<S: Sink> Reader<'_, S> {
    /// Reads up to the next markup.
    #[inline(always)]
    fn text(&mut self) -> Option<()> {
        if let State::Raw(raw) | State::Skipping(raw) = *self.state {
            return self.raw_text(raw);
        }
        let (bytes, mut end, mut is_plain) = (self.input.as_bytes(), self.done, true);
        loop {
            end = find(bytes, end, |block| block.any_of(b"<&\r\0")).unwrap_or(bytes.len());
            match bytes[end..] {
                [] => break,
                [b'<', next, ..] if next.is_ascii_alphabetic() | (next == b'/') | (next == b'!') | (next == b'?') => {
                    break;
                }
                _ => (end, is_plain) = (end + 1, false),
            }
        }
        let is_ended = end < bytes.len();
        if end > self.done && (is_ended || self.is_last) {
            self.sink.text(&self.input[self.done..end], is_plain);
            self.done = end;
        }
        is_ended.then_some(())
    }

    fn raw_text(&mut self, mut raw: RawText) -> Option<()> {
        let found = raw.find_end(self.input.as_bytes(), self.done, self.is_last);
        let (Ok(end) | Err(end)) = found;
        if matches!(self.state, State::Raw(_)) {
            let is_whole = found.is_ok() || self.is_last;
            if !is_whole && (end - self.done < RAW_TEXT_SAMPLE || self.sink.needs_raw_text()) {
                return None;
            }
            self.sink.text(&self.input[self.done..end], false);
        }
        self.done = end;
        *self.state = if found.is_ok() { State::Markup } else { State::Skipping(raw) };
        found.ok().map(drop)
    }

    /// Reads the tag, comment or declaration at hand.
    #[inline(always)]
    fn markup(&mut self) -> Option<()> {
        let (input, bytes, start) = (self.input, self.input.as_bytes(), self.done);
        match &bytes[start + 1..] {
            [b'a'..=b'z' | b'A'..=b'Z', ..] => {
                let (tag, name_end) = markup::tag_name(input, start + 1)?;
                self.done = self.spans.read(input, name_end)?;
                self.sink.start_tag(StartTag { tag, name: &input[start + 1..name_end], input, spans: self.spans });
                // The slash is honoured, since XHTML means it and the rest of the page would be lost.
                if tag.is_raw_text() && !self.spans.self_closing && !self.sink.is_in_foreign_content() {
                    *self.state = State::Raw(RawText::new(tag));
                }
            }
            [b'/', b'a'..=b'z' | b'A'..=b'Z', ..] => {
                let (tag, name_end) = markup::tag_name(input, start + 2)?;
                self.done = if bytes[name_end] == b'>' { name_end + 1 } else { self.spans.read(input, name_end)? };
                self.sink.end_tag(tag, &input[start + 2..name_end]);
            }
            [b'!', b'-', b'-', ..] => self.done = markup::comment_end(bytes, start)?,
            rest if rest.starts_with(b"![CDATA[") && self.sink.is_in_foreign_content() => {
                let text;
                (text, self.done) = markup::character_data(input, start)?;
                self.sink.text(&text.replace('&', "&amp;"), false);
            }
            rest => self.done = start + 2 + memchr(b'>', rest)?,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests;
