//! How long a page is served without asking its origin, and what asking costs. Each case runs for any URL with the
//! cache in memory, and in header mode with the cache in Redis.

use std::thread;
use std::time::Duration;

use crate::redis::Redis;
use crate::server::Server;
use crate::support::{Reply, Request, Response};

const DATE: &str = "Tue, 01 Sep 2020 10:00:00 GMT";
const LIFETIME: (&str, &str) = ("cache-control", "max-age=600");

struct Site {
    server: Server,
    is_upstream: bool,
}

impl Site {
    fn request(&self, path: &str) -> Request {
        Request::get(&if self.is_upstream { path.into() } else { self.server.route(path) })
    }

    fn get(&self, path: &str) -> Response {
        self.server.send(&self.request(path))
    }

    /// Has the page read once, and gives its path.
    fn warm(&self, headers: &[(&str, &str)]) -> String {
        let path = self.server.origin.serve(page("Old", headers));
        assert_eq!(self.get(&path).content(), "Old\n");
        path
    }

    fn is_served_unasked(&self, path: &str) -> bool {
        self.server.origin.serve_at(path, Reply::html("New"));
        self.get(path).content() == "Old\n"
    }
}

fn page(text: &str, headers: &[(&str, &str)]) -> Reply {
    headers.iter().fold(Reply::html(text), |reply, (name, value)| reply.header(name, value))
}

fn in_both(variables: &[(&str, &str)], case: impl Fn(&Site)) {
    case(&Site { server: Server::start(variables), is_upstream: false });
    let redis = Redis::start(&[]);
    let server = Server::start(&[variables, &[("UPSTREAM", "{origin}"), ("REDIS_URL", &redis.url())]].concat());
    case(&Site { server, is_upstream: true });
}

#[test]
fn the_origin_bounds_a_pages_life_unless_the_policy_is_ttl() {
    let cases: [(&[(&str, &str)], bool); 7] = [
        (&[("cache-control", "max-age=600")], true),
        (&[("cache-control", "max-age=0, s-maxage=600")], true),
        (&[("date", DATE), ("expires", "Tue, 01 Sep 2020 10:10:00 GMT")], true),
        (&[("cache-control", "no-cache")], false),
        (&[("cache-control", "max-age=600, s-maxage=0")], false),
        (&[("cache-control", "max-age=600"), ("age", "600")], false),
        (&[("expires", DATE)], false),
    ];
    for policy in ["origin", "ttl"] {
        in_both(&[("CACHE_POLICY", policy)], |site| {
            for (headers, is_fresh) in cases {
                assert_eq!(site.is_served_unasked(&site.warm(headers)), is_fresh || policy == "ttl", "{headers:?}");
            }
            assert_eq!(site.is_served_unasked(&site.warm(&[])), !site.is_upstream || policy == "ttl");
            for never in [("cache-control", "no-store"), ("vary", "Accept, *")] {
                assert!(!site.is_served_unasked(&site.warm(&[LIFETIME, never])));
            }
        });
    }
}

#[test]
fn a_page_goes_stale_by_its_own_lifetime_or_by_the_ttl() {
    for (ttl, control) in [("3600", "max-age=1"), ("1", "max-age=3600")] {
        in_both(&[("CACHE_TTL", ttl)], |site| {
            let paths =
                [site.warm(&[("cache-control", control)]), site.warm(&[("cache-control", control), ("etag", "\"1\"")])];
            thread::sleep(Duration::from_millis(1050));
            assert_eq!(paths.map(|path| site.is_served_unasked(&path)), [false; 2]);
        });
    }
}

#[test]
fn a_304_renews_a_stale_page_without_a_conversion() {
    for (own, value, asking) in [("etag", "\"1\"", "if-none-match"), ("last-modified", DATE, "if-modified-since")] {
        in_both(&[], |site| {
            let (path, origin) = (site.warm(&[("cache-control", "no-cache"), (own, value)]), &site.server.origin);
            origin.serve_at(&path, page("", &[("cache-control", "max-age=600")]).status(304));
            let renewed = site.get(&path);
            assert_eq!((renewed.content(), origin.last_request(&path).headers.get(asking)), ("Old\n", Some(value)));
            assert!(renewed.header("cache-control").unwrap().ends_with("max-age=600"));
            assert!(site.is_served_unasked(&path));
            let counters = ["conversions", "cache_misses", "cache_revalidations", "cache_hits"];
            assert_eq!(counters.map(|name| site.server.metric(name)), [1; 4]);
        });
    }
}

