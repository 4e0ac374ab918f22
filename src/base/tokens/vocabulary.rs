//! The tokens of cl100k_base, in tables made for the one question that counting asks: which token are these bytes?

use std::sync::LazyLock;

use crate::base::scan::{prefix_word, word};

const TOKENS: u32 = 100_256;
/// The rank of bytes that are no token. Every rank fits its 17 bits.
pub(super) const NO_RANK: u32 = (1 << 17) - 1;
const MAX_TOKEN_BYTES: usize = 128;
const SLOTS: usize = 1 << 18;
/// A slot holds a rank above this many bits, which are a mark of its token.
const MARK_BITS: u32 = 47;
/// A token no longer than this is its own mark, so finding it reads one place in memory and not two.
const WHOLE_MARK_BYTES: usize = 5;

pub(super) struct Vocabulary {
    /// The rank of each two bytes.
    pairs: Box<[u32; 1 << 16]>,
    slots: Box<[u64; SLOTS]>,
    /// Each token's first eight bytes.
    heads: Vec<u64>,
    /// Where the rest of each token starts in `tails`.
    starts: Vec<u32>,
    tails: Vec<u8>,
}

pub(super) fn get() -> Option<&'static Vocabulary> {
    static VOCABULARY: LazyLock<Option<Vocabulary>> = LazyLock::new(Vocabulary::new);
    VOCABULARY.as_ref()
}

impl Vocabulary {
    fn new() -> Option<Self> {
        let encoding = tiktoken::get_encoding("cl100k_base")?;
        let mut all = Self {
            pairs: vec![NO_RANK; 1 << 16].try_into().ok()?,
            slots: vec![0; SLOTS].try_into().ok()?,
            heads: Vec::with_capacity(TOKENS as usize),
            starts: Vec::with_capacity(TOKENS as usize),
            tails: Vec::new(),
        };
        for rank in 0..TOKENS {
            let token = encoding.decode(&[rank]);
            all.heads.push(word(&token));
            all.starts.push(all.tails.len() as u32);
            all.tails.extend(token.get(8..).unwrap_or_default());
            if let [first, second] = token[..] {
                all.pairs[usize::from(u16::from_le_bytes([first, second]))] = rank;
            }
            let (_, place, mark) = locate(&token, token.len());
            let free = (place..).map(|at| at % SLOTS).find(|&at| all.slots[at] == 0)?;
            all.slots[free] = u64::from(rank) << MARK_BITS | mark;
        }
        Some(all)
    }

    #[inline(always)]
    pub(super) fn rank_of_pair(&self, pair: [u8; 2]) -> u32 {
        self.pairs[usize::from(u16::from_le_bytes(pair))]
    }

    /// The rank of the first `length` bytes of `rest`.
    #[inline(always)]
    pub(super) fn rank(&self, rest: &[u8], length: usize) -> u32 {
        if length > MAX_TOKEN_BYTES {
            return NO_RANK;
        }
        let (head, mut place, mark) = locate(rest, length);
        loop {
            let slot = self.slots[place % SLOTS];
            if slot == 0 {
                return NO_RANK;
            }
            let rank = (slot >> MARK_BITS) as usize;
            if slot & ((1 << MARK_BITS) - 1) == mark
                && (length <= WHOLE_MARK_BYTES || self.heads[rank] == head)
                && (length <= 8 || self.tails[self.starts[rank] as usize..].starts_with(&rest[8..length]))
            {
                return rank as u32;
            }
            place += 1;
        }
    }
}

/// The first eight bytes, the first slot to try, and the mark to look for.
#[inline(always)]
fn locate(rest: &[u8], length: usize) -> (u64, usize, u64) {
    let head = prefix_word(rest, length);
    let last =
        if length > 8 { word(&rest[length - 8..]).wrapping_mul(0xd134_2543_de82_ef95) ^ length as u64 } else { 0 };
    let hash = (head ^ last).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // Lengths run from 1 to 128, so seven bits tell them apart.
    let mark = (head << 7 | length as u64 & 0x7f) & ((1 << MARK_BITS) - 1);
    (head, (hash >> (64 - SLOTS.ilog2())) as usize, mark)
}
