//! Link targets, written so that Markdown reads them whole.

use super::inline::is_reference;
use super::iri::with_letters;
use crate::base::address::PARSED_BYTE_UNITS;
use crate::base::meter::Meter;
use crate::base::scan::find;
use crate::html::dom::is_smuggled;
use crate::html::facts::{Base, is_plain};

impl Base {
    pub(super) fn can_link(&self, reference: &str, meter: &Meter) -> bool {
        self.split(reference, meter).is_some()
    }

    /// Appends `reference` as a link destination. False, with nothing written, if it must not be a link.
    pub(super) fn write(&self, reference: &str, meter: &Meter, out: &mut String) -> bool {
        self.split(reference, meter).map(|(start, rest)| write_pieces([start, &rest], meter, out)).is_some()
    }

    /// The same for a link that a reader follows. One to a place on this page needs only its fragment.
    pub(super) fn write_link(&self, reference: &str, meter: &Meter, out: &mut String) -> bool {
        let Some((start, rest)) = self.split(reference, meter) else { return false };
        let fragment = self.page().and_then(|page| rest.strip_prefix(page.strip_prefix(start)?));
        match fragment.filter(|fragment| fragment.len() > 1 && fragment.starts_with('#')) {
            Some(fragment) => write_pieces(["", fragment], meter, out),
            None => write_pieces([start, &rest], meter, out),
        }
        true
    }
}

fn write_pieces(pieces: [&str; 2], meter: &Meter, out: &mut String) {
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        meter.repeat_address(piece);
        if find(piece.as_bytes(), 0, |block| block.any_of(b"%")).is_none() {
            write_destination(piece, out);
        } else if meter.charge(PARSED_BYTE_UNITS * piece.len()) {
            write_destination(&with_letters(piece), out);
        }
    }
}

pub(crate) fn write_destination(url: &str, out: &mut String) {
    if is_plain(url) {
        return out.push_str(url);
    }
    // Parsers need accept only a few levels of balanced parentheses.
    let step = |depth: u8, byte| match byte {
        b'(' => (depth < 3).then_some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    let is_balanced = url.bytes().try_fold(0, step) == Some(0);
    for (at, character) in url.char_indices() {
        match character {
            '\t' | '\n' | '\r' => {}
            '(' | ')' if !is_balanced => out.extend(['\\', character]),
            '\\' => out.push_str("\\\\"),
            '&' if is_reference(&url.as_bytes()[at + 1..]) => out.push_str("\\&"),
            _ if character.is_whitespace()
                || character.is_control()
                || is_smuggled(character)
                || "<>`".contains(character) =>
            {
                out.extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
            }
            _ => out.push(character),
        }
    }
}
