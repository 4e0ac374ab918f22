//! The slots of a declarative shadow root.

use std::iter;

use crate::dom::{Element, Tag};
use crate::markdown::inline::is_blank;
use crate::markdown::walk::Walk;

/// How many of a host's children are searched for one that fills a slot.
const MAX_CHILDREN: usize = 32;

/// A slot's own content is a default, shown only if the host has nothing to put there.
/// What the host has is written where it stands, after the shadow root.
pub(super) fn slot<'a>(_: &mut Walk<'a>, element: Element<'a>, _: Tag) -> bool {
    if element.name() != "slot" || element.is_empty() {
        return false;
    }
    let Some(root) = element.ancestors().find(|it| it.name() == "shadow-root") else { return false };
    let (tree, name) = (element.tree, element.attr("name").unwrap_or_default());
    let end = root.parent().map_or(0, Element::end);
    let inside = |id| (id < end).then_some(id);
    iter::successors(inside(root.end()), |&id| inside(tree.end(id))).take(MAX_CHILDREN).any(|id| match tree.tag(id) {
        Tag::Text => name.is_empty() && !is_blank(tree.text(id)),
        _ => tree.element(id).attr("slot").unwrap_or_default() == name,
    })
}
