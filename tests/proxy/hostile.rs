//! Pages made to take a gateway down. Each is answered with output no larger than its limit, and the next request converts.

use crate::harness::{Proxy, Reply};
use crate::pages::DEMO;

on_every_proxy![hostile_pages_are_answered];

const LARGE: usize = 4_000_000;
const OUTPUT_ALLOWANCE: usize = (1 << 20) + 8192;

fn hostile_pages_are_answered(proxy: &Proxy) {
    let links = "<a href=x>y</a>".repeat(100_000);
    let spans = "<tr><td colspan=99999999 rowspan=99999999>x<td>y".repeat(20_000);
    let noise: Vec<u8> = (0..LARGE as u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let pages: [(Vec<u8>, &str); 11] = [
        (format!("{}deep", "<div>".repeat(200_000)).into(), "deep\n\n*Simplified: elements nested"),
        ("<ul><li>x".repeat(100_000).into(), "*Simplified: elements nested"),
        (format!("<table><tr><th>a<th>b{spans}").into(), "*Simplified: a table"),
        ("a".repeat(LARGE).into(), "aaaa\n"),
        (format!("<a href='{}'>text</a>", "a".repeat(LARGE)).into(), "text\n"),
        (format!("<base href='http://site.test/{}/'>{links}", "a".repeat(LARGE / 4)).into(), "[y](http://site.test/"),
        (format!("<base href='http://site.test/{}/'>{links}", "a/".repeat(1000)).into(), "*Truncated: the Markdown"),
        (format!("{}<pre>{}", "<blockquote>".repeat(100), "x\n".repeat(200_000)).into(), "*Truncated: the Markdown"),
        ([b"%PDF-1.7\n".repeat(500), noise.clone()].concat(), "*Truncated: the page is binary"),
        ([&b"tide ".repeat(LARGE / 5), &noise[..2000]].concat(), "tide tide"),
        (noise, "*Truncated: the page is binary"),
    ];
    for (html, expected) in pages {
        let response = proxy.ask(Reply::html(&html));
        let markdown = response.markdown();
        assert!(
            markdown.contains(expected),
            "no {expected:?} in {:?}",
            &markdown[markdown.len().saturating_sub(200)..]
        );
        assert!(markdown.len() <= html.len() + OUTPUT_ALLOWANCE, "{expected}");
        assert!(proxy.ask(Reply::html(DEMO)).markdown().contains("Trawler"));
    }
}
