//! Which parts of a tree are written.

use super::{NodeId, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shown {
    Yes,
    /// Neither the node nor anything inside it.
    No,
    /// Its children only: the element itself is page layout, or a `noscript` that is being read.
    ContentOnly,
}

/// A verdict on each node of one document.
#[derive(Clone)]
pub(crate) struct Mask(Vec<Shown>);

impl Mask {
    pub(crate) fn all(tree: &Tree) -> Self {
        Self(vec![Shown::Yes; tree.len()])
    }

    pub(crate) fn get(&self, id: NodeId) -> Shown {
        self.0[id]
    }

    pub(crate) fn fill(&mut self, nodes: std::ops::Range<NodeId>, shown: Shown) {
        self.0[nodes].fill(shown);
    }

    pub(crate) fn set(&mut self, id: NodeId, shown: Shown) {
        self.0[id] = shown;
    }
}
