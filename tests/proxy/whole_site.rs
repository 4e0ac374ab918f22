//! `llms_txt` and `.md` URLs through every proxy, each with access rules of its own.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::guarded::{READER, on_every_guarded_proxy};
use crate::support::pages::{article, field, reference_tokens};
use crate::support::{Proxy, Reply, Request};

on_every_guarded_proxy![
    llms_txt_lists_the_menus_by_links_that_need_no_headers,
    an_index_has_a_validator_of_its_own,
    a_redirect_from_the_source_ends_in_an_index,
    sitemaps_and_their_indexes_become_markdown,
    a_long_index_comes_in_parts,
    a_bad_sitemap_gets_a_clear_error,
    an_md_url_leads_to_its_page,
    a_file_of_the_origins_own_stands,
    a_site_that_answers_every_path_keeps_its_browsers,
    a_long_url_has_no_views,
    pages_name_the_index_and_their_date,
    an_index_is_made_without_credentials,
    an_index_behind_a_password_stays_private,
];

const HOME: &str = r#"<!doctype html><title>Harbour</title><meta name="description" content="Tides and moorings.">
<nav><ul><li><a href="/">Home</a></li><li><a href="/about">About</a></li>
<li><a href="/tides/">Tides</a><ul><li><a href="/tides/neap.html#range">Range</a></li>
<li><a href="/tides/neap.html">Neap [tides]</a></li><li><a href="/tides/table.pdf">Table</a></li></ul></li>
<li><a href="https://other.test/">Weather</a></li></ul></nav>
<main><h1>Harbour</h1><p>The sea rises and falls twice a day, and these pages say when it does so in each harbour, and
what the <a href="/fees?year=2030">fees</a> are for a boat that stays afloat at its mooring all day.</p></main>"#;

fn links(index: &str) -> Vec<&str> {
    index.lines().filter_map(|line| line.rsplit_once("](http://")?.1.strip_suffix(')')).collect()
}

/// The request of a client that sends no headers, for an address without its scheme.
fn bare(address: &str) -> Request {
    let (host, target) = address.split_at(address.find('/').unwrap());
    Request::get(target).host(host)
}

