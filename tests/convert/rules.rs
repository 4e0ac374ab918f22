//! Rules written in Rust, and options that must be refused.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use markgate::{Converter, Filter, Node, Options, Outcome, Quality, Rule, Source};

use crate::{convert, converter, page};

fn with_rules(rules: impl IntoIterator<Item = Rule>, html: &str) -> String {
    let mut options = Options::default();
    options.extract = None;
    let builder = rules.into_iter().fold(Converter::builder(options), |builder, rule| builder.rule(rule));
    builder.build().unwrap().convert(html, &page()).into_string()
}

#[test]
fn a_rule_sees_the_element_and_where_it_stands() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let rule = Rule::new(Filter::tag("X-Tag"), move |element, context| {
        let texts = element.nodes().filter(|node| matches!(node, Node::Text(_))).count();
        let place = (context.list_depth(), context.in_pre(), context.in_table(), context.options().links);
        let (parent, attributes) = (element.parent().unwrap(), element.attrs().collect::<Vec<_>>());
        let (index, children) = (element.index(), context.children(element));
        log.lock().unwrap().push(format!("{parent:?} {index} {attributes:?} {texts} {place:?} {children}"));
        Outcome::Pass
    });
    let html = "<ul><li><ol><li><i></i><x-tag ID=a data-B='&amp;'>c <b>d</b></x-tag></ol></ul>\
        <table><tr><th><pre><x-tag>*e*<b>f</b></x-tag></pre><th>g</table>";
    with_rules([rule], html);
    let expected = [
        r#"<li> 1 [("id", "a"), ("data-b", "&")] 1 (2, false, false, true) c **d**"#,
        "<pre> 0 [] 1 (0, true, true, true) *e*f",
    ];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn a_rule_can_convert_any_element_even_one_that_holds_it() {
    let rule = Rule::new(Filter::tag("b"), |element, context| {
        Outcome::Replace(format!("({})", context.children(element.parent().unwrap())))
    });
    assert_eq!(with_rules([rule], "<p>a <b>b</b></p>"), "a (a **b**)\n");
}

#[test]
fn rules_that_pass_are_asked_once_for_each_element() {
    const DEPTH: usize = 150;
    let html = format!("{}deep", "<div>text <b>bold</b>".repeat(DEPTH));
    let calls = Arc::new(AtomicUsize::new(0));
    let rules = (0..20).map(|_| {
        let calls = Arc::clone(&calls);
        Rule::new(Filter::predicate(|_| true), move |element, context| {
            calls.fetch_add(1, Ordering::Relaxed);
            context.children(element);
            Outcome::Pass
        })
    });
    assert_eq!(with_rules(rules, &html), with_rules([], &html));
    assert_eq!(calls.load(Ordering::Relaxed), 20 * (2 * DEPTH + 1));
}

#[test]
fn a_rule_that_repeats_its_content_cannot_outgrow_the_output_limit() {
    let options = r#"{"extract": false, "rules": [{"selector": "i", "template": "{text}{content}{content}"}]}"#;
    for start in ["", "<pre>"] {
        let markdown = convert(options, &format!("{start}{}x", "<i>".repeat(60)));
        assert!(markdown.is_truncated() && markdown.as_str().len() < 4 << 20);
    }
}

#[test]
fn a_bad_option_is_refused_with_its_place_and_value() {
    let rule = |fields: &str| format!(r#"{{"rules": [{{"selector": "p", "action": "remove"}}, {{{fields}}}]}}"#);
    let cases = [
        (rule(r#""selector": "p >", "action": "remove""#), r#"rules[1].selector: "p >": "#),
        (rule(r#""selector": ":is(a:hover)", "action": "remove""#), r#"rules[1].selector: ":is(a:hover)": "#),
        (rule(r#""selector": "p""#), r#"rules[1]: "p": needs exactly one"#),
        (rule(r#""selector": "p", "as": "h2", "template": "x""#), r#"rules[1]: "p": needs exactly one"#),
        (rule(r#""selector": "p", "as": "h7""#), r#"rules[1].as: "h7": "#),
        (rule(r#""selector": "p", "template": "{contnet}""#), r#"rules[1].template: "{contnet}": unknown"#),
        (rule(r#""selector": "p", "template": "{content""#), r#"rules[1].template: "{content": "#),
        (rule(r#""selector": "p", "template": "{child:[}""#), r#"rules[1].template: "{child:[}": "#),
        (rule(r#""selector": "p", "template": "{attr:}""#), r#"rules[1].template: "{attr:}": "#),
        (r#"{"extract": {"content": ""}}"#.into(), r#"extract.content: "": "#),
        (r#"{"extract": {"keep": ["a", "%"]}}"#.into(), r#"extract.keep[1]: "%": "#),
        (r#"{"extract": {"strip_tags": ["div.ad"]}}"#.into(), r#"extract.strip_tags[0]: "div.ad": "#),
        (r#"{"extract": {"strip_ids": "(a"}}"#.into(), r#"extract.strip_ids[0]: "(a": unclosed group"#),
    ];
    for (json, start) in cases {
        let message = Converter::new(serde_json::from_str(&json).unwrap()).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn the_grade_follows_the_bodys_token_count() {
    let graded = |options: &str, characters: usize| {
        let options = format!(r#"{{"tokenizer": "estimate", "extract": {options}}}"#);
        let markdown =
            convert(&options, &format!("<title>{}</title><p>{}", "t".repeat(900), "x".repeat(characters - 1)));
        (markdown.source(), markdown.quality())
    };
    assert_eq!(graded("true", 116), (Source::Fallback, Quality::Low));
    assert_eq!(graded("true", 117), (Source::Extracted, Quality::Medium));
    assert_eq!(graded("false", 396), (Source::Converted, Quality::Medium));
    assert_eq!(graded("false", 397), (Source::Converted, Quality::High));
}

#[test]
fn native_markdown_is_kept_and_its_front_matter_read() {
    let converter = converter("{}");
    let text = "\u{feff}---\r\ntitle: 'A: b'\r\ntags: [x, 1]\r\n---\r\n\r\n# A  \r\n";
    let markdown = converter.native(text.as_bytes());
    assert_eq!((markdown.as_str(), markdown.body(), markdown.source()), (text, "# A  \r\n", Source::Native));
    assert_eq!(markdown.tokens(), converter.count_tokens(text));
    assert_eq!(serde_json::to_string(markdown.metadata()).unwrap(), r#"{"title":"A: b","tags":["x",1]}"#);

    let deep = format!("---\na:\n{}x\n---\n", "- ".repeat(20_000));
    for unread in ["---\n: [\n---\nx\n", "---\njust text\n---\n", "---\na: b\n", &deep] {
        assert_eq!(converter.native(unread.as_bytes()).body(), unread);
    }
}
