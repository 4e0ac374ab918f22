//! Measures of text that hold in any script.

use crate::scan::Block;

/// Counts of one stretch of text.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    /// Visible characters, an ideograph or a syllable counting as three letters.
    pub(super) weight: u32,
    /// Commas and full stops, of any script.
    pub(super) stops: u32,
    pub(super) digits: u32,
    pub(super) capitals: u32,
}

/// For each byte, what it adds to the four counts, 16 bits each.
const ADDS: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            0..=b' ' | 0x80..=0xbf | 0xc2 => 0,
            b',' | b'.' | b';' | b'?' | b'!' => 1 | 1 << 16,
            b'0'..=b'9' => 1 | 1 << 32,
            b'A'..=b'Z' => 1 | 1 << 48,
            // The first bytes of full-width punctuation, and of kana, ideographs and Hangul.
            0xef => 1 | 1 << 16,
            0xe3..=0xed => 3,
            _ => 1,
        };
        byte += 1;
    }
    table
};

impl Counts {
    pub(super) fn of(text: &str) -> Self {
        let mut counts = Self::default();
        for chunk in text.trim_ascii().as_bytes().chunks(1 << 14) {
            let sums: u64 = chunk.iter().map(|&byte| ADDS[usize::from(byte)]).sum();
            let field = |index: u32| u32::from((sums >> (16 * index)) as u16);
            counts.add(Self { weight: field(0), stops: field(1), digits: field(2), capitals: field(3) });
        }
        if counts.weight as usize > text.len() * 3 / 4 && !text.is_ascii() {
            let starts = memchr::memchr3_iter(0xe3, 0xe0, 0xd8, text.as_bytes());
            counts.stops += starts.filter(|&at| text[at..].starts_with(['。', '、', '।', '،'])).count() as u32;
        }
        counts
    }

    pub(super) fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.stops += other.stops;
        self.digits += other.digits;
        self.capitals += other.capitals;
    }
}

pub(super) fn ends_sentence(text: &str) -> bool {
    text.trim_ascii_end()
        .trim_end_matches(['"', '”', '’', ')', '»'])
        .ends_with(['.', '?', '!', ':', '。', '？', '！', '।', '؟'])
}

/// Whether a line opens as English page furniture does. In other languages the other evidence decides alone.
pub(super) fn opens_like_furniture(text: &str) -> bool {
    let start = Block::at(text.trim_ascii_start().as_bytes(), 0).with_bits(0);
    let start = start.map(|byte| if byte == 0 { b' ' } else { byte.to_ascii_lowercase() });
    let openings: &[&str] = match start[0] {
        b'a' => &["about the author", "advertis", "also read", "add to ", "all rights"],
        b'c' => {
            &["comment", "copyright", "categories", "customer review", "continue reading", "click here", "contact us"]
        }
        b'd' => &["disclaimer", "don't miss", "discover more"],
        b'e' => &["explore more"],
        b'f' => &["follow ", "filed under", "further reading", "featured "],
        b'i' => &["in this article", "image ", "image:"],
        b'j' => &["join ", "jump to"],
        b'l' => &["leave a ", "latest ", "log in", "last updated", "learn more"],
        b'm' => &["more from", "more ", "most read", "most popular"],
        b'n' => &["next ", "newsletter"],
        b'o' => &["on this page"],
        b'p' => &["popular ", "previous", "posted ", "published", "photo ", "photo:", "privacy "],
        b'r' => &["related", "read more", "read next", "read also", "recent", "recommended", "reply", "reviews"],
        b's' => {
            &["share", "subscribe", "sign up", "sign in", "similar ", "skip to", "see more", "see all", "sponsored"]
        }
        b't' => &["table of conten", "tags", "trending", "this site use", "this website us"],
        b'u' => &["updated "],
        b'v' => &["view "],
        b'w' => &["we use cookies", "was this ", "written by"],
        b'y' => &["you may also", "you might ", "your email"],
        0xc2 => &["©"],
        _ => &[],
    };
    openings.iter().any(|opening| opening.as_bytes()[1] == start[1] && start.starts_with(opening.as_bytes()))
}
