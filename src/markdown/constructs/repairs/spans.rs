//! Inline elements whose meaning lies in their style: marks, and words that stand beside the text.

use super::boxes;
use crate::html::dom::{Element, Looks, Tag};
use crate::markdown::inline::{EMPHASIS, Marks, STRONG};
use crate::markdown::walk::Walk;

pub(crate) fn span<'a>(walk: &mut Walk<'a>, element: Element<'a>, tag: Tag) -> bool {
    if walk.out.inline.in_code {
        return false;
    }
    if boxes::starts_own_box(walk, element, tag) {
        walk.out.inline.space();
    }
    let looks = element.looks();
    // A phrase for screen readers, but not the lone point of a price.
    let is_phrase = || element.end() == element.id + 2 && element.texts().any(|it| it.contains(char::is_alphanumeric));
    if looks.has(Looks::SIDENOTE) || (looks.has(Looks::SPOKEN) && is_phrase()) {
        walk.out.inline.space();
        walk.children(element);
        walk.out.inline.part();
        return true;
    }
    // Word processors and rich-text editors write marks as styles.
    let is_bold = looks.has(Looks::BOLD) && walk.out.heading.is_none();
    let marks = (Marks::from(is_bold) * STRONG) | (Marks::from(looks.has(Looks::ITALIC)) * EMPHASIS);
    let is_label = boxes::labels_what_follows(element);
    if tag == Tag::I || (marks == 0 && !is_label) {
        return false;
    }
    walk.marked(marks, |walk| walk.children(element));
    if is_label {
        walk.out.inline.space();
    }
    true
}
