//! Many requests at once. `MARKGATE_CORPUS` names a folder of real `.html` pages, and `--nocapture` shows the memory.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock, mpsc};
use std::{env, fs, thread};

use crate::server::{Counting, Server, assert_error};
use crate::support::Response;
use crate::support::pages::article;

const PLACES: usize = 512;
/// What `docs/limits.md` promises for ordinary pages.
const MAX_MEMORY: usize = 600 << 20;

/// Sends `count` requests for distinct pages, whose ends the origin holds back until `while_held` has run.
fn crowd(
    server: &Server,
    count: usize,
    pages: Vec<Vec<u8>>,
    while_held: impl Fn(&mpsc::Receiver<Response>),
) -> Vec<u16> {
    let (gate, turn) = (Arc::new(RwLock::new(())), AtomicUsize::new(0));
    let (closed, passing) = (gate.write().unwrap(), Arc::clone(&gate));
    let origin = Counting::start("127.0.0.1", move |socket| {
        let _ = socket.write_all(&pages[turn.fetch_add(1, Ordering::Relaxed) % pages.len()]);
        drop(passing.read());
    });
    let (sender, responses) = mpsc::channel();
    thread::scope(|scope| {
        for page in 0..count {
            let (sender, route) = (sender.clone(), origin.route(&format!("/{page}")));
            scope.spawn(move || sender.send(server.get(&route)).unwrap());
        }
        while_held(&responses);
        drop(closed);
    });
    responses.try_iter().map(|response| response.status).collect()
}

#[test]
fn five_hundred_distinct_pages_at_once_all_succeed() {
    let pages = match env::var_os("MARKGATE_CORPUS") {
        Some(folder) => fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap()).collect(),
        // Like a real page, it is mostly script.
        None => vec![format!("<script>{}</script>{}", "tick();".repeat(30_000), article(8_000)).into_bytes()],
    };
    let server = Server::start(&[("REQUEST_TIMEOUT", "300")]);
    assert_eq!(crowd(&server, 500, pages, |_| server.wait_for_metric("active_pages", 500)), [200; 500]);
    let peak = server.process.peak_resident_bytes();
    eprintln!("{} MB of pages took {} MiB", server.metric("bytes_in") / 1_000_000, peak >> 20);
    assert!(peak < MAX_MEMORY);
}

#[test]
fn overload_queues_briefly_and_is_then_refused_while_the_rest_wait() {
    let server = Server::start(&[("REQUEST_TIMEOUT", "300")]);
    let statuses = crowd(&server, PLACES + 8, vec![b"<p>Kale".into()], |responses| {
        for refusal in responses.iter().take(8) {
            assert_error(&refusal, 503, "try again");
            assert_eq!(refusal.header("retry-after"), Some("1"));
        }
        assert_eq!((server.health()["status"].as_str(), server.metric("overloaded")), (Some("ok"), 8));
    });
    assert_eq!(statuses, [200; PLACES]);
    let statuses = crowd(&server, PLACES + 1, vec![b"<p>Kale".into()], |_| server.wait_for_metric("queued_pages", 1));
    assert_eq!(statuses, [200; PLACES + 1]);
}

#[test]
fn bodies_past_the_shared_memory_are_refused() {
    let server = Server::start(&[("REQUEST_TIMEOUT", "300")]);
    let page = format!("<p>Kale<!--{}-->", " ".repeat(5_000_000)).into_bytes();
    let statuses = crowd(&server, 60, vec![page], |responses| {
        assert_error(&responses.recv().unwrap(), 503, "try again");
        assert!(server.metric("body_bytes") <= 256 << 20);
    });
    assert!(statuses.contains(&200) && statuses.iter().all(|status| [200, 503].contains(status)), "{statuses:?}");
    server.wait_for_metric("body_bytes", 0);
}
