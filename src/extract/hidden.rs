//! Text that a visitor never sees, as against text that one click or the page's own loading reveals.

use std::collections::BTreeSet;

use crate::dom::{Element, Key, Looks, Tag};
use crate::scan::contains;

/// Words in the names of panels that a visitor opens.
const PANEL_WORDS: [&str; 9] = ["tab", "accordion", "collaps", "answer", "faq", "spoiler", "toggle", "expand", "panel"];
/// How a control names the panel that it opens: ARIA, Bootstrap 5, and Bootstrap before that.
const TARGET_ATTRIBUTES: [&str; 3] = ["aria-controls", "data-bs-target", "data-target"];
/// What marks a control as one that folds something, in the same order.
const FOLD_ATTRIBUTES: [&str; 3] = ["aria-expanded", "data-bs-toggle", "data-toggle"];
/// What AOS, WOW.js, Sal and Webflow put on an element that they will fade in.
const FADE_ATTRIBUTES: [&str; 4] = ["data-aos", "data-wow-delay", "data-sal", "data-w-id"];
/// A question's button is among the first nodes of its heading.
const MAX_NODES_TO_CONTROL: usize = 8;
/// A panel's code sample is among its first nodes.
const MAX_NODES_TO_CODE: usize = 64;

/// Whether the element's own markup hides it for good, unless a control elsewhere opens it.
#[inline]
pub(super) fn is_hidden(element: Element<'_>) -> bool {
    match element.tag() {
        Tag::Dialog => element.attr("open").is_none(),
        _ if is_concealed(element) => !is_panel(element) && !is_streamed(element) && !follows_its_control(element),
        _ => element.tree.has(Tag::Template) && is_suspense_fallback(element),
    }
}

#[inline]
fn is_concealed(element: Element<'_>) -> bool {
    let may_be_shown_later = element.is_styled(Looks::INVISIBLE | Looks::OUT_OF_SIGHT | Looks::NO_FONT);
    if !may_be_shown_later || element.is_styled(Looks::UNDISPLAYED) {
        return element.is_hidden();
    }
    let looks = element.looks();
    let fades_in = looks.has(Looks::ANIMATED) || element.any_attr(&FADE_ATTRIBUTES).is_some();
    // A row of boxes takes the size from its own letters to close the spaces between them, and each box has its own.
    let may_show = |it: Element<'_>| it.has(Key::Class) || it.tag() == Tag::Img || it.style("font-size").is_some();
    let has_no_letters = || !element.descendants().any(may_show) && element.has_text();
    element.has(Key::Hidden)
        || (looks.has(Looks::INVISIBLE) && !fades_in)
        // A lazy loader gives a picture its size when it comes into view.
        || (looks.has(Looks::OUT_OF_SIGHT) && !fades_in && element.tag() != Tag::Img)
        || (looks.has(Looks::NO_FONT) && has_no_letters())
}

/// The ids of the panels that the controls in one element unfold. They are gathered when the first is asked about.
pub(super) struct Folds<'a> {
    scope: Element<'a>,
    ids: Option<BTreeSet<&'a str>>,
}

impl<'a> Folds<'a> {
    pub(super) fn within(scope: Element<'a>) -> Self {
        Self { scope, ids: None }
    }

    pub(super) fn has(&mut self, panel: Element<'a>) -> bool {
        let id = panel.get(Key::Id).filter(|_| may_be_folded(panel) && panel.has_text());
        id.is_some_and(|id| self.ids.get_or_insert_with(|| targets(self.scope)).contains(id))
    }
}

fn targets(scope: Element<'_>) -> BTreeSet<&str> {
    let controls = scope.descendants().filter(|&it| it.has(Key::Other) && is_fold_control(it));
    let lists = controls.filter_map(|it| it.any_attr(&TARGET_ATTRIBUTES).or(it.get(Key::Href)));
    let ids = lists.flat_map(str::split_ascii_whitespace).take_while(|_| scope.tree.meter.step());
    ids.map(|id| id.trim_start_matches('#')).collect()
}

/// Menus and dialogs have such controls too, but what they open is no part of the text.
fn is_fold_control(control: Element<'_>) -> bool {
    let folds = |kind: &str| !matches!(kind, "modal" | "dropdown" | "offcanvas");
    (control.any_attr(&FOLD_ATTRIBUTES).is_some_and(folds) || control.role() == "tab")
        && control.attr("aria-haspopup").is_none_or(|kind| kind == "false")
        && control.has_text()
}

fn may_be_folded(panel: Element<'_>) -> bool {
    !matches!(panel.tag(), Tag::Dialog | Tag::Nav) && !matches!(panel.role(), "dialog" | "menu" | "listbox")
}

/// A control that names no panel opens what comes after it. Alpine.js marks the panel instead.
fn follows_its_control(panel: Element<'_>) -> bool {
    let is_unbound = |it: Element<'_>| is_fold_control(it) && it.any_attr(&TARGET_ATTRIBUTES).is_none();
    let holds_control = |it: Element<'_>| it.descendants().take(MAX_NODES_TO_CONTROL).chain([it]).any(is_unbound);
    may_be_folded(panel) && (panel.attr("x-collapse").is_some() || panel.previous_sibling().is_some_and(holds_control))
}

fn is_panel(element: Element<'_>) -> bool {
    let is_named = |name: &str| {
        let name = name.to_ascii_lowercase();
        let name = if contains(&name, "table") { name.replace("table", "") } else { name };
        PANEL_WORDS.iter().any(|word| contains(&name, word))
    };
    // Hidden code is the same example in another language.
    element.descendants().take(MAX_NODES_TO_CODE).any(|inner| inner.tag() == Tag::Pre)
        || matches!(element.role(), "tabpanel" | "region")
        || [Key::Class, Key::Id, Key::Itemprop].into_iter().filter_map(|key| element.get(key)).any(is_named)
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