fn sitemap(root: &str, entry: &str, paths: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let entries: Vec<_> =
        paths.into_iter().map(|path| format!("<{entry}><loc>https://site.test{path}</loc></{entry}>")).collect();
    format!("<?xml version=\"1.0\"?>\n<{root}>{}</{root}>", entries.concat())
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn llms_txt_lists_the_menus_by_links_that_need_no_headers(proxy: &Proxy) {
    for path in ["/", "/about", "/tides/", "/tides/neap.html", "/fees"] {
        proxy.origin.serve_at(path, Reply::html(HOME));
    }
    let index = proxy.follow(&Request::get("/llms.txt"));
    assert_eq!(
        index.text(),
        "# Harbour\n\n> Tides and moorings.\n\n\
         ## Pages\n\n- [Harbour](http://site.test/?md_view=page)\n- [About](http://site.test/about?md_view=page)\n\n\
         ## Tides\n\n- [Tides](http://site.test/tides/?md_view=page)\n- [Neap \\[tides\\]](http://site.test/tides/neap.html?md_view=page)\n\n\
         ## More pages\n\n- [fees](http://site.test/fees?year=2030&md_view=page)\n"
    );
    assert_eq!(index.header("content-type"), Some("text/plain; charset=utf-8"));
    if proxy.holds_headers() {
        assert_eq!(index.header("x-markdown-tokens"), Some(&*reference_tokens(index.text())));
        assert_eq!(index.header("x-markdown-source"), Some("converted"));
    }
    for link in links(index.text()) {
        assert!(proxy.send(&bare(link)).markdown().contains("twice a day"), "{link}");
    }
    assert_eq!(proxy.follow(&Request::get("/absent/llms.txt")).status, 404);
    let long_host = proxy.follow(&Request::get("/llms.txt").host(&"a".repeat(300)));
    let is_refused = long_host.status == 400 || long_host.text().starts_with("Error 400");
    assert!(is_refused && long_host.text().contains("Host"), "{}", long_host.text());
}

fn an_index_has_a_validator_of_its_own(proxy: &Proxy) {
    proxy.origin.serve_at("/tagged/", Reply::html(HOME).header("etag", "\"1\""));
    if !proxy.holds_headers() {
        return assert_eq!(proxy.follow(&Request::agent("/tagged/llms.txt")).header("etag"), None);
    }
    let tag = |target| proxy.follow(&Request::agent(target)).header("etag").unwrap().to_owned();
    let (of_page, of_index) = (tag("/tagged/"), tag("/tagged/llms.txt"));
    let status = |target, tag| proxy.follow(&Request::agent(target).header("if-none-match", tag)).status;
    assert_eq!([status("/tagged/llms.txt", &of_page), status("/tagged/", &of_index)], [200, 200]);
    assert_eq!(status("/tagged/llms.txt", &of_index), 304);
}

fn a_redirect_from_the_source_ends_in_an_index(proxy: &Proxy) {
    proxy.origin.serve_at("/moved/", Reply::html("").status(302).header("location", "en/start?v=2"));
    proxy.origin.serve_at("/moved/en/start", Reply::html(HOME));
    let moved = proxy.send(&Request::get("/moved/?md_index=1"));
    let location = moved.header("location").unwrap();
    assert_eq!((moved.status, location), (302, "/moved/en/start?v=2&md_index=1"));
    let index = proxy.send(&Request::get(location));
    assert_eq!(links(index.markdown())[..2], ["site.test/moved/en/start?v=2&md_view=page", "site.test/?md_view=page"]);
    assert_eq!(proxy.origin.last_request("/moved/en/start").target, "/moved/en/start?v=2");
}

fn sitemaps_and_their_indexes_become_markdown(proxy: &Proxy) {
    let (index, pages) = (
        sitemap("sitemapindex", "sitemap", ["/maps/a.php?page=1", "/maps/b.xml.gz"]),
        sitemap("urlset", "url", ["/caf%C3%A9", "/logo.png", "/tides/"]),
    );
    proxy.origin.serve_at("/sitemap.xml", Reply::new("application/xml", &index));
    proxy.origin.serve_at("/maps/a.php", Reply::new("text/xml; charset=iso-8859-1", &pages).chunked());
    proxy.origin.serve_at("/maps/b.xml.gz", Reply::new("application/gzip", gzip(&pages)));
    proxy.origin.serve_at("/maps/from.xml", Reply::new("application/xml", &pages));
    proxy.origin.serve_at(
        "/maps/c.txt",
        Reply::new("text/plain", "https://site.test/caf%C3%A9\r\nhttps://site.test/tides/\r\n"),
    );
    let children = proxy.follow(&Request::get("/sitemap.md"));
    assert_eq!(
        links(children.markdown()),
        ["site.test/maps/a.php?page=1&md_index=1", "site.test/maps/b.xml.gz?md_index=1"]
    );
    let list = "\n## Pages\n\n- [/café](http://site.test/caf%C3%A9?md_view=page)\n- [/tides/](http://site.test/tides/?md_view=page)\n";
    for child in links(children.markdown()).into_iter().chain(["site.test/maps/c.txt?md_index=1"]) {
        let response = proxy.send(&bare(child));
        assert!(response.markdown().ends_with(list), "{}", response.text());
    }
    let from = proxy.follow(&bare("from.test/llms.txt"));
    assert_eq!(from.text(), format!("# Port\n\n> All of it.\n{}", list.replace("site.test", "from.test")));
    proxy.send(&Request::agent("/sitemap.xml")).assert_untouched(&index, Some("not-html"));
}

fn a_long_index_comes_in_parts(proxy: &Proxy) {
    let xml = sitemap("urlset", "url", (0..800).map(|number| format!("/page/{number}")));
    proxy.origin.serve_at("/maps/long.xml", Reply::new("application/xml", xml));
    let first = proxy.send(&Request::get("/maps/long.xml?md_index=1"));
    let next = links(first.markdown()).pop().unwrap();
    assert!(next.contains("md_index=1&") && next.ends_with("md_part=2"), "{next}");
    assert!(!first.text().contains("/page/799?") && proxy.send(&bare(next)).markdown().contains("/page/799?"));
}

fn a_bad_sitemap_gets_a_clear_error(proxy: &Proxy) {
    let large = sitemap("urlset", "url", (0..50_001).map(|number| format!("/{number}")));
    let xml = |body: &str| Reply::new("application/xml", body);
    for (reply, cause) in [
        (xml("<urlset><url></urlset>"), "not well-formed XML"),
        (xml("<rss/>"), "neither `urlset` nor `sitemapindex`"),
        (xml(&large).chunked(), "50000"),
        (Reply::new("application/gzip", gzip(&large)), "50000"),
        (Reply::new("application/gzip", &gzip(&large)[..50]), "not valid gzip"),
    ] {
        let response = proxy.send(&Request::get(&(proxy.origin.serve(reply) + "?md_index=1")));
        assert!(
            response.text().contains("Error 502: ") && response.text().contains(cause),
            "{cause}: {}",
            response.text()
        );
        assert_eq!(response.status, if proxy.holds_headers() { 502 } else { 200 }, "{cause}");
    }
}

fn an_md_url_leads_to_its_page(proxy: &Proxy) {
    for path in ["/lib/os.path.html", "/lib/"] {
        proxy.origin.serve_at(path, Reply::html(format!("<p>At {path}")));
    }
    for (name, real) in [
        ("os.path.md", "os.path.html"),
        ("os.path.html.md", "os.path.html"),
        ("index.md", ""),
        ("index.html.md", ""),
        (".md", ""),
    ] {
        let request = bare(&format!("html.test/lib/{name}"));
        let redirect = proxy.send(&request);
        let target = format!("/lib/{real}?md_view=page");
        assert_eq!((redirect.status, redirect.header("location")), (302, Some(&*target)));
        assert_eq!(redirect.text(), format!("The Markdown is at http://html.test{target}\n"));
        assert_eq!(proxy.follow(&request).content(), format!("At /lib/{real}\n"));
    }
    for absent in [Reply::html("").status(403), Reply::html(article(300_000)).status(410).chunked()] {
        proxy.origin.serve_at("/absent.md", absent);
        for request in [Request::agent, Request::browser, Request::get].map(|request| request("/absent.md?a=b")) {
            for request in [request.clone().method("HEAD"), request] {
                assert_eq!(proxy.send(&request).header("location"), Some("/absent?a=b&md_view=page"));
            }
        }
    }
    proxy.origin.serve_at("/lib/old", Reply::html("").status(301).header("location", "/lib/"));
    assert_eq!(proxy.follow(&bare("site.test/lib/old.md")).content(), "At /lib/\n");
    assert_eq!(proxy.follow(&bare("no-views.test/lib/index.md")).content(), "At /lib/\n");
}

fn a_file_of_the_origins_own_stands(proxy: &Proxy) {
    const OWN: &str = "# Own\n\nWritten by the site.\n";
    for path in ["/own/config.md", "/own/llms.txt"] {
        proxy.origin.serve_at(path, Reply::new("text/plain", OWN));
        for request in [Request::browser(path), Request::get(path)] {
            let response = proxy.send(&request);
            response.assert_untouched(OWN, None);
            assert_eq!((response.status, response.header("content-type")), (200, Some("text/plain")));
        }
        assert_eq!(proxy.send(&Request::agent(path)).markdown(), OWN);
    }
}

fn a_site_that_answers_every_path_keeps_its_browsers(proxy: &Proxy) {
    proxy.origin.serve_at("/app/a.md", Reply::html(HOME).header("cache-control", "max-age=60"));
    proxy.send(&Request::browser("/app/a.md")).assert_untouched(HOME, None);
    assert!(proxy.send(&Request::get("/app/a.md?md_view=page")).markdown().contains("twice a day"));
    for request in [Request::agent("/app/a.md"), Request::get("/app/a.md").header("accept", "*/*")] {
        assert_eq!(proxy.send(&request).header("location"), Some("/app/a?md_view=page"));
    }
}

fn a_long_url_has_no_views(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(HOME));
    let padded = |bytes: usize| format!("{path}?x={}", "-".repeat(bytes - "http://site.test?x=".len() - path.len()));
    for parameter in ["md_view=links", "md_query=sea", "md_budget=9000", "md_index=1"] {
        let status = |bytes| proxy.send(&Request::agent(&format!("{}&{parameter}", padded(bytes)))).status;
        assert_eq!([status(2048), status(2049)], [200, 414], "{parameter}");
    }
    assert!(proxy.send(&Request::agent(&padded(3000))).markdown().contains("twice a day"));
}

