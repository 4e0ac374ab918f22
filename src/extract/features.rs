//! What the model knows of each passage. The weights are fitted to these columns in this order, so
//! any change here needs a new fit.

use super::hints::{self, MEANINGS};
use super::scale::{flag, offset, share, size, smallness};
use super::survey::{Passage, Survey};
use super::text::opens_like_furniture;
use super::{Outline, hash};
use crate::dom::Tag;

/// Columns are padded to a multiple of this many rows, which the model scores at once.
pub(super) const BATCH: usize = 16;

/// A column of steps for each feature, with a row for each passage.
pub(super) struct Features {
    pub(super) rows: usize,
    cells: Vec<u8>,
    /// Each passage's place among the page's distinct paths.
    paths: Vec<usize>,
}

impl Features {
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

    /// The last column again, as the passages just before and after each one have it.
    fn neighbours(&mut self) {
        let start = self.cells.len() - self.stride();
        self.cells.push(0);
        self.cells.extend_from_within(start..start + self.stride() - 1);
        self.cells.extend_from_within(start + 1..start + self.stride());
        self.cells.push(0);
    }

    /// A column for each of the `levels` smallest groups around a passage.
    fn groups(&mut self, survey: &Survey<'_>, levels: usize, of_group: impl Fn(usize) -> u8) {
        let mut steps: Vec<u8> = (0..survey.groups.len()).map(of_group).collect();
        for _ in 0..levels {
            self.column(survey.passages.iter().map(|passage| steps[passage.group]));
            // A parent comes before its children, so going backwards reads each before it changes.
            for (index, group) in survey.groups.iter().enumerate().rev() {
                steps[index] = steps[group.parent];
            }
        }
    }

    /// A column from the sums of two measures over all passages with the same path.
    fn repeats(&mut self, measures: impl Iterator<Item = (u32, u32)>, step: impl Fn(u32, u32) -> u8) {
        let mut sums = vec![(0, 0); self.rows];
        for (&path, (first, second)) in self.paths.iter().zip(measures) {
            sums[path] = (sums[path].0 + first, sums[path].1 + second);
        }
        let paths = std::mem::take(&mut self.paths);
        self.column(paths.iter().map(|&path| step(sums[path].0, sums[path].1)));
        self.paths = paths;
    }

    /// The columns that need only the page.
    pub(super) fn new(survey: &Survey<'_>, outline: &Outline) -> Self {
        let passages = &survey.passages;
        let paths = first_equal(passages.iter().map(|passage| passage.context.path));
        let mut features = Self { rows: passages.len(), cells: Vec::new(), paths };
        features.cells.reserve(128 * features.stride());
        features.add_own(survey);
        features.add_structure(survey, outline);
        for kind in 0..MEANINGS.len() {
            let rows = if survey.hints >> kind & 1 == 0 { &[] } else { &passages[..] };
            features.column(rows.iter().map(|passage| passage.context.hints[kind]));
        }
        let page = survey.totals(0..passages.len());
        let prose_in =
            |kinds| passages.iter().filter(|it| it.is_prose() && it.is_in(kinds)).map(|it| it.counts.weight).sum();
        let of_page =
            [size(page.weight), size(page.prose), share(page.linked, page.weight), flag(outline.says_article)];
        let landmarks = [hints::MAIN_LANDMARK, hints::ARTICLE_LANDMARK, hints::THREAD, hints::PRODUCT, hints::COMMENTS];
        for step in of_page.into_iter().chain(landmarks.map(|kinds| share(prose_in(kinds), page.prose))) {
            features.column(std::iter::repeat_n(step, passages.len()));
        }
        features
    }

    fn add_own(&mut self, survey: &Survey<'_>) {
        let each = || survey.passages.iter();
        self.column(each().map(|it| size(it.counts.weight)));
        self.neighbours();
        self.column(each().map(|it| share(it.linked, it.counts.weight)));
        self.neighbours();
        self.column(each().map(|it| flag(it.ends_sentence(survey.tree))));
        self.column(each().map(|it| size(it.counts.stops)));
        self.column(each().map(|it| share(it.counts.digits, it.counts.weight)));
        self.column(each().map(|it| share(it.counts.capitals, it.counts.weight)));
        self.column(each().map(|it| size(it.texts)));
        self.column(each().map(|it| survey.tag(it).heading_level().map_or(0, |level| 7 - level as u8)));
        self.column(each().map(|it| flag(survey.tag(it) == Tag::P)));
        self.column(each().map(|it| flag(matches!(survey.tag(it), Tag::Li | Tag::Dd | Tag::Dt))));
        self.column(each().map(|it| flag(survey.tag(it) == Tag::Table) + 2 * flag(survey.tag(it) == Tag::Pre)));

        let is_furniture: Vec<bool> = each().map(|it| opens_like_furniture(survey.first_text(it))).collect();
        self.column(is_furniture.iter().map(|&it| flag(it)));
        // The reach of a heading such as "Related posts" ends with the next heading as high.
        let mut under: Option<(usize, usize)> = None;
        self.column(each().enumerate().map(|(index, it)| {
            if let Some(level) =
                survey.tag(it).heading_level().filter(|&level| under.is_none_or(|(_, open)| level <= open))
            {
                under = (is_furniture[index] && it.counts.weight < 40).then_some((index, level));
            }
            under.map_or(0, |(start, _)| 63 - size((index - start) as u32))
        }));

        let key = |it: &Passage| {
            hash(
                it.counts.weight.into(),
                survey.tree.text(it.longest).trim_ascii().as_bytes().chunks(32).next().unwrap_or_default(),
            )
        };
        let (twins, mut copies) = (first_equal(each().map(key)), vec![0; self.rows]);
        twins.iter().for_each(|&first| copies[first] += 1);
        self.column(twins.iter().map(|&first| size(copies[first])));
        self.column(twins.iter().enumerate().map(|(index, &first)| flag(first < index)));
    }

