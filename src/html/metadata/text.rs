//! The text of a field: how it is cleaned, cut into parts and compared.

use std::ops::Range;

use crate::html::dom::plain_line;

/// The longest field kept. Front matter is a summary, and every part of a budgeted page pays for it.
pub(super) const MAX_FIELD_BYTES: usize = 2048;
/// A title with more parts keeps the rest as one.
const MAX_PARTS: usize = 8;
/// Chinese and Korean pages also draw a bar with a letter that looks like one.
pub(super) const BARS: [char; 4] = ['|', '｜', '丨', 'ㅣ'];

/// A field's value. Every escape in it must have been undone, or one could still spell an invisible character.
pub(super) fn one_line(value: &str) -> String {
    plain_line(&value[..value.floor_char_boundary(MAX_FIELD_BYTES)])
}

/// The stretches of a title between its separators. There is at least one.
pub(super) fn parts(title: &str) -> Vec<Range<usize>> {
    let is_mark = |it: char| BARS.contains(&it) || "-–—―－_·•»«›>/:：~".contains(it);
    let mut parts = Vec::new();
    let mut start = 0;
    let mut from = 0;
    while let Some(found) = title[from..].find(|it: char| !it.is_ascii_alphanumeric() && it != ' ' && is_mark(it)) {
        let (before, rest) = title.split_at(from + found);
        let after = rest.trim_start_matches(is_mark);
        let mark = &rest[..rest.len() - after.len()];
        from = title.len() - after.len();
        // Scripts without spaces have none around a separator either.
        let is_unspaced = |it: char| matches!(it, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
        // After a colon, a word in lower case goes on with the same phrase.
        let goes_on = after.trim_start().starts_with(char::is_lowercase);
        let separates = mark.contains(BARS)
            || (after.starts_with(' ') && (before.ends_with(' ') || (mark == ":" && !goes_on)))
            || (mark.contains(['-', '_', '—', '–', '－'])
                && (before.ends_with(is_unspaced) || after.starts_with(is_unspaced)));
        let end = before.trim_end().len();
        if separates && start < end && !after.is_empty() && parts.len() + 1 < MAX_PARTS {
            parts.push(start..end);
            start = title.len() - after.trim_start().len();
        }
    }
    parts.push(start..title.len());
    parts
}

/// Letters and digits in lower case, so that spacing and the style of quotes make no difference.
pub(super) fn letters(text: &str) -> String {
    let mut letters = String::with_capacity(text.len());
    for it in text.chars().filter(|it| it.is_alphanumeric()) {
        if it.is_ascii() { letters.push(it.to_ascii_lowercase()) } else { letters.extend(it.to_lowercase()) }
    }
    letters
}