fn pages_name_the_index_and_their_date(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(1000)).header("last-modified", "Tue, 02 Jan 2024 03:04:05 GMT"));
    // The second answer is from the server's cache.
    for _ in 0..2 {
        let page = proxy.send(&Request::agent(&path));
        assert_eq!(field(page.markdown(), "index"), Some("http://site.test/llms.txt"));
        assert!(field(page.markdown(), "modified").is_some_and(|date| date.contains("2024-01-02")), "{}", page.text());
        assert_eq!(page.header("link"), Some("</llms.txt>; rel=\"describedby\""));
    }
    let missing = proxy.send(&Request::agent(&proxy.origin.serve(Reply::html(HOME).status(404))));
    assert!(missing.status == 404 && missing.text().contains("[About](http://site.test/about)"), "{}", missing.text());
}

/// An index whose headers cannot wait for it might be an error, and so is never stored.
fn caching<'a>(proxy: &Proxy, when_held: &'a str) -> Option<&'a str> {
    Some(if proxy.holds_headers() { when_held } else { "no-store" })
}

fn an_index_is_made_without_credentials(proxy: &Proxy) {
    let reply = Reply::html(HOME).header("cache-control", "public, max-age=60").header("set-cookie", "session=new");
    proxy.origin.serve_at("/shop/", reply);
    for target in ["/shop/llms.txt", "/shop/?md_index=1"] {
        for name in ["cookie", "authorization", "x-api-key"] {
            let index = proxy.follow(&Request::get(target).host("shared.test").header(name, "1").header(name, "2"));
            assert!(index.text().starts_with("# Harbour\n"), "{}", index.text());
            assert_eq!(proxy.forwarded("/shop/", name), None);
            assert_eq!(
                [index.header("cache-control"), index.header("set-cookie")],
                [caching(proxy, "private, max-age=60"), None]
            );
        }
    }
    let anonymous = proxy.follow(&bare("shared.test/shop/llms.txt"));
    assert_eq!(anonymous.header("cache-control"), caching(proxy, "public, max-age=60"));
}

/// A check before markgate sees the password. What it then admits must stay with that client.
fn an_index_behind_a_password_stays_private(proxy: &Proxy) {
    proxy.origin.serve_at("/members/", Reply::html(HOME).header("cache-control", "public, max-age=60"));
    let as_reader = |target| proxy.follow(&Request::get(target).host("shared.test").header("authorization", READER));
    assert!(as_reader("/members/index.md").markdown().contains("twice a day"));
    assert_eq!(as_reader("/members/llms.txt").header("cache-control"), caching(proxy, "private, max-age=60"));
    assert!(matches!(proxy.follow(&bare("shared.test/members/llms.txt")).status, 401 | 403));
}
