//! Counting tokens.

mod words;

use std::sync::Arc;

use crate::options::Tokenizer;

/// The longest run of letters, of white space or of punctuation that is counted exactly. Merging
/// costs more than linear time in a run's length, so a longer one is counted in slices, which can
/// add a token for each cut.
pub(crate) const MAX_RUN_BYTES: usize = 4096;
/// The size of those slices: the longest that the tokenizer merges without a heap.
const RUN_SLICE_BYTES: usize = 32;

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

fn cl100k(mut text: &str) -> usize {
    // The vocabulary is compiled in, so the look-up cannot miss.
    let Some(encoding) = tiktoken::get_encoding("cl100k_base") else { return estimate(text) };
    let (mut tokens, count) = (0, |text| words::sum(text, |word| encoding.count(word)));
    while let Some((start, end)) = long_run(text) {
        tokens += count(&text[..start]);
        let mut run = &text[start..end];
        while !run.is_empty() {
            let (slice, rest) = run.split_at(run.floor_char_boundary(RUN_SLICE_BYTES));
            tokens += encoding.count(slice);
            run = rest;
        }
        text = &text[end..];
    }
    tokens + count(text)
}

/// The first run over `MAX_RUN_BYTES`. Any such run covers a multiple of that size, so only those places are examined.
fn long_run(text: &str) -> Option<(usize, usize)> {
    let class = |character: char| (character.is_alphabetic(), character.is_whitespace(), character.is_numeric());
    (MAX_RUN_BYTES..text.len()).step_by(MAX_RUN_BYTES).find_map(|at| {
        let (before, after) = text.split_at(text.floor_char_boundary(at));
        let kind = class(after.chars().next()?);
        let start = before.trim_end_matches(|character| class(character) == kind).len();
        let end = text.len() - after.trim_start_matches(|character| class(character) == kind).len();
        (end - start > MAX_RUN_BYTES).then_some((start, end))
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

    #[test]
    fn a_huge_run_is_counted_closely() {
        let text = format!("start {} end", "a".repeat(20_000));
        assert!(cl100k(&text).abs_diff(reference(&text)) <= 20_000 / RUN_SLICE_BYTES);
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
