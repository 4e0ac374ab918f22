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
    /// Every node that is not withheld.
    pub(crate) fn all(tree: &Tree) -> Self {
        tree.screened.mask.clone().unwrap_or_else(|| Self(vec![Shown::Yes; tree.len()]))
    }

    pub(crate) fn get(&self, id: NodeId) -> Shown {
        self.0[id]
    }

    pub(crate) fn fill(&mut self, nodes: std::ops::Range<NodeId>, shown: Shown) {
        self.0[nodes].fill(shown);
    }

    /// Gives these nodes the verdicts of another mask.
    pub(crate) fn restore(&mut self, nodes: std::ops::Range<NodeId>, other: &Self) {
        self.0[nodes.clone()].copy_from_slice(&other.0[nodes]);
    }

    pub(crate) fn set(&mut self, id: NodeId, shown: Shown) {
        self.0[id] = shown;
    }
}
