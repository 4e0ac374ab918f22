//! CSS selectors: Servo's engine, matched against the arena.

use std::fmt;

use cssparser::{ParserInput, ToCss};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::context::{
    MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode, SelectorCaches,
};
use selectors::matching::{ElementSelectorFlags, matches_selector_list};
use selectors::parser::{ParseRelative, SelectorParseErrorKind};
use selectors::{OpaqueElement, SelectorImpl, SelectorList};

use super::{Element, Key, Tag};

/// The parser recurses on brackets, and the matcher on combinators.
const MAX_SELECTOR_BYTES: usize = 4096;
const MAX_SELECTOR_BRACKETS: usize = 64;

/// A parsed selector list.
#[derive(Clone, Debug)]
pub(crate) struct Selector(SelectorList<Html>);

impl Selector {
    /// The error says what is wrong and where.
    pub(crate) fn parse(source: &str) -> Result<Self, String> {
        if source.len() > MAX_SELECTOR_BYTES || source.matches(['(', '[', '{']).count() > MAX_SELECTOR_BRACKETS {
            return Err(format!("over {MAX_SELECTOR_BYTES} bytes or {MAX_SELECTOR_BRACKETS} brackets"));
        }
        let mut input = ParserInput::new(source);
        let list = SelectorList::parse(&Html, &mut cssparser::Parser::new(&mut input), ParseRelative::No);
        list.map(Self).map_err(|error| format!("not a supported CSS selector (column {})", error.location.column))
    }
}

/// Matches selectors within one document. It remembers positions and `:has` results, which keeps
/// matching every element linear.
#[derive(Default)]
pub(crate) struct Matcher(SelectorCaches);

impl Matcher {
    pub(crate) fn matches(&mut self, selector: &Selector, element: Element<'_>) -> bool {
        let mut context = MatchingContext::new(
            MatchingMode::Normal,
            None,
            &mut self.0,
            QuirksMode::NoQuirks,
            NeedsSelectorFlags::No,
            MatchingForInvalidation::No,
        );
        matches_selector_list(&selector.0, &Subject(element), &mut context)
    }

    /// The first match inside `element`.
    pub(crate) fn first<'a>(&mut self, selector: &Selector, element: Element<'a>) -> Option<Element<'a>> {
        element.descendants().find(|&descendant| self.matches(selector, descendant))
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

/// Keeps Servo's trait out of the public `Element`.
#[derive(Clone, Debug)]
struct Subject<'a>(Element<'a>);

impl selectors::Element for Subject<'_> {
    type Impl = Html;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(&self.0.tree.nodes[self.0.id])
    }

    fn parent_element(&self) -> Option<Self> {
        self.0.parent().map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.0.previous_sibling().map(Self)
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.0.next_sibling().map(Self)
    }

    fn first_element_child(&self) -> Option<Self> {
        self.0.children().next().map(Self)
    }

    fn has_local_name(&self, name: &Name) -> bool {
        self.0.name() == name.0
    }

    fn is_same_type(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }

    fn attr_matches(&self, _: &NamespaceConstraint<&Name>, name: &Name, test: &AttrSelectorOperation<&Name>) -> bool {
        self.0.attr(&name.0).is_some_and(|value| test.eval_str(value))
    }

    fn has_id(&self, id: &Name, _: CaseSensitivity) -> bool {
        self.0.get(Key::Id) == Some(&id.0)
    }

    fn has_class(&self, name: &Name, _: CaseSensitivity) -> bool {
        self.0.has_class(&name.0)
    }

    fn is_link(&self) -> bool {
        self.0.tag() == Tag::A && self.0.has(Key::Href)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn is_root(&self) -> bool {
        self.0.id == 0
    }

    fn is_html_element_in_html_document(&self) -> bool {
        true
    }

    fn has_namespace(&self, _: &Name) -> bool {
        true
    }

    fn match_non_ts_pseudo_class(&self, class: &Unsupported, _: &mut MatchingContext<'_, Html>) -> bool {
        match *class {}
    }

    fn match_pseudo_element(&self, element: &Unsupported, _: &mut MatchingContext<'_, Html>) -> bool {
        match *element {}
    }

    // The tree has no shadow roots, slots, parts or states.

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &Name) -> bool {
        false
    }

    fn imported_part(&self, _: &Name) -> Option<Name> {
        None
    }

    fn is_part(&self, _: &Name) -> bool {
        false
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
