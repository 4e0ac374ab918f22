//! CSS selectors. Servo's parser reads them; its matcher searches anew for each element, so matching is done here.

mod condition;
mod matcher;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;

use cssparser::{ParserInput, ToCss};
use selectors::parser::{ParseRelative, SelectorParseErrorKind};
use selectors::{SelectorImpl, SelectorList};

use condition::Condition;
pub(crate) use matcher::Matcher;

/// The parser recurses on brackets, and the matcher on combinators.
const MAX_SELECTOR_BYTES: usize = 4096;
const MAX_SELECTOR_BRACKETS: usize = 64;

/// A parsed selector list.
#[derive(Clone)]
pub(crate) struct Selector {
    source: Arc<str>,
    condition: Arc<Condition>,
}

impl Selector {
    /// The error says what is wrong and where.
    pub(crate) fn parse(source: &str) -> Result<Self, String> {
        if source.len() > MAX_SELECTOR_BYTES || source.matches(['(', '[', '{']).count() > MAX_SELECTOR_BRACKETS {
            return Err(format!("over {MAX_SELECTOR_BYTES} bytes or {MAX_SELECTOR_BRACKETS} brackets"));
        }
        let mut input = ParserInput::new(source);
        let list = SelectorList::parse(&Html, &mut cssparser::Parser::new(&mut input), ParseRelative::No)
            .map_err(|error| format!("not a supported CSS selector (column {})", error.location.column))?;
        Ok(Self { source: source.into(), condition: Condition::of_list(list.slice()).into() })
    }
}

impl fmt::Debug for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Selector").field(&self.source).finish()
    }
}

#[derive(Clone, Debug)]
struct Html;

impl SelectorImpl for Html {
    type ExtraMatchingData<'a> = ();
    type AttrValue = Name;
    type Identifier = Name;
    type LocalName = Name;
    type NamespaceUrl = Name;
    type NamespacePrefix = Name;
    type BorrowedNamespaceUrl = Name;
    type BorrowedLocalName = Name;
    type NonTSPseudoClass = Unsupported;
    type PseudoElement = Unsupported;
}

impl<'i> selectors::Parser<'i> for Html {
    type Impl = Self;
    type Error = SelectorParseErrorKind<'i>;

    fn parse_is_and_where(&self) -> bool {
        true
    }

    fn parse_has(&self) -> bool {
        true
    }

    fn parse_nth_child_of(&self) -> bool {
        true
    }

    /// A mistake inside `:is()` is reported, not ignored.
    fn allow_forgiving_selectors(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Name(String);

impl From<&str> for Name {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl ToCss for Name {
    fn to_css<W: fmt::Write>(&self, out: &mut W) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl precomputed_hash::PrecomputedHash for Name {
    /// Only the Bloom filter reads it, and matching runs without one.
    fn precomputed_hash(&self) -> u32 {
        0
    }
}

/// Pseudo-elements and states such as `:hover`, which mean nothing without a browser.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Unsupported {}

impl ToCss for Unsupported {
    fn to_css<W: fmt::Write>(&self, _: &mut W) -> fmt::Result {
        match *self {}
    }
}

impl selectors::parser::PseudoElement for Unsupported {
    type Impl = Html;
}

impl selectors::parser::NonTSPseudoClass for Unsupported {
    type Impl = Html;

    fn is_active_or_hover(&self) -> bool {
        match *self {}
    }

    fn is_user_action_state(&self) -> bool {
        match *self {}
    }
}
