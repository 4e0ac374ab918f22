//! What is cached, and how concurrent requests share one fetch.

use std::io::{Read, Write};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use crate::server::{Counting, Server};
use crate::support::pages::DEMO;
use crate::support::{Reply, Request};

#[test]
fn what_is_cached_and_what_is_not() {
    let server = Server::start(&[]);
    let is_cached = |first: Reply, route: &dyn Fn(&str) -> String| {
        let path = server.origin.serve(first);
        assert_eq!(server.get(&route(&path)).content(), "Old\n");
        server.origin.serve_at(&path, Reply::html("New"));
        server.get(&route(&path)).content() == "Old\n"
    };
    let (old, plain) = (|| Reply::html("Old"), |path: &str| server.route(path));
    assert!(is_cached(old(), &plain));
    assert!(!is_cached(old().header("cache-control", "max-age=9, Private"), &plain));
    assert!(!is_cached(old().header("cache-control", "no-store"), &plain));
    assert!(!is_cached(old(), &|path| plain(path).replace("//", "//user:secret@")));
    assert!(!is_cached(old(), &|path| plain(path) + "?a=1&nocache=true"));
    assert_eq!(server.origin.last_request("/pages/4").target, "/pages/4?a=1");
    assert_eq!(server.get(&plain("/pages/0?other")).content(), "New\n");

    let (off, origin) = (Server::start(&[("CACHE_TTL", "0")]), Counting::of_demo());
    assert_eq!(([(); 2].map(|()| off.get(&origin.route("/")).status), origin.count()), ([200; 2], 2));
}

#[test]
fn concurrent_misses_make_one_fetch() {
    let server = Server::start(&[]);
    let origin = Counting::start("127.0.0.1", |socket| {
        thread::sleep(Duration::from_millis(300));
        socket.write_all(DEMO.as_bytes()).unwrap();
    });
    thread::scope(|scope| {
        (0..100)
            .for_each(|_| drop(scope.spawn(|| assert!(server.get(&origin.route("/")).markdown().contains("Trawler")))))
    });
    assert_eq!(origin.count(), 1);
}

#[test]
fn views_and_parts_of_a_cached_page_fetch_and_convert_nothing() {
    let (server, origin) = (Server::start(&[]), Counting::of_demo());
    let views = ["view=outline", "view=page", "view=full", "view=links", "section=plans", "query=trawler"];
    for query in views.into_iter().chain(["budget=150", "budget=150&md_part=2"]) {
        assert!(!server.get(&origin.route(&format!("/?md_{query}"))).markdown().is_empty());
    }
    assert_eq!([origin.count(), server.metric("conversions"), server.metric("cache_hits")], [1, 1, 7]);
}

#[test]
fn a_client_that_leaves_ends_its_fetch() {
    let (server, (closed, is_closed)) = (Server::start(&[("REQUEST_TIMEOUT", "600")]), mpsc::channel());
    let origin = Counting::start("127.0.0.1", move |socket| closed.send(socket.read(&mut [0]).unwrap_or(0)).unwrap());
    let client = Request::get(&origin.route("/")).send_only(server.address);
    server.process.wait_for(|_| (origin.count() == 1).then_some(())).unwrap();
    drop(client);
    assert_eq!(is_closed.recv_timeout(Duration::from_secs(120)), Ok(0));
    server.wait_for_metric("active_pages", 0);
    assert_eq!(server.metric("conversions"), 0);
}

#[test]
fn a_fetch_goes_on_for_another_client_that_waits() {
    let (server, gate) = (Server::start(&[("REQUEST_TIMEOUT", "600")]), Arc::new(Mutex::new(())));
    let (closed, passing) = (gate.lock().unwrap(), Arc::clone(&gate));
    let origin = Counting::start("127.0.0.1", move |socket| drop((passing.lock(), socket.write_all(b"<p>Kale"))));
    let request = Request::get(&origin.route("/"));
    let first = request.send_only(server.address);
    server.process.wait_for(|_| (origin.count() == 1).then_some(())).unwrap();
    thread::scope(|scope| {
        let second = scope.spawn(|| server.send(&request));
        server.wait_for_metric("active_requests", 2);
        drop(first);
        server.wait_for_metric("active_requests", 1);
        drop(closed);
        assert_eq!((second.join().unwrap().content(), origin.count()), ("Kale\n", 1));
    });
}

#[test]
fn one_clients_timeout_does_not_end_anothers_wait() {
    let server = Server::start(&[("REQUEST_TIMEOUT", "600")]);
    let gate = Arc::new(Mutex::new(()));
    let closed = gate.lock().unwrap();
    let passing = Arc::clone(&gate);
    let origin = Counting::start("127.0.0.1", move |socket| drop((passing.lock(), socket.write_all(b"<p>Kale"))));
    let impatient = || server.post(&serde_json::json!({"url": &origin.route("/")[1..], "timeout": 1}).to_string()).0;
    thread::scope(|scope| {
        let first = scope.spawn(impatient);
        server.process.wait_for(|_| (origin.count() == 1).then_some(())).unwrap();
        let patient = scope.spawn(|| server.get(&origin.route("/")));
        assert_eq!([first.join().unwrap(), impatient()], [408; 2]);
        drop(closed);
        assert_eq!(patient.join().unwrap().content(), "Kale\n");
    });
}

#[test]
fn a_client_that_joins_a_stalled_fetch_late_still_has_its_own_time() {
    let server = Server::start(&[("REQUEST_TIMEOUT", "3")]);
    let path = server.origin.serve(Reply::html("<p>Kale").stall_for_good_after(1));
    thread::scope(|scope| {
        let first = scope.spawn(|| server.get(&server.route(&path)).status);
        server.process.wait_for(|_| (server.origin.times_asked(&path) == 1).then_some(())).unwrap();
        server.origin.serve_at(&path, Reply::html("<p>Kale"));
        thread::sleep(Duration::from_millis(2000));
        assert_eq!((server.get(&server.route(&path)).status, first.join().unwrap()), (200, 408));
    });
}

#[test]
fn a_cookie_from_a_redirect_lasts_for_that_fetch() {
    let server = Server::start(&[]);
    let page = server.origin.serve(Reply::html("<p>Kale"));
    let gate = Reply::html("").status(302).header("location", &page).header("set-cookie", "seen=1; Path=/; HttpOnly");
    let gate = gate.header("set-cookie", "other=1; Path=/elsewhere").header("set-cookie", "old=1; Max-Age=0");
    let response = server.ask(gate);
    assert_eq!((response.content(), response.header("set-cookie")), ("Kale\n", None));
    assert_eq!(server.origin.last_request(&page).headers.get("cookie"), Some("seen=1"));
    server.get(&server.route(&page));
    assert_eq!(server.origin.last_request(&page).headers.get("cookie"), None);
}

#[test]
fn a_site_that_redirects_to_itself_until_its_cookie_comes_back_is_read() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let route = format!("/http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let (_, headers) = crate::support::read_head(&mut std::io::BufReader::new(&socket)).unwrap();
            let head = match headers.get("cookie") {
                Some("seen=1") => "200 OK\r\ncontent-type: text/html",
                _ => "302 Found\r\nlocation: /\r\nset-cookie: seen=1",
            };
            write!(socket, "HTTP/1.1 {head}\r\nconnection: close\r\n\r\n<p>Kale").unwrap();
        }
    });
    assert_eq!(Server::start(&[]).get(&route).content(), "Kale\n");
}
