//! `llms_txt` and `.md` URLs through every proxy that can change a path, each with access rules of its own.

use std::io::Write;
use std::sync::LazyLock;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::harness::{Envoy, Mode, NginxWasm, Proxy, Reply, Request, Setup, serve_with, stock_nginx_with};
use crate::pages::{article, field, reference_tokens};

macro_rules! on_every_guarded_proxy {
    ($($case:ident),+ $(,)?) => {
        on_every_guarded_proxy!(@on envoy_hold, cfg(test): $($case)+);
        on_every_guarded_proxy!(@on envoy_stream, cfg(test): $($case)+);
        on_every_guarded_proxy!(@on nginx_fetch, ignore = "SKIPPED: needs NGINX_WASM": $($case)+);
        on_every_guarded_proxy!(@on stock_nginx, cfg(test): $($case)+);
    };
    (@on $proxy:ident, $condition:meta: $($case:ident)+) => {
        mod $proxy {
            $(
                #[test]
                #[$condition]
                fn $case() {
                    super::$case(super::$proxy());
                }
            )+
        }
    };
}

on_every_guarded_proxy![
    llms_txt_lists_the_menus_by_links_that_need_no_headers,
    an_index_has_a_validator_of_its_own,
    a_redirect_from_the_source_ends_in_an_index,
    sitemaps_and_their_indexes_become_markdown,
    a_long_index_comes_in_parts,
    a_bad_sitemap_gets_a_clear_error,
    an_md_url_has_the_sites_extension_and_outlasts_a_redirect,
    pages_name_the_index_and_their_date,
    an_index_is_made_without_credentials,
    no_new_url_reaches_a_guarded_page,
];

const HOME: &str = r#"<!doctype html><title>Harbour</title><meta name="description" content="Tides and moorings.">
<nav><ul><li><a href="/">Home</a></li><li><a href="/about">About</a></li>
<li><a href="/tides/">Tides</a><ul><li><a href="/tides/neap.html#range">Range</a></li>
<li><a href="/tides/neap.html">Neap [tides]</a></li><li><a href="/tides/table.pdf">Table</a></li></ul></li>
<li><a href="https://other.test/">Weather</a></li></ul></nav>
<main><h1>Harbour</h1><p>The sea rises and falls twice a day, and these pages say when it does so in each harbour, and
what the <a href="/fees?year=2030">fees</a> are for a boat that stays afloat at its mooring all day.</p></main>"#;

/// `site.test` has the shipped example. The other hosts differ from it in one key.
fn config() -> Value {
    let mut config: Value = serde_json::from_str(include_str!("../../examples/whole-site.json")).unwrap();
    config.as_object_mut().unwrap().remove("mode");
    config["max_html_bytes"] = json!(200_000);
    config["sites"] = json!([
        {"host": "html.test", "md_suffix": {"extension": ".html"}},
        {"host": "from.test", "llms_txt": {"from": "/maps/from.xml", "title": "Port", "summary": "All of it."}},
        {"host": "inside.test", "llms_txt": {"from": "/staff/"}},
    ]);
    config
}

fn setup(mode: Mode) -> Setup {
    config().as_object().unwrap().iter().fold(Setup::new(mode), |setup, (key, value)| setup.key(key, value.clone()))
}

/// Nobody may have these, and only a reader may have `/members/`.
const GUARDED: [&str; 4] = ["/staff/", "/pay.html", "/sitemap.xml", "/maps/staff.xml"];
const READER: &str = "Basic cmVhZGVyOnNlY3JldA==";

/// A pattern for the hosts on which a path is guarded. Another case needs the sitemap.
fn guarded_hosts(path: &str) -> &'static str {
    if path == "/sitemap.xml" { "closed.test" } else { ".+" }
}

