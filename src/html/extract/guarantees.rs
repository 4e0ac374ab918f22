//! From the model's chances to a decision on each passage, with the promises that no model can make.

use std::ops::Range;

use super::hints::{self, Hints};
use super::overview::{Manual, Overview};
use super::survey::{Group, Passage, Survey};
use super::{facts, manual, running_sum};
use crate::html::dom::{Element, Key, NodeId, Tag};

/// The chance from which a passage that stands in running text is kept, and a table, note, panel or figure there.
const BAR_IN_RUNNING_TEXT: f32 = 0.15;
const BAR_WHEN_PROTECTED: f32 = 0.02;
/// The bar for any other passage, as a share of the F1 that the model expects of the page, when that is near 0 and 1.
const BAR_WHEN_UNSURE: f32 = 0.15;
const BAR_WHEN_SURE: f32 = 0.7;
/// A box of fewer characters than this holds no more than a few labels.
const SMALL_BOX_WEIGHT: u32 = 120;
/// The most passages from one kept passage to the next, for those between to count as a gap.
const MAX_GAP: usize = 8;
/// A longer row of buttons is a toolbar.
const MAX_BUTTONS: usize = 3;
/// So many of the smallest groups around a passage are its surroundings.
const SURROUNDINGS: usize = 3;
/// The bar and the F1 that it gives depend on each other, and settle in this many steps.
const BAR_STEPS: usize = 3;
/// A `nav` or `footer` that holds one part in this many of the page, or more, has lost its end tag.
const WRAPPER_DIVISOR: u32 = 3;
/// "The bulk" and "most" below, in percent.
const BULK: u64 = 80;

/// The least F1 that the model must expect of its own choice, to be sure of it.
const SURE: f32 = 0.8;

/// Kinds that are content wherever they stand among content.
const PROTECTED: Hints = hints::NOTE | hints::PANEL | hints::FIGURE | hints::QUOTATION;

pub(super) struct Choice {
    pub(super) kept: Vec<bool>,
    /// The nodes of the element that holds the bulk of the content.
    pub(super) core: Range<NodeId>,
    pub(super) is_sure: bool,
}

pub(super) fn decide(survey: &Survey<'_>, overview: &Overview, chances: &[f32]) -> Choice {
    let passages = &survey.passages;
    let bar = bar(passages, chances);
    let mut kept: Vec<bool> = chances.iter().map(|&chance| chance >= bar).collect();
    let page = survey.totals(0..passages.len());
    for (kept, passage) in kept.iter_mut().zip(passages) {
        *kept &= !is_in_landmark_furniture(survey, passage, page.weight) && !is_small_furniture(survey, passage);
        if *kept && overview.manual != Manual::No && passage.is_in(hints::NAVIGATION | hints::NAV_LANDMARK) {
            *kept = !manual::is_menu(survey, survey.tree.element(passage.context.furniture as usize));
        }
    }

    let before =
        running_sum(passages.iter().zip(&kept).map(|(passage, &kept)| if kept { passage.counts.weight } else { 0 }));
    let holds_bulk = |it: &Group| is_bulk(before[it.passages.end] - before[it.passages.start], before[passages.len()]);
    let core = survey.tree.element(survey.groups.iter().rfind(|it| holds_bulk(it)).map_or(0, |group| group.id));
    let body = manual::keep(survey, overview, core, &mut kept);
    if body.is_none() {
        keep_running_text(survey, chances, &before, core, &mut kept);
    }
    let core = body.unwrap_or(core);
    fill_gaps(survey, core, &mut kept);
    // A heading stays with the text under it.
    for index in (1..passages.len()).rev() {
        let heading = &passages[index - 1];
        let leads = survey.groups[heading.group].passages.contains(&index)
            && heading.context.suspect <= passages[index].context.suspect;
        kept[index - 1] |= kept[index] && survey.tag(heading).is_heading() && leads;
    }
    let is_sure = overview.manual == Manual::Declared || expected_f1(passages, chances, kept.iter().copied()) >= SURE;
    facts::keep(survey, overview, &mut kept);
    if let Some(heading) = overview.heading {
        kept[heading] = true;
    }
    Choice { kept, core: core.id..core.end(), is_sure }
}

/// The chance from which a passage is kept. One helps the page's F1 if its chance is above half that F1, so the bar is
/// high where the model is sure of the page, and low where it is sure of nothing.
fn bar(passages: &[Passage], chances: &[f32]) -> f32 {
    let raise = |bar: f32, _| expected_f1(passages, chances, chances.iter().map(|&chance| chance >= bar)) / 2.0;
    let f1 = 2.0 * (0..BAR_STEPS).fold(0.0, raise);
    f1 * (BAR_WHEN_UNSURE + (BAR_WHEN_SURE - BAR_WHEN_UNSURE) * f1 * f1 * f1)
}

/// The F1 that `kept` would score if the chances were true.
fn expected_f1(passages: &[Passage], chances: &[f32], kept: impl Iterator<Item = bool>) -> f32 {
    let (mut shared, mut both) = (0.0, f32::MIN_POSITIVE);
    for ((passage, chance), is_kept) in passages.iter().zip(chances).zip(kept) {
        let (weight, kept) = (passage.counts.weight as f32, f32::from(is_kept));
        (shared, both) = (shared + weight * chance * kept, both + weight * (chance + kept));
    }
    2.0 * shared / both
}

