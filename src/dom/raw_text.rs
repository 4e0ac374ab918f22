//! Where the content of a `script`, `style`, `textarea` or the like ends.

use memchr::{memchr, memchr2};

use super::Tag;

/// What must follow a `<` to tell whether it opens the longest of these end tags.
const LOOKAHEAD: usize = "</textarea>".len();

/// Old pages wrap a script in a comment, where `<script>…</script>` may be written without ending it.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    None,
    Comment,
    InnerScript,
}

#[derive(Clone, Copy)]
pub(super) struct RawText {
    tag: Tag,
    escape: Escape,
}

impl RawText {
    pub(super) fn new(tag: Tag) -> Self {
        Self { tag, escape: Escape::None }
    }

    /// Where the end tag starts, or else where to go on once there is more input.
    pub(super) fn find_end(&mut self, bytes: &[u8], mut at: usize, is_last: bool) -> Result<usize, usize> {
        loop {
            let rest = &bytes[at..];
            let next = if self.escape == Escape::None { memchr(b'<', rest) } else { memchr2(b'<', b'-', rest) };
            at += next.ok_or(bytes.len())?;
            match (&bytes[at..], self.escape) {
                (rest, _) if rest.len() < LOOKAHEAD && !is_last => return Err(at),
                ([b'<', b'/', rest @ ..], Escape::InnerScript) if self.names(rest) => self.escape = Escape::Comment,
                ([b'<', b'/', rest @ ..], _) if self.names(rest) => return Ok(at),
                ([b'<', b'!', b'-', b'-', ..], Escape::None) if self.tag == Tag::Script => {
                    self.escape = Escape::Comment
                }
                ([b'<', rest @ ..], Escape::Comment) if self.names(rest) => self.escape = Escape::InnerScript,
                ([b'-', b'-', b'>', ..], _) => self.escape = Escape::None,
                _ => {}
            }
            at += 1;
        }
    }

    fn names(self, bytes: &[u8]) -> bool {
        let name = self.tag.name().as_bytes();
        bytes.get(name.len()).is_some_and(|&next| next.is_ascii_whitespace() || next == b'/' || next == b'>')
            && bytes[..name.len()].eq_ignore_ascii_case(name)
    }
}
