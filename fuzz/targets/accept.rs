//! Any bytes as an Accept header.

#![no_main]

use std::sync::LazyLock;

use markgate::fuzzing::Gateway;

static GATEWAY: LazyLock<Gateway> = LazyLock::new(|| Gateway::new(b"").unwrap());

fn wants_markdown(accept: &[u8]) -> bool {
    let sent = markgate_fuzz::request(b"/", accept);
    let mut forwarded = sent.clone();
    let is_for_markdown = GATEWAY.negotiate(&mut forwarded).is_some();
    assert!(is_for_markdown || forwarded == sent, "a request for HTML was changed");
    is_for_markdown
}

libfuzzer_sys::fuzz_target!(|accept: &[u8]| {
    let lower_case = accept.to_ascii_lowercase();
    let is_for_markdown = wants_markdown(accept);
    assert!(!is_for_markdown || String::from_utf8_lossy(&lower_case).contains("text/markdown"), "it was not named");
    assert_eq!(wants_markdown(&lower_case), is_for_markdown, "case mattered");
    assert!(wants_markdown(&[b"text/markdown,", accept].concat()), "one member spoiled another");
});
