//! What clients can make the server hold. `--nocapture` shows the memory.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::server::Server;
use crate::support::{Reply, Request};

const MIB: usize = 1 << 20;

/// 4.5 MB. Markdown passes as it is, so that this costs less time than HTML.
fn large_page() -> Reply {
    Reply::new("text/markdown", format!("Kale\n{}", format!("{}\n\n", " tide".repeat(200)).repeat(4500)))
        .header("cache-control", "max-age=600")
}

/// How far the server's memory has risen above `before` at most.
fn rise(server: &Server, before: usize, label: &str) -> usize {
    let peak = server.process.peak_resident_bytes();
    eprintln!("{label}: from {} MiB to a peak of {} MiB", before / MIB, peak / MIB);
    peak - before
}

#[test]
fn two_hundred_clients_that_never_read_one_page_share_one_copy() {
    let server = Server::start(&[("UPSTREAM", "{origin}")]);
    let request = Request::agent(&server.origin.serve(large_page()));
    let size = server.send(&request).markdown().len();
    let before = server.process.resident_bytes();
    let _clients: Vec<_> = (0..200).map(|_| request.send_only(server.address)).collect();
    server.wait_for_metric("responses_native", 201);
    assert_eq!((server.metric("unread_bytes"), server.send(&request).markdown().len()), (size, size));
    assert!(rise(&server, before, "200 clients that do not read") < 64 * MIB);
}

#[test]
fn clients_that_never_read_give_way_to_one_that_does() {
    let server = Server::start(&[("UPSTREAM", "{origin}")]);
    // Each relayed body holds its buffers, and these would need more than there is room for.
    let download = Request::agent(&server.origin.serve(Reply::new("image/png", vec![0; MIB])));
    let clients: Vec<_> = (0..360).map(|_| download.open(server.address).unwrap()).collect();
    assert!(server.metric("unread_bytes") <= 64 * MIB);
    assert_eq!(server.send(&download).body.len(), MIB);
    // Only as many are dropped as it takes, in the order in which their timers fire.
    assert!(clients.into_iter().any(|client| client.finish().is_none()));
}

#[test]
fn long_urls_count_against_the_cache() {
    let pages = std::env::var("MARKGATE_LONG_URLS").map_or(60, |count| count.parse().unwrap());
    let server = Server::start(&[]);
    let route = server.route(&server.origin.serve(Reply::html("<p>Kale")));
    assert_eq!(server.get(&route).status, 200);
    let before = server.process.resident_bytes();
    let turn = AtomicUsize::new(0);
    let crawl = || {
        for number in std::iter::repeat_with(|| turn.fetch_add(1, Ordering::Relaxed)).take_while(|&it| it < pages) {
            assert_eq!(server.get(&format!("{route}?{number}={}", "a".repeat(20_000))).status, 200);
        }
    };
    thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(crawl))));
    let counted = server.metric("cache_bytes");
    assert!(counted > (pages * 20_000).min(100 * MIB) && counted <= 128 * MIB, "{counted}");
    assert!(rise(&server, before, "long URLs") < counted + 48 * MIB);
}

#[test]
fn requests_that_never_end_are_bounded() {
    let server = Server::start(&[]);
    let mut response = String::new();
    let mut long = TcpStream::connect(server.address).unwrap();
    let _ = write!(long, "GET /health HTTP/1.1\r\nx: {}\r\n\r\n", "a".repeat(200_000));
    let _ = long.read_to_string(&mut response);
    assert!(response.is_empty() || response.starts_with("HTTP/1.1 431"), "{response}");

    let before = server.process.resident_bytes();
    let start = format!("GET /health HTTP/1.1\r\nx: {}", "a".repeat(60_000));
    let connect = |_| {
        let mut client = TcpStream::connect(server.address).unwrap();
        let _ = client.write_all(start.as_bytes());
        client
    };
    let mut clients: Vec<_> = (0..1500).map(connect).collect();
    clients.extend((0..2100).map(|_| TcpStream::connect(server.address).unwrap()));
    // These would hold every place for half a minute, if they did not have to give way.
    assert_eq!(server.health()["status"], "ok");
    assert!(rise(&server, before, "3,600 requests that never end") < 128 * MIB);
}
