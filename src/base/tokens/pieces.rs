//! The pieces that cl100k_base cuts a text into before it merges bytes. As a pattern, a piece is the first of
//! `'(?i:[sdmt]|ll|ve|re)`, `[^\r\n\p{L}\p{N}]?\p{L}+`, `\p{N}{1,3}`, ` ?[^\s\p{L}\p{N}]+[\r\n]*`, `\s*[\r\n]`,
//! `\s+(?!\S)` and `\s` that matches. Running that pattern costs more than the merging does.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, HirKind};

/// The encoding cuts a number into pieces of this many digits.
const MAX_DIGITS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Category {
    Letter,
    Number,
    Space,
    Sign,
}

/// The kind of each character up to the last letter, by the Unicode tables that the pattern would use.
static KINDS: LazyLock<Vec<Category>> = LazyLock::new(|| {
    let mut kinds = Vec::new();
    for (pattern, kind) in [(r"\p{L}", Category::Letter), (r"\p{N}", Category::Number), (r"\s", Category::Space)] {
        let Ok(HirKind::Class(Class::Unicode(class))) = regex_syntax::parse(pattern).map(|hir| hir.into_kind()) else {
            continue;
        };
        for range in class.ranges() {
            kinds.resize(kinds.len().max(range.end() as usize + 1), Category::Sign);
            kinds[range.start() as usize..=range.end() as usize].fill(kind);
        }
    }
    kinds
});

pub(super) fn split(mut text: &str) -> impl Iterator<Item = &str> {
    let kinds = &KINDS[..];
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(piece_length(text, kinds)?);
        text = rest;
        Some(piece)
    })
}

#[inline(always)]
fn piece_length(text: &str, kinds: &[Category]) -> Option<usize> {
    let kind = |character: char| kinds.get(character as usize).copied().unwrap_or(Category::Sign);
    let mut characters = text.chars();
    let first = characters.next()?;
    let rest = characters.as_str();
    let run_end = |of: Category| text.len() - rest.trim_start_matches(|it| kind(it) == of).len();
    let is_break = |character: char| matches!(character, '\r' | '\n');
    if first == '\''
        && let Some(length) = contraction(rest)
    {
        return Some(1 + length);
    }
    let Some(second) = characters.next() else { return Some(text.len()) };
    Some(match (kind(first), kind(second)) {
        (Category::Number, _) => {
            text.chars().take(MAX_DIGITS).take_while(|&it| kind(it) == Category::Number).map(char::len_utf8).sum()
        }
        (own, next) if own == Category::Letter || (next == Category::Letter && !is_break(first)) => {
            run_end(Category::Letter)
        }
        (own, next) if own == Category::Sign || (next == Category::Sign && first == ' ') => {
            text.len() - text[run_end(Category::Sign)..].trim_start_matches(is_break).len()
        }
        _ => {
            let end = run_end(Category::Space);
            match text.as_bytes()[..end].iter().rposition(|&byte| is_break(byte.into())) {
                Some(last_break) => last_break + 1,
                None if end == text.len() => end,
                // The last space goes with what follows it.
                None => text.floor_char_boundary(end - 1).max(first.len_utf8()),
            }
        }
    })
}

/// The length of the ending that follows an apostrophe.
fn contraction(rest: &str) -> Option<usize> {
    match rest.as_bytes() {
        [b's' | b'S' | b'd' | b'D' | b'm' | b'M' | b't' | b'T', ..] => Some(1),
        [b'l' | b'L', b'l' | b'L', ..] | [b'v' | b'V' | b'r' | b'R', b'e' | b'E', ..] => Some(2),
        // The long s folds to an s.
        _ => rest.starts_with('ſ').then_some(2),
    }
}
