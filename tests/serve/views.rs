//! Views of any URL. The proxy suite runs its cases for views on header mode.

use serde_json::json;

use crate::server::{Server, assert_error};
use crate::support::Reply;
use crate::support::pages::{DEMO, field, reference_tokens};

#[test]
fn every_view_of_a_url_comes_from_one_fetch_and_leads_back_to_the_server() {
    let server = Server::start(&[]);
    let path = server.origin.serve(Reply::html(DEMO));
    let route = server.route(&format!("{path}?a=1"));
    for (query, has, lacks) in [
        ("md_section=plans", "| Trawler |", "curl"),
        ("md_view=outline", &*format!("(http://site.test{route}&md_section=plans)"), "Trawler"),
        ("md_query=trawler", "| Plan | Requests a day |", "curl"),
        ("md_view=links", "## Site\n", "Trawler"),
        ("md_view=full", "made up", "md_section"),
    ] {
        let response = server.get(&format!("{route}&{query}"));
        assert!(response.content().contains(has) && !response.content().contains(lacks), "{}", response.text());
        let canonical = format!("<{}>; rel=\"canonical\"", &route[1..]);
        let seen = ["x-markdown-tokens", "x-robots-tag", "link"].map(|name| response.header(name).unwrap());
        assert_eq!(seen, [&*reference_tokens(response.text()), "noindex", &canonical]);
    }
    let page = server.get(&route);
    assert_eq!(field(page.markdown(), "outline"), Some(&*format!("http://site.test{route}&md_view=outline")));
    assert_eq!(
        (server.origin.times_asked(&path), server.origin.last_request(&path).target),
        (1, format!("{path}?a=1"))
    );
    assert_error(&server.get(&format!("{route}&md_view=summary")), 400, "unknown view");
}

#[test]
fn a_view_outlasts_a_redirect_and_never_shows_a_password() {
    let server = Server::start(&[]);
    let page = server.origin.serve(Reply::html(DEMO));
    let moved = server.origin.serve(Reply::html("").status(301).header("location", &page));
    for query in ["", "?md_view=outline", "?md_query=trawler"] {
        let response = server.get(&(server.route(&moved).replace("//", "//user:secret@") + query));
        assert!(response.markdown().contains("md_"), "{}", response.text());
        assert!(!format!("{} {:?}", response.text(), response.headers).contains("secret"), "{query}");
    }
    assert_eq!(server.origin.last_request(&page).target, page);
}

#[test]
fn post_takes_a_view_in_its_url() {
    let server = Server::start(&[]);
    let route = server.route(&server.origin.serve(Reply::html(DEMO))) + "?md_section=plans";
    let (status, answer) = server.post(&json!({"url": &route[1..]}).to_string());
    let section = server.get(&route);
    assert!(section.markdown().starts_with("# Quick start\n\n## Plans\n"), "{}", section.text());
    assert_eq!((status, &answer["markdown"]), (200, &json!(section.text())));
    assert_eq!(answer["tokens"].to_string(), reference_tokens(section.text()));
}

#[test]
fn the_full_view_has_the_full_pages_grade() {
    let server = Server::start(&[]);
    let route = server.route(&server.origin.serve(Reply::html(include_str!("../../envoy/demo/guide.html"))));
    let grade = |query| server.get(&format!("{route}{query}")).header("x-markdown-quality").unwrap().to_owned();
    assert_eq!(["", "?md_view=full", "?md_view=page"].map(grade), ["medium", "high", "medium"]);
}
