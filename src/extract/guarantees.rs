//! From the model's chances to a decision on each passage, with the promises that no model can make.

use std::ops::Range;

use super::Outline;
use super::hints::{self, Hints};
use super::survey::{Passage, Survey};
use crate::dom::{Element, NodeId, Tag};

/// The chance from which a passage is kept, as a share of the page's best. It is below a half, since
/// losing content is worse than keeping noise.
const BAR: f32 = 0.38;
/// The same for a passage that stands in running text, and for a table, note, panel or figure there.
const BAR_IN_RUNNING_TEXT: f32 = 0.05;
const BAR_WHEN_PROTECTED: f32 = 0.01;
const SMALL_BOX_WEIGHT: u32 = 120;
/// The most passages from one kept passage to the next, for those between to count as a gap.
const MAX_GAP: usize = 8;
/// A page with less prose than this may be an index, whose links are its content.
const MIN_PROSE_BESIDE_MENU: u32 = 400;
/// "The bulk" and "most" below, in percent.
const BULK: u64 = 80;

/// Kinds that are content wherever they stand among content.
const PROTECTED: Hints = hints::NOTE | hints::PANEL | hints::FIGURE;

pub(super) struct Decision {
    pub(super) kept: Vec<bool>,
    /// The nodes of the element that holds the bulk of the content.
    pub(super) core: Range<NodeId>,
}

pub(super) fn decide(survey: &Survey<'_>, outline: &Outline, chances: &[f32]) -> Decision {
    let passages = &survey.passages;
    // Where the model is sure of nothing, the best it found sets the bar.
    let best = chances.iter().copied().fold(0.0, f32::max);
    let bar = BAR * best;
    let mut kept: Vec<bool> = chances.iter().map(|&chance| chance >= bar).collect();
    let page = survey.totals(0..passages.len());
    for (kept, passage) in kept.iter_mut().zip(passages) {
        *kept &= !is_in_landmark_furniture(survey, passage, page.weight) && !is_small_furniture(survey, passage);
        if *kept && outline.is_manual && passage.is_in(hints::NAVIGATION | hints::NAV_LANDMARK) {
            *kept = !is_menu(survey, survey.tree.element(passage.context.furniture as usize));
        }
    }

    let before =
        running_sum(passages.iter().zip(&kept).map(|(passage, &kept)| if kept { passage.counts.weight } else { 0 }));
    let kept_in = |range: &Range<usize>| before[range.end] - before[range.start];
    let total = kept_in(&(0..passages.len()));
    let core = survey.groups.iter().rposition(|group| is_bulk(kept_in(&group.passages), total)).unwrap_or(0);
    let core = survey.tree.element(survey.groups[core].id);
    let core = if outline.is_manual { manual_body(core) } else { core };

    // A group is running text if most of it is kept. What stands in running text goes only for a reason.
    let mut is_running = vec![false; survey.groups.len()];
    for (index, group) in survey.groups.iter().enumerate() {
        let is_part =
            survey.tree.tag(group.id).is_list() || matches!(survey.tree.tag(group.id), Tag::Dl | Tag::Blockquote);
        is_running[index] = is_bulk(kept_in(&group.passages), survey.totals(group.passages.clone()).weight)
            || (is_part && is_running[group.parent]);
    }
    for (index, passage) in passages.iter().enumerate() {
        let inside = |marked: u32| marked as usize > core.id;
        let tag = survey.tag(passage);
        let is_sound = !inside(passage.context.suspect);
        kept[index] |= core.contains(passage.longest)
            && if outline.is_manual {
                !is_furniture_in_manual(
                    survey,
                    passage,
                    core,
                    before[index] == 0 && outline.heading.is_none_or(|it| index < it),
                )
            } else if tag.is_preformatted() {
                is_sound
            } else if tag == Tag::Table || passage.is_in(PROTECTED) {
                is_sound
                    && chances[index] >= BAR_WHEN_PROTECTED
                    && surroundings(survey, passage).any(|group| is_running[group])
            } else {
                is_sound && is_running[passage.group] && chances[index] >= BAR_IN_RUNNING_TEXT
            };
    }
    fill_gaps(survey, core, &mut kept);
    // A heading stays with the text under it.
    for index in (1..passages.len()).rev() {
        let heading = &passages[index - 1];
        let leads = survey.groups[heading.group].passages.contains(&index)
            && heading.context.suspect <= passages[index].context.suspect;
        kept[index - 1] |= kept[index] && survey.tag(heading).is_heading() && leads;
    }
    if let Some(heading) = outline.heading {
        kept[heading] = true;
    }
    Decision { kept, core: core.id..core.end() }
}

