//! Finished Markdown, with the blocks that it is made of.
//!
//! The writer records blocks as it goes, and Markdown from anywhere else gets them from one pass of a parser. Whatever
//! picks from a page or cuts it reads these blocks, and so cannot mistake a line of code for a heading.

mod blocks;
mod dedup;
mod parse;
mod prefixes;
mod weight;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use blocks::{Block, BlockId, BlockKind, Blocks};
pub(crate) use parse::{blocks as parse_blocks, events, may_parse};
use serde::{Deserialize, Serialize};

use crate::base::meter::Meter;

/// A name that the page gives to some of the blocks.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) blocks: Range<BlockId>,
}

/// Its stored form is the blocks and their names. Whoever stores it keeps the text beside them.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Document {
    /// Front matter, if there is any, and then the body. Answers hold it too, so that none needs a copy.
    #[serde(skip)]
    text: Arc<String>,
    body_start: usize,
    /// Absent until the first use, for Markdown that we did not write.
    #[serde(with = "blocks::stored")]
    blocks: OnceLock<Vec<Block>>,
    /// Where the page's fragments lead, and what its menus are called. Both are recorded only for a view.
    pub(crate) anchors: Vec<Named>,
    pub(crate) regions: Vec<Named>,
    /// For each block, the tokens of the body before it, and then those of the whole body.
    #[serde(skip)]
    tokens_before: OnceLock<Vec<usize>>,
}

impl Document {
    /// A body whose blocks were recorded as it was written.
    pub(crate) fn new(text: String, blocks: Blocks) -> Self {
        Self { text: text.into(), blocks: blocks.finish().into(), ..Self::default() }
    }

    /// Markdown from elsewhere. It is parsed only if its blocks are asked for.
    pub(crate) fn unparsed(text: String, body_start: usize) -> Self {
        Self { text: text.into(), body_start, ..Self::default() }
    }

