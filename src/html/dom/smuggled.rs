//! Characters that show nothing to a visitor, but carry or reorder text for a model.
//!
//! They are taken out of the finished tree, so that prose, code, labels and metadata are all rid of them, wherever the
//! input was cut into chunks and whether or not they were written as character references. Text that is decoded
//! later, from JSON or from an address, goes through [`without_smuggled`] after its last escape is undone.

use std::borrow::Cow;
use std::ops::Range;

use super::{Key, Tag, Tree};

const BLACK_FLAG: char = '\u{1f3f4}';
/// The tag characters mirror ASCII from here on.
const FIRST_TAG: u32 = 0xe0000;
/// What follows the black flag in the flags of England, Scotland and Wales, the only ones that tag characters spell.
const FLAGS: [&str; 3] = ["gbeng\x7f", "gbsct\x7f", "gbwls\x7f"];

/// Whether it is a tag character, or embeds, overrides or isolates a direction. The marks of direction reorder nothing.
pub(crate) fn is_smuggled(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

/// Control codes, the soft hyphen, the zero-width space and the byte order mark. Code keeps these.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control() || matches!(character, '\u{ad}' | '\u{200b}' | '\u{feff}')
}

/// One of these picks the form of an ideograph. A run of them is a hidden message.
fn is_selector(character: char) -> bool {
    matches!(character, '\u{e0100}'..='\u{e01ef}')
}

fn has_any(bytes: &[u8]) -> bool {
    memchr::memchr2_iter(0xe2, 0xf3, bytes).any(|at| {
        matches!(bytes[at..], [0xe2, 0x80, 0xaa..=0xae, ..] | [0xe2, 0x81, 0xa6..=0xa9, ..] | [0xf3, 0xa0, ..])
    })
}

impl Tree {
    pub(super) fn drop_smuggled(&mut self) {
        if !has_any(self.strings.as_bytes()) {
            return;
        }
        let Self { nodes, attributes, strings, .. } = self;
        for node in nodes.iter_mut().filter(|node| node.tag == Tag::Text) {
            node.length = clean(strings, node.range());
        }
        // An address must stay what it is. The writer percent-encodes these characters in it.
        for value in attributes.iter_mut().filter(|it| !matches!(it.key, Key::Href | Key::Src)) {
            value.value_end = value.value_start + clean(strings, value.value_start as usize..value.value_end as usize);
        }
    }
}

/// Moves what stays to the start of the range, and gives its length. Spaces fill the rest, so nothing else moves.
fn clean(strings: &mut String, range: Range<usize>) -> u32 {
    let Some(Cow::Owned(mut kept)) = strings.get(range.clone()).map(without_smuggled) else {
        return range.len() as u32;
    };
    let length = kept.len();
    kept.extend(std::iter::repeat_n(' ', range.len() - length));
    strings.replace_range(range, &kept);
    length as u32
}

/// A field or a label: what shows of the text, with single spaces between its words.
pub(crate) fn plain_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        let mut gap = if line.is_empty() { "" } else { " " };
        for piece in word.split(is_invisible).filter(|piece| !piece.is_empty()) {
            line.extend([std::mem::take(&mut gap), piece]);
        }
    }
    match without_smuggled(&line) {
        Cow::Owned(kept) => kept.split_whitespace().collect::<Vec<_>>().join(" "),
        Cow::Borrowed(_) => line,
    }
}

pub(crate) fn without_smuggled(text: &str) -> Cow<'_, str> {
    if !has_any(text.as_bytes()) {
        return text.into();
    }
    let mut kept = String::with_capacity(text.len());
    let mut flag_tags = 0;
    for (at, character) in text.char_indices() {
        // A character that is dropped later must not part the selectors of a run.
        let has_no_ideograph = |it: char| it.is_ascii() || is_selector(it) || is_invisible(it);
        let is_repeated = is_selector(character) && kept.ends_with(has_no_ideograph);
        if flag_tags > 0 || !(is_smuggled(character) || is_repeated) {
            kept.push(character);
        }
        flag_tags = match character {
            BLACK_FLAG => flag_length(&text[at + BLACK_FLAG.len_utf8()..]),
            _ => flag_tags.saturating_sub(1),
        };
    }
    kept.into()
}

/// How many of the characters after a black flag belong to it.
fn flag_length(rest: &str) -> usize {
    let spells = |flag: &&str| {
        rest.chars().take(flag.len()).map(u32::from).eq(flag.bytes().map(|byte| FIRST_TAG + u32::from(byte)))
    };
    FLAGS.into_iter().find(spells).map_or(0, str::len)
}
