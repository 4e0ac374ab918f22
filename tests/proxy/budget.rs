//! Token budgets and parts.

use crate::support::pages::{article, reference_tokens};
use crate::support::{Proxy, Reply, Request, Response};

on_every_host![
    the_parts_fit_and_hold_the_whole_page,
    native_markdown_is_cut_too,
    a_page_that_fits_is_whole,
    the_origin_never_sees_the_budget,
    each_part_has_a_validator_of_its_own,
    the_next_link_keeps_the_suffix_and_outranks_the_origins,
    a_bad_budget_is_a_400,
    a_missing_part_is_an_error,
    head_says_what_get_would;
    behind_a_proxy:
    a_browsers_request_is_left_alone,
];

/// Follows the closing links from the first part, checking each part's size and headers. Gives the parts
/// without those links.
fn read_parts(proxy: &Proxy, path: &str, budget: usize) -> Vec<String> {
    let total = reference_tokens(proxy.send(&Request::agent(path)).markdown());
    let mut request = Request::agent(path).header("x-token-budget", &budget.to_string());
    let mut parts = Vec::new();
    loop {
        let response = proxy.send(&request);
        let (text, tokens) = (response.markdown(), reference_tokens(response.markdown()));
        assert!(tokens.parse::<usize>().unwrap() <= budget, "{tokens} tokens for {budget}");
        let query = format!("?md_budget={budget}&md_part={}", parts.len() + 2);
        let (before, last_line) = text.trim_end().rsplit_once('\n').unwrap_or_default();
        let has_next = last_line.contains(&format!("]({query})"));

        let link = format!("<http://site.test{path}{query}>; rel=\"next\"");
        let expected = [Some(&*tokens), Some(&*total), has_next.then_some(&*link)];
        let seen = ["x-markdown-tokens", "x-markdown-total-tokens", "link"].map(|name| response.header(name));
        assert_eq!(seen, if proxy.holds_headers() { expected } else { [None; 3] });
        parts.push(if has_next { before } else { text }.to_owned());
        if !has_next {
            return parts;
        }
        request = Request::agent(&format!("{path}{query}"));
    }
}

fn assert_same_words(parts: &[String], whole: &str) {
    assert!(parts.len() > 1);
    let words: Vec<_> = parts.iter().flat_map(|part| part.split_whitespace()).collect();
    assert_eq!(words, whole.split_whitespace().collect::<Vec<_>>());
}

fn the_parts_fit_and_hold_the_whole_page(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(30_000)));
    let whole = proxy.send(&Request::agent(&path));
    for budget in [300, 1000, 4000] {
        assert_same_words(&read_parts(proxy, &path, budget), whole.markdown());
    }
}

fn native_markdown_is_cut_too(proxy: &Proxy) {
    let text: String = (0..100).map(|n| format!("## Étape {n}\n\nLe café coûte {n} € à marée basse.\n\n")).collect();
    let path = proxy.origin.serve(Reply::new("text/markdown", &text));
    assert_same_words(&read_parts(proxy, &path, 400), &text);

    let request = Request::agent(&format!("{path}?md_budget=400&md_part=2"));
    let expected = proxy.send(&request);
    let legacy = encoding_rs::WINDOWS_1252.encode(&text).0;
    proxy.origin.serve_at(&path, Reply::new("text/markdown; charset=windows-1252", legacy).chunked());
    assert_eq!(proxy.send(&request).markdown(), expected.markdown());
}

fn a_page_that_fits_is_whole(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(2000)));
    assert_eq!(read_parts(proxy, &path, 100_000), [proxy.send(&Request::agent(&path)).markdown()]);
}

fn the_origin_never_sees_the_budget(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(10_000)));
    let request = Request::agent(&format!("{path}?a=%2f&md_budget=500&b&md_part=2")).header("x-token-budget", "9000");
    let response = proxy.send(&request);
    assert!(response.markdown().contains("(?a=%2f&b&md_budget=500&md_part=3)"), "{}", response.text());
    assert_eq!(response.header("x-original-url"), Some(&*format!("http://site.test{path}?a=%2f&b")));
    assert_eq!(proxy.origin.last_request(&path).target, format!("{path}?a=%2f&b"));
    assert_eq!(proxy.forwarded(&path, "x-token-budget"), None);
}

