//! A rule and a page for it: the selector, the template and the HTML, with a NUL after each of the first two.

#![no_main]

use markgate::Converter;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let [selector, template, html] = input.splitn(3, '\0').collect::<Vec<_>>()[..] else { return };
    let options = json!({ "extract": false, "rules": [{ "selector": selector, "template": template }] });
    match Converter::new(serde_json::from_value(options).unwrap()) {
        Ok(converter) => drop(markgate_fuzz::convert(&converter, "text/html; charset=utf-8", html.as_bytes(), 64)),
        Err(error) => assert!(error.to_string().contains("rules[0]"), "the rule is not named: {error}"),
    }
});
