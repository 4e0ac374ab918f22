//! Looking a name up in a fixed list, by a perfect hash that the compiler finds.
//!
//! A `match` on strings compiles to a tree of comparisons, nearly every one of which is mispredicted.

use super::{prefix_word, word};

/// `SLOTS` is a power of two, and about an eighth of the square of the number of names, or the search is long.
pub(crate) struct Names<const SLOTS: usize> {
    names: &'static [&'static [u8]],
    /// The `word` of each name.
    words: [u64; 256],
    multiplier: u64,
    /// Indices into `names`.
    slots: [u8; SLOTS],
}

impl<const SLOTS: usize> Names<SLOTS> {
    /// Empty names are placeholders, and the first must be one. Two of a length must differ in their first eight bytes.
    pub(crate) const fn new(names: &'static [&'static [u8]]) -> Self {
        let mut table = Self { names, words: [0; 256], multiplier: 0x9e37_79b9_7f4a_7c15, slots: [0; _] };
        let mut index = 0;
        while index < names.len() {
            table.words[index] = word(names[index]);
            let slot = table.slot(table.words[index], names[index].len());
            if names[index].is_empty() {
                index += 1;
            } else if table.slots[slot] == 0 {
                table.slots[slot] = index as u8;
                index += 1;
            } else {
                table.multiplier = table.multiplier.wrapping_mul(0xd134_2543_de82_ef95);
                table.slots = [0; _];
                index = 0;
            }
        }
        table
    }

    #[inline(always)]
    const fn slot(&self, word: u64, length: usize) -> usize {
        ((word ^ length as u64).wrapping_mul(self.multiplier) >> (64 - SLOTS.ilog2())) as usize
    }

    /// The index of the name that is the first `length` bytes of `source`, or zero.
    #[inline(always)]
    pub(crate) fn index(&self, source: &[u8], length: usize) -> usize {
        let word = prefix_word(source, length);
        let index = usize::from(self.slots[self.slot(word, length)]);
        let is_same = |name: &&[u8]| name.len() == length && (length <= 8 || source.starts_with(name));
        if self.words[index] == word && self.names.get(index).is_some_and(is_same) { index } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn only_a_whole_name_matches() {
        static NAMES: Names<8> = Names::new(&[b"", b"a", b"figure", b"figcaption"]);
        let index = |name: &str| NAMES.index(format!("{name}>rest of the page").as_bytes(), name.len());
        assert_eq!(["a", "figure", "figcaption"].map(index), [1, 2, 3]);
        assert_eq!(["", "a\0", "fig", "figures", "figcaptioN"].map(index), [0; 5]);
    }
}
