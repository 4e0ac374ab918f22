//! The arena: one vector of nodes in document order, with ranges into one string.

use std::ops::Range;

use super::looks::KnownLooks;
use super::record::{Attribute, Record};
use super::{Key, NodeId, Screened, Tag};
use crate::base::meter::Meter;
use crate::base::scan::Block;

/// A parsed page. Node zero is its `html` element.
pub(crate) struct Tree {
    pub(super) nodes: Vec<Record>,
    pub(super) attributes: Vec<Attribute>,
    pub(super) strings: String,
    pub(super) looks: KnownLooks,
    pub(crate) screened: Screened,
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
    /// Charged for every node visited and every byte handed out.
    pub(crate) meter: Meter,
}

impl Default for Tree {
    /// An empty tree, which cannot be read until the parser gives it a meter.
    fn default() -> Self {
        Self {
            nodes: Vec::new(),
            attributes: Vec::new(),
            strings: String::new(),
            looks: KnownLooks::default(),
            screened: Screened::default(),
            tags: Default::default(),
            uses_tex: false,
            too_deep: false,
            too_many_nodes: false,
            is_binary: false,
            meter: Meter::spent(),
        }
    }
}

impl Tree {
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The size of all text and attributes.
    pub(crate) fn string_bytes(&self) -> usize {
        self.strings.len()
    }

    pub(crate) fn tag(&self, id: NodeId) -> Tag {
        self.nodes[id].tag
    }

    pub(crate) fn has(&self, tag: Tag) -> bool {
        self.tags[tag as usize / 64] >> (tag as usize % 64) & 1 != 0
    }

    /// Where a word stands in any text or attribute. For a rare word, one search of the whole page is far faster than
    /// one of each element's attributes.
    pub(crate) fn places_of(&self, word: &str) -> Vec<u32> {
        let places = memchr::memmem::find_iter(self.strings.as_bytes(), word);
        places.take_while(|_| self.meter.read(word.len())).map(|at| at as u32).collect()
    }

    pub(crate) fn end(&self, id: NodeId) -> NodeId {
        self.nodes[id].end as usize
    }

    pub(crate) fn parent(&self, id: NodeId) -> NodeId {
        self.nodes[id].parent as usize
    }

    /// The content of a text node.
    pub(crate) fn text(&self, id: NodeId) -> &str {
        self.read(self.nodes[id].range())
    }

    /// The same in blocks, the last padded with zeros.
    #[inline(always)]
    pub(crate) fn text_blocks(&self, id: NodeId) -> impl Iterator<Item = Block> {
        let Range { start, end } = self.nodes[id].range();
        // Reading on past the text's end and clearing the excess is faster than padding.
        (start..end).step_by(Block::SIZE).map(move |at| Block::at(self.strings.as_bytes(), at).first(end - at))
    }

    pub(super) fn value(&self, attribute: &Attribute) -> &str {
        self.read(attribute.value_start as usize..attribute.value_end as usize)
    }

    /// Whoever is handed a text may read all of it, so all of it is charged. Past the meter, every text is empty.
    #[inline]
    fn read(&self, bytes: Range<usize>) -> &str {
        self.strings.get(bytes).filter(|text| self.meter.read(text.len())).unwrap_or_default()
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

    /// Bytes held on the heap.
    pub(super) fn memory(&self) -> usize {
        self.nodes.capacity() * size_of::<Record>()
            + self.attributes.capacity() * size_of::<Attribute>()
            + self.strings.capacity()
    }
}
