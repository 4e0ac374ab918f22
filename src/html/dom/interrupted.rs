//! The formatting elements that another element's end cut short, and that wait to be reopened.

use super::Tag;
use super::nesting::Open;

/// The most formatting elements that wait to be reopened. The outermost are forgotten first.
const MAX_INTERRUPTED: usize = 6;

#[derive(Default)]
pub(super) struct Formatting {
    /// Elements that were closed without their end tags, outermost first.
    pub(super) interrupted: Vec<Open>,
    /// Those before this place belong outside the open cell or other scope, and wait for its end.
    pub(super) floor: usize,
    outer_floors: Vec<usize>,
    pub(super) copied_bytes: usize,
}

impl Formatting {
    #[inline]
    pub(super) fn opened(&mut self, tag: Tag) {
        if confines_formatting(tag) {
            self.outer_floors.push(std::mem::replace(&mut self.floor, self.interrupted.len()));
        }
    }

    #[inline]
    pub(super) fn closed(&mut self, open: Open) {
        if confines_formatting(open.tag) {
            self.interrupted.truncate(self.floor);
            self.floor = self.outer_floors.pop().unwrap_or_default();
        } else if open.tag.is_formatting() && !open.ended && self.interrupted.len() - self.floor < MAX_INTERRUPTED {
            self.interrupted.insert(self.floor, open);
        }
    }

    /// Whether an end `tag` belongs to an interrupted element, which is then not reopened.
    #[inline]
    pub(super) fn cancel(&mut self, tag: Tag) -> bool {
        let place = self.interrupted[self.floor..].iter().rposition(|open| open.tag == tag);
        place.map(|place| self.interrupted.remove(self.floor + place)).is_some()
    }
}

fn confines_formatting(tag: Tag) -> bool {
    tag.is_scope() && tag != Tag::Table
}
