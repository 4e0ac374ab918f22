//! Features of the whole page, which all its passages share. They tell an article from a thread, a shop or a manual.

use super::columns::Feature;
use crate::html::extract::hints;
use crate::html::extract::scale::{flag, share, size};

pub(super) const FEATURES: &[Feature] = &[
    ("page's text", 1, |page, to| to.constant(size(page.totals.weight))),
    ("page's prose", 1, |page, to| to.constant(size(page.totals.prose))),
    ("page's links", 1, |page, to| to.constant(share(page.totals.linked, page.totals.weight))),
    ("page's sums of money", 1, |page, to| to.constant(size(page.totals.amounts))),
    ("says that it is an article", 1, |page, to| to.constant(flag(page.overview.says_article))),
    ("says that it is a product", 1, |page, to| to.constant(flag(page.overview.says_product))),
    ("looks like a manual", 1, |page, to| to.constant(page.overview.manual as u8)),
    ("prose in each landmark", 5, |page, to| {
        for kind in [hints::MAIN_LANDMARK, hints::ARTICLE_LANDMARK, hints::THREAD, hints::PRODUCT, hints::COMMENTS] {
            let prose = page.each().filter(|it| it.is_prose() && it.is_in(kind)).map(|it| it.counts.weight).sum();
            to.constant(share(prose, page.totals.prose));
        }
    }),
];
