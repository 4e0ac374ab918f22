//! Recording the document's blocks as the writer lays them out.

use super::places::Claim;
use crate::base::meter::Meter;
use crate::html::dom::{NodeId, Tree};
use crate::markdown::document::{BlockId, BlockKind, Blocks, may_parse, parse_blocks};

/// What a block costs on the meter.
const BLOCK_UNITS: usize = 32;
/// A node gives an item and its paragraph at most. Only formulas, line breaks and rules make blocks out of one text, and
/// they may make one for each this many bytes of the cap. So the records never take much more memory than the tree.
const BLOCKS_PER_NODE: usize = 2;
const CAP_BYTES_PER_BLOCK: usize = 32;

/// A quote or an item is written only once it has content, and is recorded at that time too.
#[derive(Default)]
pub(super) struct Recorder {
    max_blocks: usize,
    pub(super) blocks: Blocks,
    /// The open containers that have no line yet, the outermost first.
    pub(super) pending: Vec<BlockKind>,
    pub(super) claims: Vec<Claim>,
    /// What no node has claimed yet: the first block that was not gathered as text, and additions past this number.
    pub(super) unclaimed: Option<BlockId>,
    claimed_additions: usize,
}

impl Recorder {
    pub(super) fn new(tree: &Tree) -> Self {
        Self { max_blocks: BLOCKS_PER_NODE * tree.len() + tree.meter.cap() / CAP_BYTES_PER_BLOCK, ..Self::default() }
    }

    /// Gives `node` what was written since the last claim, from block `first` if that is known. Text that is still
    /// being gathered will be the next block.
    pub(super) fn claim(&mut self, node: NodeId, first: Option<BlockId>, additions: usize, is_gathering: bool) {
        let begun = self.unclaimed.take();
        if std::mem::replace(&mut self.claimed_additions, additions) < additions || begun.is_some() {
            let last = self.blocks.len().saturating_sub(usize::from(!is_gathering));
            self.claims.push(Claim { node, first: first.or(begun).unwrap_or(last).min(last), last });
        }
    }

    pub(super) fn close(&mut self) {
        if self.pending.pop().is_none() {
            self.end_list();
            self.blocks.close();
        }
    }

    /// Records the pending containers, for a block whose first line is at `start`. With no blank line before it, an
    /// item belongs to the list of the one before.
    pub(super) fn start(&mut self, start: usize, is_tight: bool, meter: &Meter) {
        if !(is_tight && self.pending.first() == Some(&BlockKind::Item)) {
            self.end_list();
        }
        meter.charge(BLOCK_UNITS * (1 + self.pending.len()));
        if self.blocks.len() > self.max_blocks {
            meter.meet_cap();
        }
        for kind in self.pending.drain(..) {
            if kind == BlockKind::Item && self.blocks.open_kind() != Some(BlockKind::List) {
                self.blocks.open(BlockKind::List, start);
            }
            self.blocks.open(kind, start);
        }
    }

    /// Records the blocks of a rule's Markdown, whose lines start at `lines`.
    pub(super) fn parse(&mut self, markdown: &str, mut lines: impl Iterator<Item = usize>, meter: &Meter) {
        if may_parse(markdown, meter) {
            self.blocks.add_parsed(parse_blocks(markdown), markdown, lines);
        } else if let Some(start) = lines.next() {
            self.blocks.add(BlockKind::Other, start);
        }
    }

    /// A list stays open after an item, until something else is written.
    fn end_list(&mut self) {
        if self.blocks.open_kind() == Some(BlockKind::List) {
            self.blocks.close();
        }
    }
}
