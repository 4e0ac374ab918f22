//! What the page marks as furniture so plainly that no chance can keep it.

use super::draft::{Draft, is_bulk};
use crate::html::dom::{Element, Tag};
use crate::html::extract::hints;
use crate::html::extract::overview::Manual;
use crate::html::extract::survey::{Passage, Survey};

/// A box of fewer characters than this holds no more than a few labels.
const SMALL_BOX_WEIGHT: u32 = 120;
/// A `nav` or `footer` that holds one part in this many of the page, or more, has lost its end tag.
const WRAPPER_DIVISOR: u32 = 3;
/// A page with less prose than this may be an index, whose links are its content.
const MIN_PROSE_BESIDE_MENU: u32 = 400;

pub(super) fn drop(Draft { survey, overview, kept, .. }: &mut Draft<'_>) {
    for (kept, passage) in kept.iter_mut().zip(&survey.passages).filter(|(kept, _)| **kept) {
        let is_in_manuals_menu = overview.manual != Manual::No
            && passage.is_in(hints::NAVIGATION | hints::NAV_LANDMARK)
            && is_mere_links(survey, survey.tree.element(passage.context.furniture as usize));
        *kept =
            !(is_in_manuals_menu || is_in_landmark_furniture(survey, passage) || is_small_furniture(survey, passage));
    }
}

/// A page's own `nav` and `footer`, outside its main content, unless a missing end tag made one the wrapper of it.
fn is_in_landmark_furniture(survey: &Survey<'_>, passage: &Passage) -> bool {
    let marked = survey.tree.element(passage.context.furniture as usize);
    passage.is_in(hints::NAV_LANDMARK | hints::FOOTER_LANDMARK)
        && !passage.is_in(hints::MAIN_LANDMARK | hints::ARTICLE_LANDMARK)
        && matches!(marked.tag(), Tag::Nav | Tag::Footer)
        && survey.weight(marked.id..marked.end()) < survey.totals(0..survey.passages.len()).weight / WRAPPER_DIVISOR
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

/// A manual's menu can outweigh a short page. Unlike a wrapper, it is nearly all links, and the prose is outside it.
pub(super) fn is_mere_links(survey: &Survey<'_>, marked: Element<'_>) -> bool {
    let [own, page] =
        [survey.passages_in(marked.id..marked.end()), 0..survey.passages.len()].map(|it| survey.totals(it));
    is_bulk(own.linked, own.weight)
        && page.prose >= MIN_PROSE_BESIDE_MENU
        && is_bulk(page.prose - own.prose, page.prose)
}
