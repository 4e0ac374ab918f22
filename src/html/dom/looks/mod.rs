//! What an element's class and inline style say of how it is shown.
//!
//! No style sheet is read, so this is all that can be known. It is worked out when an element is first asked about,
//! which most never are. Every later question is a bit test, however long the attribute is and however many children ask.

mod classes;
mod style;

use std::ops::{BitOr, BitOrAssign};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Element, Key, NodeId};
use crate::base::scan;

/// A set of the constants below.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Looks(u32);

impl Looks {
    const NONE: Self = Self(0);
    /// Its style has `display: none`.
    pub(crate) const UNDISPLAYED: Self = Self(1);
    /// Its style has `visibility: hidden`.
    pub(crate) const INVISIBLE: Self = Self(1 << 1);
    /// Its style clips it away or moves it off the screen.
    pub(crate) const OUT_OF_SIGHT: Self = Self(1 << 2);
    /// Its style gives its letters no size. An element inside may give them one again.
    pub(crate) const NO_FONT: Self = Self(1 << 3);
    /// It is animated, so it may only be waiting to appear.
    pub(crate) const ANIMATED: Self = Self(1 << 4);
    /// It is meant for screen readers only.
    pub(crate) const SPOKEN: Self = Self(1 << 5);
    /// It is shown on a wide screen or in a light theme, and not otherwise.
    pub(crate) const PRIMARY: Self = Self(1 << 6);
    /// It is shown on a narrow screen or in a dark theme, and not otherwise.
    pub(crate) const ALTERNATE: Self = Self(1 << 7);
    /// It has lines of its own.
    pub(crate) const BLOCK: Self = Self(1 << 8);
    /// It shares its line, but stands apart from what is beside it.
    pub(crate) const BOX: Self = Self(1 << 9);
    /// Each of its children is a box, as in a flex or grid layout.
    pub(crate) const ROW: Self = Self(1 << 10);
    /// There is room between its children.
    pub(crate) const GAPS: Self = Self(1 << 11);
    pub(crate) const BOLD: Self = Self(1 << 12);
    pub(crate) const ITALIC: Self = Self(1 << 13);
    pub(crate) const STRUCK: Self = Self(1 << 14);
    /// It pops up over the words that it explains.
    pub(crate) const TOOLTIP: Self = Self(1 << 15);
    /// It stands in the margin.
    pub(crate) const SIDENOTE: Self = Self(1 << 16);
    /// It is a footnote or the mark of one.
    pub(crate) const FOOTNOTE: Self = Self(1 << 17);
    /// It is a control that a generator puts among the content, such as a link to edit a section.
    pub(crate) const TOOL: Self = Self(1 << 18);
    pub(crate) const ICON: Self = Self(1 << 19);
    /// It is an icon that a font draws from a word.
    pub(crate) const LIGATURE: Self = Self(1 << 20);
    pub(crate) const RATING: Self = Self(1 << 21);
    /// It is the part of a price after the decimal point.
    pub(crate) const CENTS: Self = Self(1 << 22);
    /// It is a list or an item whose depth is in its class or style, and not in its place in the tree.
    pub(crate) const DEPTH: Self = Self(1 << 23);
    /// It is the bullet or number of such an item, written out as text.
    pub(crate) const MARKER: Self = Self(1 << 24);
    /// It is a list of tasks, or a task.
    pub(crate) const TASK: Self = Self(1 << 25);
    /// It names a video service.
    pub(crate) const VIDEO: Self = Self(1 << 26);
    /// It is the source of a diagram, which a script would draw.
    pub(crate) const DIAGRAM: Self = Self(1 << 27);
    /// It lays out an equation and its number.
    pub(crate) const EQUATION: Self = Self(1 << 28);
    /// Its style gives it no height or no width, and cuts off what does not fit.
    pub(crate) const FLAT: Self = Self(1 << 29);
    /// A class says that it is not displayed, at any width and in any state.
    pub(crate) const OFF: Self = Self(1 << 30);

