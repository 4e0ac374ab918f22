//! How the module finds out whether it may hold headers, and calls into it from inside its own.

use crate::proxy::Proxy;
use crate::{AGENT, HTML, MODES, assert_converts, page};

const HOLDS: &str = "this worker holds response headers";
const STREAMS: &str = "this worker streams";

fn is_held(proxy: &mut Proxy) -> bool {
    !proxy.exchange(AGENT, HTML, &page(5), 64).header("x-markdown-tokens").is_empty()
}

/// Begins a response, and lets time pass with no sign of its body until the module lets the headers go.
fn outwait(proxy: &mut Proxy, seconds: u64) -> u32 {
    let id = proxy.begin(AGENT, HTML);
    proxy.host().elapsed += seconds - 1;
    proxy.tick();
    assert!(!proxy.stream(id).is_resumed);
    proxy.host().elapsed += 1;
    proxy.tick();
    assert!(proxy.stream(id).is_resumed);
    id
}

#[test]
fn a_body_that_comes_with_the_resumption_means_streaming_for_all_who_wait() {
    let mut proxy = Proxy::start("{}");
    let first = proxy.begin(AGENT, HTML);
    proxy.host().elapsed += 3;
    let second = proxy.begin(AGENT, HTML);
    proxy.tick();
    assert!(!proxy.stream(second).is_resumed);
    proxy.response_body(first, &page(5), true);
    assert!(proxy.stream(second).is_resumed);
    proxy.response_body(second, &page(5), true);
    for id in [first, second] {
        assert!(proxy.close(id).text().contains("\ntokens: "));
    }
    assert!(!is_held(&mut proxy));
    assert_eq!(proxy.host().log.matches(STREAMS).count(), 1);
}

#[test]
fn a_slow_origin_proves_nothing() {
    let mut proxy = Proxy::start("{}");
    for seconds in [3, 30] {
        let id = outwait(&mut proxy, seconds);
        proxy.empty_queue();
        proxy.response_body(id, &page(5), true);
        assert!(proxy.close(id).text().contains("\ntokens: "));
        assert!(is_held(&mut proxy));
    }
    assert_eq!([HOLDS, STREAMS].map(|line| proxy.host().log.matches(line).count()), [1, 0]);
}

#[test]
fn a_proxy_that_stops_allowing_it_does_not_hang() {
    let mut proxy = Proxy::start("{}");
    assert!(is_held(&mut proxy));
    let id = outwait(&mut proxy, 30);
    proxy.response_body(id, &page(5), true);
    assert!(proxy.close(id).text().contains("# Tides"));
    assert!(!is_held(&mut proxy));
}

#[test]
fn the_tick_stops_when_nothing_waits() {
    let mut proxy = Proxy::start("{}");
    let id = proxy.begin(AGENT, HTML);
    proxy.close(id);
    assert_ne!(proxy.host().tick_period, 0);
    proxy.tick();
    assert_eq!(proxy.host().tick_period, 0);
}

#[test]
fn the_proxy_may_reply_and_end_the_stream_from_inside_a_write() {
    for (mode, is_last) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let mut proxy = Proxy::start(mode);
        let id = proxy.begin(AGENT, HTML);
        proxy.host().reentries = vec![
            ("proxy_on_request_body", vec![0, 1]),
            ("proxy_on_response_headers", vec![1, 0]),
            ("proxy_on_response_body", vec![21, 0]),
            ("proxy_on_response_trailers", vec![1]),
            ("proxy_on_log", vec![]),
            ("proxy_on_done", vec![]),
            ("proxy_on_delete", vec![]),
        ];
        proxy.response_body(id, &page(5), is_last);
        assert!(proxy.host().log.contains("the proxy ended a response"), "{}", proxy.host().log);
        proxy.tick();
        assert!(!proxy.stream(id).is_resumed);
        // The SDK traps on an id that it still knows, so this shows that the stream was deleted.
        proxy.open_as(id);
        assert_converts(&mut proxy);
    }
}
