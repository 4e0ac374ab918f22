//! The names of a page's menus and regions, under which its links are listed.

use super::places::{NAME_UNITS, Places};
use crate::document::Named;
use crate::dom::{Element, Key, Tag, Tree};

/// The name of a region without a label, and the tag, the role, and the words of a class or an id that mark it.
const REGIONS: [(&str, Tag, &str, &[&str]); 6] = [
    ("Breadcrumbs", Tag::Text, "doc-breadcrumb", &["breadcrumb", "breadcrumbs"]),
    ("Navigation", Tag::Nav, "navigation", &["nav", "navbar", "navigation", "menu", "navheader", "navfooter"]),
    ("Header", Tag::Header, "banner", &["header", "masthead"]),
    ("Footer", Tag::Footer, "contentinfo", &["footer"]),
    ("Sidebar", Tag::Aside, "complementary", &["sidebar"]),
    ("Content", Tag::Main, "main", &[]),
];

/// A heading this many nodes into a menu is its label.
const MAX_NODES_TO_HEADING: usize = 8;

impl Places {
    /// Each region that shows anything, an outer one before those inside it.
    pub(crate) fn regions(&self, tree: &Tree) -> Vec<Named> {
        let (mut regions, mut labelled_until) = (Vec::new(), 0);
        for element in tree.root().descendants().filter(|it| it.tag().is_block() && it.tag() != Tag::Body) {
            // A class says less than the label of the menu around it.
            let Some(kind) = kind(element, element.id >= labelled_until) else { continue };
            let Some(blocks) = self.blocks(element.id..element.end()) else { continue };
            let label = label(element).filter(|_| kind != "Content");
            if label.is_some() {
                labelled_until = labelled_until.max(element.end());
            }
            tree.meter.charge(NAME_UNITS);
            regions.push(Named { name: label.unwrap_or_else(|| kind.into()), blocks });
        }
        regions
    }
}

fn kind(element: Element<'_>, by_class: bool) -> Option<&'static str> {
    let (tag, role) = (element.tag(), element.role());
    let marked = REGIONS.iter().find(|row| row.1 == tag || row.2.eq_ignore_ascii_case(role));
    let named = || {
        let mut names = element.classes().chain(element.get(Key::Id)).filter(|_| by_class);
        let last_word = |name| str::rsplit(name, ['-', '_']).next().filter(|_| !name.contains("has"));
        names.find_map(|name| {
            let word = last_word(name)?;
            REGIONS.iter().find(|row| row.3.iter().any(|known| known.eq_ignore_ascii_case(word)))
        })
    };
    marked.or_else(named).map(|row| row.0)
}

fn label(element: Element<'_>) -> Option<String> {
    let is_menu = matches!(element.tag(), Tag::Nav | Tag::Aside) || element.role() == "navigation";
    let heading = || element.descendants().take(MAX_NODES_TO_HEADING).find(|it| is_menu && it.tag().is_heading());
    let label = element.get(Key::AriaLabel).map(str::to_owned).or_else(|| heading().map(Element::line));
    label.filter(|label| !label.trim().is_empty())
}
