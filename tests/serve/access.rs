//! In front of a site, a client gets only what the site would show that client.

use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Barrier};
use std::thread;

use crate::server::{Server, assert_error};
use crate::support::{Reply, Request, read_head};
use crate::upstream::nginx_before;

const LIFETIME: &str = "cache-control: public, max-age=600\r\n";

fn start() -> Server {
    Server::start(&[("UPSTREAM", "{origin}")])
}

/// A server before an origin that answers by what it is asked. `answer` gives the status, more headers, and the body.
fn before(
    variables: &[(&str, &str)],
    answer: impl Fn(&Request) -> (u16, String, String) + Send + Sync + 'static,
) -> Server {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            thread::spawn(move || {
                let (line, headers) = read_head(&mut BufReader::new(&socket)).unwrap();
                let (status, more, body) =
                    answer(&Request { headers, ..Request::get(line.split(' ').nth(1).unwrap()) });
                write!(
                    socket,
                    "HTTP/1.1 {status} X\r\ncontent-type: text/html\r\nconnection: close\r\n{more}\r\n{body}"
                )
            });
        }
    });
    Server::start(&[variables, &[("UPSTREAM", &url)]].concat())
}

fn from(address: &str) -> Request {
    Request::agent("/page").header("x-forwarded-for", address)
}

#[test]
fn the_origin_is_asked_for_the_bytes_that_nginx_judged() {
    let server = start();
    let nginx = nginx_before(&server, &[]);
    server.origin.serve_at("/staff", Reply::html("Secret").header("cache-control", "max-age=600"));
    assert_eq!(server.get("/staff").content(), "Secret\n");
    assert_eq!(nginx.send(&Request::agent("/staff")).status, 403);
    let paths = [
        r"/x\..\staff",
        r"/x/..\staff",
        "/staff//../pay",
        "/a//../staff/.%2e/b",
        "/x/a%2F../../../y/staff",
        "/x/%2e%2E/y",
        "//x/./{y}|^\"",
    ];
    for path in paths {
        server.origin.serve_at(path, Reply::html("Public").header("cache-control", "max-age=600"));
        let response = nginx.send(&Request::agent(&format!("{path}?a='%2f+&&md_budget=500&nocache=true&b")));
        if response.status != 400 {
            assert_eq!(response.content(), "Public\n", "{path}");
            assert_eq!(server.origin.last_request(path).target, format!("{path}?a='%2f+&&b"));
        }
        assert_eq!(server.get(path).content(), "Public\n", "{path}");
    }
    assert_error(&server.get("/staff#/../public"), 400, "#");
    assert_eq!(server.origin.times_asked("/staff"), 1);
}

#[test]
fn a_page_with_no_lifetime_is_checked_each_time_and_converted_once() {
    for validator in ["etag", "x-none"] {
        let server = start();
        let nginx = nginx_before(&server, &[]);
        let path = server.origin.serve(Reply::html("Old").header(validator, "\"1\""));
        for _ in 0..3 {
            assert_eq!(nginx.send(&Request::agent(&path)).content(), "Old\n");
        }
        let asked = server.origin.last_request(&path);
        assert_eq!(asked.headers.get("if-none-match").is_some(), validator == "etag");
        assert_eq!([server.origin.times_asked(&path), server.metric("conversions")], [3, 1]);
        server.origin.serve_at(&path, Reply::html("New"));
        assert_eq!(nginx.send(&Request::agent(&path)).content(), "New\n");
    }
}

#[test]
fn one_clients_admission_is_not_anothers_whatever_the_lifetime() {
    for lifetime in ["", LIFETIME] {
        // Each path names the header by which it admits a client.
        let server = before(&[], move |request| match request.headers.get(&request.target[1..]) {
            Some(value) if value.starts_with("7") => (200, lifetime.into(), "Secret".into()),
            _ => (403, String::new(), "No".into()),
        });
        let nginx = nginx_before(&server, &[]);
        for name in ["x-forwarded-for", "x-real-ip", "forwarded", "x-forwarded-port", "user-agent", "referer"] {
            let request = Request::agent(&format!("/{name}"));
            assert_eq!(nginx.send(&request.clone().header(name, "7")).content(), "Secret\n");
            for other in [request.clone(), request.header(name, "8")] {
                assert_eq!(nginx.send(&other).status, 403, "{name} {lifetime}");
            }
        }
    }
}

