//! The names of a page's menus and regions, under which its links are listed.

use super::places::{NAME_UNITS, Places};
use crate::document::Named;
use crate::dom::{Element, Key, Region, Tag, Tree};

/// A heading this many nodes into a menu is its label.
const MAX_NODES_TO_HEADING: usize = 8;

impl Places {
    /// Each region that shows anything, an outer one before those inside it.
    pub(crate) fn regions(&self, tree: &Tree) -> Vec<Named> {
        let (mut regions, mut labelled_until) = (Vec::new(), 0);
        for element in tree.root().descendants().filter(|it| it.tag().is_block() && it.tag() != Tag::Body) {
            // A class says less than the label of the menu around it.
            let Some(kind) = Region::of(element, element.id >= labelled_until) else { continue };
            let Some(blocks) = self.blocks(element.id..element.end()) else { continue };
            let label = label(element).filter(|_| kind != Region::Content);
            if label.is_some() {
                labelled_until = labelled_until.max(element.end());
            }
            tree.meter.charge(NAME_UNITS);
            regions.push(Named { name: label.unwrap_or_else(|| kind.name().into()), blocks });
        }
        regions
    }
}

fn label(element: Element<'_>) -> Option<String> {
    let is_menu = matches!(element.tag(), Tag::Nav | Tag::Aside) || element.role() == "navigation";
    let heading = || element.descendants().take(MAX_NODES_TO_HEADING).find(|it| is_menu && it.tag().is_heading());
    let label = element.get(Key::AriaLabel).map(str::to_owned).or_else(|| heading().map(Element::line));
    label.filter(|label| !label.trim().is_empty())
}
