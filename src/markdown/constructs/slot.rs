//! The slots of a declarative shadow root.

use std::collections::{BTreeMap, BTreeSet};

use crate::dom::{Element, NodeId, Tag};
use crate::markdown::inline::is_blank;
use crate::markdown::walk::Walk;

/// For each shadow root met so far, the names of the slots that its host fills.
pub(super) type Filled<'a> = BTreeMap<NodeId, BTreeSet<&'a str>>;

/// A slot's own content is a default, shown only if the host has nothing to put there.
/// What the host has is written where it stands, after the shadow root.
pub(super) fn slot<'a>(walk: &mut Walk<'a>, element: Element<'a>, _: Tag) -> bool {
    if element.name() != "slot" || element.is_empty() {
        return false;
    }
    let Some(root) = element.ancestors().find(|it| it.name() == "shadow-root") else { return false };
    let filled = walk.state.slots.entry(root.id).or_insert_with(|| filled(root));
    filled.contains(element.attr("name").unwrap_or_default())
}

fn filled(root: Element<'_>) -> BTreeSet<&str> {
    let tree = root.tree;
    let slot_of = |id| match tree.tag(id) {
        Tag::Text => (!is_blank(tree.text(id))).then_some(""),
        _ => Some(tree.element(id).attr("slot").unwrap_or_default()),
    };
    root.parent().into_iter().flat_map(Element::child_ids).filter(|&id| id > root.id).filter_map(slot_of).collect()
}
