//! Routes, variables, statuses and headers.

use std::io::{BufReader, Read, Write};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::server::{Counting, Server, assert_error, signal};
use crate::support::pages::{DEMO, article, gzip, reference_tokens};
use crate::support::{Reply, Request};

#[test]
fn a_url_comes_back_as_markdown_with_every_header() {
    let server = Server::start(&[("USER_AGENT", "tester/1")]);
    let page =
        Reply::html(gzip(DEMO)).header("content-encoding", "gzip").header("etag", "\"v1\"").header("set-cookie", "a=b");
    server.origin.serve_at("/docs/page", page);
    let moved = server.origin.serve(Reply::html("").status(301).header("location", "/docs/page?b=1"));
    let response =
        server.send(&Request::get(&server.route(&moved)).header("cookie", "own=1").header("authorization", "Bearer x"));

    let expected = [
        ("x-markdown-tokens", &*reference_tokens(response.markdown())),
        ("x-markdown-source", "extracted"),
        ("x-markdown-quality", "high"),
        ("content-signal", "high"),
        ("x-original-url", &server.route("/docs/page?b=1")[1..]),
        ("x-original-tokens", &DEMO.len().div_ceil(4).to_string()),
        ("cache-control", "private"),
    ];
    for (name, value) in expected {
        assert_eq!(response.header(name), Some(value), "{name}");
    }
    assert!(
        response.header("x-conversion-time-ms").unwrap().parse::<u32>().is_ok()
            && response.header("server-timing").is_some()
    );
    assert_eq!([response.header("set-cookie"), response.header("content-encoding")], [None, None]);
    let sent = server.origin.last_request("/docs/page").headers;
    assert_eq!([sent.get("user-agent"), sent.get("cookie"), sent.get("authorization")], [Some("tester/1"), None, None]);

    let again = Request::get(&server.route(&moved));
    assert_eq!(server.send(&again.clone().header("if-none-match", response.header("etag").unwrap())).status, 304);
    assert_eq!(server.send(&again.method("HEAD")).header("x-markdown-tokens"), response.header("x-markdown-tokens"));
}

#[test]
fn plain_text_is_markdown_by_the_last_url() {
    let (server, text) = (Server::start(&[]), "# Kale  \r\n\r\n\r\n");
    for path in ["/a.md", "/llms.txt"] {
        server.origin.serve_at(path, Reply::new("text/plain", text));
        let response = server.ask(Reply::html("").status(302).header("location", path));
        assert_eq!((response.markdown(), response.header("x-markdown-source")), (text, Some("native")));
    }
}

#[test]
fn post_gives_json_by_the_configuration_under_the_variables() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &config,
        r#"{"legacy_source_names": true, "min_content_tokens": 500, "convert": {"frontmatter": false}}"#,
    )
    .unwrap();
    let server = Server::start(&[("MARKGATE_CONFIG", config.path().to_str().unwrap()), ("MIN_CONTENT_TOKENS", "2")]);
    let url = &server.route(&server.origin.serve(Reply::html("<title>T</title><p>Water the kale")))[1..];
    let expected = json!({"markdown": "Water the kale\n", "tokens": 4, "source": "trafilatura", "signal": "medium"});
    assert_eq!(server.post(&json!({"url": url, "timeout": 60, "wait_for": "load"}).to_string()), (200, expected));

    let bad = [
        (json!({}), "url"),
        (json!({"url": url, "timeout": -1}), "timeout"),
        (json!({"url": url, "wait_for": "soon"}), "wait_for"),
    ];
    for (body, named) in bad {
        let (status, answer) = server.post(&body.to_string());
        assert!(status == 400 && answer["error"].as_str().unwrap().contains(named), "{answer}");
    }
}

#[test]
fn the_parts_of_a_page_lead_to_each_other() {
    let server = Server::start(&[]);
    let path = server.origin.serve(Reply::html(article(3000)));
    let mut response =
        server.send(&Request::get(&server.route(&format!("{path}?a=1"))).header("x-token-budget", "300"));
    while let Some(link) = response.header("link") {
        assert!(
            reference_tokens(response.markdown()).parse::<u32>().unwrap() <= 300
                && response.header("x-markdown-total-tokens").is_some()
        );
        response = server.get(link.strip_prefix("<http://site.test").unwrap().strip_suffix(">; rel=\"next\"").unwrap());
    }
    assert!(response.markdown().ends_with("The last word.\n") && !response.markdown().contains("# Tides"));
    assert_eq!(server.origin.last_request(&path).target, format!("{path}?a=1"));
    assert_error(&server.get(&server.route(&format!("{path}?md_budget=300&md_part=99"))), 404, "no part 99");
    assert_error(&server.get(&server.route(&format!("{path}?md_budget=few"))), 400, "whole number");
}

