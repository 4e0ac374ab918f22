//! What the model knows of each passage.
//!
//! Each feature is a named row in a table. The weights are fitted to these rows in this order, and their file starts
//! with a hash of the names, so that weights for another list do not build.

mod own;
mod page;
mod place;
mod second;

use super::Overview;
use super::hints::MEANINGS;
use super::survey::{Passage, Survey, Totals};
use place::Landmarks;
use second::Round;

/// Columns are padded to a multiple of this many rows, which the model scores at once.
pub(super) const BATCH: usize = 16;

/// A name, a number of columns, and the function that adds them. A function that changes its meaning needs a new name.
type Feature = (&'static str, usize, fn(&Page<'_>, &mut Columns));
/// The same for a feature that reads the first round's chances.
type SecondFeature = (&'static str, usize, fn(&Page<'_>, &Round<'_>, &mut Columns));

const FIRST: [&[Feature]; 3] = [own::FEATURES, place::FEATURES, page::FEATURES];

/// A hash of the names and widths of all features, and of the kinds of hints.
pub(super) const FINGERPRINT: u64 = {
    let (mut state, mut index) = (0, 0);
    while index < MEANINGS.len() {
        (state, index) = (mix(state, MEANINGS[index], 1), index + 1);
    }
    let mut tables = FIRST.as_slice();
    while let [table, rest @ ..] = tables {
        (state, tables) = (mix_all(state, table), rest);
    }
    mix_all(state, second::FEATURES)
};

const fn mix_all<T>(mut state: u64, mut features: &[(&str, usize, T)]) -> u64 {
    while let [(name, width, _), rest @ ..] = features {
        (state, features) = (mix(state, name, *width), rest);
    }
    state
}

const fn mix(mut state: u64, name: &str, width: usize) -> u64 {
    let mut bytes = name.as_bytes();
    while let [byte, rest @ ..] = bytes {
        (state, bytes) = ((state ^ *byte as u64).wrapping_mul(0x0100_0000_01b3), rest);
    }
    state.rotate_left(7) ^ width as u64
}

/// What several features read.
struct Page<'a> {
    survey: &'a Survey<'a>,
    overview: &'a Overview,
    rows: usize,
    totals: Totals,
    /// The sums over each group.
    groups: Vec<Totals>,
    /// For each passage, the first with the same path.
    paths: Vec<usize>,
    landmarks: Landmarks,
}

impl Page<'_> {
    fn each(&self) -> std::slice::Iter<'_, Passage> {
        self.survey.passages.iter()
    }
}

/// A column of steps for each feature, with a row for each passage.
pub(super) struct Columns {
    pub(super) rows: usize,
    cells: Vec<u8>,
}

impl Columns {
    pub(super) fn stride(&self) -> usize {
        self.rows.next_multiple_of(BATCH).max(BATCH)
    }

    pub(super) fn cells(&self) -> &[u8] {
        &self.cells
    }

    fn column(&mut self, steps: impl IntoIterator<Item = u8>) {
        let end = self.cells.len() + self.stride();
        self.cells.extend(steps);
        self.cells.resize(end, 0);
    }

    fn constant(&mut self, step: u8) {
        self.cells.resize(self.cells.len() + self.stride(), step);
    }

    /// A column, and then the same as the passages just before and after each one have it.
    fn with_neighbours(&mut self, steps: impl IntoIterator<Item = u8>) {
        let start = self.cells.len();
        self.column(steps);
        self.cells.push(0);
        self.cells.extend_from_within(start..start + self.stride() - 1);
        self.cells.extend_from_within(start + 1..start + self.stride());
        self.cells.push(0);
    }

    /// A column for each of the `levels` smallest groups around a passage.
    fn groups(&mut self, page: &Page<'_>, levels: usize, of_group: impl Fn(usize) -> u8) {
        self.spread(page.survey, levels, (0..page.groups.len()).map(of_group).collect());
    }

    fn spread(&mut self, survey: &Survey<'_>, levels: usize, mut steps: Vec<u8>) {
        for _ in 0..levels {
            self.column(survey.passages.iter().map(|passage| steps[passage.group]));
            // A parent comes before its children, so going backwards reads each before it changes.
            for (index, group) in survey.groups.iter().enumerate().rev() {
                steps[index] = steps[group.parent];
            }
        }
    }

    /// A column from the sums of two measures over all passages with the same path.
    fn repeats(&mut self, page: &Page<'_>, measures: impl Iterator<Item = (u32, u32)>, step: impl Fn(u32, u32) -> u8) {
        let mut sums = vec![(0, 0); self.rows];
        for (&path, (first, second)) in page.paths.iter().zip(measures) {
            sums[path] = (sums[path].0 + first, sums[path].1 + second);
        }
        self.column(page.paths.iter().map(|&path| step(sums[path].0, sums[path].1)));
    }

    fn add(&mut self, name: &str, width: usize, add: impl FnOnce(&mut Self)) {
        let end = self.cells.len() + width * self.stride();
        add(self);
        debug_assert_eq!(self.cells.len(), end, "the feature \"{name}\" has another number of columns than it says");
    }
}

pub(super) struct Features<'a> {
    page: Page<'a>,
    pub(super) columns: Columns,
}

impl<'a> Features<'a> {
    /// The columns that need only the page.
    pub(super) fn new(survey: &'a Survey<'a>, overview: &'a Overview) -> Self {
        let rows = survey.passages.len();
        let paths = first_equal(survey.passages.iter().map(|passage| passage.context.path));
        let page = Page {
            survey,
            overview,
            rows,
            totals: survey.totals(0..rows),
            groups: survey.groups.iter().map(|group| survey.totals(group.passages.clone())).collect(),
            landmarks: Landmarks::new(survey, &paths),
            paths,
        };
        let mut columns = Columns { rows, cells: Vec::new() };
        // A tree names its columns by a byte, and the features take most of those names.
        columns.cells.reserve(192 * columns.stride());
        for (name, width, add) in FIRST.into_iter().flatten() {
            columns.add(name, *width, |columns| add(&page, columns));
        }
        Self { page, columns }
    }

    /// Adds the columns that say what a first round made of each passage and of those around it.
    pub(super) fn add_round(&mut self, chances: &[f32]) {
        let round = Round::new(self.page.survey, chances);
        for (name, width, add) in second::FEATURES {
            self.columns.add(name, *width, |columns| add(&self.page, &round, columns));
        }
    }
}

/// For each key, the position of the first that equals it.
pub(super) fn first_equal(keys: impl ExactSizeIterator<Item = u64>) -> Vec<usize> {
    /// Bounds the search for a free slot, whatever keys a page makes.
    const PROBES: usize = 8;
    let mut slots = vec![None; (2 * keys.len()).next_power_of_two() + PROBES];
    let mask = slots.len() - PROBES - 1;
    let first = |(index, key): (usize, u64)| {
        let slot = slots[(key >> 40) as usize & mask..]
            .iter_mut()
            .take(PROBES)
            .find(|slot: &&mut Option<(u64, usize)>| slot.is_none_or(|(other, _)| other == key));
        slot.map_or(index, |slot| slot.get_or_insert((key, index)).1)
    };
    keys.enumerate().map(first).collect()
}
