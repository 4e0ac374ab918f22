use serde_json::json;

use super::probe::{GRANTED, LEFT, LIMIT, share_used};
use crate::{Converter, Page, Request, View};

/// `@` stands for something that the operator removes.
const PAGE: &str = r#"<title>Tides</title><script src=mathjax.js></script>
<script type=application/ld+json>{"author": {"@id": "a"}, "@graph": [{"@id": "a", "name": "Ana"}]}</script>
<main><h1>Tides @<a href=#t title=t>#</a></h1><p>High @ water <b>at @ six</b>, $$x^2$$ <a href=/a>tables @</a>
<blockquote><ul><li>One @<li><input type=checkbox>Two<ol><li>@ Three</ol></ul></blockquote>
<table><caption>Ports @</caption><tr><th>Port @<th colspan=2>Height<tr><td>Brest<td>@<td>7 m</table>
<pre class=language-sh><code>tide @ --port</code></pre><p><code>a @ b</code><math><mi>x</mi></math><img src=a alt=b>
<details><summary>More @</summary><p>Neap @ tides</details><figure><figcaption>Chart @</figcaption></figure>
<x-a><template shadowrootmode=open><slot></slot></template>Slotted @</x-a><dl><dt>Ebb @<dd>Falling @</dl></main>"#;

fn converter(options: serde_json::Value) -> Converter {
    Converter::new(serde_json::from_value(options).unwrap()).unwrap()
}

#[test]
fn running_out_anywhere_gives_a_notice_and_nothing_that_was_removed() {
    let html = PAGE.replace('@', "<i></i><span class='a private'>SECRET</span>");
    let html = html.replace("\"<i></i><span class='a private'>SECRET</span>", "\"@");
    let templates = |remove: &str| {
        json!([
            {"selector": remove, "action": "remove"},
            {"selector": "details", "template": "### {child:summary}\n\n{content}"},
            {"selector": "figure, dt", "template": "> {text}"},
        ])
    };
    for options in [
        json!({"extract": {"remove": "i ~ .private"}}),
        json!({"extract": {"content": "main", "strip_classes": "^priv"}, "link_style": "referenced"}),
        json!({"extract": {"keep": ":is(p, li)", "remove": "span:not(.public)"}, "deduplicate": true}),
        json!({"extract": false, "rules": templates("main [class*=private]")}),
        json!({"rules": templates(".private")}),
    ] {
        let converter = converter(options.clone());
        LIMIT.set(i64::MAX);
        let whole = converter.convert(&html, &Page::new());
        assert!(whole.body().contains("Falling") && !whole.as_str().contains("SECRET"), "{options}: {whole}");
        // The step is a prime, so that it does not keep time with the charges.
        for limit in (0..GRANTED.get() - LEFT.get()).step_by(29) {
            LIMIT.set(limit);
            let cut = converter.convert(&html, &Page::new());
            assert!(!cut.as_str().contains("SECRET"), "{options} at {limit}: {cut}");
            assert_eq!(cut.is_truncated(), cut.body().contains("*Truncated"), "{options} at {limit}: {cut}");
            assert!(cut.is_truncated() || cut.body().contains("Falling"), "{options} at {limit}: {cut}");
        }
    }
}

#[test]
fn a_view_that_runs_out_never_says_that_something_is_absent() {
    let html =
        format!("{}<h2 id=end>Neaps</h2><p><a href=/quince>Quince</a>", "<h2>Tides</h2><p>High water.".repeat(30));
    let converter = converter(json!({"extract": false}));
    for (request, wanted) in [
        (Request::new().query("quince"), "Quince"),
        (Request::new().section("end"), "Quince"),
        (Request::new().view(View::Links), "/quince"),
    ] {
        let mut outcomes = [false; 2];
        for limit in (0..20_000).step_by(101) {
            LIMIT.set(limit);
            let text = converter.view(&html, &Page::new(), &request).unwrap().into_string();
            assert!(!["Nothing matches", "There is no", "There are no"].iter().any(|it| text.contains(it)), "{text}");
            assert!(text.contains(wanted) || text.contains(" limit"), "at {limit}: {text}");
            outcomes[usize::from(text.contains(wanted))] = true;
        }
        assert_eq!(outcomes, [true; 2], "{request:?}");
    }
}

#[test]
fn selectors_that_look_far_leave_a_long_page_whole() {
    let page =
        |heading: &str| format!("<main><h2 class={heading}>Tides</h2>{}<h3>End</h3>", "<p>High water.".repeat(20_000));
    let far = "h2.ad ~ p, h2.ad ~ :nth-last-of-type(n+2), .ad:has(~ h4)";
    for (options, heading, paragraphs) in [
        (json!({"rules": [{"selector": "h2.ad ~ p", "action": "remove"}]}), "news", 20_000),
        (json!({"rules": [{"selector": "h2.ad ~ p", "action": "remove"}]}), "ad", 0),
        (json!({"extract": {"remove": far}}), "news", 20_000),
        (json!({"extract": {"remove": "p:has(~ h4)"}}), "news", 20_000),
        (json!({"extract": {"keep": "h2.ad ~ *"}}), "ad", 20_000),
    ] {
        let markdown = converter(options.clone()).convert(page(heading), &Page::new());
        assert!(!markdown.is_truncated() && markdown.body().ends_with("End\n"), "{options}: {}", share_used());
        assert_eq!(markdown.body().matches("High water.").count(), paragraphs, "{options}");
    }
}