#[test]
fn clients_share_a_conversion_and_each_has_hits_of_its_own() {
    let server = start();
    server.origin.serve_at("/page", Reply::html("Kale").header("cache-control", "max-age=600"));
    for (turn, address) in ["10.0.0.1", "10.0.0.2", "10.0.0.3"].repeat(3).into_iter().enumerate() {
        assert_eq!(server.send(&from(address).header("x-request-id", &turn.to_string())).content(), "Kale\n");
    }
    assert_eq!(
        [server.origin.times_asked("/page"), server.metric("conversions"), server.metric("cache_hits")],
        [3, 1, 6]
    );

    let shielding = Server::start(&[("UPSTREAM", "{origin}"), ("CACHE_POLICY", "ttl")]);
    shielding.origin.serve_at("/page", Reply::html("Kale"));
    for address in ["10.0.0.1", "10.0.0.2"] {
        assert_eq!(shielding.send(&from(address)).content(), "Kale\n");
    }
    assert_eq!(shielding.origin.times_asked("/page"), 1);
}

#[test]
fn one_clients_validator_and_headers_do_not_go_to_another() {
    let server = before(&[], |request| {
        let client = request.headers.get("x-forwarded-for").unwrap();
        let status = if request.headers.get("if-none-match").is_some() { 304 } else { 200 };
        (status, format!("{LIFETIME}etag: \"same\"\r\nx-for: {client}\r\n"), client[..1].to_owned())
    });
    for client in ["a1", "b1", "b2", "b1", "a1"] {
        let response = server.send(&from(client));
        assert_eq!((response.content().trim(), response.header("x-for")), (&client[..1], Some(client)));
    }
}

#[test]
fn concurrent_clients_are_each_checked_and_share_the_conversion() {
    let all_asked = Barrier::new(8);
    let server = before(&[], move |request| {
        all_asked.wait();
        let is_admitted = request.headers.get("x-forwarded-for").unwrap() < "4";
        (if is_admitted { 200 } else { 403 }, String::new(), "Kale".into())
    });
    let statuses = thread::scope(|scope| {
        let server = &server;
        let clients =
            [0, 1, 2, 3, 4, 5, 6, 7].map(|client| scope.spawn(move || server.send(&from(&client.to_string())).status));
        clients.map(|client| client.join().unwrap())
    });
    assert_eq!(statuses, [200, 200, 200, 200, 403, 403, 403, 403]);
    assert!(server.metric("conversions") < 4);
}

#[test]
fn a_host_that_one_client_names_reaches_no_other() {
    for policy in ["origin", "ttl"] {
        let server = before(&[("CACHE_POLICY", policy)], |request| {
            let seen = ["host", "forwarded", "x-forwarded-host", "x-forwarded-port"]
                .map(|name| request.headers.all(name).concat());
            (200, LIFETIME.into(), seen.join(" "))
        });
        let nginx = nginx_before(&server, &[]);
        for host in ["site.test,@evil.test", "site.test,evil.test", "site.test:80@evil.test", "site.test:evil"] {
            assert_eq!(nginx.send(&Request::agent("/").host(host)).status, 400, "{host}");
            assert_error(&server.send(&Request::agent("/").host(host)), 400, "Host");
        }
        for (name, value) in [("forwarded", "host=evil.test"), ("x-forwarded-port", "666"), ("host", "Site.test:80")] {
            assert!(nginx.send(&Request::agent("/").header(name, value)).content().contains(value));
        }
        let claim = |hosts| server.send(&Request::agent("/").header("x-forwarded-host", hosts));
        assert!(claim("site.test, evil.test").content().contains("evil"));
        assert!(claim("admin.test").content().starts_with("site.test admin.test"));
        assert_eq!(nginx.send(&Request::agent("/")).content(), "site.test site.test\n");
    }
}

#[test]
fn a_slow_origin_is_a_504_and_nginx_then_gives_the_html() {
    let server = Server::start(&[("UPSTREAM", "{origin}"), ("REQUEST_TIMEOUT", "0.2")]);
    let slow = Reply::html("<p>Kale").in_pieces(4).pausing(std::time::Duration::from_millis(600));
    let path = server.origin.serve(slow);
    assert_error(&server.get(&path), 504, "200ms");
    nginx_before(&server, &[]).send(&Request::agent(&path)).assert_untouched("<p>Kale", None);
}
