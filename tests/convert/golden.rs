//! Pairs of HTML and Markdown, in `golden/`.
//!
//! A pair is a line `@@ name`, optionally followed by the JSON of a `convert` object, then the HTML,
//! a line `@@`, and the Markdown. Without options, extraction is off. `UPDATE_GOLDEN=1` rewrites the
//! Markdown, for review in the diff.

use std::fs;
use std::path::Path;

#[test]
fn every_pair_matches() {
    let (mut pairs, mut faults) = (0, Vec::new());
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/convert/golden")).unwrap() {
        let path = entry.unwrap().path();
        let mut rewritten = String::new();
        for pair in format!("\n{}", fs::read_to_string(&path).unwrap()).split("\n@@ ").skip(1) {
            let (title, rest) = pair.split_once('\n').unwrap();
            let (html, expected) = rest.split_once("\n@@\n").unwrap_or((rest.trim_end(), ""));
            let options = title.split_once(' ').map_or(r#"{"extract": false}"#, |(_, options)| options);
            let markdown = crate::convert(options, html).into_string();
            if markdown != expected {
                faults.push(format!("{title}\n{html}\nexpected:\n{expected}got:\n{markdown}"));
            }
            pairs += 1;
            rewritten += &format!("@@ {title}\n{html}\n@@\n{markdown}\n");
        }
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(&path, &rewritten[..rewritten.len() - 1]).unwrap();
            faults.clear();
        }
    }
    assert!(pairs > 0, "no golden pairs were found");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
