//! Counting tokens.

mod merge;
mod pieces;
mod vocabulary;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::options::Tokenizer;
use merge::Merger;

/// A word or a piece this long is remembered for the rest of its text. Links and templates can repeat one many times over.
const LONG_WORD_BYTES: usize = 32;

pub(crate) type CountFn = dyn Fn(&str) -> usize + Send + Sync;

#[derive(Clone)]
pub(crate) enum Counter {
    BuiltIn(Tokenizer),
    Custom(Arc<CountFn>),
}

impl Counter {
    pub(crate) fn count(&self, text: &str) -> usize {
        match self {
            Self::BuiltIn(Tokenizer::Cl100kBase) => cl100k(text),
            Self::BuiltIn(Tokenizer::Estimate) => estimate(text),
            Self::Custom(count) => count(text),
        }
    }

    /// Whether no token reaches into the next line that is not blank.
    pub(crate) fn adds_up_by_lines(&self) -> bool {
        matches!(self, Self::BuiltIn(Tokenizer::Cl100kBase))
    }

    /// The count of `text`, given that of `text[split..]`, which starts a line.
    pub(crate) fn count_with_tail(&self, text: &str, split: usize, tail_tokens: usize) -> usize {
        match (self, text.split_at_checked(split)) {
            (_, Some(("", _))) => tail_tokens,
            // No cl100k token reaches from a line break into the visible character after it.
            (Self::BuiltIn(Tokenizer::Cl100kBase), Some((head, tail))) if !tail.starts_with(char::is_whitespace) => {
                cl100k(head) + tail_tokens
            }
            _ => self.count(text),
        }
    }

    /// The count of `text`, given that of `text[..split]`.
    pub(crate) fn count_with_head(&self, text: &str, split: usize, head_tokens: usize) -> usize {
        // No cl100k token reaches from a word across the space after it, so only the rest can change.
        let is_word_end = |&(at, _): &(usize, &str)| text[..at].ends_with(char::is_alphanumeric);
        match (self, text[..split].rmatch_indices(' ').find(is_word_end)) {
            (Self::BuiltIn(Tokenizer::Cl100kBase), Some((at, _))) => {
                head_tokens.saturating_sub(cl100k(&text[at..split])) + cl100k(&text[at..])
            }
            _ => self.count(text),
        }
    }
}

fn estimate(text: &str) -> usize {
    text.chars().count().div_ceil(4)
}

fn cl100k<'a>(text: &'a str) -> usize {
    // The vocabulary is compiled in, so the look-up cannot miss.
    let Some(vocabulary) = vocabulary::get() else { return estimate(text) };
    let (mut merger, mut long_words) = (Merger::new(vocabulary), BTreeMap::new());
    let mut long_pieces = BTreeMap::new();
    words::sum(text, |word| {
        let mut count_piece = |piece: &'a str| {
            let mut merge = || merger.count(piece.as_bytes());
            if piece.len() < LONG_WORD_BYTES { merge() } else { *long_pieces.entry(piece).or_insert_with(merge) }
        };
        let mut count = || pieces::split(word).map(&mut count_piece).sum();
        if word.len() < LONG_WORD_BYTES { count() } else { *long_words.entry(word).or_insert_with(count) }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reference(text: &str) -> usize {
        tiktoken_rs::cl100k_base_singleton().encode_ordinary(text).len()
    }

    #[test]
    fn counts_agree_with_the_reference() {
        let long = format!("{} {} 水やり", "-".repeat(4000), "watering ".repeat(2000));
        for text in ["", "It's 10,000 litres.\n\n  - café 水やり 🌱\n", "<|endoftext|> stays text", &long] {
            assert_eq!(cl100k(text), reference(text), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

        #[test]
        fn cutting_into_words_changes_no_count(
            text in "(the|Tide|s|ll|'|1|234|²|é|水|\u{a0}|\u{85}| |  |\n|\r|\t|\x0b|\0|\\.|#|\\]\\(|’|[ -~]){0,40}"
        ) {
            prop_assert_eq!(cl100k(&text), reference(&text));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 300, ..ProptestConfig::default() })]

        #[test]
        fn any_script_and_any_run_is_counted_exactly(
            text in concat!(
                "(\\PC{1,9}|[a-z]{1,700}|[ab]{1,99}|[一-龥ぁ-ん]{1,99}|[а-я]{1,20}|[ऀ-ॿ]{1,20}|[!-/]{1,99}|={1,300}| {1,300}",
                "|[ \n\r\t\u{a0}\u{3000}]{1,9}|\\pN{1,7}|'(?i:s|t|re|ve|m|ll|d)|(information|tion|the){1,40}){0,12}"
            )
        ) {
            prop_assert_eq!(cl100k(&text), reference(&text));
        }
    }

    #[test]
    fn a_huge_run_is_counted_closely() {
        let text = format!("start {} end", "a".repeat(20_000));
        assert!(cl100k(&text).abs_diff(reference(&text)) <= 20_000 / merge::SLICE_BYTES);
    }

    #[test]
    fn a_known_tail_gives_the_same_count() {
        let counter = Counter::BuiltIn(Tokenizer::Cl100kBase);
        for tail in ["# Title\n", "word\n", "    code\n", "'s\n", "12345\n"] {
            let text = format!("---\na: b\n---\n\n{tail}");
            assert_eq!(counter.count_with_tail(&text, text.len() - tail.len(), cl100k(tail)), reference(&text));
        }
    }

    #[test]
    fn a_known_head_gives_the_same_count() {
        let counter = Counter::BuiltIn(Tokenizer::Cl100kBase);
        for head in ["", "one\n", "one two.\n", "a |  b |\n"] {
            let text = format!("{head}\n*Notice.*\n");
            assert_eq!(counter.count_with_head(&text, head.len(), cl100k(head)), reference(&text));
        }
    }

    #[test]
    fn the_estimate_counts_characters() {
        assert_eq!(["", "abcd", "abcde", "水やり"].map(estimate), [0, 1, 2, 1]);
    }
}
