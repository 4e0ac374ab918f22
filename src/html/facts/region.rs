//! The parts of a page's layout, as its markup names them.

use crate::html::dom::{Element, Key, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Breadcrumbs,
    Navigation,
    Header,
    Footer,
    Sidebar,
    Content,
}

/// Each region with the tag, the role, and the last words of a class or an id that mark it.
const MARKS: [(Region, Tag, &str, &[&str]); 6] = [
    (Region::Breadcrumbs, Tag::Text, "doc-breadcrumb", &["breadcrumb", "breadcrumbs"]),
    (Region::Navigation, Tag::Nav, "navigation", &["nav", "navbar", "navigation", "menu", "navheader", "navfooter"]),
    (Region::Header, Tag::Header, "banner", &["header", "masthead"]),
    (Region::Footer, Tag::Footer, "contentinfo", &["footer"]),
    (Region::Sidebar, Tag::Aside, "complementary", &["sidebar"]),
    (Region::Content, Tag::Main, "main", &[]),
];

impl Region {
    /// What the element's tag or role makes it, or else, with `by_class`, its classes or id.
    pub(crate) fn of(element: Element<'_>, by_class: bool) -> Option<Self> {
        let (tag, role) = (element.tag(), element.role());
        let marked = MARKS.iter().find(|row| row.1 == tag || row.2.eq_ignore_ascii_case(role));
        let named = || {
            let mut names = element.classes().chain(element.get(Key::Id));
            names.find_map(|name| {
                let word = &name[name.bytes().rposition(|byte| matches!(byte, b'-' | b'_')).map_or(0, |at| at + 1)..];
                let row = MARKS.iter().find(|row| row.3.iter().any(|known| known.eq_ignore_ascii_case(word)));
                // `has-sidebar` names the layout around one.
                row.filter(|_| !name.contains("has"))
            })
        };
        marked.or_else(|| by_class.then(named)?).map(|row| row.0)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Breadcrumbs => "Breadcrumbs",
            Self::Navigation => "Navigation",
            Self::Header => "Header",
            Self::Footer => "Footer",
            Self::Sidebar => "Sidebar",
            Self::Content => "Content",
        }
    }
}
