//! What only nginx has: access rules before the filter, static files, its own cache, and a worker that can spin.

use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::support::pages::{DEMO, article, reference_tokens};
use crate::support::{Mode, NginxWasm, Origin, Proxy, Reply, Request, Setup, nginx_fetch};
use crate::traffic::Traffic;

const LOCATIONS: &str = r#"include markgate/server.conf;
    error_page 403 /site/forbidden;
    location = /site/denied { deny all; include markgate/location.conf; proxy_pass http://site; }
    location = /site/folder/ { deny all; include markgate/location.conf; proxy_pass http://site; }
    location /site/members {
        satisfy any; deny all; auth_basic members; auth_basic_user_file /run/markgate/users;
        include markgate/location.conf; proxy_pass http://site;
    }
    location /site/cached { proxy_cache pages; include markgate/location.conf; proxy_pass http://site; }
    location /static/ { root /run/markgate; include markgate/location.conf; }"#;

/// A site with rules, files and a cache of its own, and `md_suffix` on.
fn site() -> &'static NginxWasm {
    static SITE: LazyLock<NginxWasm> = LazyLock::new(|| {
        let edits = [
            ("include markgate/server.conf;", LOCATIONS),
            (
                "include markgate/origin.conf;",
                "include markgate/origin.conf; location /static/ { root /run/markgate; }",
            ),
            ("sendfile on;", "sendfile on; proxy_cache_path /run/markgate/cache keys_zone=pages:1m;"),
        ];
        let nginx = NginxWasm::start(Setup::new(Mode::Fetch).key("md_suffix", json!(true)), &edits);
        fs::write(nginx.folder().join("users"), "reader:{PLAIN}secret\n").unwrap();
        nginx.proxy.origin.serve_at("/site/forbidden", Reply::html("<p>Keep out"));
        nginx
    });
    &SITE
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn deny_applies_to_markdown() {
    let proxy = &site().proxy;
    for path in ["/site/denied", "/site/folder/"] {
        proxy.origin.serve_at(path, Reply::html(DEMO));
    }
    for path in ["/site/denied", "/site/denied.md", "/site/denied.md?md_budget=500", "/site/folder/index.md"] {
        for request in [Request::agent(path), Request::browser(path)] {
            let response = proxy.follow(&request);
            assert_eq!(response.status, 403, "{path}");
            assert!(!response.text().contains("Trawler"), "{path}");
        }
    }
    assert_eq!(["/site/denied", "/site/folder/"].map(|path| proxy.origin.times_asked(path)), [0, 0]);
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn auth_basic_applies_to_markdown() {
    const READER_SECRET: &str = "Basic cmVhZGVyOnNlY3JldA==";
    let proxy = &site().proxy;
    proxy.origin.serve_at("/site/members", Reply::html(DEMO));
    for request in [Request::agent("/site/members"), Request::browser("/site/members.md")] {
        assert_eq!(proxy.send(&request).status, 401);
        assert!(proxy.follow(&request.header("authorization", READER_SECRET)).markdown().contains("Trawler"));
    }
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn satisfy_any_opens_nothing() {
    for mode in [Mode::Fetch, Mode::Stream] {
        let rules = "\nhttp {\n satisfy any; allow 127.0.0.2; deny all;";
        let nginx = NginxWasm::start(Setup::new(mode), &[("\nhttp {", rules)]);
        let path = nginx.proxy.origin.serve(Reply::html(DEMO));
        for request in [Request::agent(&path), Request::browser(&path)] {
            assert_eq!(nginx.proxy.send(&request).status, 403);
        }
    }
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn a_host_header_picks_no_other_sites_pages() {
    let intranet = "server { listen unix:/run/markgate/origin.sock; server_name intranet.test;
        include markgate/guard.conf; return 200 Secret; }\n}\n";
    let end = "            proxy_pass http://site;\n        }\n    }\n}\n";
    let edits = [(end, &*format!("proxy_pass http://site; }} }} {intranet}"))];
    let nginx = NginxWasm::start(Setup::new(Mode::Fetch), &edits);
    assert!(nginx.proxy.ask(Reply::html(DEMO)).markdown().contains("Trawler"));
    assert_eq!(nginx.proxy.send(&Request::agent("/").host("intranet.test")).status, 421);
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn only_fetch_from_is_fetched_from() {
    let (proxy, other) = (nginx_fetch(), Origin::start());
    let (path, address) = ("/elsewhere/page", other.address().to_string());
    other.serve_at(path, Reply::html("<p>Other"));
    proxy.origin.serve_at(path, Reply::html(DEMO));
    for request in [Request::agent(path).host(&address), Request::agent(&format!("http://{address}{path}"))] {
        assert!(proxy.send(&request).markdown().contains("Trawler"));
    }
    assert_eq!(proxy.send(&Request::agent(&format!("//{address}{path}"))).status, 404);
    assert_eq!(other.times_asked(path), 0);
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn the_path_reaches_the_origin_as_it_was_written() {
    let (proxy, path) = (nginx_fetch(), "/written/a%2Fb%20c%0D%0Ax:%20y");
    proxy.origin.serve_at(path, Reply::html(DEMO));
    assert!(proxy.send(&Request::agent(path).header("x-markgate-limit", "1")).markdown().contains("Trawler"));
    assert_eq!(proxy.origin.last_request(path).headers.get("x-markgate-limit"), None);
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn static_files_reach_browsers_byte_for_byte() {
    let (nginx, html) = (site(), article(700_000));
    fs::create_dir(nginx.folder().join("static")).unwrap();
    fs::write(nginx.folder().join("static/index.html"), &html).unwrap();

    let page = nginx.proxy.send(&Request::browser("/static/"));
    page.assert_untouched(&html, None);
    assert_eq!(page.headers.list("vary"), ["accept"]);
    let markdown = nginx.proxy.send(&Request::agent("/static/"));
    assert!(markdown.markdown().ends_with("The last word.\n"));
    assert_eq!(markdown.header("x-markdown-tokens"), Some(&*reference_tokens(markdown.text())));
    let again = Request::agent("/static/").header("if-none-match", markdown.header("etag").unwrap());
    assert_eq!(nginx.proxy.send(&again).status, 304);
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn nginxs_own_cache_keeps_the_variants_apart() {
    let (proxy, html, path) = (&site().proxy, article(300_000), "/site/cached");
    proxy.origin.serve_at(path, Reply::html(&html).header("cache-control", "max-age=600"));
    for _ in 0..3 {
        assert!(proxy.send(&Request::agent(path)).markdown().ends_with("The last word.\n"));
        proxy.send(&Request::browser(path)).assert_untouched(&html, None);
    }
    assert_eq!(proxy.origin.times_asked(path), 3 + 1);
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn only_what_the_guard_cuts_is_fetched_twice() {
    let proxy = nginx_fetch();
    for (reply, times) in [
        (Reply::html(DEMO).status(302).header("location", "/next"), 1),
        (Reply::new("application/json", "{}"), 1),
        (Reply::new("application/json", "{}").chunked(), 2),
        (Reply::html(article(30_000)), 2),
    ] {
        let path = proxy.origin.serve(reply);
        assert!(proxy.send(&Request::agent(&path).host("small.test")).header("x-markdown-skipped").is_some());
        assert_eq!(proxy.origin.times_asked(&path), times);
    }
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn hold_mode_streams_and_says_why() {
    let nginx = NginxWasm::start(Setup::new(Mode::Hold), &[("error_log stderr error", "error_log stderr info")]);
    assert!(nginx.proxy.ask(Reply::html(DEMO)).markdown().contains("\ntokens: "));
    nginx.proxy.wait_for_log("nginx cannot hold response headers");
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn mixed_traffic_leaves_the_worker_whole_and_idle() {
    const CLIENTS: usize = 50;
    for mode in [Mode::Fetch, Mode::Stream] {
        let nginx = NginxWasm::start(Setup::new(mode), &[]);
        let (proxy, traffic) = (&nginx.proxy, &Traffic::new(&nginx.proxy));
        thread::scope(|scope| {
            for client in 0..CLIENTS {
                scope.spawn(move || (0..2000 / CLIENTS).for_each(|turn| traffic.send(turn + client)));
            }
        });
        assert!(proxy.ask(Reply::html(DEMO)).markdown().contains("Trawler"));
        assert_comes_to_rest(proxy);
    }
}

#[test]
#[ignore = "SKIPPED: needs NGINX_WASM"]
fn an_origin_that_stalls_for_good_gives_no_whole_page() {
    let edits = [("proxy_buffer_size 64k;", "proxy_buffer_size 64k; proxy_read_timeout 300ms;")];
    let nginx = NginxWasm::start(Setup::new(Mode::Fetch), &edits);
    for sent in [0, 3000] {
        for reply in [Reply::html(article(5000)), Reply::html(article(5000)).chunked()] {
            let path = nginx.proxy.origin.serve(reply.stall_for_good_after(sent));
            assert!(nginx.proxy.try_send(&Request::agent(&path)).is_none_or(|response| response.status >= 500));
        }
    }
    assert!(nginx.proxy.ask(Reply::html(DEMO)).markdown().contains("Trawler"));
    assert_comes_to_rest(&nginx.proxy);
}

/// A worker that spins never has a moment in which it uses no processor time.
fn assert_comes_to_rest(proxy: &Proxy) {
    let process = proxy.process();
    let is_idle = |_: &str| {
        let before = process.cpu_ticks();
        thread::sleep(Duration::from_millis(500));
        (process.cpu_ticks() == before).then_some(())
    };
    process.wait_for(is_idle).unwrap();
    let log = process.output();
    assert!(!["trap", "[alert]", "[crit]", "[emerg]"].iter().any(|sign| log.contains(sign)), "{log}");
}
