//! Counting a text word by word, with a memo of the words' counts.
//!
//! The tokenizer splits text into pieces and looks each up in a table of megabytes. No piece reaches past the end of
//! a word or a number, so the text can be cut there first, and most of what lies between the cuts has been seen before.

use std::cell::RefCell;

use crate::scan::{Block, prefix_word};

const SLOT_BITS: u32 = 16;
/// A slot is a word's bytes, padded, and then a last byte that holds its length and its count.
const MAX_WORD_BYTES: usize = 15;

/// Blocks overlap by a byte, since a cut depends on the bytes on both its sides.
const STRIDE: usize = Block::SIZE - 1;
/// How many are cut at a time.
const BLOCKS: usize = 64;

type Slots = [[u64; 2]; 1 << SLOT_BITS];

thread_local! {
    /// 1 MiB. A word takes the slot of whichever had the same hash.
    static MEMO: RefCell<Option<Box<Slots>>> = RefCell::new(vec![[0; 2]; 1 << SLOT_BITS].try_into().ok());
}

/// The sum of `count` over the words of `text`. `count` must be cl100k_base's.
pub(super) fn sum(text: &str, count: impl Fn(&str) -> usize) -> usize {
    MEMO.with_borrow_mut(|memo| {
        let Some(slots) = memo else { return count(text) };
        let (mut start, mut tokens, mut ends) = (0, 0, [0; STRIDE * BLOCKS + Block::SIZE]);
        for from in (0..text.len()).step_by(STRIDE * BLOCKS) {
            let found = find_ends(&text.as_bytes()[from..], &mut ends);
            for end in ends[..found].iter().map(|&end| from + usize::from(end)) {
                tokens += recall(slots, &text.as_bytes()[start..], end - start, || count(&text[start..end]));
                start = end;
            }
        }
        tokens + count(&text[start..])
    })
}

/// Lists the cuts in the first blocks, and gives their number. With the list made first, the loop over the words has
/// no branch to mispredict, and the processor can wait for many slots at once.
#[inline(always)]
fn find_ends(bytes: &[u8], ends: &mut [u16; STRIDE * BLOCKS + Block::SIZE]) -> usize {
    let mut found = 0;
    for at in (0..bytes.len()).step_by(STRIDE).take(BLOCKS) {
        let mut cuts = cuts(Block::at(bytes, at));
        // Most blocks have four cuts or fewer. What is written past the last is overwritten or never read.
        loop {
            for _ in 0..4 {
                ends[found] = (at as u32 + 1 + cuts.trailing_zeros()) as u16;
                found += usize::from(cuts != 0);
                cuts &= cuts.wrapping_sub(1);
            }
            if cuts == 0 {
                break;
            }
        }
    }
    found
}

/// A bit for each byte after which a piece is sure to end. Only ASCII is judged.
#[inline(always)]
fn cuts(block: Block) -> u32 {
    let letters = (block.within(b'a', b'z') | block.within(b'A', b'Z')).bits();
    let (digits, ascii) = (block.within(b'0', b'9').bits(), block.within(0, 0x7f).bits());
    let (visible, spaces, breaks) =
        (block.within(b'!', b'~').bits(), block.any_of(b" ").bits(), block.any_of(b"\n").bits());
    let before = |marks: u32| marks >> 1;
    letters & before(ascii & !letters)
        | digits & before(ascii & !digits)
        | visible & before(spaces)
        | breaks & before(visible)
}

/// The count of the first `length` bytes of `rest`.
#[inline(always)]
fn recall(slots: &mut Slots, rest: &[u8], length: usize, count: impl FnOnce() -> usize) -> usize {
    if length > MAX_WORD_BYTES {
        return count();
    }
    let low = prefix_word(rest, length);
    let high = prefix_word(rest.get(8..).unwrap_or_default(), length.saturating_sub(8)) | (length as u64) << 56;
    let hash = (low ^ high.wrapping_mul(0xd134_2543_de82_ef95)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let slot = &mut slots[(hash >> (64 - SLOT_BITS)) as usize];
    if (slot[0] ^ low) | (slot[1] ^ high) << 4 != 0 {
        // A word has no more tokens than bytes, so four bits hold its count.
        *slot = [low, high | (count() as u64) << 60];
    }
    (slot[1] >> 60) as usize
}
