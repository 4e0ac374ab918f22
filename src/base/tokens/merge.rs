//! Byte-pair merging that only counts. Its cost for each byte hardly depends on the text, where that of a general
//! tokenizer is many times higher on text that it has not seen.

use wide::i32x4;

use super::vocabulary::{NO_RANK, Vocabulary};

const PLACE_BITS: u32 = 14;
/// The longest piece that is counted exactly: a run of letters, of white space or of punctuation.
const MAX_PIECE_BYTES: usize = 1 << PLACE_BITS;
/// A longer one is counted in slices, which can add a token for each cut.
pub(super) const SLICE_BYTES: usize = FAN * FAN;
const FAN: usize = 16;
/// Keys from this one up stand for no merge.
const NONE: i32 = (NO_RANK << PLACE_BITS) as i32;

pub(super) struct Merger {
    vocabulary: &'static Vocabulary,
    /// A tournament. Its first level has a key for each byte: the rank of joining the part that starts there to the
    /// next, then its place. Each further level has the least of every `FAN` keys in the one before.
    keys: Vec<i32>,
    /// For each part's first byte, where the part before it and the part after it start.
    links: Vec<[u16; 2]>,
}

impl Merger {
    pub(super) fn new(vocabulary: &'static Vocabulary) -> Self {
        Self { vocabulary, keys: Vec::new(), links: Vec::new() }
    }

    pub(super) fn count(&mut self, piece: &[u8]) -> usize {
        match piece.len() {
            length @ 0..2 => length,
            length if self.vocabulary.rank(piece, length) != NO_RANK => 1,
            2 => 2,
            length if length <= FAN => self.merge::<1>(piece),
            length if length <= SLICE_BYTES => self.merge::<2>(piece),
            length if length <= FAN * SLICE_BYTES => self.merge::<3>(piece),
            length if length <= MAX_PIECE_BYTES => self.merge::<4>(piece),
            _ => piece.chunks(SLICE_BYTES).map(|slice| self.count(slice)).sum(),
        }
    }

    /// Joins the neighbours of the lowest rank, the leftmost first, until none make a token.
    fn merge<const LEVELS: usize>(&mut self, piece: &[u8]) -> usize {
        let vocabulary = self.vocabulary;
        let length = piece.len();
        let mut starts = [0; LEVELS];
        let mut size = 0;
        let mut width = length;
        for start in &mut starts {
            width = width.div_ceil(FAN);
            *start = size;
            size += width * FAN;
        }
        self.keys.resize(self.keys.len().max(size), NONE);
        self.links.resize(self.links.len().max(length + 1), [0; 2]);
        let keys = &mut self.keys[..size];
        let links = &mut self.links[..=length];
        keys.fill(NONE);
        let key = |rank: u32, place: usize| (rank << PLACE_BITS | place as u32) as i32;
        for (place, (&pair, slot)) in piece.array_windows().zip(&mut *keys).enumerate() {
            *slot = key(vocabulary.rank_of_pair(pair), place);
        }
        for (place, link) in links.iter_mut().enumerate() {
            *link = [(place as u16).wrapping_sub(1), place as u16 + 1];
        }
        let mut parts = length;
        let mut changed = (0, length - 1);
        loop {
            for level in 1..LEVELS {
                changed = (changed.0 / FAN, changed.1 / FAN);
                for group in changed.0..changed.1 + 1 {
                    keys[starts[level] + group] = least(&keys[starts[level - 1] + group * FAN..]);
                }
            }
            let best = least(&keys[starts[LEVELS - 1]..]);
            if best >= NONE {
                return parts;
            }
            let left = best as usize % MAX_PIECE_BYTES;
            let [before, right] = links[left].map(usize::from);
            let end = usize::from(links[right][1]);
            let after = usize::from(links[end][1]);
            links[left][1] = end as u16;
            links[end][0] = left as u16;
            keys[right] = NONE;
            keys[left] = if end < length { key(vocabulary.rank(&piece[left..], after - left), left) } else { NONE };
            if left > 0 {
                keys[before] = key(vocabulary.rank(&piece[before..], end - before), before);
            }
            parts -= 1;
            changed = (before.min(left), right);
        }
    }
}

/// The least of the first `FAN` keys.
#[inline(always)]
fn least(keys: &[i32]) -> i32 {
    let Some(keys) = keys.first_chunk::<FAN>() else { return NONE };
    let quarter = |index: usize| i32x4::from(keys.as_chunks::<4>().0[index]);
    quarter(0).min(quarter(1)).min(quarter(2).min(quarter(3))).reduce_min()
}
