//! Header mode, alone and behind stock nginx with the shipped configuration.

use crate::server::{Server, assert_error};
use crate::support::pages::{DEMO, reference_tokens};
use crate::support::{Nginx, Reply, Request};

fn start() -> Server {
    Server::start(&[("UPSTREAM", "{origin}"), ("ALLOW_HOSTS", ""), ("MAX_HTML_BYTES", "50000")])
}

pub fn nginx_before(server: &Server, edits: &[(&str, &str)]) -> Nginx {
    let text = stock_conf(server, edits);
    Nginx::start(|address| text.replace("127.0.0.1:8080", &address.to_string())).unwrap()
}

/// The shipped file for this server and its origin, with two guarded locations.
pub fn stock_conf(server: &Server, edits: &[(&str, &str)]) -> String {
    let shipped = include_str!("../../nginx/stock.conf").to_owned();
    edits
        .iter()
        .fold(shipped, |text, (old, new)| text.replacen(old, new, 1))
        .replace("127.0.0.1:3000", &server.origin.address().to_string())
        .replace("127.0.0.1:8090", &server.address.to_string())
        .replace(
            "    location / {",
            "    location /closed/ { deny all; }\n    location = /staff { deny all; }\n    location / {",
        )
}

#[test]
fn only_the_upstream_is_fetched() {
    let server = start();
    server.origin.serve_at("/http://127.0.0.1:1/", Reply::html("A path"));
    server.origin.serve_at("//127.0.0.1:1/", Reply::html("A path"));
    for target in ["/http://127.0.0.1:1/", "//127.0.0.1:1/"] {
        assert_eq!(server.send(&Request::get(target).host("127.0.0.1:1")).content(), "A path\n");
    }
    assert_eq!(server.post(r#"{"url": "http://127.0.0.1:1/"}"#).0, 403);
    assert_error(
        &server.send(&Request::get("/http://127.0.0.1:1/").header("x-markdown-render", "html")),
        502,
        "not rendered",
    );
    assert_eq!(server.health()["status"], "ok");
}

#[test]
fn credentials_are_forwarded_and_their_pages_never_shared() {
    let server = start();
    for name in ["cookie", "authorization", "x-api-key"] {
        let path = server.origin.serve(Reply::html("Secret").header("cache-control", "max-age=600"));
        assert_eq!(server.send(&Request::agent(&path).header(name, "1")).content(), "Secret\n");
        assert_eq!(server.origin.last_request(&path).headers.get(name), Some("1"));
        server.origin.serve_at(&path, Reply::html("Public").header("cache-control", "max-age=600"));
        assert_eq!(server.get(&path).content(), "Public\n");
        server.origin.serve_at(&path, Reply::html("Secret"));
        assert_eq!(server.send(&Request::agent(&path).header(name, "1")).content(), "Secret\n");
        assert_eq!(server.get(&path).content(), "Public\n");
    }
    for (name, value) in [("set-cookie", "a=1"), ("vary", "Accept-Language")] {
        let path = server.origin.serve(Reply::html("First").header("cache-control", "max-age=600").header(name, value));
        assert!(server.get(&path).header(name).unwrap().starts_with(value));
        server.origin.serve_at(&path, Reply::html("Second"));
        assert_eq!(server.get(&path).content(), "Second\n");
    }
}

#[test]
fn stock_nginx_gives_agents_markdown_and_everyone_else_the_origins_bytes() {
    let server = start();
    let nginx = nginx_before(&server, &[]);
    let path = server.origin.serve(Reply::html(DEMO).header("set-cookie", "a=1").header("set-cookie", "b=2"));
    let agent = nginx.send(&Request::agent(&path));
    assert_eq!(agent.header("x-markdown-tokens"), Some(&*reference_tokens(agent.markdown())));
    assert_eq!(
        (agent.header("x-original-url"), agent.headers.all("set-cookie").len()),
        (Some(&*format!("http://site.test{path}")), 2)
    );
    for request in [
        Request::browser(&path),
        Request::get(&path).header("accept", "text/html, text/markdown;q=0.7"),
        Request::agent(&path).method("POST"),
    ] {
        let response = nginx.send(&request);
        response.assert_untouched(DEMO, None);
        assert!(response.headers.list("vary").contains(&"accept".to_owned()));
    }

    let large = "x".repeat(60_000);
    let others = [
        (Reply::html("Moved").status(302).header("location", "/new"), 302, "Moved", Some("status")),
        (Reply::html("Gone").status(404), 404, "Gone", Some("status")),
        (Reply::new("application/json", "{}"), 200, "{}", Some("not-html")),
        (Reply::html(&large), 200, &large, Some("too-large")),
        (Reply::html(&large).chunked(), 200, &large, Some("too-large")),
    ];
    for (reply, status, body, skipped) in others {
        let response = nginx.send(&Request::agent(&server.origin.serve(reply)));
        response.assert_untouched(body, skipped);
        assert_eq!(response.status, status);
    }
    assert_eq!(nginx.send(&Request::agent("/closed/page")).status, 403);

    let Server { origin: _origin, process, .. } = server;
    drop(process);
    nginx.send(&Request::agent(&path)).assert_untouched(DEMO, None);
}

#[test]
fn stock_nginx_honours_suffixes_listed_agents_and_advertising() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, r#"{"md_suffix": true, "user_agents": ["^Reader"], "advertise": true}"#).unwrap();
    let server = Server::start(&[("UPSTREAM", "{origin}"), ("MARKGATE_CONFIG", config.path().to_str().unwrap())]);
    // What the file's comments ask of an operator whose site has these keys.
    let edits = [("default site;", r#"default site; "~^(GET|HEAD) site\.test " markgate;"#)];
    let nginx = nginx_before(&server, &edits);
    server.origin.serve_at("/guide", Reply::html(DEMO));
    assert_eq!(nginx.send(&Request::get("/guide.md")).header("location"), Some("/guide?md_view=page"));
    nginx.send(&Request::get("/guide").header("accept", "*/*")).assert_untouched(DEMO, None);

    let listed = nginx.send(&Request::get("/guide").header("user-agent", "Reader/1"));
    assert_eq!(listed.header("content-type"), Some("text/plain; charset=utf-8"));
    let browser = nginx.send(&Request::browser("/guide"));
    browser.assert_untouched(DEMO, None);
    assert!(browser.header("link").unwrap().starts_with("<http://site.test/guide.md>; rel=\"alternate\""));
}
