//! Features of the second round, which say what the first made of a passage and of those around it.

use std::ops::Range;

use super::columns::{Columns, Evidence};
use crate::html::extract::scale::{distance, running_sum, share, size, smallness};
use crate::html::extract::survey::Survey;

/// Expected weights are counted in these parts of a character.
const PARTS: u32 = 4;

/// A feature that also reads the first round's chances.
pub(super) type SecondFeature = (&'static str, usize, fn(&Evidence<'_>, &Round<'_>, &mut Columns));

pub(super) const FEATURES: &[SecondFeature] = &[
    ("chance", 3, |_, round, to| to.with_neighbours(round.chances.iter().map(|chance| (chance * 63.0) as u8))),
    ("content just before and after", 2, |page, round, to| {
        to.column((0..page.rows).map(|index| round.density(index.saturating_sub(5)..index)));
        to.column((0..page.rows).map(|index| round.density(index + 1..index + 6)));
    }),
    ("all content before and after", 2, |page, round, to| {
        to.column((0..page.rows).map(|index| share(round.content(&(0..index)), round.total())));
        to.column((0..page.rows).map(|index| smallness(round.content(&(index + 1..page.rows)), round.total())));
    }),
    ("page's content", 2, |page, round, to| {
        to.constant(size(round.total() / PARTS));
        to.constant(round.density(0..page.rows));
    }),
    ("containers' density", 4, |page, round, to| {
        to.groups(page, 4, |group| round.density(page.survey.groups[group].passages.clone()))
    }),
    ("containers' content", 3, |page, round, to| {
        to.groups(page, 3, |group| share(round.content(&page.survey.groups[group].passages), round.total()))
    }),
    ("repeats' density", 1, |page, round, to| {
        let both = page.each().enumerate().map(|(at, it)| (round.content(&(at..at + 1)), PARTS * it.counts.weight));
        to.repeats(page, both, share)
    }),
    ("repeats' content", 1, |page, round, to| {
        let contents = (0..page.rows).map(|at| (round.content(&(at..at + 1)), 0));
        to.repeats(page, contents, |content, _| share(content, round.total()))
    }),
    ("passages from the containers of most and of nearly all content", 2, |page, round, to| {
        for tenths in [6, 9] {
            let mut groups = page.survey.groups.iter().map(|group| group.passages.clone());
            let core = groups.rfind(|it| round.content(it) / tenths >= round.total() / 10).unwrap_or(0..page.rows);
            to.column((0..page.rows).map(|index| distance(&core, index)));
        }
    }),
    ("passages from the best stretch", 1, |page, round, to| {
        let stretch = round.best_stretch();
        to.column((0..page.rows).map(|index| distance(&stretch, index)))
    }),
    ("noise on the way from the middle of the content", 1, |page, round, to| {
        let middle = round.before.partition_point(|&sum| sum < round.total() / 2).saturating_sub(1);
        let ways = (0..page.rows).map(|index| middle.min(index + 1)..middle.max(index));
        to.column(ways.map(|way| size((PARTS * page.survey.totals(way.clone()).weight - round.content(&way)) / PARTS)))
    }),
    ("chance against the page's best", 1, |_, round, to| {
        let best = round.chances.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        to.column(round.chances.iter().map(|chance| (chance / best * 63.0) as u8))
    }),
];

pub(super) struct Round<'a> {
    survey: &'a Survey<'a>,
    chances: &'a [f32],
    /// For each passage, the expected weight of content before it.
    before: Vec<u32>,
}

impl<'a> Round<'a> {
    pub(super) fn new(survey: &'a Survey<'a>, chances: &'a [f32]) -> Self {
        let expected =
            survey.passages.iter().zip(chances).map(|(it, chance)| chance * (PARTS * it.counts.weight) as f32);
        Self { survey, chances, before: running_sum(expected.map(|weight| weight as u32)) }
    }

    fn content(&self, passages: &Range<usize>) -> u32 {
        self.before[passages.end.min(self.chances.len())] - self.before[passages.start]
    }

    fn total(&self) -> u32 {
        self.before[self.chances.len()]
    }

    fn density(&self, passages: Range<usize>) -> u8 {
        share(self.content(&passages), PARTS * self.survey.totals(passages).weight)
    }

    /// The run of passages in which content outweighs noise by the most. What follows an article is outside it.
    fn best_stretch(&self) -> Range<usize> {
        let mut best = 0..0;
        let mut best_gain = 0.0;
        let mut start = 0;
        let mut gain = 0.0;
        for (index, (passage, chance)) in self.survey.passages.iter().zip(self.chances).enumerate() {
            gain += (chance - 0.5) * passage.counts.weight as f32;
            if gain <= 0.0 {
                start = index + 1;
                gain = 0.0;
            } else if gain > best_gain {
                (best, best_gain) = (start..index + 1, gain);
            }
        }
        best
    }
}