    /// Gives a stored document its text back. `None` if the two do not belong together.
    pub(crate) fn with_text(self, text: Arc<String>) -> Option<Self> {
        let body = text.get(self.body_start..)?;
        let blocks = self.blocks.get().map_or(&[][..], Vec::as_slice);
        let is_within = |named: &Named| !named.blocks.is_empty() && named.blocks.end <= blocks.len();
        let are_its_own = blocks.is_sorted_by_key(|block| block.start)
            && blocks.iter().all(|block| body.is_char_boundary(block.start))
            && self.anchors.iter().chain(&self.regions).all(is_within);
        are_its_own.then_some(Self { text, ..self })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_text(self) -> String {
        Arc::unwrap_or_clone(self.text)
    }

    pub(crate) fn shared_text(&self) -> Arc<String> {
        Arc::clone(&self.text)
    }

    /// The memory that it takes.
    pub(crate) fn size(&self) -> usize {
        let names = self.anchors.iter().chain(&self.regions).map(|named| size_of::<Named>() + named.name.capacity());
        let blocks = self.blocks.get().map_or(0, |blocks| blocks.capacity() * size_of::<Block>());
        self.text.capacity() + blocks + names.sum::<usize>()
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        Arc::make_mut(&mut self.text).shrink_to_fit();
        self.edit_blocks(Vec::shrink_to_fit);
        self.anchors.shrink_to_fit();
        self.regions.shrink_to_fit();
    }

    pub(crate) fn front_matter(&self) -> &str {
        &self.text[..self.body_start]
    }

    pub(crate) fn body(&self) -> &str {
        &self.text[self.body_start..]
    }

    /// Puts the body between front matter and a `closing` that is a line break and a paragraph. Each may be empty.
    pub(crate) fn enclose(&mut self, front_matter: &str, closing: &str) {
        if !closing.is_empty() {
            self.add_block(BlockKind::Paragraph, self.body().len() + 1);
        } else if front_matter.is_empty() {
            return;
        }
        self.text = [front_matter, self.body(), closing].concat().into();
        self.body_start = front_matter.len();
    }

    /// Every block, each container before what it holds.
    pub(crate) fn blocks(&self) -> &[Block] {
        self.blocks.get_or_init(|| parse::blocks(self.body()).finish())
    }

    /// Finds the blocks now, if they are not known and `meter` can spare it. Otherwise the body is a single block.
    pub(crate) fn find_blocks(&self, meter: &Meter) {
        self.blocks.get_or_init(|| {
            let is_parsed = self.body().is_empty() || may_parse(self.body(), meter);
            if is_parsed { parse::blocks(self.body()) } else { parse::one_block() }.finish()
        });
    }

    /// Whether the body was too much for the parser, so that nothing is known of its headings.
    pub(crate) fn is_opaque(&self) -> bool {
        matches!(self.blocks(), [Block { kind: BlockKind::Other, .. }]) && self.body().len() > parse::MIN_MARKUP_BYTES
    }

    /// The first block of the run, the one after all that it holds, and so on.
    pub(crate) fn siblings(&self, run: Range<BlockId>) -> impl Iterator<Item = BlockId> {
        let blocks = self.blocks();
        let within = move |id: BlockId| (id < run.end).then_some(id);
        std::iter::successors(within(run.start), move |&id| within(blocks[id].after))
    }

    /// A block and all that it holds.
    pub(crate) fn whole(&self, id: BlockId) -> Range<BlockId> {
        id..self.blocks()[id].after
    }

    /// Where a block starts in the body. One past the last block is the body's end.
    pub(crate) fn start(&self, id: BlockId) -> usize {
        self.blocks().get(id).map_or(self.body().len(), |block| block.start)
    }

    /// The lines of a run of blocks as they stand, with their prefixes and with the blank lines after them.
    pub(crate) fn source(&self, run: Range<BlockId>) -> &str {
        &self.body()[self.start(run.start)..self.start(run.end)]
    }

    /// The tokens of a run's [`source`](Self::source). The first call counts each block, once.
    pub(crate) fn tokens(&self, run: Range<BlockId>, count: &dyn Fn(&str) -> usize) -> usize {
        let before = self.tokens_before.get_or_init(|| {
            let own_lines = (0..self.blocks().len()).map(|id| self.source(id..id + 1));
            let sums = own_lines.scan(0, |sum, lines| {
                *sum += if lines.is_empty() { 0 } else { count(lines) };
                Some(*sum)
            });
            [0].into_iter().chain(sums).collect()
        });
        before[run.end] - before[run.start]
    }

    /// Adds Markdown of one block at the body's end, after a blank line.
    pub(crate) fn push(&mut self, kind: BlockKind, markdown: &str) {
        let start = self.part_from_last();
        Arc::make_mut(&mut self.text).extend([markdown, "\n"]);
        self.add_block(kind, start);
    }

    fn add_block(&mut self, kind: BlockKind, start: usize) {
        self.edit_blocks(|blocks| blocks.push(Block { kind, start, container: None, after: blocks.len() + 1 }));
    }

    /// Adds a run of another document's sibling blocks at the body's end, after a blank line and out of their containers.
    pub(crate) fn push_from(&mut self, from: &Self, run: Range<BlockId>) {
        self.blocks();
        let mut start = self.part_from_last();
        let bare = from.bare(run.clone());
        Arc::make_mut(&mut self.text).extend([&bare, "\n"]);
        // Prefixes are gone but lines are not, so each block starts as many lines down as it did.
        let mut lines = bare.split_inclusive('\n');
        self.edit_blocks(|blocks| {
            let first = blocks.len();
            for id in run.clone() {
                let Block { kind, container, after, .. } = from.blocks()[id];
                let container = container.and_then(|id| id.checked_sub(run.start)).map(|index| first + index);
                blocks.push(Block { kind, start, container, after: first + after - run.start });
                let own = memchr::memchr_iter(b'\n', from.source(id..id + 1).as_bytes()).count();
                start += lines.by_ref().take(own).map(str::len).sum::<usize>();
            }
        });
    }

    /// Leaves a blank line after the last block, and gives the place in the body for the next.
    fn part_from_last(&mut self) -> usize {
        if !self.body().is_empty() {
            let gap = if self.text.ends_with('\n') { "\n" } else { "\n\n" };
            Arc::make_mut(&mut self.text).push_str(gap);
        }
        self.body().len()
    }

    fn edit_blocks(&mut self, edit: impl FnOnce(&mut Vec<Block>)) {
        self.tokens_before.take();
        self.blocks.get_mut().map(edit);
    }
}

#[cfg(test)]
mod tests;
