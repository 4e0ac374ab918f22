//! A shared cache in front of the proxy never hands one variant to the other's audience.

use crate::support::pages::DEMO;
use crate::support::{Nginx, Proxy, Reply, Request, Response, serve_with, stock_nginx_with};

on_every_host![
    agents_known_by_name_do_not_share_a_browsers_entry;
    behind_a_proxy:
    each_audience_gets_its_variant_in_either_order,
    a_cache_that_ignores_vary_gives_browsers_no_markdown,
    a_cached_variant_answers_only_its_own_validator,
];

/// A host for each value of `cache_control`, and how a cache answers an agent that asks again.
const POLICIES: [(&str, &str); 2] = [("site.test", "MISS"), ("cache.test", "HIT")];

fn cache_before(proxy: &Proxy, directives: &str) -> Nginx {
    let upstream = proxy.address();
    let site = |address| {
        format!(
            "proxy_cache_path cache keys_zone=pages:1m;
            server {{
                listen {address};
                location / {{
                    proxy_pass http://{upstream};
                    proxy_http_version 1.1;
                    proxy_set_header Host $host;
                    proxy_cache pages;
                    proxy_cache_key $host$request_uri;
                    add_header x-cache $upstream_cache_status always;
                    {directives}
                }}
            }}"
        )
    };
    Nginx::start(site).unwrap_or_else(|log| panic!("nginx did not start:\n{log}"))
}

fn cacheable() -> Reply {
    Reply::html(DEMO).header("cache-control", "public, max-age=3600").header("etag", "\"v1\"")
}

#[track_caller]
fn assert_html(response: &Response, cache: &str) {
    response.assert_untouched(DEMO, None);
    assert_eq!(response.header("x-cache"), Some(cache));
}

#[track_caller]
fn assert_markdown(response: &Response, cache: &str) {
    assert!(response.text().contains("# Quick start\n"), "{:?}", response.headers);
    assert_eq!(response.header("x-cache"), Some(cache));
}

/// Each asks twice. The hits show that the cache really holds the page.
fn take_turns(cache: &Nginx, browser: &Request, agent: &Request, agent_first: bool, agent_again: &str) {
    for (for_browser, for_agent) in [("MISS", "MISS"), ("HIT", agent_again)] {
        for is_agent in [agent_first, !agent_first] {
            if is_agent {
                assert_markdown(&cache.send(agent), for_agent);
            } else {
                assert_html(&cache.send(browser), for_browser);
            }
        }
    }
}

fn each_audience_gets_its_variant_in_either_order(proxy: &Proxy) {
    let cache = cache_before(proxy, "");
    let replies = [
        cacheable(),
        // Before 1.23, nginx reads only the last line of Vary.
        cacheable().header("vary", "Accept").header("vary", "Accept-Encoding"),
        // nginx obeys this ahead of Cache-Control.
        cacheable().header("x-accel-expires", "3600"),
    ];
    for (host, agent_again) in POLICIES {
        for (reply, agent_first) in replies.iter().flat_map(|reply| [(reply, true), (reply, false)]) {
            let path = proxy.origin.serve(reply.clone());
            let (browser, agent) = (Request::browser(&path).host(host), Request::agent(&path).host(host));
            take_turns(&cache, &browser, &agent, agent_first, agent_again);
        }
    }
}

fn agents_known_by_name_do_not_share_a_browsers_entry(proxy: &Proxy) {
    let cache = cache_before(proxy, "");
    for agent_first in [true, false] {
        let request = Request::get(&proxy.origin.serve(cacheable())).host("agents.test").header("accept", "*/*");
        let [browser, agent] = ["Mozilla/5.0", "Reader/1.0"].map(|name| request.clone().header("user-agent", name));
        take_turns(&cache, &browser, &agent, agent_first, "MISS");
    }
}

/// The reason for the default. Such a cache does give agents the HTML, once it holds that.
fn a_cache_that_ignores_vary_gives_browsers_no_markdown(proxy: &Proxy) {
    let cache = cache_before(proxy, "proxy_ignore_headers Vary; proxy_cache_valid 1h;");
    for reply in [cacheable(), cacheable().header("x-accel-expires", "3600"), Reply::html(DEMO)] {
        let path = proxy.origin.serve(reply);
        assert_markdown(&cache.send(&Request::agent(&path)), "MISS");
        assert_html(&cache.send(&Request::browser(&path)), "MISS");
        assert_html(&cache.send(&Request::browser(&path)), "HIT");
    }
}

fn a_cached_variant_answers_only_its_own_validator(proxy: &Proxy) {
    let cache = cache_before(proxy, "");
    let path = proxy.origin.serve(cacheable());
    let requests = [Request::browser(&path), Request::agent(&path)].map(|request| request.host("cache.test"));
    let etags = requests.each_ref().map(|request| cache.send(request).header("etag").unwrap().to_owned());
    let statuses = requests
        .map(|request| etags.each_ref().map(|etag| cache.send(&request.clone().header("if-none-match", etag)).status));
    assert_eq!(statuses, [[304, 200], [200, 304]]);
}

/// `NGINX` can name a version before 1.23, whose cache reads only the last Vary line and whose variables only the first.
#[test]
fn stock_nginx_keeps_the_origins_vary_and_the_operators_headers() {
    let own = ("upstream site {", "add_header X-Frame-Options DENY always; upstream site {");
    let (proxy, _nginx) = stock_nginx_with(serve_with("{}"), &[own]);
    let cache = cache_before(&proxy, "");
    for lines in [&[][..], &["Cookie"], &["Accept-Encoding", "Cookie"]] {
        let path = proxy.origin.serve(lines.iter().fold(cacheable(), |reply, line| reply.header("vary", line)));
        let user = |cookie| cache.send(&Request::browser(&path).header("cookie", cookie));
        assert_html(&user("a=1"), "MISS");
        assert_html(&user("a=1"), "HIT");
        assert_html(&user("a=2"), if lines.is_empty() { "HIT" } else { "MISS" });
        let agent = cache.send(&Request::agent(&path).header("cookie", "a=1"));
        assert_markdown(&agent, "MISS");
        assert_eq!(agent.headers.all("vary").len(), 1);
        for response in [agent, user("a=1")] {
            let last = response.headers.all("vary").pop().unwrap();
            assert!(lines.iter().chain(&["Accept"]).all(|name| last.split(", ").any(|it| it == *name)), "{last}");
            assert_eq!(response.header("x-frame-options"), Some("DENY"));
        }
    }
}
