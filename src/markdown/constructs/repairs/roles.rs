//! Headings, lists and tables that are built of `div`s and known by their ARIA roles.

use crate::html::dom::{Element, Key, Tag};
use crate::markdown::constructs::syntax::grid::table_part;
use crate::markdown::constructs::syntax::{list, table, text};
use crate::markdown::walk::Walk;

pub(crate) fn role<'a>(walk: &mut Walk<'a>, element: Element<'a>, _: Tag) -> bool {
    let is_item = |it: Element<'_>| it.role() == "listitem";
    match element.role() {
        "heading" if walk.out.heading.is_none() => {
            let level = element.integer("aria-level").unwrap_or(2).clamp(1, 6) as usize;
            text::heading(walk, element, [Tag::H1, Tag::H2, Tag::H3, Tag::H4, Tag::H5, Tag::H6][level - 1])
        }
        "list" if element.children().any(is_item) => list::list(walk, element, Tag::Ul),
        "listitem" if element.parent().is_some_and(|it| it.role() == "list") => list::item(walk, element, Tag::Li),
        "table" | "grid" => table::table(walk, element, Tag::Table),
        _ if !element.has(Key::Role) => false,
        _ => match table_part(element) {
            Some(tag) if tag.is_cell() && table::cell(walk, element, tag) => true,
            Some(_) => {
                walk.block(element);
                true
            }
            None => false,
        },
    }
}
