//! Which parts of a tree are written.

use super::NodeId;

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
pub(crate) struct Mask(pub(super) Vec<Shown>);

impl Mask {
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

/// What the operator said of one element. Inside it, a descendant's own directive takes over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Directive {
    Content,
    Keep,
    /// It is of a kind that is kept, such as every `nav`, which is no reason to show one that is hidden.
    KeepIfSeen,
    Remove,
}

/// What was found while the tree was whole, and could not be found again.
#[derive(Default)]
pub(crate) struct Screened {
    /// It leaves out what is withheld. `None` until the tree has been screened.
    pub(crate) mask: Option<Mask>,
    /// The submenus and dialogs that a control opens, in document order.
    pub(crate) pop_ups: Vec<NodeId>,
    /// In document order.
    pub(crate) directives: Vec<(NodeId, Directive)>,
    pub(crate) keeps_hidden: bool,
}
