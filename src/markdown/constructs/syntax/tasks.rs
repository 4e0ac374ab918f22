//! Whether an item of a task list is done.

use crate::html::dom::{Element, Key, Looks, NodeId, Tag};
use crate::markdown::walk::Walk;

/// Where an item, or its whole list, says so: Tiptap and Quill 1, ARIA as Lexical uses it, Quill 2, and Confluence.
const STATE_ATTRIBUTES: [&str; 4] = ["data-checked", "aria-checked", "data-list", "data-task-state"];
/// The classes of a finished task in a list that is named as one: Confluence, TinyMCE, and Notion's box.
const DONE_CLASSES: [&str; 3] = ["checked", "tox-checklist--checked", "checkbox-on"];

fn checkbox(is_done: bool) -> &'static str {
    if is_done { "[x]" } else { "[ ]" }
}

/// The checkbox of an item that has its state in an attribute. `shared` is what the last list said of all its items.
pub(crate) fn of_item(item: Element<'_>, shared: &mut Option<(NodeId, Option<bool>)>) -> Option<&'static str> {
    let state = |it: Element<'_>| match it.any_attr(&STATE_ATTRIBUTES)? {
        "true" | "checked" | "DONE" => Some(true),
        "false" | "unchecked" | "TODO" => Some(false),
        _ => None,
    };
    let list = item.tree.element(item.tree.parent(item.id));
    shared.take_if(|(id, _)| *id != list.id);
    let of_list = shared.get_or_insert_with(|| (list.id, state(list))).1;
    let is_done = |it: Element<'_>| it.classes().any(|class| DONE_CLASSES.contains(&class));
    let by_class =
        || list.looks().has(Looks::TASK).then(|| item.children().next().into_iter().chain([item]).any(is_done));
    state(item).or(of_list).or_else(by_class).map(checkbox)
}

/// A checkbox that starts a list item, or stands alone in a table cell.
pub(crate) fn task<'a>(walk: &mut Walk<'a>, element: Element<'a>, _: Tag) -> bool {
    let starts_item = walk.state.list.is_some() && walk.out.at_container_start();
    let is_checkbox = element.get(Key::Type).is_some_and(|kind| kind.eq_ignore_ascii_case("checkbox"));
    if is_checkbox && walk.out.inline.is_empty() && (starts_item || walk.out.in_cell()) {
        let is_done = element.attr("checked").is_some() || walk.out.inline.checkbox == Some(checkbox(true));
        walk.out.inline.checkbox = Some(checkbox(is_done));
        if !starts_item {
            walk.out.inline.write_checkbox();
        }
    }
    true
}
