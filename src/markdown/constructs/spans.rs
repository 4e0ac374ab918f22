//! Inline elements whose meaning lies in their style: marks, boxes of their own and icons.

use crate::dom::{Element, Key, Tag};
use crate::markdown::inline::{EMPHASIS, Marks, STRIKE, STRONG};
use crate::markdown::walk::Walk;
use crate::scan::contains;

pub(super) fn span<'a>(walk: &mut Walk<'a>, element: Element<'a>, tag: Tag) -> bool {
    if walk.out.inline.in_code {
        return false;
    }
    if starts_own_box(walk, element, tag) {
        walk.out.inline.space();
    }
    let (mut is_block, mut is_icon, mut is_note) = (element.style("display") == Some("block"), false, false);
    for class in element.classes() {
        is_block |= matches!(class, "block" | "d-block");
        is_icon |= class.starts_with("material-icons") || class.starts_with("material-symbols");
        is_note |= matches!(class, "sidenote" | "marginnote");
        // A phrase for screen readers, but not the lone point of a price.
        is_note |= matches!(class, "sr-only" | "visually-hidden" | "screen-reader-text" | "v-visible-sr")
            && element.end() == element.id + 2
            && element.texts().any(|text| text.contains(char::is_alphabetic));
    }
    // An icon font draws its picture from a word, which is worth keeping only where it may be all there is.
    let is_decoration = is_icon
        && element.get(Key::AriaHidden) == Some("true")
        && element.parent().is_some_and(|it| it.tag() != Tag::A && !it.tag().is_cell());
    if is_icon || is_note {
        walk.out.inline.space();
        if !is_decoration {
            walk.children(element);
        }
        walk.out.inline.space();
        return true;
    }
    let marks = styled_marks(element) & if walk.out.heading.is_some() { !STRONG } else { !0 };
    let is_label = labels_what_follows(element);
    if tag == Tag::I || (marks == 0 && !is_block && !is_label) {
        return false;
    }
    walk.marked(marks, |walk| if is_block { walk.block(element) } else { walk.children(element) });
    if is_label {
        walk.out.inline.space();
    }
    true
}

/// A styled `Title:` whose margin is all that parts it from a capitalised value.
fn labels_what_follows(element: Element<'_>) -> bool {
    if element.end() != element.id + 2 || !element.has(Key::Class) {
        return false;
    }
    let is_name = |name: &str| name.starts_with(char::is_uppercase) && name.ends_with(char::is_lowercase);
    let tree = element.tree;
    let value = || (element.end()..tree.len()).take(4).find(|&id| tree.tag(id) == Tag::Text);
    element.texts().any(|text| text.strip_suffix(':').is_some_and(is_name))
        && value().is_some_and(|id| tree.text(id).starts_with(char::is_uppercase))
}

/// Word processors and rich-text editors write marks as styles.
fn styled_marks(element: Element<'_>) -> Marks {
    let Some(style) = element.get(Key::Style) else { return 0 };
    let is_bold = matches!(element.style("font-weight"), Some("bold" | "bolder" | "600" | "700" | "800" | "900"));
    let is_italic = element.style("font-style") == Some("italic");
    (Marks::from(is_bold) * STRONG)
        | (Marks::from(is_italic) * EMPHASIS)
        | (Marks::from(contains(style, "line-through")) * STRIKE)
}

/// Style sheets part a label from its value where the markup has no space. Spans also cut words and
/// prices into pieces, so only a join that no word would have counts.
fn starts_own_box(walk: &Walk<'_>, element: Element<'_>, tag: Tag) -> bool {
    let Some(before) = walk.out.inline.touching_text() else { return false };
    let Some(previous) = element.previous_sibling().filter(|it| it.end() == element.id) else { return false };
    if matches!(tag, Tag::Label | Tag::Time) || (element.has(Key::Title) && previous.has(Key::Title)) {
        return before.ends_with(|it: char| it.is_alphanumeric() || it == ':');
    }
    let tree = element.tree;
    let first = (element.id + 1..element.end()).take(8).find(|&id| tree.tag(id) == Tag::Text);
    let (mut end, mut start) = (before.chars().rev(), first.map_or("", |id| tree.text(id)).chars());
    let (Some(last), Some(next)) = (end.next(), start.next()) else { return false };
    let ends_word = (last.is_lowercase() || last == ':') && end.next().is_some_and(char::is_alphabetic);
    let starts_word = next.is_uppercase() && start.next().is_some_and(char::is_lowercase);
    let starts_value = next.is_ascii_digit() || "$€£¥".contains(next);
    (element.has(Key::Class) || previous.has(Key::Class))
        && ((ends_word && (starts_word || starts_value)) || (last.is_ascii_digit() && starts_word))
}
