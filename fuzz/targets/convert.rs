//! Any bytes as a page. The first three choose the options, the charset and budget, and the size of the pieces.

#![no_main]

use std::sync::LazyLock;

use markgate::{Converter, Markdown, PartError};
use serde_json::json;

const CONTENT_TYPES: [&str; 4] =
    ["text/html", "text/html; charset=utf-8", "text/html; charset=shift_jis", "text/html; charset=windows-1252"];

static CONVERTERS: LazyLock<Vec<Converter>> = LazyLock::new(|| (0..=u8::MAX).map(converter).collect());

fn converter(bits: u8) -> Converter {
    let is_set = |bit: u8| bits >> bit & 1 == 1;
    let pick = |bit, usual, other| if is_set(bit) { other } else { usual };
    let options = json!({
        "extract": !is_set(0),
        "deduplicate": is_set(1),
        "links": !is_set(2),
        "images": !is_set(2),
        "link_style": pick(3, "inlined", "referenced"),
        "heading_style": pick(4, "atx", "setext"),
        "fence_char": pick(4, "`", "~"),
        "code_block_style": pick(5, "fenced", "indented"),
        "bullet_char": pick(6, "-", "*"),
        "em_delimiter": pick(6, "*", "_"),
        "strong_delimiter": pick(6, "**", "__"),
        "tokenizer": pick(7, "cl100k_base", "estimate"),
    });
    Converter::new(serde_json::from_value(options).unwrap()).unwrap()
}

/// Each part is cut anew from the page's start, so only the first few are read.
fn check_parts(converter: &Converter, markdown: &Markdown, budget: usize) {
    for number in 1..=4 {
        let part = match markdown.part(budget, number, |next| format!("?md_part={next}")) {
            Ok(part) => part,
            Err(PartError::BudgetTooSmall { .. }) => return,
            Err(error) => panic!("part {number} was promised: {error}"),
        };
        assert!(converter.count_tokens(part.as_str()) <= budget, "over {budget} tokens: {:?}", part.as_str());
        if !part.has_next() {
            return;
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [options, choice, piece, html @ ..] = input else { return };
    let converter = &CONVERTERS[usize::from(*options)];
    let content_type = CONTENT_TYPES[usize::from(*choice) % CONTENT_TYPES.len()];
    let markdown = markgate_fuzz::convert(converter, content_type, html, usize::from(*piece) + 1);

    assert!(!markdown.body().starts_with('\n'), "a leading blank line: {:?}", markdown.body());
    let read_back = converter.native(markdown.as_str().as_bytes());
    assert_eq!(read_back.as_str(), markdown.as_str(), "native Markdown was changed");

    let budget = usize::from(*choice) / CONTENT_TYPES.len() * 2;
    check_parts(converter, &markdown, budget);
    check_parts(converter, &converter.native(html), budget);
});
