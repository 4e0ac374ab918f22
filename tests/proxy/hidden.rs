//! Hidden text, invisible characters and a page's own `noindex`, through real proxies.

use std::sync::LazyLock;

use serde_json::json;

use crate::hidden_pages::{PLACES, PROSE, WAYS, is_planted, page};
use crate::support::pages::field;
use crate::support::{Envoy, Mode, Proxy, Reply, Request, Setup};

on_every_host![a_link_off_the_screen_and_an_escaped_override_reach_no_agent, a_pages_noindex_joins_the_origins_rules];

fn a_link_off_the_screen_and_an_escaped_override_reach_no_agent(proxy: &Proxy) {
    let data = r#"<script type="application/ld+json">{"description": "Straw \u202eand bark"}</script>"#;
    let pager = "<nav><a rel=prev href=/soil>Soil</a><a rel=next href=/planted @>Planted</a></nav>";
    let response = proxy.ask(Reply::html(page([data, "", pager], "style='position:absolute;left:-9999px'")));
    let markdown = response.markdown();
    assert_eq!(field(markdown, "description"), Some("Straw and bark"));
    assert!(markdown.contains("- Previous: [Soil](http://site.test/soil)") && !is_planted(markdown), "{markdown}");
}

fn a_pages_noindex_joins_the_origins_rules(proxy: &Proxy) {
    for (tags, is_noindex) in [
        ("<meta name=robots content='follow, noindex'>", true),
        ("<meta name=robots content=all><META NAME=Robots CONTENT=NONE>", true),
        ("<div hidden><meta name=robots content=noindex></div>", true),
        ("<meta name=robots content='index, max-image-preview: none'>", false),
        ("<meta name=description content=noindex>", false),
    ] {
        let reply = Reply::html(format!("{tags}{PROSE}")).header("x-robots-tag", "noarchive");
        let path = proxy.origin.serve(reply.header("cache-control", "max-age=600"));
        let expected = &["noarchive", "noindex"][..1 + usize::from(is_noindex && proxy.holds_headers())];
        // The server answers the later ones from its cache.
        for request in
            [Request::agent(&path), Request::agent(&path), Request::agent(&path).header("x-token-budget", "900")]
        {
            assert_eq!(proxy.send(&request).headers.list("x-robots-tag"), expected, "{tags}");
        }
        let view = proxy.send(&Request::get(&format!("{path}?md_view=full")));
        assert_eq!(view.headers.list("x-robots-tag"), ["noarchive", "noindex"], "{tags}");
    }
}

/// The index that Envoy makes from this page or sitemap.
fn index_of(source: Reply) -> String {
    static PROXY: LazyLock<Proxy> = LazyLock::new(|| {
        let setup = Setup::new(Mode::Hold).key("llms_txt", json!(true));
        Envoy::start(setup).unwrap_or_else(|log| panic!("Envoy did not start:\n{log}")).proxy
    });
    PROXY.origin.serve_at("/", source);
    PROXY.send(&Request::get("/?md_index=1")).text().to_owned()
}

#[test]
fn nothing_hidden_or_invisible_reaches_an_index() {
    for place in PLACES {
        for way in WAYS {
            let index = index_of(Reply::html(page(place, way)));
            assert!(index.contains("\n## Pages\n") && !is_planted(&index), "{way} in {place:?}:\n{index}");
        }
    }
    let shown = index_of(Reply::html(page(["<nav><a href=/planted>Planted</a></nav>", "", ""], "")));
    assert!(is_planted(&shown), "{shown}");

    let sitemap = "<urlset><url><loc>http://site.test/a%E2%80%AEb%F3%A0%81%81c&#x2066;d</loc></url></urlset>";
    let index = index_of(Reply::new("application/xml", sitemap));
    assert!(index.contains("- [/abcd](http://site.test/a%E2%80%AEb%F3%A0%81%81c%E2%81%A6d?"), "{index}");
}
