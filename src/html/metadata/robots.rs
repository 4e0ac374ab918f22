//! What a page tells search engines.

use crate::base::scan::is_among;
use crate::html::dom::{Tag, Tree};

/// `none` stands for `noindex, nofollow`.
const NOINDEX_WORDS: [&str; 2] = ["noindex", "none"];

/// Whether any `robots` tag asks that the page be left out of their indexes.
pub(crate) fn is_noindex(tree: &Tree) -> bool {
    let is_robots = |name: &str| name.trim_ascii().eq_ignore_ascii_case("robots");
    let tags = tree.all(Tag::Meta).filter(|meta| meta.attr("name").is_some_and(is_robots));
    let rules = tags.filter_map(|meta| meta.attr("content")).flat_map(|list| list.split([',', ';']));
    // In `max-image-preview: none`, the word is a value.
    let mut words = rules.filter_map(|rule| rule.split(':').next()).flat_map(str::split_ascii_whitespace);
    words.any(|word| is_among(word, &NOINDEX_WORDS))
}