fn envoy(mode: Mode) -> Proxy {
    let at = |path: &str| json!([{"url_path": {"path": {"exact": path}}}]);
    let deny = |path: &str| {
        let host = json!({"name": ":authority", "string_match": {"safe_regex": {"regex": guarded_hosts(path)}}});
        (path.to_owned(), json!({"permissions": at(path), "principals": [{"header": host}]}))
    };
    let mut policies: serde_json::Map<_, _> = GUARDED.into_iter().map(deny).collect();
    let stranger = json!([{"not_id": {"header": {"name": "authorization", "string_match": {"exact": READER}}}}]);
    policies.insert("members".into(), json!({"permissions": at("/members/"), "principals": stranger}));
    let rbac = json!({"name": "envoy.filters.http.rbac", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC",
        "rules": {"action": "DENY", "policies": policies},
    }});
    const ROUTER: &str = "- name: envoy.filters.http.router";
    let setup = setup(mode).edit(ROUTER, &format!("- {rbac}\n{:18}{ROUTER}", ""));
    Envoy::start(setup).unwrap_or_else(|log| panic!("Envoy did not start:\n{log}")).proxy
}

fn envoy_hold() -> &'static Proxy {
    static PROXY: LazyLock<Proxy> = LazyLock::new(|| envoy(Mode::Hold));
    &PROXY
}

fn envoy_stream() -> &'static Proxy {
    static PROXY: LazyLock<Proxy> = LazyLock::new(|| envoy(Mode::Stream));
    &PROXY
}

/// What the shipped files ask of an operator with this configuration.
const MAPS: [(&str, &str); 3] = [
    ("default 0;", "default 1;"),
    ("$markgate_md_extension {", "$markgate_md_extension { html.test .html;"),
    ("default off;", "default /; from.test /maps/from.xml; inside.test /staff/;"),
];

/// The access rules, for a server whose locations pass a request on with `pass`.
fn locations(pass: &str) -> String {
    let deny =
        |path| format!("location = {path} {{ if ($host ~ {}) {{ return 403; }} {pass} }}\n", guarded_hosts(path));
    let users = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/proxy/users");
    let members = format!("location = /members/ {{ auth_basic members; auth_basic_user_file {users}; {pass} }}\n");
    GUARDED.map(deny).concat() + &members
}

fn nginx_fetch() -> &'static Proxy {
    static PROXY: LazyLock<NginxWasm> = LazyLock::new(|| {
        const SERVER: &str = "include markgate/server.conf;";
        let rules = SERVER.to_owned() + &locations("include markgate/location.conf; proxy_pass http://site;");
        NginxWasm::start(setup(Mode::Fetch), &[&MAPS[..], &[(SERVER, &rules)]].concat())
    });
    &PROXY.proxy
}

fn stock_nginx() -> &'static Proxy {
    static PROXY: LazyLock<(Proxy, crate::harness::Nginx)> = LazyLock::new(|| {
        let rules = locations("proxy_pass http://$markgate_backend;") + "location / {";
        stock_nginx_with(serve_with(&config().to_string()), &[&MAPS[..], &[("location / {", &rules)]].concat())
    });
    &PROXY.0
}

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
    let index = proxy.send(&Request::get("/llms.txt"));
    assert_eq!(
        index.text(),
        "# Harbour\n\n> Tides and moorings.\n\n\
         ## Pages\n\n- [Harbour](http://site.test/index.md)\n- [About](http://site.test/about.md)\n\n\
         ## Tides\n\n- [Tides](http://site.test/tides/index.md)\n- [Neap \\[tides\\]](http://site.test/tides/neap.html.md)\n\n\
         ## More pages\n\n- [fees](http://site.test/fees.md?year=2030)\n"
    );
    assert_eq!(index.header("content-type"), Some("text/plain; charset=utf-8"));
    if proxy.holds_headers() {
        assert_eq!(index.header("x-markdown-tokens"), Some(&*reference_tokens(index.text())));
        assert_eq!(index.header("x-markdown-source"), Some("converted"));
    }
    let with_extension = proxy.send(&bare("html.test/tides/llms.txt"));
    let expected =
        ["/tides/index.md", "/index.md", "/about?md_view=page", "/tides/neap.md", "/fees?year=2030&md_view=page"];
    assert_eq!(links(with_extension.text()), expected.map(|path| format!("html.test{path}")));
    for link in [links(index.text()), links(with_extension.text())].concat() {
        assert!(proxy.send(&bare(link)).markdown().contains("twice a day"), "{link}");
    }
    assert_eq!(proxy.send(&Request::get("/absent/llms.txt")).status, 404);
    let long_host = proxy.send(&Request::get("/llms.txt").host(&"a".repeat(300)));
    assert!(long_host.text().contains("Error 400: an index needs a valid Host"), "{}", long_host.text());
}

