//! Clients that never read. Their Markdown waits in Envoy's buffers, where the filter cannot count it.
//!
//! The pages and the heap are small, to be quick. `MARKGATE_UNREAD=BYTES` sends pages of that size to the shipped heap.

use std::env;

use crate::support::pages::article;
use crate::support::{Envoy, Mode, Protocol, Reply, Request, Setup};

const CLIENTS: usize = 500;
const PRESSURE: &str = "^overload.envoy.resource_monitors.fixed_heap.pressure";
const SHIPPED_HEAP: &str = "max_heap_size_bytes: 1073741824";

/// On loopback the kernel would take megabytes for each client, and hide them. This sets Linux's `SO_SNDBUF`.
const SMALL_SOCKETS: &str =
    "socket_options: [{ level: 1, name: 7, int_value: 16384, state: STATE_PREBIND }]\n      filter_chains:";

fn are_dropped_and_browsers_are_not(protocol: Protocol) {
    let (page, heap) =
        env::var("MARKGATE_UNREAD").map_or((500_000, 384 << 20), |size| (size.parse().unwrap(), 1 << 30));
    let setup = Setup::new(Mode::Hold).edit(SHIPPED_HEAP, &format!("max_heap_size_bytes: {heap}"));
    let envoy = Envoy::start(setup.edit("filter_chains:", SMALL_SOCKETS)).unwrap();
    let html = article(page);
    let path = envoy.proxy.origin.serve(Reply::html(&html));
    let (agent, browser) =
        (Request { protocol, ..Request::agent(&path) }, Request { protocol, ..Request::browser(&path) });
    let markdown = envoy.proxy.send(&agent).markdown().to_owned();

    let slow_browser = envoy.proxy.open(&browser);
    let (before, mut peak, mut pressure) = (envoy.resident_bytes(), 0, 0);
    let mut clients = Vec::new();
    for client in 0..CLIENTS {
        clients.push(envoy.proxy.open(&agent));
        assert_eq!(clients[client].header("x-markdown-skipped"), None);
        peak = peak.max(envoy.resident_bytes());
        if client % 20 == 0 {
            pressure = pressure.max(envoy.stat(PRESSURE));
            envoy.proxy.send(&browser).assert_untouched(&html, None);
        }
    }
    let unread = markdown.len() * CLIENTS;
    let [unread_mib, before, peak] = [unread, before, peak].map(|bytes| bytes >> 20);
    println!(
        "{protocol:?}: {unread_mib} MiB unread; Envoy went from {before} to {peak} MiB, and to {pressure}% of its heap"
    );

    // Envoy starts to drop clients at a quarter of the heap. How far it overshoots depends on the machine's speed.
    let is_relieved = |_: &str| (envoy.stat(PRESSURE) <= 35).then_some(());
    envoy.proxy.process().wait_for(is_relieved).unwrap();
    assert!(slow_browser.carries(html.as_bytes()));
    let whole = clients.into_iter().filter_map(|client| client.finish());
    let kept = whole.inspect(|response| assert!(response.markdown() == markdown)).count();
    println!("{protocol:?}: {kept} of {CLIENTS} clients were kept");
    assert!(kept * markdown.len() < heap / 3, "{kept} were kept");
    assert!(kept < CLIENTS || unread < heap / 4);
    assert!(envoy.proxy.send(&agent).markdown() == markdown);
}

#[test]
fn over_http1_they_are_dropped_and_browsers_are_not() {
    are_dropped_and_browsers_are_not(Protocol::Http1);
}

#[test]
fn over_http2_they_are_dropped_and_browsers_are_not() {
    are_dropped_and_browsers_are_not(Protocol::Http2);
}
