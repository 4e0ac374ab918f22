//! Headings, quotes and breaks.

use super::link;
use crate::base::options::BulletChar;
use crate::html::dom::{Element, Tag};
use crate::markdown::document::BlockKind;
use crate::markdown::inline::STRONG;
use crate::markdown::walk::Walk;

pub(crate) fn heading<'a>(walk: &mut Walk<'a>, element: Element<'a>, tag: Tag) -> bool {
    walk.out.flush();
    walk.out.heading = tag.heading_level();
    let marks = if walk.out.in_cell() { STRONG } else { 0 };
    walk.marked(marks, |walk| match walk.state.card.take_if(|(_, heading)| *heading == element.id) {
        Some((card, _)) => link::around(walk, walk.job.tree.element(card), element),
        None => walk.children(element),
    });
    walk.out.flush();
    walk.out.heading = None;
    true
}

pub(crate) fn quote<'a>(walk: &mut Walk<'a>, element: Element<'a>, _: Tag) -> bool {
    let container = walk.out.open("> ", false);
    let list = walk.state.list.take();
    walk.children(element);
    walk.state.list = list;
    walk.out.close(container);
    true
}

pub(crate) fn thematic_break<'a>(walk: &mut Walk<'a>, _: Element<'a>, _: Tag) -> bool {
    walk.out.flush();
    if !walk.out.in_cell() {
        // Dashes would open front matter on the first line, and would swallow a `-` bullet before them.
        let dashes_mislead = match walk.out.at_container_start() {
            true => walk.job.options.bullet_char == BulletChar::Dash,
            false => walk.out.out.is_empty(),
        };
        walk.out.block(BlockKind::Other);
        walk.out.out.push(if dashes_mislead { "***" } else { "---" });
    }
    true
}

/// Two breaks in a row part paragraphs.
pub(crate) fn line_break(walk: &mut Walk<'_>) -> bool {
    if walk.out.heading.is_some() {
        walk.out.inline.space();
    } else if walk.out.inline.ends_with_break() {
        walk.out.flush();
    } else {
        walk.out.inline.line_break();
    }
    true
}
