//! The few words that a reader came for, which weigh too little for the model to mind: a price, whether the product is
//! in stock, a byline with its date, and who wrote each post of a thread.

use std::ops::Range;

use super::draft::Draft;
use crate::base::scan::contains;
use crate::html::dom::{Key, Tag};
use crate::html::extract::hints::{self, Hints};
use crate::html::extract::scale::running_sum;
use crate::html::extract::survey::{Passage, Survey};

/// How many passages before and after the headline a price may stand on a page that is marked as a product's, a price on
/// another page, and a byline. A shop's pictures, ratings and choices often come between.
const PRODUCT_REACH: (usize, usize) = (16, 120);
const OFFER_REACH: (usize, usize) = (6, 40);
const BYLINE_REACH: (usize, usize) = (3, 8);
/// So many passages on either side of a price may hold the offer's other prices, such as the one before a discount.
const PRICE_PASSAGES: usize = 4;
/// How many passages a poster's name may stand from the post. A forum lists much about its members there.
const POSTER_REACH: usize = 24;
/// The same for a name after its post, and for the levels of containers up to the one that holds both.
const POSTER_REACH_BACK: usize = 8;
const POSTER_DEPTH: usize = 8;
/// A price tag has at least one digit in this many characters.
const CHARACTERS_PER_DIGIT: u32 = 6;
/// A name, a date or a word on stock weighs less than this.
const LABEL_WEIGHT: u32 = 60;

/// Facts in these are of something else than the page.
const ELSEWHERE: Hints = hints::any_of(&[hints::NAV_LANDMARK, hints::FOOTER_LANDMARK, hints::RELATED]);

/// What shops write where no class says that it is the stock.
const STOCK_PHRASES: [&str; 14] = [
    "in stock",
    "out of stock",
    "sold out",
    "auf lager",
    "ausverkauft",
    "en stock",
    "rupture de stock",
    "agotado",
    "esgotado",
    "op voorraad",
    "в наличии",
    "在庫",
    "有货",
    "缺货",
];
/// Where forums keep their members' pages: XenForo, Discourse, Stack Exchange, Invision, phpBB, vBulletin, Hacker News.
const PROFILE_PATHS: [&str; 8] =
    ["/members/", "/u/", "/users/", "/user/", "/profile/", "viewprofile", "member.php", "user?id="];

/// The passages around the headline, the nearest first, less those in a box of one of these kinds. Facts follow their
/// headline more often than not, so a step back counts double.
fn near<'a>(
    survey: &'a Survey<'_>,
    headline: usize,
    (before, after): (usize, usize),
    kinds: Hints,
) -> impl Iterator<Item = (usize, &'a Passage)> + Clone {
    let back =
        move |step: usize| headline.checked_sub(step / 2).filter(|_| step.is_multiple_of(2) && step / 2 <= before);
    let indices = (1..=after).flat_map(move |step| [Some(headline + step), back(step)]).flatten();
    let passages = indices.filter_map(|index| Some((index, survey.passages.get(index)?)));
    passages.filter(move |(_, it)| !it.is_apart_from(&survey.passages[headline], ELSEWHERE | kinds))
}

/// Keeps a product's price and stock.
pub(super) fn keep_offer(Draft { survey, overview, kept, has_price, .. }: &mut Draft<'_>) {
    let Some(headline) = overview.headline else { return };
    let own = &survey.passages[headline];
    let is_product = overview.says_product || own.is_in(hints::PRODUCT);
    let is_price = |it: &Passage| {
        let is_tag = it.counts.weight < CHARACTERS_PER_DIGIT * it.counts.digits;
        it.has_amount && (it.is_in(hints::PRICE) || (is_tag && (is_product || !overview.says_article)))
    };
    // A shop's header and its pop-up have the sum in the cart, and its cards have the prices of other products.
    let others = hints::HEADER | hints::HEADER_LANDMARK | hints::PROMOTION;
    let is_other = |it: &Passage| {
        it.is_link() || (it.is_apart_from(own, hints::OVERLAY | hints::CARD) && !it.is_in(hints::PRODUCT))
    };
    let reach = if is_product { PRODUCT_REACH } else { OFFER_REACH };
    let around = near(survey, headline, reach, others).filter(|(_, it)| !is_other(it));
    let Some((nearest, _)) = around.clone().find(|(_, it)| is_price(it)) else { return };
    *has_price = true;
    for (index, passage) in around.clone().filter(|(index, _)| index.abs_diff(nearest) <= PRICE_PASSAGES) {
        // The cents, or the word "sale", may be a block of their own.
        kept[index] |= is_price(passage) || (passage.is_in(hints::PRICE) && is_label(passage));
    }
    let says_stock = |it: &Passage| {
        let text = survey.tree.text(it.longest).trim_ascii().to_lowercase();
        it.is_in(hints::STOCK) || STOCK_PHRASES.iter().any(|phrase| contains(&text, phrase))
    };
    if let Some((index, _)) = around.filter(|(_, it)| is_label(it)).find(|(_, it)| says_stock(it)) {
        kept[index] = true;
    }
}