    fn add_structure(&mut self, survey: &Survey<'_>, outline: &Outline) {
        let (each, rows) = (|| survey.passages.iter(), self.rows);
        let page = survey.totals(0..rows);
        self.column(each().map(|it| it.context.depth.min(63)));
        self.column((0..rows).map(|index| share(survey.totals(0..index).weight, page.weight)));
        self.column((0..rows).map(|index| share(survey.totals(0..index).prose, page.prose)));
        let around = |index: usize| survey.totals(index.saturating_sub(4)..index + 5);
        self.column((0..rows).map(|index| size(around(index).prose)));
        self.column((0..rows).map(|index| share(around(index).linked, around(index).weight)));
        let title = outline.heading;
        for anchor in [title, outline.lead] {
            self.column((0..rows).map(|index| anchor.map_or(63, |anchor| offset(anchor as u32, index as u32))));
        }
        // Comments are the content of a forum, and an appendix where an article's prose came before them.
        let mut article = 0;
        self.column(each().map(|it| {
            let is_comment = it.is_in(hints::COMMENTS);
            article += if it.is_prose() && !is_comment { it.counts.weight } else { 0 };
            if is_comment { size(article) } else { 0 }
        }));

        let totals: Vec<_> = survey.groups.iter().map(|group| survey.totals(group.passages.clone())).collect();
        self.groups(survey, 3, |group| smallness(totals[group].weight, page.weight));
        self.groups(survey, 3, |group| share(totals[group].linked, totals[group].weight));
        self.groups(survey, 3, |group| share(totals[group].prose, page.prose));
        self.groups(survey, 2, |group| size(totals[group].weight / survey.groups[group].passages.len().max(1) as u32));

        // For each group, the smallest around it that also holds the heading, and the one that holds the densest prose.
        let mut own_prose = vec![0; survey.groups.len()];
        for passage in each().filter(|it| it.is_prose()) {
            own_prose[passage.group] += 2 * passage.counts.weight;
            own_prose[survey.groups[passage.group].parent] += passage.counts.weight;
        }
        let densest = (0..own_prose.len())
            .max_by_key(|&group| own_prose[group])
            .map(|group| survey.groups[group].passages.clone());
        let densest = densest.unwrap_or_default();
        self.column(
            (0..rows).map(|index| offset(index.clamp(densest.start, densest.end.max(1) - 1) as u32, index as u32)),
        );
        self.groups(survey, 1, |group| share(own_prose[group] / 2, page.prose));
        for anchor in [title.unwrap_or(0), outline.lead.unwrap_or(0), densest.start] {
            let mut shared = vec![0; survey.groups.len()];
            for (index, group) in survey.groups.iter().enumerate() {
                shared[index] = if group.passages.contains(&anchor) { index } else { shared[group.parent] };
            }
            self.groups(survey, 1, |group| share(totals[shared[group]].weight, page.weight));
        }

        self.repeats(each().map(|_| (1, 0)), |count, _| size(count));
        self.repeats(each().map(|it| (it.counts.weight, 0)), |weight, _| smallness(weight, page.weight));
        self.repeats(each().map(|it| (it.counts.weight, 1)), |weight, count| size(weight / count));
    }

    /// The columns that say what a first round made of each passage and of those around it.
    pub(super) fn add_round(&mut self, survey: &Survey<'_>, chances: &[f32]) {
        let rows = self.rows;
        let expected = |index: usize| (chances[index] * survey.passages[index].counts.weight as f32 * 4.0) as u32;
        let mut before = vec![0; rows + 1];
        for index in 0..rows {
            before[index + 1] = before[index] + expected(index);
        }
        let content = |passages: &std::ops::Range<usize>| before[passages.end.min(rows)] - before[passages.start];
        let density = |passages: std::ops::Range<usize>| share(content(&passages), 4 * survey.totals(passages).weight);

        self.column(chances.iter().map(|chance| (chance * 63.0) as u8));
        self.neighbours();
        self.column((0..rows).map(|index| density(index.saturating_sub(5)..index)));
        self.column((0..rows).map(|index| density((index + 1).min(rows)..index + 6)));
        self.column((0..rows).map(|index| share(before[index], before[rows])));
        self.column((0..rows).map(|index| smallness(before[rows] - before[index + 1], before[rows])));
        self.column(std::iter::repeat_n(size(before[rows] / 4), rows));
        self.column(std::iter::repeat_n(density(0..rows), rows));
        self.groups(survey, 4, |group| density(survey.groups[group].passages.clone()));
        self.groups(survey, 3, |group| share(content(&survey.groups[group].passages), before[rows]));
        self.repeats((0..rows).map(|index| (expected(index), 4 * survey.passages[index].counts.weight)), share);
        for tenths in [6, 9] {
            let holds_most = |group: &&super::survey::Group| content(&group.passages) / tenths >= before[rows] / 10;
            let core = survey.groups.iter().rfind(holds_most).map_or(0..rows, |group| group.passages.clone());
            self.column(
                (0..rows).map(|index| offset(index.clamp(core.start, core.end.max(1) - 1) as u32, index as u32)),
            );
        }
    }
}

/// For each key, the position of the first that equals it.
fn first_equal(keys: impl ExactSizeIterator<Item = u64>) -> Vec<usize> {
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