    /// Whether it has any of these.
    #[inline(always)]
    pub(crate) fn has(self, any: Self) -> bool {
        self.0 & any.0 != 0
    }

    fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }
}

impl BitOr for Looks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Looks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The fragments by which a picture's address names the theme that it is for, in Material for MkDocs and on GitHub.
pub(crate) const THEME_FRAGMENTS: [(&str, Looks); 4] = [
    ("#only-light", Looks::PRIMARY),
    ("#only-dark", Looks::ALTERNATE),
    ("#gh-light-mode-only", Looks::PRIMARY),
    ("#gh-dark-mode-only", Looks::ALTERNATE),
];

const REMEMBERED_LISTS: usize = 128;
/// Sorting out a byte of a class or a style takes this many times the work of reading it.
const BYTE_UNITS: usize = 4;
/// Marks a node's entry as one that has been worked out.
const KNOWN: u32 = 1 << 31;

/// The looks that have been worked out. As in the meter, the fields are atomic only so that `Element` stays `Sync`.
#[derive(Default)]
pub(super) struct KnownLooks {
    of_nodes: Vec<AtomicU32>,
    /// A page repeats its class lists. These are the last ones, each as an element that has it and the list's looks.
    of_lists: Vec<[AtomicU32; 2]>,
}

impl KnownLooks {
    pub(super) fn new(nodes: usize) -> Self {
        Self {
            of_nodes: (0..nodes).map(|_| AtomicU32::default()).collect(),
            of_lists: (0..REMEMBERED_LISTS).map(|_| Default::default()).collect(),
        }
    }

    pub(super) fn forget(&mut self, id: NodeId) {
        self.of_nodes[id] = AtomicU32::default();
    }
}

impl Element<'_> {
    #[inline(always)]
    pub(crate) fn looks(self) -> Looks {
        match self.tree.looks.of_nodes.get(self.id).map_or(0, |known| known.load(Relaxed)) {
            0 => self.read_looks(),
            known => Looks(known & !KNOWN),
        }
    }

    /// Whether its style gives it any of these looks, which no class may give. Few elements have a style.
    #[inline(always)]
    pub(in crate::html) fn is_styled(self, any: Looks) -> bool {
        self.has(Key::Style) && self.looks().has(any)
    }

    #[inline(never)]
    fn read_looks(self) -> Looks {
        let mut looks = self.get(Key::Class).map_or(Looks::NONE, |list| self.class_looks(list));
        if let Some(style) = self.get(Key::Style) {
            self.tree.meter.charge(BYTE_UNITS * style.len());
            looks |= style::read(style);
        }
        for address in [Key::Src, Key::Href].into_iter().filter_map(|key| self.get(key)) {
            THEME_FRAGMENTS.iter().for_each(|&(end, theme)| looks |= theme.when(address.ends_with(end)));
        }
        if let Some(known) = self.tree.looks.of_nodes.get(self.id) {
            known.store(looks.0 | KNOWN, Relaxed);
        }
        looks
    }

    fn class_looks(self, list: &str) -> Looks {
        // Lists differ most at their two ends.
        let (bytes, edge) = (list.as_bytes(), list.len().min(7));
        let ends = scan::word(&bytes[..edge]) ^ scan::word(&bytes[bytes.len() - edge..]).rotate_left(29);
        let hash = (ends ^ bytes.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = (hash >> (u64::BITS - REMEMBERED_LISTS.ilog2())) as usize;
        let Some([holder, looks]) = self.tree.looks.of_lists.get(place) else { return classes::read(list) };
        let other = self.tree.element(holder.load(Relaxed) as usize);
        if other.id == 0 || !other.has_value(Key::Class, list) {
            self.tree.meter.charge(BYTE_UNITS * list.len());
            holder.store(self.id as u32, Relaxed);
            looks.store(classes::read(list).0, Relaxed);
        }
        Looks(looks.load(Relaxed))
    }
}