/// On a product's page, a name and a date are those of a review.
pub(super) fn keep_byline(Draft { survey, overview, kept, has_price, .. }: &mut Draft<'_>) {
    let Some(headline) = overview.headline.filter(|_| !*has_price) else { return };
    let own = &survey.passages[headline];
    let others = hints::OVERLAY | hints::COMMENTS | hints::SIDEBAR | hints::CARD;
    let around = near(survey, headline, BYLINE_REACH, others).filter(|(_, it)| is_label(it));
    let author = around.clone().find(|(_, it)| it.is_apart_from(own, hints::AUTHOR));
    let date = around.clone().find(|(_, it)| it.counts.digits > 0 && has_date(survey, it));
    for (index, _) in author.into_iter().chain(date) {
        kept[index] = true;
    }
}

fn has_date(survey: &Survey<'_>, passage: &Passage) -> bool {
    let around = passage.nodes.start.saturating_sub(1)..passage.nodes.end;
    passage.is_in(hints::DATE) || around.into_iter().any(|id| survey.tree.tag(id) == Tag::Time)
}

/// Keeps one name in each container of a kept post.
pub(super) fn keep_posters(Draft { survey, kept, .. }: &mut Draft<'_>) {
    if !survey.hints.intersects(hints::THREAD | hints::COMMENTS) {
        return;
    }
    let names: Vec<usize> = (0..kept.len()).filter(|&index| is_name(survey, &survey.passages[index])).collect();
    let before =
        running_sum((0..kept.len()).map(|index| u32::from(kept[index] && names.binary_search(&index).is_err())));
    let has_text = |passages: &Range<usize>| before[passages.end.min(before.len() - 1)] > before[passages.start];
    let mut posts = Vec::new();
    for index in names {
        let groups = survey.groups_around(&survey.passages[index]);
        let post = groups.take(POSTER_DEPTH).find(|&group| has_text(&survey.groups[group].passages));
        let is_near = has_text(&(index.saturating_sub(POSTER_REACH_BACK)..index + POSTER_REACH));
        posts.extend(post.filter(|_| is_near).map(|post| (post, index)));
    }
    // Sorting keeps the first name of each post in front.
    posts.sort_unstable();
    posts.dedup_by_key(|(post, _)| *post);
    // The posts of a thread are repeats of one template.
    let mut paths: Vec<u64> = posts.iter().map(|&(_, index)| survey.passages[index].context.path).collect();
    paths.sort_unstable();
    let is_thread = paths.windows(2).any(|pair| pair[0] == pair[1]);
    for (_, index) in posts {
        kept[index] |= is_thread;
    }
}

fn is_name(survey: &Survey<'_>, passage: &Passage) -> bool {
    let leads_to_profile = || {
        let href = survey.tree.element(passage.link as usize).get(Key::Href).unwrap_or_default();
        PROFILE_PATHS.iter().any(|path| contains(href, path))
    };
    // An avatar without a picture shows one letter.
    is_label(passage)
        && passage.counts.weight > passage.counts.digits + 1
        && passage.is_in(hints::THREAD | hints::COMMENTS | hints::ARTICLE_LANDMARK)
        && !passage.is_in(ELSEWHERE)
        && (passage.is_in(hints::AUTHOR) || (passage.link != 0 && leads_to_profile()))
}

fn is_label(passage: &Passage) -> bool {
    passage.counts.weight < LABEL_WEIGHT
}
