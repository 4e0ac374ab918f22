//! Thin pages in real Chromium.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::server::{Counting, Server};
use crate::support::pages::single_page_app;
use crate::support::{Envoy, Mode, Reply, Request, Setup};

const ENDLESS: &str = "<p>Loading<script>fetch('/started'); setTimeout(() => { for (;;); }, 100)</script>";

fn start(more: &[(&str, &str)]) -> Server {
    Server::start(&[&[("ENABLE_PLAYWRIGHT", "true"), ("PLAYWRIGHT_TIMEOUT", "90")], more].concat())
}

/// The route for a path of the origin, under a name that can be allowed while its address is not.
fn by_name(server: &Server, path: &str) -> String {
    format!("/http://localhost:{}{path}", server.origin.address().port())
}

/// A shell script to run in the browser's place.
fn browser_script(folder: &Path, commands: &str) -> PathBuf {
    let program = folder.join("chromium");
    fs::write(&program, format!("#!/bin/sh\n{commands}\n")).unwrap();
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    program
}

/// The ids of the processes of this server's browsers, whose profiles are in its own temporary folder.
fn browsers(server: &Server) -> Vec<String> {
    let is_ours = |id: &String| {
        let command = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        String::from_utf8_lossy(&command).contains(server.scratch.path().to_str().unwrap())
    };
    fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(is_ours)
        .collect()
}

fn wait_until_nothing_is_left(server: &Server) {
    let is_clean = || browsers(server).is_empty() && fs::read_dir(&server.scratch).unwrap().next().is_none();
    server.process.wait_for(|_| is_clean().then_some(())).unwrap();
}

#[test]
fn the_filter_in_envoy_has_a_page_rendered() {
    let server = start(&[]);
    let origin = format!("http://{}", server.origin.address());
    let render = json!({ "cluster": "serve", "origin": origin, "timeout_ms": 100_000 });
    let envoy = Envoy::start(Setup::new(Mode::Hold).key("render", render).cluster("serve", server.address)).unwrap();
    for origin in [&server.origin, &envoy.proxy.origin] {
        origin.serve_at("/app", Reply::html(single_page_app("note = location.search")));
    }

    let response = envoy.proxy.send(&Request::agent("/app?tab=2"));
    let ending = "[More](http://site.test/more) ?tab=2\n";
    assert!(response.markdown().ends_with(ending), "{}\n{}", response.text(), server.log());
    let headers = ["x-markdown-source", "x-markdown-quality"].map(|name| response.header(name));
    assert_eq!(headers, [Some("rendered"), Some("medium")]);
    wait_until_nothing_is_left(&server);
}

