//! The arena: one vector of nodes in document order, with ranges into one string.

use std::ops::Range;

use super::markup::{Span, StartTag};
use super::{Element, Key, Tag, references};
use crate::scan::Block;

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

/// A parsed page. Node zero is its `html` element.
#[derive(Default)]
pub(crate) struct Document {
    pub(super) nodes: Vec<Record>,
    pub(super) attributes: Vec<Attribute>,
    pub(super) strings: String,
    /// A bit for each tag that the page has.
    pub(super) tags: [u64; Tag::COUNT.div_ceil(64)],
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

    /// The size of all text and attributes.
    pub(crate) fn string_bytes(&self) -> usize {
        self.strings.len()
    }

    pub(crate) fn element(&self, id: NodeId) -> Element<'_> {
        Element { document: self, id }
    }

    pub(crate) fn tag(&self, id: NodeId) -> Tag {
        self.nodes[id].tag
    }

    pub(crate) fn has(&self, tag: Tag) -> bool {
        self.tags[tag as usize / 64] >> (tag as usize % 64) & 1 != 0
    }

    /// Every element with this tag, in document order.
    pub(crate) fn all(&self, tag: Tag) -> impl Iterator<Item = Element<'_>> {
        let nodes = if self.has(tag) { &self.nodes[..] } else { &[] };
        nodes.iter().enumerate().filter(move |(_, node)| node.tag == tag).map(|(id, _)| self.element(id))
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

    /// The same in blocks, the last padded with zeros.
    #[inline(always)]
    pub(crate) fn text_blocks(&self, id: NodeId) -> impl Iterator<Item = Block> {
        let Range { start, end } = self.nodes[id].range();
        // Reading on past the text's end and clearing the excess is faster than padding.
        (start..end).step_by(Block::SIZE).map(move |at| Block::at(self.strings.as_bytes(), at).first(end - at))
    }

    pub(super) fn value(&self, attribute: &Attribute) -> &str {
        self.strings.get(attribute.value_start as usize..attribute.value_end as usize).unwrap_or_default()
    }

    pub(super) fn name(&self, attribute: &Attribute) -> &str {
        let end = attribute.value_start as usize - usize::from(attribute.gap);
        match attribute.key {
            Key::Other => self.strings.get(end - usize::from(attribute.name_length)..end).unwrap_or_default(),
            key => key.name(),
        }
    }

    /// Makes room for the tree that most pages of this size have.
    pub(super) fn reserve(&mut self, page_bytes: usize) {
        self.strings.reserve(page_bytes / 2);
        self.nodes.reserve(page_bytes / 96);
        self.attributes.reserve(page_bytes / 96);
    }

    /// Stores an element's attributes, and gives its record's `start`, `length` and `keys`.
    #[inline(always)]
    pub(super) fn store_attributes(&mut self, element: StartTag<'_>) -> (u32, u32, u16) {
        let (start, spans, mut keys) = (self.attributes.len(), &element.spans.list, 0);
        if element.tag == Tag::Other {
            self.store_attribute(Key::TagName, "", |strings| push_lowercase(element.name, strings));
            keys = Key::TagName.bit();
        }
        let usable = spans.iter().filter(|span| span.name.len() <= usize::from(u8::MAX));
        match spans.first().zip(spans.last()) {
            None => {}
            // One copy serves them all, as they were written.
            Some((first, last)) if element.spans.are_plain => {
                let shift = self.strings.len().wrapping_sub(first.name.start);
                self.strings.push_str(&element.input[first.name.start..last.value.end]);
                for Span { key, name, value } in usable {
                    let [value_start, value_end] = [value.start, value.end].map(|at| at.wrapping_add(shift) as u32);
                    let (name_length, gap) = (name.len() as u8, (value.start - name.end) as u8);
                    self.attributes.push(Attribute { key: *key, name_length, gap, value_start, value_end });
                    keys |= key.bit();
                }
            }
            Some(_) => {
                for span in usable {
                    let value = |strings: &mut _| references::decode(&element.input[span.value.clone()], true, strings);
                    self.store_attribute(span.key, &element.input[span.name.clone()], value);
                    keys |= span.key.bit();
                }
            }
        }
        (start as u32, (self.attributes.len() - start) as u32, keys)
    }

    fn store_attribute(&mut self, key: Key, name: &str, write_value: impl FnOnce(&mut String)) {
        if key == Key::Other {
            push_lowercase(name, &mut self.strings);
        }
        let value_start = self.strings.len() as u32;
        write_value(&mut self.strings);
        let (name_length, value_end) = (name.len() as u8, self.strings.len() as u32);
        self.attributes.push(Attribute { key, name_length, gap: 0, value_start, value_end });
    }

    /// Bytes held on the heap.
    #[cfg(feature = "filter")]
    pub(super) fn memory(&self) -> usize {
        self.nodes.capacity() * size_of::<Record>()
            + self.attributes.capacity() * size_of::<Attribute>()
            + self.strings.capacity()
    }
}

fn push_lowercase(name: &str, strings: &mut String) {
    let start = strings.len();
    strings.push_str(name);
    strings[start..].make_ascii_lowercase();
}
