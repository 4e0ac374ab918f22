//! Text that a visitor never sees, as against text that one click or the page's own loading reveals.

use crate::dom::{Element, Key, Tag};
use crate::scan::contains;

/// Words in the names of panels that a visitor opens.
const PANEL_WORDS: [&str; 9] = ["tab", "accordion", "collaps", "answer", "faq", "spoiler", "toggle", "expand", "panel"];

/// Whether the element's own markup hides it for good.
#[inline]
pub(super) fn is_hidden(element: Element<'_>) -> bool {
    match element.tag() {
        Tag::Dialog => element.attr("open").is_none(),
        _ if element.is_hidden() => !is_panel(element) && !is_streamed(element),
        _ => element.tree.has(Tag::Template) && is_suspense_fallback(element),
    }
}

fn is_panel(element: Element<'_>) -> bool {
    let is_named = |name: &str| {
        let name = name.to_ascii_lowercase();
        let name = if contains(&name, "table") { name.replace("table", "") } else { name };
        PANEL_WORDS.iter().any(|word| contains(&name, word))
    };
    // Hidden code is the same example in another language.
    element.descendants().take(64).any(|inner| inner.tag() == Tag::Pre)
        || matches!(element.role(), "tabpanel" | "region")
        || [Key::Class, Key::Id].into_iter().filter_map(|key| element.get(key)).any(is_named)
}

/// React streams late content in a hidden element, which a script then moves into place.
fn is_streamed(element: Element<'_>) -> bool {
    element.get(Key::Id).is_some_and(|id| is_react_id(id, "S:"))
}

/// What React shows until then follows an empty `template`.
fn is_suspense_fallback(element: Element<'_>) -> bool {
    let marks_boundary =
        |it: Element<'_>| it.tag() == Tag::Template && it.get(Key::Id).is_some_and(|id| is_react_id(id, "B:"));
    element.previous_sibling().is_some_and(marks_boundary)
}

fn is_react_id(id: &str, kind: &str) -> bool {
    id.split_once(kind).is_some_and(|(_, number)| number.bytes().all(|byte| byte.is_ascii_hexdigit()))
}