fn an_index_has_a_validator_of_its_own(proxy: &Proxy) {
    proxy.origin.serve_at("/tagged/", Reply::html(HOME).header("etag", "\"1\""));
    let tag = |target| proxy.send(&Request::agent(target)).header("etag").unwrap().to_owned();
    let (of_page, of_index) = (tag("/tagged/"), tag("/tagged/llms.txt"));
    let status = |target, tag| proxy.send(&Request::agent(target).header("if-none-match", tag)).status;
    assert_eq!([status("/tagged/llms.txt", &of_page), status("/tagged/", &of_index)], [200, 200]);
    assert_eq!(status("/tagged/llms.txt", &of_index), 304);
}

fn a_redirect_from_the_source_ends_in_an_index(proxy: &Proxy) {
    proxy.origin.serve_at("/moved/", Reply::html("").status(302).header("location", "en/start?v=2"));
    proxy.origin.serve_at("/moved/en/start", Reply::html(HOME));
    let moved = proxy.send(&Request::get("/moved/llms.txt"));
    let location = moved.header("location").unwrap();
    assert_eq!((moved.status, location), (302, "/moved/en/start?v=2&md_index=1"));
    let index = proxy.send(&Request::get(location));
    assert_eq!(links(index.markdown())[..2], ["site.test/moved/en/start.md?v=2", "site.test/index.md"]);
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
    let children = proxy.send(&Request::get("/sitemap.md"));
    assert_eq!(
        links(children.markdown()),
        ["site.test/maps/a.php?page=1&md_index=1", "site.test/maps/b.xml.gz?md_index=1"]
    );
    let list = "\n## Pages\n\n- [/café](http://site.test/caf%C3%A9.md)\n- [/tides/](http://site.test/tides/index.md)\n";
    for child in links(children.markdown()) {
        let response = proxy.send(&bare(child));
        assert!(response.markdown().ends_with(list), "{}", response.text());
    }
    let from = proxy.send(&bare("from.test/llms.txt"));
    assert_eq!(from.text(), format!("# Port\n\n> All of it.\n{}", list.replace("site.test", "from.test")));
    proxy.send(&Request::agent("/sitemap.xml")).assert_untouched(&index, Some("not-html"));
}

fn a_long_index_comes_in_parts(proxy: &Proxy) {
    let xml = sitemap("urlset", "url", (0..800).map(|number| format!("/page/{number}")));
    proxy.origin.serve_at("/maps/long.xml", Reply::new("application/xml", xml));
    let first = proxy.send(&Request::get("/maps/long.xml?md_index=1"));
    let next = links(first.markdown()).pop().unwrap();
    assert!(next.contains("md_index=1&") && next.ends_with("md_part=2"), "{next}");
    assert!(!first.text().contains("/page/799.md") && proxy.send(&bare(next)).markdown().contains("/page/799.md"));
}

fn a_bad_sitemap_gets_a_clear_error(proxy: &Proxy) {
    let large = sitemap("urlset", "url", (0..6000).map(|number| format!("/{number}")));
    let xml = |body: &str| Reply::new("application/xml", body);
    for (reply, cause, is_known_at_once) in [
        (xml("<urlset><url></urlset>"), "not well-formed XML", false),
        (xml("<rss/>"), "neither `urlset` nor `sitemapindex`", false),
        (xml(&large), "200000 bytes (max_html_bytes)", true),
        (xml(&large).chunked(), "200000 bytes (max_html_bytes)", false),
        (Reply::new("application/gzip", gzip(&large)), "200000 bytes (max_html_bytes)", false),
        (Reply::new("application/gzip", &gzip(&large)[..50]), "not valid gzip", false),
    ] {
        let response = proxy.send(&Request::get(&(proxy.origin.serve(reply) + "?md_index=1")));
        assert!(
            response.text().contains("Error 502: ") && response.text().contains(cause),
            "{cause}: {}",
            response.text()
        );
        assert_eq!(response.status, if proxy.holds_headers() || is_known_at_once { 502 } else { 200 }, "{cause}");
    }
}

