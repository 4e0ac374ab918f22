//! Rendering in header mode: real Chromium loads each page through real nginx, with the shipped file.

use std::net::{SocketAddr, TcpListener};

use crate::server::{Counting, Server};
use crate::support::pages::single_page_app;
use crate::support::{Nginx, Reply, Request};
use crate::upstream::stock_conf;

const RENDERS: [(&str, &str); 3] =
    [("UPSTREAM", "{origin}"), ("ENABLE_PLAYWRIGHT", "true"), ("PLAYWRIGHT_TIMEOUT", "90")];

/// The server, and nginx with more `locations`. Each must know the other's port, so the browser's is chosen first.
fn start(locations: &str) -> (Server, Nginx) {
    loop {
        let front: SocketAddr = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let server = Server::start(&[&RENDERS[..], &[("RENDER_FROM", &format!("http://{front}"))]].concat());
        server.origin.serve_at(
            "/staff",
            Reply::html(format!("<p>{}", "Secret pay. ".repeat(100))).header("access-control-allow-origin", "*"),
        );
        let more = format!("    listen {front};\n{locations}\n    location / {{");
        let text = stock_conf(&server, &[]).replacen("    location / {", &more, 1);
        match Nginx::start(|address| text.replace("127.0.0.1:8080", &address.to_string())) {
            Ok(nginx) => return (server, nginx),
            Err(log) => assert!(log.contains("already in use"), "{log}"),
        }
    }
}

/// A page that shows the status and the start of what it gets from each URL.
fn fetching(urls: &[&str]) -> Reply {
    let get = "url => fetch(url, {headers: url[0] == '/' ? {'x-real-ip': '10.9.9.9'} : {}})\
        .then(async it => it.status + (it.ok ? (await it.text()).slice(0, 12) : ''), () => 'failed')";
    Reply::html(single_page_app(&format!("note = (await Promise.all({urls:?}.map({get}))).join(' ')")))
}

#[test]
fn the_browser_gets_only_what_the_proxy_gives_the_client() {
    let rules = "location /others { allow 10.9.9.9; deny all; proxy_pass http://site; }
        location /banned { deny 127.0.0.1; proxy_pass http://site; }";
    let (server, nginx) = start(rules);
    let private = Counting::of_demo();
    for path in ["/others", "/banned", "/data"] {
        server.origin.serve_at(path, Reply::new("text/plain", "Kale"));
    }
    server.origin.serve_at("/away", Reply::html("").status(302).header("location", "/staff"));
    let direct =
        [server.origin.address(), server.address, private.address].map(|address| format!("http://{address}/staff"));
    let urls = ["/data", "/staff", "/away", "/others", "/banned", &direct[0], &direct[1], &direct[2]];
    server.origin.serve_at("/app", fetching(&urls));

    let response = nginx.send(&Request::agent("/app"));
    let expected = "200Kale 403 403 403 403 failed failed failed\n";
    assert!(response.markdown().ends_with(expected), "{}\n{}", response.text(), server.log());
    assert_eq!([server.origin.times_asked("/staff"), private.count()], [0, 0]);
}

#[test]
fn a_proxy_that_trusts_its_own_machine_does_not_trust_the_browser() {
    // This location takes the browser for what it is, as a proxy does that knows nothing of it.
    let rules = "location /local { set_real_ip_from 10.9.9.9; allow 127.0.0.1; deny all; proxy_pass http://site; }";
    let (server, nginx) = start(rules);
    server.origin.serve_at("/local", Reply::new("text/plain", "Kale"));
    let request = Request::agent(&server.origin.serve(fetching(&["/local"]))).header("x-forwarded-for", "10.0.0.1");
    let response = server.send(&request);
    assert!(response.markdown().ends_with("403\n"), "{}\n{}", response.text(), server.log());
    assert_eq!(nginx.send(&Request::browser("/local")).status, 200);
}

#[test]
fn the_browser_asks_for_the_pages_own_host_and_starts_no_other_render() {
    let (server, _nginx) = start("");
    let cookie = Reply::new("text/plain", "").header("set-cookie", "seen=1");
    server.origin.serve_at("/cookie", cookie);
    server.origin.serve_at("/data", Reply::new("text/plain", "Kale"));
    let script = "await fetch('/app?md_view=page'); await fetch('/cookie');\
        const code = `fetch('https://docs.test/data').then(it => it.text()).then(postMessage)`;\
        note = location.href + ' ' + (await new Promise(done => new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done)).data";
    server.origin.serve_at("/app", Reply::html(single_page_app(script)));
    let response = server.send(
        &Request::agent("/app?a=%2f")
            .host("docs.test")
            .header("user-agent", "Reader/1")
            .header("x-forwarded-proto", "https"),
    );
    assert!(
        response.markdown().ends_with("https://docs.test/app?a=%2f Kale\n"),
        "{}\n{}",
        response.text(),
        server.log()
    );
    let asked = server.origin.last_request("/data").headers;
    let seen = ["host", "x-markgate-browser", "cookie", "user-agent"].map(|name| asked.get(name));
    assert_eq!((seen, server.metric("renders")), ([Some("docs.test"), Some("1"), Some("seen=1"), Some("Reader/1")], 1));
}

#[test]
fn a_navigation_is_given_as_a_link() {
    let (server, nginx) = start("");
    let pages = [
        "<meta http-equiv=refresh content='0; url=/staff'><p>Moving",
        "<p>Moving<script>location = '/staff'</script>",
        "<p>Moving<script>onload = () => setTimeout(() => location.replace('/staff'), 900)</script>",
    ];
    for page in pages {
        let response = nginx.send(&Request::agent(&server.origin.serve(Reply::html(page))));
        let text = response.markdown();
        assert!(text.contains("Moving") && text.contains("http://site.test/staff"), "{text}\n{}", server.log());
    }
    assert_eq!([server.origin.times_asked("/staff"), server.metric("renders_failed")], [0, 0]);
}

#[test]
fn what_the_browser_could_not_ask_for_as_the_client_did_is_not_rendered() {
    let (server, nginx) = start("");
    for path in ["/app", r"/x\..\app"] {
        server.origin.serve_at(path, Reply::html(single_page_app("")));
    }
    for request in [Request::agent(r"/x\..\app"), Request::agent("/app").header("cookie", "session=1")] {
        assert_eq!(nginx.send(&request).header("x-markdown-source"), Some("fallback"));
    }
    assert_eq!(server.metric("renders"), 0);
}

#[test]
fn without_a_front_proxy_nothing_is_rendered() {
    let server = Server::start(&RENDERS);
    let response = server.get(&server.origin.serve(Reply::html(single_page_app(""))));
    assert_eq!((response.header("x-markdown-source"), server.metric("renders")), (Some("fallback"), 0));
    server.wait_for_log("no RENDER_FROM");
    for variables in [&[("RENDER_FROM", "{origin}"), ("UPSTREAM", "{origin}")][..], &[("RENDER_FROM", "{origin}")]] {
        assert!(Server::try_start(variables).err().unwrap().contains("RENDER_FROM needs UPSTREAM"));
    }
}