fn each_part_has_a_validator_of_its_own(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(10_000)).header("etag", "\"v1\""));
    let requests = [
        Request::agent(&path),
        Request::agent(&path).header("x-token-budget", "500"),
        Request::agent(&path).header("x-token-budget", "600"),
        Request::agent(&format!("{path}?md_budget=500&md_part=2")),
    ];
    for (owner, request) in requests.iter().enumerate() {
        let first = proxy.send(request);
        if owner > 0 && !proxy.holds_headers() {
            // These headers left before it was known that there is such a part.
            assert_eq!([first.header("cache-control"), first.header("etag")], [Some("no-store"), None]);
            continue;
        }
        for (index, other) in requests.iter().enumerate() {
            let response = proxy.send(&other.clone().header("if-none-match", first.header("etag").unwrap()));
            assert_eq!(response.status, if index == owner { 304 } else { 200 }, "{owner} sent to {index}");
            assert_eq!(response.headers.list("vary"), ["accept", "x-token-budget"]);
        }
    }
}

fn the_next_link_keeps_the_suffix_and_outranks_the_origins(proxy: &Proxy) {
    let links = "</a,b.css>; rel=preload, </page/2>; rel=\"prefetch Next\", </page/0>; rel=prev";
    let path = proxy.origin.serve(Reply::html(article(10_000)).header("link", links));
    let response = proxy.send(&Request::agent(&format!("{path}?md_budget=500")));
    let next = format!("<http://site.test{path}?md_budget=500&md_part=2>; rel=\"next\"");
    let mut expected = vec!["</a,b.css>; rel=preload", "</page/0>; rel=prev"];
    expected.extend(proxy.holds_headers().then_some(&*next));
    assert_eq!(response.headers.all("link"), expected);
}

#[track_caller]
fn assert_refused(proxy: &Proxy, response: &Response, status: u16, start: &str) {
    let content_type = if proxy.is_server { "application/json" } else { "text/plain" };
    let seen = ["content-type", "cache-control", "etag"].map(|name| response.header(name));
    assert_eq!((response.status, seen), (status, [Some(content_type), Some("no-store"), None]));
    let text = response.text().trim_start_matches(r#"{"error":""#);
    assert!(text.starts_with(&format!("Error {status}: {start}")), "{}", response.text());
}

fn a_bad_budget_is_a_400(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(0)));
    for value in ["lots", "8k", "-500", "500.5", "0", "5", "500, 600", "é"] {
        let response = proxy.send(&Request::agent(&path).header("x-token-budget", value));
        assert_refused(proxy, &response, 400, "x-token-budget must be a whole number");
    }
    for (query, start) in [
        ("md_budget", "md_budget must"),
        ("md_budget=1e3", "md_budget must"),
        ("md_budget=500&md_part=0", "md_part must"),
        ("md_budget=500&md_part=two", "md_part must"),
        ("md_part=2", "md_part needs"),
    ] {
        assert_refused(proxy, &proxy.send(&Request::agent(&format!("{path}?{query}"))), 400, start);
    }
}

fn a_missing_part_is_an_error(proxy: &Proxy) {
    let ask = |html| {
        let path = proxy.origin.serve(Reply::html(html).header("etag", "\"v1\""));
        proxy.send(&Request::agent(&format!("{path}?md_budget=500&md_part=99")))
    };
    let response = ask(article(3000));
    if proxy.holds_headers() {
        assert_refused(proxy, &response, 404, "");
        assert_eq!(ask(String::new()).status, 404);
    } else {
        assert!(response.markdown().starts_with("Error 404: "), "{}", response.text());
    }
}

fn head_says_what_get_would(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(10_000)).header("etag", "\"v1\""));
    for query in ["md_budget=500", "md_budget=500&md_part=99", "md_budget=x"] {
        let request = Request::agent(&format!("{path}?{query}"));
        let (get, head) = (proxy.send(&request), proxy.send(&request.method("HEAD")));
        assert_eq!(head.status, get.status);
        for name in ["x-markdown-tokens", "x-markdown-total-tokens", "link", "content-length", "etag"] {
            assert_eq!(head.header(name), get.header(name), "{query}: {name}");
        }
    }
}

fn a_browsers_request_is_left_alone(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(0)));
    let request = Request::browser(&format!("{path}?md_budget=x"));
    proxy.send(&request).assert_untouched(article(0), None);
    assert_eq!(proxy.origin.last_request(&path).target, request.target);
}