fn an_md_url_has_the_sites_extension_and_outlasts_a_redirect(proxy: &Proxy) {
    for path in ["/lib/os.path.html", "/lib/"] {
        proxy.origin.serve_at(path, Reply::html(format!("<p>At {path}")));
    }
    for (target, path) in [("os.path.md", "os.path.html"), ("os.path.html.md", "os.path.html"), ("index.md", "")] {
        let response = proxy.send(&bare(&format!("html.test/lib/{target}")));
        assert_eq!(response.content(), format!("At /lib/{path}\n"));
    }
    for (host, sent, expected) in [
        ("site.test", "/cli/", "/cli/index.md"),
        ("site.test", "https://site.test/new?a=b#c", "https://site.test/new.md?a=b#c"),
        ("site.test", "https://other.test/new", "https://other.test/new"),
        ("site.test", "/manual.pdf", "/manual.pdf"),
        ("html.test", "/new.html", "/new.md"),
        ("html.test", "/new", "/new?md_view=page"),
    ] {
        proxy.origin.serve_at("/old.html", Reply::html("").status(301).header("location", sent));
        assert_eq!(proxy.send(&Request::get("/old.html.md").host(host)).header("location"), Some(expected));
        assert_eq!(proxy.send(&Request::agent("/old.html").host(host)).header("location"), Some(sent));
    }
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

fn an_index_is_made_without_credentials(proxy: &Proxy) {
    let reply = Reply::html(HOME).header("cache-control", "public, max-age=60").header("set-cookie", "session=new");
    proxy.origin.serve_at("/shop/", reply);
    for target in ["/shop/llms.txt", "/shop/?md_index=1"] {
        for name in ["cookie", "authorization", "x-api-key"] {
            let index = proxy.send(&Request::get(target).header(name, "1").header(name, "2"));
            assert!(index.text().starts_with("# Harbour\n"), "{}", index.text());
            assert_eq!(proxy.forwarded("/shop/", name), None);
            assert_eq!(
                [index.header("cache-control"), index.header("set-cookie")],
                [Some("private, max-age=60"), None]
            );
        }
    }
    assert_eq!(proxy.send(&Request::get("/shop/llms.txt")).header("cache-control"), Some("public, max-age=60"));
}

fn no_new_url_reaches_a_guarded_page(proxy: &Proxy) {
    let secret = Reply::html(HOME.replace("Harbour", "Secret")).header("cache-control", "public, max-age=60");
    let paths = ["/staff/", "/pay.html", "/maps/staff.xml", "/members/"];
    paths.iter().for_each(|path| proxy.origin.serve_at(path, secret.clone()));
    for address in [
        "site.test/staff/llms.txt",
        "site.test/staff/llms.txt?md_view=full",
        "site.test/staff/?md_index=1",
        "site.test/staff/index.md?md_index=1",
        "inside.test/llms.txt",
        "html.test/pay.md",
        "html.test/pay.html.md",
        "html.test/pay.md?md_index=1",
        "closed.test/sitemap.md",
        "site.test/maps/staff.xml?md_index=1",
        "site.test/members/llms.txt",
    ] {
        for request in [bare(address), bare(address).header("x-markgate-suffix", "llms.txt")] {
            let status = proxy.send(&request).status;
            assert!(matches!(status, 401 | 403), "{address}: {status}");
        }
    }
    assert_eq!(paths.map(|path| proxy.origin.times_asked(path)), [0; 4]);

    // nginx checks a password before markgate can drop it. What it then admits must stay with that client.
    let as_reader = |target| proxy.send(&Request::get(target).header("authorization", READER));
    assert!(as_reader("/members/index.md").markdown().contains("Secret"));
    let index = as_reader("/members/llms.txt");
    assert!(index.status == 403 || index.header("cache-control") == Some("private, max-age=60"), "{:?}", index.headers);
    assert!(matches!(proxy.send(&Request::get("/members/llms.txt")).status, 401 | 403));
}
