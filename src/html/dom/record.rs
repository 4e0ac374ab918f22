//! What the arena stores of a node and of an attribute.

use std::ops::Range;

use super::{Key, Tag};

/// A node's place in document order. A subtree is the range from its root to its `end`.
pub(crate) type NodeId = usize;

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub(super) tag: Tag,
    /// The bits of the `Key`s among its attributes.
    pub(super) keys: u16,
    pub(super) parent: u32,
    /// The element before it under the same parent, or zero.
    pub(super) previous: u32,
    /// Its place among its parent's elements.
    pub(super) index: u32,
    /// One past its last descendant.
    pub(super) end: u32,
    /// Where its attributes start in `attributes` or, for text, its bytes in `strings`.
    pub(super) start: u32,
    pub(super) length: u32,
}

impl Record {
    pub(super) fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }
}

/// Its name stands in `strings` just before its value.
#[derive(Clone, Copy)]
pub(super) struct Attribute {
    pub(super) key: Key,
    pub(super) name_length: u8,
    /// The bytes between the two.
    pub(super) gap: u8,
    pub(super) value_start: u32,
    pub(super) value_end: u32,
}
