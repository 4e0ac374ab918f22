//! Counting a text word by word, with a memo of the words' counts.
//!
//! The tokenizer splits text into pieces and looks each up in a table of megabytes. No piece reaches past the end of
//! a word or a number, so the text can be cut there first, and most of what lies between the cuts has been seen before.

use std::cell::RefCell;

use crate::scan::{Block, prefix_word};

/// Blocks overlap by a byte, since a cut depends on the bytes on both its sides.
const STRIDE: usize = Block::SIZE - 1;
/// How many bytes are cut into words at a time.
const BATCH_BYTES: usize = 64 * STRIDE;
const PAIRS: usize = 1 << 15;
const MAX_WORD_BYTES: usize = 15;

/// A word's bytes, padded, and then a last byte that holds its length and its count.
type Slot = [u64; 2];
/// Two slots for each hash, the newer first: 1 MiB.
type Memo = [[Slot; 2]; PAIRS];

thread_local! {
    static MEMO: RefCell<Option<Box<Memo>>> = RefCell::new(vec![[[0; 2]; 2]; PAIRS].try_into().ok());
}

/// The sum of `count` over the words of `text`. `count` must be cl100k_base's.
///
/// Finding the cuts, recalling words and counting new ones are separate loops. The first two then have next to no
/// branch to mispredict, so the processor waits for many slots at once.
pub(super) fn sum(text: &str, count: impl Fn(&str) -> usize) -> usize {
    MEMO.with_borrow_mut(|memo| {
        let Some(memo) = memo else { return count(text) };
        let (bytes, mut start, mut tokens) = (text.as_bytes(), 0, 0);
        let (mut ends, mut missed) = ([0; BATCH_BYTES + 4], vec![(0, 0); text.len().min(BATCH_BYTES) + 1]);
        for from in (0..text.len()).step_by(BATCH_BYTES) {
            let (words, mut misses) = (find_ends(&bytes[from..], &mut ends), 0);
            for end in ends[..words].iter().map(|&end| from + usize::from(end)) {
                let (key, pair) = locate(&bytes[start..], end - start);
                let known = recall(memo[pair][0], key) | recall(memo[pair][1], key);
                missed[misses] = (start, end);
                (start, tokens, misses) = (end, tokens + known, misses + usize::from(known == 0));
            }
            for &(start, end) in &missed[..misses] {
                let ((key, pair), counted) = (locate(&bytes[start..], end - start), count(&text[start..end]));
                if end - start <= MAX_WORD_BYTES && recall(memo[pair][0], key) == 0 {
                    // A word has no more tokens than bytes, so four bits hold its count.
                    memo[pair] = [[key[0], key[1] | (counted as u64) << 60], memo[pair][0]];
                }
                tokens += counted;
            }
        }
        tokens + count(&text[start..])
    })
}

/// Lists the cuts in the first batch of `bytes`, and gives their number.
#[inline(always)]
fn find_ends(bytes: &[u8], ends: &mut [u16; BATCH_BYTES + 4]) -> usize {
    let mut found = 0;
    for at in (0..bytes.len().min(BATCH_BYTES)).step_by(STRIDE) {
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
    let visible = block.within(b'!', b'~').bits();
    let before = |marks: u32| marks >> 1;
    letters & before(ascii & !letters)
        | digits & before(ascii & !digits)
        | visible & before(block.any_of(b" ").bits())
        | block.any_of(b"\n").bits() & before(visible)
}

/// The slot, with no count, of the first `length` bytes of `rest`, and its place. A word that is too long matches none.
#[inline(always)]
fn locate(rest: &[u8], length: usize) -> (Slot, usize) {
    let length = if length > MAX_WORD_BYTES { 0 } else { length };
    let low = prefix_word(rest, length);
    let high = prefix_word(rest.get(8..).unwrap_or_default(), length.saturating_sub(8)) | (length as u64) << 56;
    let hash = (low ^ high.wrapping_mul(0xd134_2543_de82_ef95)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ([low, high], (hash >> (64 - PAIRS.ilog2())) as usize)
}

/// The count in `slot` if it holds this word, or zero.
#[inline(always)]
fn recall(slot: Slot, key: Slot) -> usize {
    let is_same = (slot[0] ^ key[0]) | (slot[1] ^ key[1]) << 4 == 0;
    (slot[1] >> 60) as usize & usize::from(is_same).wrapping_neg()
}
