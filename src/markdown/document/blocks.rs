//! A document's blocks: a tree in one vector, in the order of the text.

use serde::{Deserialize, Serialize};

pub(crate) type BlockId = usize;

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BlockKind {
    List,
    Item,
    Quote,
    Paragraph,
    /// With its level, from 1.
    Heading(u8),
    Fenced,
    Indented,
    Table,
    /// The targets of reference links, one on each line.
    Definitions,
    /// A thematic break, HTML, or Markdown past the parser's limits. Nothing is known of its inside.
    Other,
}

impl BlockKind {
    pub(crate) fn is_heading(self) -> bool {
        matches!(self, Self::Heading(_))
    }

    pub(crate) fn is_code(self) -> bool {
        matches!(self, Self::Fenced | Self::Indented)
    }
}

/// A block is whole lines, and reaches to the start of the block `after` it. So the blocks cover all of the body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub(crate) kind: BlockKind,
    /// Where its first line starts in the body. A container and its first block share that line.
    pub(crate) start: usize,
    /// The list, item or quote that holds it.
    pub(crate) container: Option<BlockId>,
    /// The first block that is not inside it.
    pub(crate) after: BlockId,
}

/// Blocks being recorded.
#[derive(Default)]
pub(crate) struct Blocks {
    all: Vec<Block>,
    /// The innermost open container.
    open: Option<BlockId>,
}

impl Blocks {
    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// Records a block in the open container.
    pub(crate) fn add(&mut self, kind: BlockKind, start: usize) {
        self.all.push(Block { kind, start, container: self.open, after: self.all.len() + 1 });
    }

    /// Records a container, which holds all that is recorded until it is closed.
    pub(crate) fn open(&mut self, kind: BlockKind, start: usize) {
        self.add(kind, start);
        self.open = Some(self.all.len() - 1);
    }

    pub(crate) fn close(&mut self) {
        if let Some(id) = self.open {
            self.all[id].after = self.all.len();
            self.open = self.all[id].container;
        }
    }

    pub(crate) fn open_kind(&self) -> Option<BlockKind> {
        self.open.map(|id| self.all[id].kind)
    }

    /// Records the `parsed` blocks of Markdown that a rule wrote. `lines` gives where each of its lines starts in the
    /// body, and ends early if not all of them were written.
    pub(crate) fn add_parsed(&mut self, parsed: Self, markdown: &str, mut lines: impl Iterator<Item = usize>) {
        let outer = self.open;
        let first = self.all.len();
        let mut read = 0;
        let mut line = lines.next();
        for block in parsed.finish() {
            let skipped = memchr::memchr_iter(b'\n', &markdown.as_bytes()[read..block.start]).count();
            read = block.start;
            line = skipped.checked_sub(1).map_or(line, |more| lines.nth(more));
            let Some(start) = line else { break };
            self.close_to(block.container.map(|id| first + id).or(outer));
            self.open(block.kind, start);
        }
        self.close_to(outer);
    }

    fn close_to(&mut self, container: Option<BlockId>) {
        while self.open > container {
            self.close();
        }
    }

    pub(super) fn finish(mut self) -> Vec<Block> {
        self.close_to(None);
        self.all
    }
}

/// The stored form: each block's kind, start and container.
pub(super) mod stored {
    use std::sync::OnceLock;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Block, BlockId, BlockKind, Blocks};

    type Row = (BlockKind, usize, Option<BlockId>);

    pub(crate) fn serialize<S: Serializer>(blocks: &OnceLock<Vec<Block>>, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = |all: &Vec<Block>| all.iter().map(|it| (it.kind, it.start, it.container)).collect::<Vec<Row>>();
        blocks.get().map(rows).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<OnceLock<Vec<Block>>, D::Error> {
        let Some(rows) = Option::<Vec<Row>>::deserialize(deserializer)? else { return Ok(OnceLock::new()) };
        let mut blocks = Blocks::default();
        for (kind, start, container) in rows {
            blocks.close_to(container);
            blocks.open(kind, start);
        }
        Ok(blocks.finish().into())
    }
}