/// `before` has the running sum of the weight that the model keeps.
fn keep_running_text(survey: &Survey<'_>, chances: &[f32], before: &[u32], core: Element<'_>, kept: &mut [bool]) {
    let kept_in = |range: &Range<usize>| before[range.end] - before[range.start];
    // A group is running text if most of it is kept. What stands in running text goes only for a reason.
    let mut is_running = vec![false; survey.groups.len()];
    for (index, group) in survey.groups.iter().enumerate() {
        let is_part =
            survey.tree.tag(group.id).is_list() || matches!(survey.tree.tag(group.id), Tag::Dl | Tag::Blockquote);
        is_running[index] = is_bulk(kept_in(&group.passages), survey.totals(group.passages.clone()).weight)
            || (is_part && is_running[group.parent]);
    }
    for (index, passage) in survey.passages.iter().enumerate() {
        let inside = |marked: u32| marked as usize > core.id;
        let tag = survey.tag(passage);
        let is_sound = !inside(passage.context.suspect);
        kept[index] |= core.contains(passage.longest)
            && if tag.is_preformatted() {
                is_sound
            } else if tag == Tag::Table || passage.is_in(PROTECTED) {
                is_sound
                    && chances[index] >= BAR_WHEN_PROTECTED
                    && surroundings(survey, passage).any(|group| is_running[group])
            } else {
                is_sound && is_running[passage.group] && chances[index] >= BAR_IN_RUNNING_TEXT
            };
    }
}

/// Keeps a few unmarked passages between kept ones if they are a quotation, an answer, or prose or a link that
/// is drawn as a button in the same flow.
fn fill_gaps(survey: &Survey<'_>, core: Element<'_>, kept: &mut [bool]) {
    let passages = &survey.passages;
    let mut last = None;
    for index in 0..passages.len() {
        let Some(before) =
            kept[index].then(|| last.replace(index)).flatten().filter(|before| index - before <= MAX_GAP)
        else {
            continue;
        };
        for (kept, passage) in kept[before + 1..index].iter_mut().zip(&passages[before + 1..]) {
            let block = survey.tree.element(passage.block);
            let is_bound = [block]
                .into_iter()
                .chain(block.ancestors().take(2))
                .any(|it| matches!(it.tag(), Tag::Blockquote | Tag::Dd | Tag::Details));
            let is_in_flow =
                passage.is_prose() && [before, index].iter().any(|&other| passages[other].group == passage.group);
            let is_unmarked = passage.context.suspect <= passages[before].context.suspect.max(core.id as u32);
            let is_offered = index - before <= MAX_BUTTONS + 1 && is_button_link(survey, passage, [before, index]);
            *kept = core.contains(passage.longest) && (is_offered || (is_unmarked && (is_bound || is_in_flow)));
        }
    }
}

/// A link to elsewhere that is drawn as a button, between two passages of one container.
fn is_button_link(survey: &Survey<'_>, passage: &Passage, around: [usize; 2]) -> bool {
    let [before, after] = around.map(|index| &survey.passages[index]);
    let leads_away = |href: &str| !href.starts_with('#') && !href.starts_with("javascript:");
    passage.is_apart_from(before, hints::CONTROL)
        && !passage.is_apart_from(before, hints::SUSPECT & !hints::CONTROL)
        && before.group == after.group
        && passage.is_link()
        && survey.tree.element(passage.link as usize).get(Key::Href).is_some_and(leads_away)
}

/// With no model: everything but what the page itself marks as furniture, unless that wraps the bulk of it.
pub(super) fn lenient(survey: &Survey<'_>, overview: &Overview) -> Choice {
    let half = survey.totals(0..survey.passages.len()).weight / 2;
    let is_kept = |(index, passage): (usize, &Passage)| {
        let marked = survey.tree.element(passage.context.furniture as usize);
        let is_wrapper = survey.weight(marked.id..marked.end()) > half
            && !passage.is_in(hints::NAV_LANDMARK | hints::FOOTER_LANDMARK | hints::OVERLAY);
        marked.id == 0 || is_wrapper || overview.heading == Some(index)
    };
    let kept = survey.passages.iter().enumerate().map(is_kept).collect();
    Choice { kept, core: 0..survey.tree.len(), is_sure: false }
}

fn surroundings(survey: &Survey<'_>, passage: &Passage) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(passage.group), |&group| Some(survey.groups[group].parent)).take(SURROUNDINGS)
}

/// A page's own `nav` and `footer`, outside its main content, unless a missing end tag made one the wrapper of it.
fn is_in_landmark_furniture(survey: &Survey<'_>, passage: &Passage, page_weight: u32) -> bool {
    let marked = survey.tree.element(passage.context.furniture as usize);
    passage.is_in(hints::NAV_LANDMARK | hints::FOOTER_LANDMARK)
        && !passage.is_in(hints::MAIN_LANDMARK | hints::ARTICLE_LANDMARK)
        && matches!(marked.tag(), Tag::Nav | Tag::Footer)
        && survey.weight(marked.id..marked.end()) < page_weight / WRAPPER_DIVISOR
}

/// A few words in a small box that is named as a share bar, an advert, a notice or a menu.
fn is_small_furniture(survey: &Survey<'_>, passage: &Passage) -> bool {
    let marked = survey.tree.element(passage.context.furniture as usize);
    let is_text = passage.is_prose() || survey.tag(passage).is_heading() || survey.tag(passage).is_preformatted();
    marked.id != 0
        && !is_text
        && survey.weight(marked.id..marked.end()) < SMALL_BOX_WEIGHT
        && passage.is_in(hints::SHARING | hints::PROMOTION | hints::OVERLAY | hints::NAVIGATION)
}

pub(super) fn is_bulk(part: u32, whole: u32) -> bool {
    100 * u64::from(part) >= BULK * u64::from(whole)
}
