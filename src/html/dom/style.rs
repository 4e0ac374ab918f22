//! The one reader of `style` attributes. It reads strings, comments and escapes as a browser does.

use cssparser::{CowRcStr, Delimiter, ParseError, Parser, ParserInput, Token};

use super::{Element, Key};
use crate::base::scan::find;

/// The work of starting on a declaration, and of each byte.
const DECLARATION_UNITS: usize = 32;
const BYTE_UNITS: usize = 4;

pub(super) struct Declaration<'a> {
    pub(super) name: CowRcStr<'a>,
    /// As it is written, less any `!important`.
    pub(super) value: &'a str,
    /// The value with its escapes undone, if it is one word and may have any.
    pub(super) keyword: Option<CowRcStr<'a>>,
    pub(super) is_important: bool,
}

impl<'a> Element<'a> {
    /// Hands over each well-formed declaration of its style, in order.
    pub(super) fn read_style(self, mut visit: impl FnMut(Declaration<'a>)) {
        let meter = &self.tree.meter;
        let Some(mut rest) = self.get(Key::Style).filter(|it| meter.charge(BYTE_UNITS * it.len())) else { return };
        while !rest.is_empty() && meter.charge(DECLARATION_UNITS) {
            let end = find(rest.as_bytes(), 0, |block| block.any_of(b";!/\\\"'([{")).unwrap_or(rest.len());
            if rest[end..].starts_with(|sign| sign != ';') {
                let mut input = ParserInput::new(rest);
                let mut parser = Parser::new(&mut input);
                if let Ok(declaration) = parser.parse_until_after(Delimiter::Semicolon, declaration) {
                    visit(declaration);
                }
                rest = &rest[parser.position().byte_index()..];
                continue;
            }
            // Most declarations have no such sign. By callgrind on 19 real pages, parsing every one adds about 2% to the
            // instructions of a conversion, and about a quarter on the worst page.
            if let Some((name, value)) = rest[..end].split_once(':') {
                let name = name.trim_ascii().into();
                visit(Declaration { name, value: value.trim_ascii(), keyword: None, is_important: false });
            }
            rest = rest.get(end + 1..).unwrap_or_default();
        }
    }

    /// The value that its style gives a property.
    pub(crate) fn style(self, property: &str) -> Option<&'a str> {
        // Most styles do not have the property, and need no parsing.
        if !spells(self.get(Key::Style)?.as_bytes(), property.as_bytes()) {
            return None;
        }
        let mut found: Option<Declaration<'a>> = None;
        self.read_style(|it| {
            let outranks = it.is_important || found.as_ref().is_none_or(|earlier| !earlier.is_important);
            if outranks && it.name.eq_ignore_ascii_case(property) {
                found = Some(it);
            }
        });
        found.map(|it| it.value)
    }

    /// Whether its own style shows its white space as written.
    pub(crate) fn keeps_white_space(self) -> bool {
        self.style("white-space").is_some_and(|value| value.starts_with("pre"))
    }
}

fn declaration<'a>(parser: &mut Parser<'a, '_>) -> Result<Declaration<'a>, ParseError<'a, ()>> {
    let name = parser.expect_ident_cloned()?;
    parser.expect_colon()?;
    parser.skip_whitespace();
    let start = parser.position();
    let mut found = Declaration { name, value: "", keyword: None, is_important: false };
    while let Ok(token) = parser.next() {
        found.keyword = match token {
            Token::Delim('!') => {
                parser.expect_ident_matching("important")?;
                return Ok(Declaration { is_important: true, ..found });
            }
            Token::Ident(word) if found.value.is_empty() => Some(word.clone()),
            Token::Function(_) => {
                // This only moves past the arguments, so that the value has them.
                let _ = parser.parse_nested_block(|_| Ok::<_, ParseError<'a, ()>>(()));
                None
            }
            _ => None,
        };
        found.value = parser.slice_from(start);
    }
    Ok(found)
}

/// Whether the text has a lower-case word in it, in any case.
fn spells(text: &[u8], word: &[u8]) -> bool {
    let next = |from: usize| find(text, from, |block| block.any_of(&[word[0], word[0].to_ascii_uppercase()]));
    let mut starts = std::iter::successors(next(0), |&at| next(at + 1));
    starts.any(|at| text[at..].get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word)))
}
