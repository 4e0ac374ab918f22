//! What a walk remembers of custom rules.

use std::collections::BTreeMap;

use super::rules::Verdict;
use crate::html::dom::{Matcher, NodeId};

/// What custom rules have said so far. Without it, each rule that converts its children and then
/// passes would double the work at every level of the tree.
#[derive(Default)]
pub(super) struct Memo {
    pub(super) matcher: Matcher,
    /// For each node, how many rules have been asked.
    pub(super) asked: Vec<u32>,
    /// The rule that took a node, and what it said.
    pub(super) verdicts: BTreeMap<NodeId, (usize, Verdict)>,
    pub(super) children: BTreeMap<NodeId, String>,
    /// Descendants that a template has placed elsewhere.
    pub(super) taken: Vec<NodeId>,
    /// Conversions under way. A rule may convert any element, so the tree's depth does not bound this.
    pub(super) nesting: usize,
    /// The size of the Markdown in `verdicts` and `children`.
    pub(super) kept_bytes: usize,
    /// The work on Markdown that was handed to rules after the conversion had stopped.
    pub(super) late_units: usize,
}
