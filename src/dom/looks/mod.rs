//! What an element's class and inline style say of how it is shown.
//!
//! No style sheet is read, so this is all that can be known. It is worked out once, as the element is stored, which
//! makes every later question a bit test, however long the attribute is and however many children ask about it.

mod classes;
mod style;

use std::ops::{BitOr, BitOrAssign, Range};

use super::tree::Attribute;
use super::{Element, Key, Tree};
use crate::scan;

/// A set of the constants below.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Looks(u32);

impl Looks {
    const NONE: Self = Self(0);
    /// Its style has `display: none`.
    pub(crate) const UNDISPLAYED: Self = Self(1);
    /// Its style has `visibility: hidden`.
    pub(crate) const INVISIBLE: Self = Self(1 << 1);
    /// Its style gives it no size, clips it away or moves it off the screen.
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

/// A node has one spare byte, which numbers its looks among the page's. Zero stands for none. Real pages have a few
/// dozen; on one that has more than a byte can number, the rest get this, and are worked out whenever they are needed.
const UNNUMBERED: u8 = u8::MAX;

/// The fragments by which a picture's address names the theme that it is for, in Material for MkDocs and on GitHub.
pub(crate) const THEME_FRAGMENTS: [(&str, Looks); 4] = [
    ("#only-light", Looks::PRIMARY),
    ("#only-dark", Looks::ALTERNATE),
    ("#gh-light-mode-only", Looks::PRIMARY),
    ("#gh-dark-mode-only", Looks::ALTERNATE),
];

const REMEMBERED_LISTS: usize = 256;

/// A page repeats its class lists, so the last ones are remembered by their place in the tree's string.
pub(super) struct Reader(Box<[(Range<u32>, Looks); REMEMBERED_LISTS]>);

impl Reader {
    pub(super) fn new() -> Self {
        Self(Box::new([const { (0..0, Looks::NONE) }; _]))
    }

    /// The number of the looks of the element whose attributes were stored last, from `start` on.
    #[inline]
    pub(super) fn number(&mut self, tree: &mut Tree, start: usize) -> u8 {
        let looks = read(tree, &tree.attributes[start..], |attribute, list| self.classes(tree, attribute, list));
        if looks == Looks::NONE {
            return 0;
        }
        let place = tree.looks.iter().position(|&known| known == looks).unwrap_or(tree.looks.len());
        if place == tree.looks.len() && place + 1 < usize::from(UNNUMBERED) {
            tree.looks.push(looks);
        }
        place as u8 + 1
    }

    fn classes(&mut self, tree: &Tree, attribute: &Attribute, list: &str) -> Looks {
        // Lists differ most at their two ends.
        let (bytes, edge) = (list.as_bytes(), list.len().min(7));
        let ends = scan::word(&bytes[..edge]) ^ scan::word(&bytes[bytes.len() - edge..]).rotate_left(29);
        let hash = (ends ^ bytes.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (known, looks) = &mut self.0[(hash >> 56) as usize];
        if tree.strings.as_bytes().get(known.start as usize..known.end as usize) != Some(bytes) {
            (*known, *looks) = (attribute.value_start..attribute.value_end, classes::read(list));
        }
        *looks
    }
}

#[inline(always)]
fn read(tree: &Tree, attributes: &[Attribute], mut classes: impl FnMut(&Attribute, &str) -> Looks) -> Looks {
    let mut looks = Looks::NONE;
    for attribute in attributes {
        match attribute.key {
            Key::Class => looks |= classes(attribute, tree.value(attribute)),
            Key::Style => looks |= style::read(tree.value(attribute)),
            Key::Src | Key::Href => {
                let address = tree.value(attribute);
                THEME_FRAGMENTS.iter().for_each(|&(end, theme)| looks |= theme.when(address.ends_with(end)));
            }
            _ => {}
        }
    }
    looks
}

impl Element<'_> {
    #[inline(always)]
    pub(crate) fn looks(self) -> Looks {
        match self.tree.nodes[self.id].looks {
            0 => Looks::NONE,
            number => self.tree.looks.get(usize::from(number) - 1).copied().unwrap_or_else(|| self.read_looks()),
        }
    }

    #[cold]
    fn read_looks(self) -> Looks {
        // Sorting out a byte of a class or a style takes this many times the work of reading it.
        const BYTE_UNITS: usize = 4;
        let attributes = self.searched();
        let bytes: usize = attributes.iter().map(|it| (it.value_end - it.value_start) as usize).sum();
        self.tree.meter.charge(BYTE_UNITS * bytes);
        read(self.tree, attributes, |_, list| classes::read(list))
    }
}
