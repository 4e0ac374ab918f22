//! The names of a page's menus and regions, under which its links are listed.

use super::places::{NAME_UNITS, Places};
use crate::html::dom::{Element, Key, Tag, Tree, plain_line};
use crate::html::facts::Region;
use crate::markdown::document::Named;

/// A heading this many nodes into a menu is its label.
const MAX_NODES_TO_HEADING: usize = 8;

impl Places {
    /// Each region that shows anything, an outer one before those inside it.
    pub(crate) fn regions(&self, tree: &Tree) -> Vec<Named> {
        let mut regions = Vec::new();
        let mut labelled_until = 0;
        for element in tree.root().descendants().filter(|it| it.tag().is_block() && it.tag() != Tag::Body) {
            // A class, or a menu with no label, says less than the label of the menu around it.
            let Some(kind) = Region::of(element, element.id >= labelled_until) else { continue };
            let Some(blocks) = self.blocks(element.id..element.end()) else { continue };
            let label = self.label(element).filter(|_| kind != Region::Content);
            if label.is_none() && kind == Region::Navigation && element.id < labelled_until {
                continue;
            } else if label.is_some() {
                labelled_until = labelled_until.max(element.end());
            }
            tree.meter.charge(NAME_UNITS);
            regions.push(Named { name: label.unwrap_or_else(|| kind.name().into()), blocks });
        }
        regions
    }

    fn label(&self, element: Element<'_>) -> Option<String> {
        let is_menu = element.is_menu() || element.is_marked(Region::Sidebar);
        let headings = element.descendants().take(MAX_NODES_TO_HEADING).filter(|it| is_menu && it.tag().is_heading());
        let declared = element.get(Key::AriaLabel).map(plain_line);
        declared.into_iter().chain(headings.map(|it| self.written_words(it))).find(|label| !label.is_empty())
    }

    /// Only the words that the page's Markdown has too, since a rule may have left out or replaced any of them.
    fn written_words(&self, heading: Element<'_>) -> String {
        let tree = heading.tree;
        let mut words = String::new();
        for id in heading.inner_ids().filter(|&id| tree.tag(id) == Tag::Text) {
            let text = tree.text(id);
            if self.blocks(id..id + 1).is_some() || text.trim().is_empty() {
                words.push_str(text);
            }
        }
        plain_line(&words)
    }
}
