//! Collapsing white space and dropping characters that show nothing.

use std::borrow::Cow;

use crate::base::scan::Block;
use crate::html::dom::is_invisible;
use crate::html::facts::is_currency_sign;

/// How many of a block's first bytes are surely words with single spaces before them.
#[inline(always)]
fn plain_length(block: Block) -> usize {
    // These may start white space or an invisible character.
    let suspects = block.within(0, b' ') | block.within(0xe1, 0xe3) | block.any_of(b"\x7f\xc2\xef");
    let words = (!suspects).bits();
    (words | block.any_of(b" ").bits() & words >> 1).trailing_ones() as usize
}

fn is_skipped(character: char) -> bool {
    character.is_whitespace() || is_invisible(character)
}

/// Whether none of `text` would be written.
pub(crate) fn is_blank(text: &str) -> bool {
    text.chars().all(is_skipped)
}

/// Whether two texts in neighbouring boxes are written with no space: a word and its punctuation, or a price's pieces.
pub(super) fn belong_together(before: &str, after: &str) -> bool {
    let mut end = before.chars().rev();
    let mut start = after.chars();
    let (Some(last), Some(next)) = (end.next(), start.next()) else { return true };
    let is_digit = |character: Option<char>| character.is_some_and(|it| it.is_ascii_digit());
    match (last, next) {
        ('(' | '[' | '{' | '“' | '‘' | '"' | '/' | '-' | '@' | '#' | '（' | '「', _) => true,
        (_, '.' | ',' | ';' | ':' | '?' | ')' | ']' | '}' | '%' | '”' | '’' | '\'' | '/') => true,
        (_, '、' | '。' | '，' | '）' | '」') => true,
        // An exclamation mark may start an image, and a hyphen a discount.
        (_, '!') => start.next() != Some('['),
        (_, '-') => !is_digit(start.next()),
        ('.' | ',', '0'..='9') => is_digit(end.next()),
        (_, '0'..='9') => is_currency_sign(last) && !is_digit(end.next()),
        _ => false,
    }
}

/// Splits `text` into a start that needs no change, whether white space follows that, and the rest.
/// In code, a run of spaces between words needs no change.
pub(super) fn split(text: &str, in_code: bool) -> (&str, bool, &str) {
    let bytes = text.as_bytes();
    let is_word = |at: usize| match bytes.get(at) {
        Some(byte) if byte.is_ascii() => byte.is_ascii_graphic(),
        Some(_) => !text.get(at..).is_some_and(|rest| rest.starts_with(is_skipped)),
        None => false,
    };
    let mut end = 0;
    loop {
        while is_word(end) {
            end += 1 + plain_length(Block::at(bytes, end + 1));
        }
        let spaces = match bytes.get(end) {
            Some(b' ') if in_code => bytes[end..].iter().take_while(|&&byte| byte == b' ').count(),
            other => usize::from(other == Some(&b' ')),
        };
        if end == 0 || spaces == 0 || !is_word(end + spaces) {
            break;
        }
        end += spaces;
    }
    let (words, tail) = text.split_at(end);
    if tail.is_empty() {
        return (words, false, tail);
    }
    let rest = tail.trim_ascii_start().trim_start_matches(is_skipped);
    (words, tail[..tail.len() - rest.len()].contains(char::is_whitespace), rest)
}

/// `text` with single spaces between its words.
pub(super) fn one_line(text: &str) -> Cow<'_, str> {
    let (words, mut is_space, mut rest) = split(text, false);
    let mut line = Cow::Borrowed(words);
    while !rest.is_empty() {
        let gap = if is_space && !line.is_empty() { " " } else { "" };
        let words;
        (words, is_space, rest) = split(rest, false);
        line.to_mut().extend([gap, words]);
    }
    line
}
