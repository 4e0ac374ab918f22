//! Misnested formatting, as in `<b><p>one</b> two` and `<p><b>one<p>two`: the standard's adoption agency, and its
//! reconstruction of the formatting that another element's end cut short.
//!
//! Both copy elements. A copy shares its attributes with the original, but later stages read them again for each one,
//! so copying has an allowance. Past it, formatting ends with the block in which it is cut.

use super::{Builder, MAX_WRAPPER_DEPTH};
use crate::html::dom::nesting::Open;
use crate::html::dom::tree::Record;

/// The most open elements that one end tag rearranges.
const MAX_ADOPTED: usize = 16;
/// Copies may cost this many bytes, and as many again as the page's text and attributes have.
const FREE_COPY_BYTES: usize = 64 * 1024;
/// What a copy costs besides the bytes of its attributes.
const ELEMENT_BYTES: usize = 16;

impl Builder {
    /// Reopens the interrupted formatting, before text or an inline element.
    #[inline]
    pub(super) fn reopen_formatting(&mut self) {
        if self.formatting.interrupted.len() > self.formatting.floor {
            for open in self.formatting.interrupted.split_off(self.formatting.floor) {
                if self.stack.open.len() < MAX_WRAPPER_DEPTH && self.may_copy() {
                    self.open_copy(open);
                }
            }
        }
    }

    /// Ends the formatting element at `depth`. Each block that is open inside it moves out of it, and what that block
    /// holds so far is wrapped in a copy of it.
    pub(super) fn end_formatting(&mut self, depth: usize) {
        let block = self.stack.block();
        if block < depth || self.stack.open[depth].ended || block - depth > MAX_ADOPTED || !self.may_copy() {
            self.stack.open[depth].ended = true;
            return self.close_inline(depth);
        }
        self.close_to(block + 1);
        let Some(opens) = self.stack.open.get(depth..).map(<[Open]>::to_vec) else { return };
        while self.stack.open.len() > depth {
            self.stack.pop();
        }
        let Some((formatting, inner)) = opens.split_first() else { return };
        self.has_moved_nodes = true;
        for &open in inner {
            if open.tag.is_block() {
                // The block's record already holds the content, so it becomes the wrapper, and the block is made anew.
                let parent = self.open_copy(open);
                self.tree.nodes[open.id as usize] = Record { parent, ..self.copy(formatting.id) };
            } else if open.tag.is_formatting() && !open.ended {
                self.open_copy(open);
            }
        }
    }

    fn may_copy(&mut self) -> bool {
        self.formatting.copied_bytes < FREE_COPY_BYTES + self.tree.strings.len() && !self.is_full()
    }

    /// An element's record, charged to the allowance.
    fn copy(&mut self, id: u32) -> Record {
        let record = self.tree.nodes[id as usize];
        let attributes = &self.tree.attributes[record.range()];
        let values =
            attributes.first().zip(attributes.last()).map_or(0, |(one, last)| last.value_end - one.value_start);
        self.formatting.copied_bytes += ELEMENT_BYTES + attributes.len() + values as usize;
        record
    }

    fn open_copy(&mut self, open: Open) -> u32 {
        let record = self.copy(open.id);
        self.open_record(record, open, false)
    }
}
