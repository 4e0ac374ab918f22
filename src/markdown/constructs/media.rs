//! Frames, video and audio, as links.

use super::link;
use super::list::integer;
use crate::dom::{Element, Key, Tag};
use crate::markdown::walk::Walk;

pub(super) fn media<'a>(walk: &mut Walk<'a>, element: Element<'a>, tag: Tag) -> bool {
    let sources = element.children().filter(|child| child.tag() == Tag::Source);
    let addresses = [element].into_iter().chain(sources).flat_map(|it| [it.attr("data-src"), it.get(Key::Src)]);
    let source =
        addresses.flatten().find(|url| !url.trim().is_empty() && walk.job.base.can_link(url, &element.tree.meter));
    let is_tracker =
        integer(element, "width").is_some_and(|it| it <= 1) && integer(element, "height").is_some_and(|it| it <= 1);
    let Some(source) = source.filter(|_| !is_tracker) else { return true };
    let label = link::label(element);
    walk.out.inline.space();
    if walk.job.options.links {
        let kind = match tag {
            Tag::Video => "Video",
            Tag::Audio => "Audio",
            _ => "Embedded content",
        };
        link::with_target(walk, source, |walk| walk.out.inline.text(label.as_deref().unwrap_or(kind)));
    } else {
        walk.out.inline.text(&label.unwrap_or_default());
    }
    walk.out.inline.space();
    true
}
