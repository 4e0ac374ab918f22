//! The selectors that Servo's parser is to accept, and the types that it reads them into.

use std::fmt;

use cssparser::ToCss;
use selectors::SelectorImpl;
use selectors::parser::SelectorParseErrorKind;

#[derive(Clone, Debug)]
pub(super) struct Html;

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
pub(super) struct Name(pub(super) String);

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
pub(super) enum Unsupported {}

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
