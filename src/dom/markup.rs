//! Reading one tag or comment in place. Each function gives `None` if the input ends first.

use std::ops::Range;

use memchr::{memchr, memmem};

use super::{Key, Tag};
use crate::scan::find;

/// The most attributes kept on one element, which bounds each look-up.
const MAX_ATTRIBUTES: usize = 128;

/// An attribute's place in the input.
pub(super) struct Span {
    pub(super) key: Key,
    pub(super) name: Range<usize>,
    pub(super) value: Range<usize>,
}

/// The attributes of the tag that was read last.
#[derive(Default)]
pub(super) struct Spans {
    pub(super) list: Vec<Span>,
    /// Every name is in lower case and touches its value, and no value has a character reference.
    pub(super) are_plain: bool,
    pub(super) self_closing: bool,
}

/// A start tag, as written.
#[derive(Clone, Copy)]
pub(super) struct StartTag<'a> {
    pub(super) tag: Tag,
    pub(super) name: &'a str,
    pub(super) input: &'a str,
    pub(super) spans: &'a Spans,
}

impl<'a> StartTag<'a> {
    /// A tag that the page only implies.
    pub(super) fn implied(tag: Tag) -> Self {
        static NONE: Spans = Spans { list: Vec::new(), are_plain: true, self_closing: false };
        Self { tag, name: "", input: "", spans: &NONE }
    }

    /// An attribute's undecoded value.
    pub(super) fn get(self, name: &str) -> Option<&'a str> {
        let span = self.spans.list.iter().find(|span| self.input[span.name.clone()].eq_ignore_ascii_case(name))?;
        Some(&self.input[span.value.clone()])
    }
}

/// Sets of bytes below 64, as bits. A `match` would be a jump that is often mispredicted.
const ENDS_TAG_NAME: u64 = 1 << b' ' | 1 << b'\t' | 1 << b'\n' | 1 << b'\x0c' | 1 << b'\r' | 1 << b'/' | 1 << b'>';
const ENDS_ATTRIBUTE_NAME: u64 = ENDS_TAG_NAME | 1 << b'=';

/// The end of the name at `start`, and whether it has no capital.
#[inline(always)]
fn name_end(bytes: &[u8], start: usize, stops: u64) -> Option<(usize, bool)> {
    let is_stop = |&byte: &u8| stops.unbounded_shr(byte.into()) & 1 != 0;
    // Nearly every name is small letters and hyphens, which take the fewest comparisons to tell.
    let end = find(bytes, start, |block| block.below_or_foreign(b'a') & !block.any_of(b"-"))?;
    if end > start && is_stop(&bytes[end]) {
        return Some((end, true));
    }
    let end = start + 1 + bytes[start + 1..].iter().position(is_stop)?;
    Some((end, !bytes[start..end].iter().any(u8::is_ascii_uppercase)))
}

/// The tag whose name is at `start`, and the end of that name.
#[inline(always)]
pub(super) fn tag_name(input: &str, start: usize) -> Option<(Tag, usize)> {
    let (end, is_lowercase) = name_end(input.as_bytes(), start, ENDS_TAG_NAME)?;
    let bytes = &input.as_bytes()[start..];
    Some((if is_lowercase { Tag::starting(bytes, end - start) } else { Tag::from_name(&input[start..end]) }, end))
}

impl Spans {
    /// Reads from a tag's name to its end, and gives the place after that.
    #[inline(always)]
    pub(super) fn read(&mut self, input: &str, mut at: usize) -> Option<usize> {
        let bytes = input.as_bytes();
        self.list.clear();
        (self.are_plain, self.self_closing) = (true, false);
        loop {
            let byte = *bytes.get(at)?;
            if byte == b'>' {
                return Some(at + 1);
            }
            at += usize::from(byte == b' ');
            match *bytes.get(at)? {
                byte if ENDS_TAG_NAME.unbounded_shr(byte.into()) & 1 == 0 => at = self.attribute(input, at)?,
                b'>' => return Some(at + 1),
                byte => {
                    at += 1;
                    self.self_closing = byte == b'/' && bytes.get(at) == Some(&b'>');
                }
            }
        }
    }

    #[inline(always)]
    fn attribute(&mut self, input: &str, start: usize) -> Option<usize> {
        let bytes = input.as_bytes();
        let (end, is_lowercase) = name_end(bytes, start, ENDS_ATTRIBUTE_NAME)?;
        let (value, next) = match bytes[end..] {
            [b'=', quote @ (b'"' | b'\''), ..] => {
                let mut close = find(bytes, end + 2, |block| block.any_of(&[quote, b'&']))?;
                if bytes[close] == b'&' {
                    self.are_plain = false;
                    close += memchr(quote, &bytes[close..])?;
                }
                (end + 2..close, close + 1)
            }
            _ => self.unusual_value(bytes, end)?,
        };
        let key = match is_lowercase {
            true => Key::starting(&bytes[start..], end - start),
            false => Key::from_lowercase(&input[start..end].to_ascii_lowercase()),
        };
        self.are_plain &= is_lowercase;
        if self.list.len() < MAX_ATTRIBUTES {
            self.list.push(Span { key, name: start..end, value });
        }
        Some(next)
    }

    /// A value that is missing, unquoted or set off by spaces, and the place after it.
    fn unusual_value(&mut self, bytes: &[u8], name_end: usize) -> Option<(Range<usize>, usize)> {
        let equals = find(bytes, name_end, |block| !block.white_space())?;
        if bytes[equals] != b'=' {
            return Some((name_end..name_end, equals));
        }
        let open = find(bytes, equals + 1, |block| !block.white_space())?;
        let (value, quotes) = match bytes[open] {
            quote @ (b'"' | b'\'') => (open + 1..open + 1 + memchr(quote, &bytes[open + 1..])?, 1),
            _ => (open..find(bytes, open, |block| block.white_space() | block.any_of(b">"))?, 0),
        };
        self.are_plain &= open == name_end + 1 && memchr(b'&', &bytes[value.clone()]).is_none();
        let next = value.end + quotes;
        Some((value, next))
    }
}

/// The place after the comment whose `<!--` is at `start`.
pub(super) fn comment_end(bytes: &[u8], start: usize) -> Option<usize> {
    let text = start + "<!--".len();
    // In `<!-->` the same dashes open and close.
    let closes = |&at: &usize| bytes[start + 2..at].ends_with(b"--") || bytes[text..at].ends_with(b"--!");
    memchr::memchr_iter(b'>', &bytes[text..]).map(|at| text + at).find(closes).map(|at| at + 1)
}

/// The text of the `<![CDATA[` section at `start`, and the place after it.
pub(super) fn character_data(input: &str, start: usize) -> Option<(&str, usize)> {
    let text = start + "<![CDATA[".len();
    let end = text + memmem::find(&input.as_bytes()[text..], b"]]>")?;
    Some((&input[text..end], end + "]]>".len()))
}