#[test]
fn a_requests_no_cache_asks_the_origin_and_its_answer_is_kept() {
    in_both(&[], |site| {
        let (path, origin) = (site.warm(&[LIFETIME, ("etag", "\"1\"")]), &site.server.origin);
        let ask = |name| site.server.send(&site.request(&path).header(name, "no-cache")).content().to_owned();
        assert_eq!(
            (ask("cache-control"), origin.times_asked(&path), site.server.metric("conversions")),
            ("Old\n".into(), 2, 1)
        );
        origin.serve_at(&path, page("New", &[LIFETIME, ("etag", "\"2\"")]));
        assert_eq!((&*ask("pragma"), site.get(&path).content(), origin.times_asked(&path)), ("New\n", "New\n", 1));
    });
}

#[test]
fn a_hit_carries_its_age() {
    in_both(&[], |site| {
        let path = site.server.origin.serve(page("Kale", &[LIFETIME]));
        assert_eq!([(); 2].map(|()| site.get(&path).header("age").is_some()), [false, true]);
        let path = site.warm(&[("age", "100"), ("cache-control", "max-age=900")]);
        thread::sleep(Duration::from_secs(1));
        assert!((101..900).contains(&site.get(&path).header("age").unwrap().parse().unwrap()));
    });
}

#[test]
fn a_validator_goes_only_to_the_page_that_gave_it() {
    let server = Server::start(&[]);
    let [old, new] =
        ["Old", "New"].map(|text| server.origin.serve(page(text, &[("etag", "\"1\""), ("cache-control", "no-cache")])));
    for (target, text, conversions) in [(&old, "Old\n", 1), (&old, "Old\n", 1), (&new, "New\n", 2)] {
        server.origin.serve_at("/latest", page("", &[("location", target), ("etag", "\"1\"")]).status(302));
        assert_eq!((server.get(&server.route("/latest")).content(), server.metric("conversions")), (text, conversions));
    }
}

#[test]
fn a_304_updates_the_stored_headers() {
    in_both(&[], |site| {
        let path = site.warm(&[("cache-control", "no-cache"), ("etag", "\"1\""), ("content-language", "en")]);
        let latest = [LIFETIME, ("content-language", "fr"), ("x-robots-tag", "noindex")];
        site.server.origin.serve_at(&path, page("", &latest).status(304));
        for _ in 0..2 {
            let response = site.get(&path);
            let seen = ["content-language", "x-robots-tag"].map(|name| response.header(name));
            assert_eq!((response.content(), seen), ("Old\n", [Some("fr"), Some("noindex")]));
        }
        assert_eq!(site.server.origin.times_asked(&path), 1);
    });
}

#[test]
fn a_requests_max_age_and_no_store_are_obeyed() {
    in_both(&[], |site| {
        let path = site.warm(&[LIFETIME, ("age", "100")]);
        site.server.origin.serve_at(&path, page("New", &[LIFETIME]));
        let ask =
            |control| site.server.send(&site.request(&path).header("cache-control", control)).content().to_owned();
        let controls = ["max-age=500", "no-store", "max-age=500", "max-age=99", "max-age=500"];
        assert_eq!(controls.map(ask), ["Old\n", "New\n", "Old\n", "New\n", "New\n"]);
    });
}

#[test]
fn a_page_lives_no_longer_than_the_redirects_to_it() {
    let server = Server::start(&[]);
    let cases = [
        (301, "public", "max-age=600", true),
        (302, "max-age=60", "max-age=60", true),
        (302, "public", "max-age=0", false),
        (301, "no-cache", "max-age=0", false),
        (308, "private, max-age=900", "no-store", false),
    ];
    for (status, control, told, is_hit) in cases {
        let path = server.origin.serve(page("Old", &[LIFETIME]));
        let second = server.origin.serve(page("", &[("location", &path), ("cache-control", control)]).status(status));
        let route = server.route(&server.origin.serve(page("", &[("location", &second)]).status(301)));
        assert!(server.get(&route).header("cache-control").unwrap().ends_with(told), "{status} {control}");
        server.origin.serve_at(&second, Reply::html("New"));
        assert_eq!(server.get(&route).content() == "Old\n", is_hit, "{status} {control}");
    }
}
