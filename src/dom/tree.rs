//! The arena: one vector of nodes in document order, with ranges into one string.

use std::ops::Range;

use super::{Element, Key, Tag};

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

/// The name, unless it is a `Key`, and then the value stand together in `strings`.
#[derive(Clone, Copy)]
pub(super) struct Attribute {
    pub(super) key: Key,
    pub(super) name_length: u8,
    pub(super) value_start: u32,
    pub(super) value_end: u32,
}

/// A parsed page. Node zero is its `html` element.
#[derive(Default)]
pub(crate) struct Document {
    pub(super) nodes: Vec<Record>,
    pub(super) attributes: Vec<Attribute>,
    pub(super) strings: String,
    /// The page loads or configures MathJax or KaTeX, so its text may hold raw TeX.
    pub(crate) uses_tex: bool,
    /// Elements past `MAX_DEPTH` were flattened.
    pub(crate) too_deep: bool,
    /// Everything after `MAX_NODES` was left out.
    pub(crate) too_many_nodes: bool,
    /// The input is not text, so none of it was read.
    pub(crate) is_binary: bool,
}

impl Document {
    pub(crate) fn root(&self) -> Element<'_> {
        self.element(0)
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn element(&self, id: NodeId) -> Element<'_> {
        Element { document: self, id }
    }

    pub(crate) fn tag(&self, id: NodeId) -> Tag {
        self.nodes[id].tag
    }

    pub(crate) fn end(&self, id: NodeId) -> NodeId {
        self.nodes[id].end as usize
    }

    pub(crate) fn parent(&self, id: NodeId) -> NodeId {
        self.nodes[id].parent as usize
    }

    /// The content of a text node.
    pub(crate) fn text(&self, id: NodeId) -> &str {
        self.strings.get(self.nodes[id].range()).unwrap_or_default()
    }

    pub(super) fn value(&self, attribute: &Attribute) -> &str {
        self.strings.get(attribute.value_start as usize..attribute.value_end as usize).unwrap_or_default()
    }

    pub(super) fn name(&self, attribute: &Attribute) -> &str {
        let end = attribute.value_start as usize;
        match attribute.key {
            Key::Other => self.strings.get(end - usize::from(attribute.name_length)..end).unwrap_or_default(),
            key => key.name(),
        }
    }

    /// Bytes held on the heap.
    #[cfg(feature = "filter")]
    pub(super) fn memory(&self) -> usize {
        self.nodes.capacity() * size_of::<Record>()
            + self.attributes.capacity() * size_of::<Attribute>()
            + self.strings.capacity()
    }
}