#[test]
fn each_error_has_its_status() {
    let server = Server::start(&[("MAX_HTML_BYTES", "50000")]);
    let endless = Counting::start("127.0.0.1", |socket| while socket.write_all(&[b'a'; 4096]).is_ok() {});
    server.origin.serve_at("/loop", Reply::html("").status(302).header("location", "/loop"));
    assert_error(&server.get("/ftp://127.0.0.1/"), 400, "ftp");
    assert_error(&server.get("/"), 400, "not a URL");
    for (path, allowed) in [("/health", "GET, HEAD"), ("/convert", "GET, HEAD, POST")] {
        let response = server.send(&Request::get(path).method("DELETE"));
        assert_error(&response, 405, "GET");
        assert_eq!(response.header("allow"), Some(allowed));
    }
    assert_error(&server.get(&endless.route("/")), 413, "50000");
    assert_error(&server.ask(Reply::html(gzip(" ".repeat(60_000))).header("content-encoding", "gzip")), 413, "50000");
    assert_error(&server.ask(Reply::new("image/png", "x")), 415, "image/png");
    assert_error(&server.ask(Reply::html(DEMO).status(404)), 502, "404");
    assert_error(&server.ask(Reply::html(DEMO).close_after(100)), 502, "");
    assert_error(&server.get(&server.route("/loop")), 502, "5 redirects");
    // With no scheme the request is https, which this origin does not speak.
    let plain = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let route = format!("/{}/", plain.local_addr().unwrap());
    let first_byte = thread::spawn(move || BufReader::new(plain.accept().unwrap().0).bytes().next().unwrap().unwrap());
    assert_error(&server.get(&route), 502, "");
    assert_eq!(first_byte.join().unwrap(), 0x16, "not a TLS handshake");
}

#[test]
fn a_dripping_body_stops_at_the_timeout() {
    let dripping = Counting::start("127.0.0.1", |socket| {
        while socket.write_all(b"a").is_ok() {
            thread::sleep(Duration::from_millis(20));
        }
    });
    assert_error(&Server::start(&[("REQUEST_TIMEOUT", "0.3")]).get(&dripping.route("/")), 408, "300ms");
    let (status, answer) =
        Server::start(&[]).post(&json!({"url": &dripping.route("/")[1..], "timeout": 0.2}).to_string());
    assert!(status == 408 && answer["error"].as_str().unwrap().contains("200ms"));
}

#[test]
fn it_says_what_is_missing_logs_each_request_and_drains() {
    let server = Server::start(&[("ENABLE_PLAYWRIGHT", "True"), ("CHROMIUM", "/absent"), ("BIND_HOST", "localhost")]);
    assert_eq!(server.health(), json!({"status": "ok", "playwright": false, "redis": false}));
    assert_eq!(server.ask(Reply::html("<p>Loading")).header("x-markdown-source"), Some("fallback"));

    let resume = Arc::new(Barrier::new(2));
    let waiting = Arc::clone(&resume);
    let slow = Counting::start("127.0.0.1", move |socket| drop((waiting.wait(), socket.write_all(DEMO.as_bytes()))));
    thread::scope(|scope| {
        let under_way = scope.spawn(|| server.get(&format!("/http://user:secret@{}/page?key=secret", slow.address)));
        server.process.wait_for(|_| (slow.count() == 1).then_some(())).unwrap();
        signal(&server.process, "TERM");
        server.process.wait_for(|log| log.contains("stopping").then_some(())).unwrap();
        resume.wait();
        assert!(under_way.join().unwrap().markdown().contains("Trawler"));
    });
    let log = server.process.wait_for(|_| None::<()>).unwrap_err();
    let counts = ["no Chromium", "no REDIS_URL", "GET /", "/page 200 extracted", "secret", "Trawler"]
        .map(|text| log.matches(text).count());
    assert_eq!(counts, [1, 1, 3, 1, 0, 0], "{log}");
}

#[test]
fn a_bad_variable_stops_the_start_and_is_named() {
    for (name, value, named) in [
        ("ALLOW_HOSTS", "a,10.0.0.0/40", "allow-hosts"),
        ("REDIS_URL", "nowhere", "REDIS_URL"),
        ("MAX_HTML_BYTES", "0", "max_html_bytes"),
    ] {
        let log = Server::try_start(&[(name, value)]).err().unwrap();
        assert!(log.contains(named), "{log}");
    }
}
