//! Dropping repeated blocks.

use std::collections::HashSet;

use super::{BlockId, Blocks, Document};

impl Document {
    /// Keeps the first of blocks that differ only in case and spacing. A heading and the block after it
    /// count as one. Short blocks, lone headings and code always stay. Also gives each block's new number.
    pub(crate) fn deduplicated(&self, min_length: usize) -> (Self, Vec<Option<BlockId>>) {
        let blocks = self.blocks();
        let mut seen = HashSet::new();
        let mut kept = Self::new(String::new(), Blocks::default());
        let mut numbers = vec![None; blocks.len()];
        let mut top_level = self.siblings(0..blocks.len()).peekable();
        while let Some(first) = top_level.next() {
            let is_heading = blocks[first].kind.is_heading();
            let body = top_level.next_if(|&next| is_heading && !blocks[next].kind.is_heading());
            let unit = first..blocks[body.unwrap_or(first)].after;
            let mut key = String::new();
            for word in self.source(unit.clone()).split_whitespace() {
                key.extend([if key.is_empty() { "" } else { " " }, word]);
            }
            let key = key.to_lowercase();
            let always_stays = (is_heading && body.is_none())
                || key.chars().count() < min_length
                || blocks[unit.clone()].iter().any(|block| block.kind.is_code());
            if always_stays || seen.insert(key) {
                let first = kept.blocks().len();
                for (old, new) in unit.clone().zip(first..) {
                    numbers[old] = Some(new);
                }
                kept.push_from(self, unit);
            }
        }
        (kept, numbers)
    }
}
