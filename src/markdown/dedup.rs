//! Dropping repeated blocks.

use std::collections::HashSet;

use super::blocks;

/// Keeps the first of blocks that differ only in case and spacing. A heading and the block after it
/// count as one. Short blocks, lone headings and code always stay.
pub(super) fn deduplicate(markdown: &str, min_length: usize) -> String {
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    let mut rest = &blocks::split(markdown)[..];
    while let Some(first) = rest.first() {
        let is_heading = blocks::is_heading(first);
        let has_body = is_heading && rest.get(1).is_some_and(|next| !blocks::is_heading(next));
        let unit;
        (unit, rest) = rest.split_at(1 + usize::from(has_body));
        let words: Vec<_> = unit.iter().flat_map(|block| block.split_whitespace()).collect();
        let key = words.join(" ").to_lowercase();
        let is_code =
            |block: &&str| blocks::fence(block).is_some() || block.starts_with("    ") || block.contains("\n\n    ");
        let always_stays = (is_heading && !has_body) || key.chars().count() < min_length || unit.iter().any(is_code);
        if always_stays || seen.insert(key) {
            kept.extend_from_slice(unit);
        }
    }
    kept.join("\n\n")
}
