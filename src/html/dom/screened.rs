//! Taking out of the tree what no output may have.
//!
//! A mask binds only the readers that remember to ask it, and labels, fields and links are read from all over the tree.
//! So what is withheld is also erased, and a reader that never heard of it finds nothing. Every node keeps its number.

use super::{Key, NodeId, Screened, Shown, Tag, Tree};

impl Tree {
    pub(crate) fn is_withheld(&self, id: NodeId) -> bool {
        self.screened.mask.as_ref().is_some_and(|mask| mask.get(id) == Shown::No)
    }

    /// Erases all that the mask leaves out.
    pub(crate) fn withhold(&mut self, screened: Screened) {
        self.screened = screened;
        let mut id = 1;
        while id < self.len() {
            if self.is_withheld(id) {
                self.erase(id);
                id = self.end(id);
            } else {
                id += 1;
            }
        }
    }

    /// Leaves the bare tag, which still parts its neighbours and holds its place in a table, around empty texts.
    fn erase(&mut self, root: NodeId) {
        if self.is_declaration(root) {
            return;
        }
        // Backwards, so that each node's parent is still what it was.
        for id in (root + 1..self.end(root)).rev() {
            if self.is_declaration(id) {
                self.nodes[id].parent = root as u32;
                self.nodes[id].previous = 0;
            } else if !self.is_declaration(self.parent(id)) {
                let node = &mut self.nodes[id];
                node.tag = Tag::Text;
                node.keys = 0;
                node.start = 0;
                node.length = 0;
                node.parent = root as u32;
                node.end = id as u32 + 1;
            }
        }
        // The name of an unknown tag is its first attribute.
        let node = &mut self.nodes[root];
        node.keys &= Key::TagName.bit();
        node.length = u32::from(node.keys != 0);
        self.node_looks[root] = Default::default();
    }

    /// These are never shown, and speak for the page wherever they stand. React streams them in a hidden element.
    fn is_declaration(&self, id: NodeId) -> bool {
        let parent = || self.tag(self.parent(id));
        match self.tag(id) {
            Tag::Script | Tag::Link | Tag::Base => true,
            Tag::Title => parent() != Tag::Svg,
            // Microdata speaks for the item around it.
            Tag::Meta => parent() == Tag::Head || !self.element(id).has(Key::Itemprop),
            _ => false,
        }
    }
}