#[test]
fn for_the_filter_the_browser_reaches_the_site_only_through_its_front_proxy() {
    let server = start(&[]);
    let front = format!("http://{}", server.origin.address());
    let call = |path: &str| {
        let request = Request::get(&format!("/https://docs.test{path}")).header("x-markdown-render", "html");
        server.send(&request.header("x-markdown-render-from", &front).header("x-forwarded-for", "10.1.2.3"))
    };
    let private = Counting::of_demo();
    let away =
        format!("fetch('http://{}/', {{mode: 'no-cors'}}).finally(() => location = '/staff?a&b')", private.address);
    server.origin.serve_at("/app", Reply::html(format!("<p>Moving<script>{away}</script>")));
    let response = call("/app");
    assert!(
        response.text().contains(r#"<a href="https://docs.test/staff?a&amp;b">"#),
        "{}{}",
        response.text(),
        server.log()
    );
    let asked = server.origin.last_request("/app").headers;
    let seen = [response.header("x-markdown-render"), asked.get("host"), asked.get("x-forwarded-for")];
    assert_eq!((seen, private.count()), ([Some("link"), Some("docs.test"), Some("10.1.2.3")], 0));
    assert_eq!((call(r"/x\..\app").status, server.metric("renders")), (502, 1));
}

#[test]
fn a_page_that_builds_itself_is_rendered() {
    let server = start(&[("USER_AGENT", "tester/1"), ("PLAYWRIGHT_WAIT_FOR", "domcontentloaded")]);
    let script = "alert('hello'); await new Promise(done => setTimeout(done, 500)); \
        note = `${innerWidth}x${innerHeight} ${navigator.userAgent} ${Notification.permission} \
        ${(await navigator.permissions.query({name: 'geolocation'})).state}`";
    let response = server.ask(Reply::html(single_page_app(script)).header("etag", "\"shell\""));
    assert!(response.markdown().contains("1920x1080 tester/1 denied denied"), "{}\n{}", response.text(), server.log());
    let headers = ["x-markdown-source", "content-signal", "etag"].map(|name| response.header(name));
    assert_eq!(headers, [Some("rendered"), Some("medium"), None]);
    wait_until_nothing_is_left(&server);
}

#[test]
fn the_old_name_for_rendered_can_be_kept() {
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(&config, r#"{"legacy_source_names": true}"#).unwrap();
    let server = start(&[("MARKGATE_CONFIG", config.path().to_str().unwrap())]);
    let url = &server.route(&server.origin.serve(Reply::html(single_page_app(""))))[1..];
    assert_eq!(server.post(&json!({"url": url}).to_string()).1["source"], "playwright");
}

#[test]
fn a_pages_own_requests_meet_the_address_policy() {
    let server = start(&[("ALLOW_HOSTS", "localhost")]);
    let private = Counting::start("127.0.0.1", |_| {});
    let at = private.address;
    server.origin.serve_at("/away", Reply::html("").status(302).header("location", &format!("http://{at}/")));
    let script = format!(
        "const urls = ['http://{at}/', '/away', '/'];\
         const tries = await Promise.allSettled(urls.map(url => fetch(url, {{mode: 'no-cors'}})));\
         await new Promise(done => new WebSocket('ws://{at}/').onerror = done);\
         await new Promise(done => new Worker(URL.createObjectURL(new Blob([`fetch('http://{at}/').finally(() => postMessage(0))`]))).onmessage = done);\
         note = tries.map(it => it.status).join(' ')"
    );
    server
        .origin
        .serve_at("/", Reply::html(format!("<iframe src='http://{at}/' hidden></iframe>{}", single_page_app(&script))));
    assert!(server.get(&by_name(&server, "/")).markdown().contains("rejected rejected fulfilled"), "{}", server.log());
    assert_eq!(private.count(), 0);

    let signed_in = server.get(&by_name(&server, "/").replace("//", "//user:secret@"));
    assert_eq!(signed_in.header("x-markdown-source"), Some("fallback"));
}

#[test]
fn a_page_that_navigates_by_script_is_followed_under_the_address_policy() {
    let server = start(&[("ALLOW_HOSTS", "localhost")]);
    let get = |page| server.get(&by_name(&server, &server.origin.serve(Reply::html(page))));
    server.origin.serve_at("/docs/real", Reply::html(single_page_app("note = '<a href=next>Next</a>'")));
    let scripts = ["location = '/docs/real'", "onload = () => setTimeout(() => location.replace('/docs/real'), 900)"];
    for script in scripts {
        let response = get(format!("<p>Moving<script>{script}</script>"));
        assert!(
            response.markdown().contains(&format!("[Next]({})", &by_name(&server, "/docs/next")[1..])),
            "{}{}",
            response.text(),
            server.log()
        );
    }
    let private = Counting::of_demo();
    let away = format!("<p>Moving<script>location = 'http://{}/'</script>", private.address);
    assert_eq!((get(away).content(), private.count()), ("Moving\n", 0));
    assert_eq!(["renders", "renders_failed"].map(|name| server.metric(name)), [3, 1]);
}

#[test]
fn an_error_page_that_the_browser_met_is_a_failed_render_and_is_not_cached() {
    let server = start(&[]);
    let path = server.origin.serve(Reply::html(""));
    // The fetch gets the shell, and the browser, which comes next, gets the error.
    let (shell, gate) = Reply::html("<p>Loading").stall_after(1);
    server.origin.serve_at(&path, shell);
    std::thread::scope(|scope| {
        let response = scope.spawn(|| server.get(&server.route(&path)));
        server.process.wait_for(|_| (server.origin.times_asked(&path) == 1).then_some(())).unwrap();
        server.origin.serve_at(&path, Reply::html(single_page_app("")).status(429));
        gate.wait();
        assert_eq!(response.join().unwrap().content(), "Loading\n");
    });
    server.wait_for_log("the browser got the status 429");
    server.origin.serve_at(&path, Reply::html(crate::support::pages::DEMO));
    assert!(server.get(&server.route(&path)).markdown().contains("Trawler"));
}

#[test]
fn a_script_that_never_ends_gives_the_fallback() {
    let server = start(&[("PLAYWRIGHT_TIMEOUT", "5")]);
    let response = server.ask(Reply::html(ENDLESS));
    assert_eq!((response.content(), response.header("x-markdown-source")), ("Loading\n", Some("fallback")));
    wait_until_nothing_is_left(&server);
}

#[test]
fn a_crash_or_a_client_that_leaves_ends_the_browser() {
    let server = start(&[("PLAYWRIGHT_TIMEOUT", "600")]);
    let route = server.route(&server.origin.serve(Reply::html(ENDLESS)));
    let wait_for_browser = || server.process.wait_for(|_| Some(browsers(&server)).filter(|ids| ids.len() > 2)).unwrap();
    std::thread::scope(|scope| {
        let response = scope.spawn(|| server.get(&route));
        Command::new("sh")
            .args(["-c", &format!("kill -9 {} 2>/dev/null", wait_for_browser().join(" "))])
            .status()
            .unwrap();
        assert_eq!(response.join().unwrap().content(), "Loading\n");
    });
    wait_until_nothing_is_left(&server);

    let mut client = std::net::TcpStream::connect(server.address).unwrap();
    std::io::Write::write_all(&mut client, format!("GET {route} HTTP/1.1\r\nhost: a\r\n\r\n").as_bytes()).unwrap();
    wait_for_browser();
    drop(client);
    wait_until_nothing_is_left(&server);
}

#[test]
fn frequent_health_checks_start_one_browser() {
    let folder = tempfile::tempdir().unwrap();
    let real = std::env::var("CHROMIUM").unwrap_or("chromium".into());
    let wrapper = browser_script(folder.path(), &format!("echo >>\"$0.starts\"\nexec '{real}' \"$@\""));
    let server = start(&[("CHROMIUM", wrapper.to_str().unwrap())]);
    std::thread::scope(|scope| {
        (0..30).for_each(|_| drop(scope.spawn(|| assert_eq!(server.health()["playwright"], true))))
    });
    assert_eq!(fs::read_to_string(wrapper.with_extension("starts")).unwrap(), "\n");
    wait_until_nothing_is_left(&server);
    assert_eq!(start(&[("CHROMIUM", "false")]).health()["playwright"], false);
}

#[test]
fn a_browser_that_cannot_start_gives_the_fallback_and_the_likely_cause() {
    let folder = tempfile::tempdir().unwrap();
    let program = browser_script(folder.path(), "head -c 1 <&3");
    let server = start(&[("CHROMIUM", program.to_str().unwrap())]);
    assert_eq!(server.ask(Reply::html(single_page_app(""))).header("x-markdown-source"), Some("fallback"));
    server.process.wait_for(|log| log.contains("the browser did not start; except as root").then_some(())).unwrap();
}
