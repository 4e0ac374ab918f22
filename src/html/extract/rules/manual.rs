//! Reference material, whose short lines and lists of links are content too. There, only markup can condemn a passage.

use super::draft::Draft;
use super::furniture::is_mere_links;
use crate::html::dom::{Element, Tag};
use crate::html::extract::hints;
use crate::html::extract::overview::Manual;
use crate::html::extract::survey::{Passage, Survey};
use crate::html::facts::Region;

/// A page that only looks like a manual is one if the model keeps this share of what a manual would keep.
const AGREEMENT: f32 = 0.85;

/// If the page is a manual, keeps what a manual keeps, and makes its body the core.
pub(super) fn keep(Draft { survey, overview, kept, core, is_manual, .. }: &mut Draft<'_>) {
    if overview.manual == Manual::No {
        return;
    }
    let body = body(*core);
    let mut has_begun = false;
    let decide = |(index, (passage, &is_kept)): (usize, (&Passage, &bool))| {
        let is_early = !has_begun && overview.heading.is_none_or(|heading| index < heading);
        has_begun |= is_kept;
        is_kept || (body.contains(passage.longest) && !is_furniture(survey, passage, body, is_early))
    };
    let all: Vec<bool> = survey.passages.iter().zip(&*kept).enumerate().map(decide).collect();
    let weight = |kept: &[bool]| {
        survey.passages.iter().zip(kept).filter(|(_, kept)| **kept).map(|(it, _)| it.counts.weight).sum::<u32>() as f32
    };
    *is_manual = overview.manual == Manual::Declared || weight(kept) >= AGREEMENT * weight(&all);
    if *is_manual {
        *kept = all;
        *core = body;
    }
}

/// The landmark around the bulk of a manual's text; without one, the whole page.
fn body(core: Element<'_>) -> Element<'_> {
    let is_landmark =
        |it: &Element<'_>| matches!(it.tag(), Tag::Article | Tag::Body | Tag::Html) || it.is_marked(Region::Content);
    core.lineage().find(is_landmark).unwrap_or(core)
}

/// Code is never furniture.
fn is_furniture(survey: &Survey<'_>, passage: &Passage, body: Element<'_>, is_early: bool) -> bool {
    let is_marked = |id: u32| {
        let marked = survey.tree.element(id as usize);
        let is_minor = 2 * survey.weight(marked.id..marked.end()) < survey.weight(body.id..body.end());
        marked.id > body.id && (is_minor || is_mere_links(survey, marked))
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
