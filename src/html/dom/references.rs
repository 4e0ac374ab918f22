//! Character references.

use crate::base::scan::find;

/// Appends `text`, decoded. Nearly all references are one of a few; `htmlize` knows the others, and HTML's rules for
/// those with no semicolon, but allocates for each.
pub(super) fn decode(mut text: &str, in_attribute: bool, out: &mut String) {
    let ampersand = |text: &str| find(text.as_bytes(), 0, |block| block.any_of(b"&"));
    while let Some(start) = ampersand(text) {
        push_start(text, start, out);
        text = &text[start..];
        if let Some((character, length)) = common(&text.as_bytes()[1..]) {
            out.push(character);
            text = &text[1 + length..];
        } else {
            let piece;
            (piece, text) = text.split_at(ampersand(&text[1..]).map_or(text.len(), |next| 1 + next));
            out.push_str(&if in_attribute { htmlize::unescape_attribute(piece) } else { htmlize::unescape(piece) });
        }
    }
    out.push_str(text);
}

/// Appends the first `length` bytes of `text`. JSON in an attribute has a reference every few bytes, and in wasm a copy
/// of unknown length is a call into the runtime, so a short piece is copied with what follows it and then cut.
#[inline(always)]
fn push_start(text: &str, length: usize, out: &mut String) {
    const SHORT: usize = 32;
    let end = out.len() + length;
    match text.get(..SHORT).filter(|_| length <= SHORT) {
        Some(more) => out.push_str(more),
        None => out.push_str(&text[..length]),
    }
    out.truncate(end);
}

fn common(rest: &[u8]) -> Option<(char, usize)> {
    Some(match rest {
        [b'a', b'm', b'p', b';', ..] => ('&', 4),
        [b'q', b'u', b'o', b't', b';', ..] => ('"', 5),
        [b'n', b'b', b's', b'p', b';', ..] => ('\u{a0}', 5),
        [b'l', b't', b';', ..] => ('<', 3),
        [b'g', b't', b';', ..] => ('>', 3),
        [b'#', b'x', digits @ ..] => number(digits, 16).map(|(character, length)| (character, 2 + length))?,
        [b'#', digits @ ..] => number(digits, 10).map(|(character, length)| (character, 1 + length))?,
        _ => return None,
    })
}

/// Longer numbers are rare, and are left to the full decoder.
const MAX_DIGITS: usize = 5;

/// Control codes are left out, since HTML reads some of them as other characters.
fn number(digits: &[u8], radix: u32) -> Option<(char, usize)> {
    let length = digits.iter().take(MAX_DIGITS + 1).position(|&byte| byte == b';')?;
    let add = |number: u32, &digit: &u8| Some(number * radix + char::from(digit).to_digit(radix)?);
    let character = char::from_u32(digits[..length].iter().try_fold(0, add)?)?;
    (!character.is_control()).then_some((character, length + 1))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn the_short_cuts_change_nothing(text in "(&?(amp|lt|gt|quot|nbsp|copy|not|#[0-9]{0,6}|#x[0-9a-fA-F]{0,5})[;;;;=é ]?){0,4}") {
            let [mut in_text, mut in_attribute] = [String::new(), String::new()];
            super::decode(&text, false, &mut in_text);
            super::decode(&text, true, &mut in_attribute);
            prop_assert_eq!(in_text, htmlize::unescape(&text));
            prop_assert_eq!(in_attribute, htmlize::unescape_attribute(&text));
        }
    }
}