/// Keeps a few unmarked passages between kept ones if they are a quotation, an answer, or prose in the same flow.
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
            *kept = is_unmarked && core.contains(passage.longest) && (is_bound || is_in_flow);
        }
    }
}

/// With no model: everything but what the page itself marks as furniture, unless that wraps the bulk of it.
pub(super) fn lenient(survey: &Survey<'_>, outline: &Outline) -> Decision {
    let half = survey.totals(0..survey.passages.len()).weight / 2;
    let is_kept = |(index, passage): (usize, &Passage)| {
        let marked = survey.tree.element(passage.context.furniture as usize);
        let is_wrapper = survey.weight(marked.id..marked.end()) > half
            && !passage.is_in(hints::NAV_LANDMARK | hints::FOOTER_LANDMARK | hints::OVERLAY);
        marked.id == 0 || is_wrapper || outline.heading == Some(index)
    };
    Decision { kept: survey.passages.iter().enumerate().map(is_kept).collect(), core: 0..survey.tree.len() }
}

pub(super) fn running_sum(values: impl Iterator<Item = u32>) -> Vec<u32> {
    let sums = values.scan(0, |sum, value| {
        *sum += value;
        Some(*sum)
    });
    [0].into_iter().chain(sums).collect()
}

/// The three smallest groups around a passage.
fn surroundings(survey: &Survey<'_>, passage: &Passage) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(passage.group), |&group| Some(survey.groups[group].parent)).take(3)
}

/// A page's own `nav` and `footer`, outside its main content, unless a missing end tag made one the wrapper of it.
fn is_in_landmark_furniture(survey: &Survey<'_>, passage: &Passage, page_weight: u32) -> bool {
    let marked = survey.tree.element(passage.context.furniture as usize);
    passage.is_in(hints::NAV_LANDMARK | hints::FOOTER_LANDMARK)
        && !passage.is_in(hints::MAIN_LANDMARK | hints::ARTICLE_LANDMARK)
        && matches!(marked.tag(), Tag::Nav | Tag::Footer)
        && survey.weight(marked.id..marked.end()) < page_weight / 3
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

/// The landmark around the bulk of a manual's text; without one, the whole page.
fn manual_body(core: Element<'_>) -> Element<'_> {
    let is_landmark =
        |it: &Element<'_>| matches!(it.tag(), Tag::Main | Tag::Article | Tag::Body | Tag::Html) || it.role() == "main";
    [core].into_iter().chain(core.ancestors()).find(is_landmark).unwrap_or(core)
}

/// In a manual only its markup can condemn a passage, and never code.
fn is_furniture_in_manual(survey: &Survey<'_>, passage: &Passage, body: Element<'_>, is_early: bool) -> bool {
    let is_marked = |id: u32| {
        let marked = survey.tree.element(id as usize);
        let is_minor = 2 * survey.weight(marked.id..marked.end()) < survey.weight(body.id..body.end());
        marked.id > body.id && (is_minor || is_menu(survey, marked))
    };
    let is_beside = passage.is_in(hints::SIDEBAR | hints::ASIDE_LANDMARK)
        || (passage.is_in(hints::CONTENTS) && survey.tag(passage) != Tag::Td);
    let is_apart = (is_beside && passage.is_link()) || passage.is_in(hints::COMMENTS | hints::CONCEALED | hints::FORM);
    // With no landmark, the site's header and menu are the links that come before the text.
    let is_masthead = is_early
        && matches!(body.tag(), Tag::Body | Tag::Html)
        && (passage.is_link() || passage.is_in(hints::HEADER_LANDMARK));
    !survey.tag(passage).is_preformatted()
        && (is_masthead || is_marked(passage.context.furniture) || (is_marked(passage.context.suspect) && is_apart))
}

/// A manual's menu can outweigh a short page. Unlike a wrapper, it is nearly all links, and the prose is outside it.
fn is_menu(survey: &Survey<'_>, marked: Element<'_>) -> bool {
    let [own, page] =
        [survey.passages_in(marked.id..marked.end()), 0..survey.passages.len()].map(|it| survey.totals(it));
    is_bulk(own.linked, own.weight)
        && page.prose >= MIN_PROSE_BESIDE_MENU
        && is_bulk(page.prose - own.prose, page.prose)
}

fn is_bulk(part: u32, whole: u32) -> bool {
    100 * u64::from(part) >= BULK * u64::from(whole)
}
