//! Characters that show nothing to a visitor, but carry or reorder text for a model.
//!
//! They are taken out of the finished tree, so that prose, code, labels and metadata are all rid of them, wherever the
//! input was cut into chunks and whether or not they were written as character references.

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
    let Some(text) = strings.get(range.clone()).filter(|text| has_any(text.as_bytes())) else {
        return range.len() as u32;
    };
    let (mut kept, mut flag_tags) = (String::with_capacity(text.len()), 0);
    for (at, character) in text.char_indices() {
        let is_repeated = is_selector(character) && kept.ends_with(|it: char| it.is_ascii() || is_selector(it));
        if flag_tags > 0 || !(is_smuggled(character) || is_repeated) {
            kept.push(character);
        }
        flag_tags = match character {
            BLACK_FLAG => flag_length(&text[at + BLACK_FLAG.len_utf8()..]),
            _ => flag_tags.saturating_sub(1),
        };
    }
    let length = kept.len();
    kept.extend(std::iter::repeat_n(' ', range.len() - length));
    strings.replace_range(range, &kept);
    length as u32
}

/// How many of the characters after a black flag belong to it.
fn flag_length(rest: &str) -> usize {
    let spells = |flag: &&str| {
        rest.chars().take(flag.len()).map(u32::from).eq(flag.bytes().map(|byte| FIRST_TAG + u32::from(byte)))
    };
    FLAGS.into_iter().find(spells).map_or(0, str::len)
}
