//! Origins and clients that stop short, and trailers, which hide the end of the body from the filter.

use crate::support::pages::{DEMO, article, field, gzip};
use crate::support::{Proxy, Reply, Request};

on_every_host![
    a_page_cut_off_is_never_presented_as_whole,
    a_damaged_compressed_page_is_never_presented_as_whole,
    a_false_length_never_gives_a_part_for_the_whole,
    gzip_that_swells_to_200_mb_stops_at_the_limit,
    a_stalled_origin_holds_up_nobody_else,
    a_client_may_leave_midway,
    announced_trailers_lose_nothing,
    unannounced_trailers_never_give_an_empty_page,
];

fn assert_still_converts(proxy: &Proxy) {
    assert!(proxy.ask(Reply::html(DEMO)).markdown().contains("Trawler"));
}

fn a_page_cut_off_is_never_presented_as_whole(proxy: &Proxy) {
    let reply = Reply::html(article(5000)).close_after(3000);
    for reply in [reply.clone().chunked(), reply] {
        let response = proxy.try_send(&Request::agent(&proxy.origin.serve(reply)));
        assert!(response.is_none_or(|response| response.status >= 500));
    }
    assert_still_converts(proxy);
}

fn a_damaged_compressed_page_is_never_presented_as_whole(proxy: &Proxy) {
    let whole = gzip(article(50_000));
    for body in [&whole[..whole.len() / 2], DEMO.as_bytes()] {
        let path = proxy.origin.serve(Reply::html(body).header("content-encoding", "gzip"));
        match proxy.try_send(&Request::agent(&path)) {
            Some(response) if proxy.is_nginx_streaming() => assert!(response.text().starts_with("Error 502: ")),
            Some(response) => response.assert_untouched(body, Some("encoding")),
            None => assert!(!proxy.holds_headers()),
        }
    }
    assert_still_converts(proxy);
}

fn a_false_length_never_gives_a_part_for_the_whole(proxy: &Proxy) {
    // A length that is too short ends the page there, as it does for a browser.
    let short = Reply::html("<p>Within</p><p>Surplus</p>").chunked().header("content-length", "13");
    let response = proxy.try_send(&Request::agent(&proxy.origin.serve(short)));
    assert!(response.is_none_or(|it| it.status >= 500 || it.markdown().ends_with("Within\n")));

    let long = Reply::html(DEMO.repeat(2)).close_after(DEMO.len());
    let response = proxy.try_send(&Request::agent(&proxy.origin.serve(long)));
    assert!(response.is_none_or(|response| response.status >= 500));
    assert_still_converts(proxy);
}

fn gzip_that_swells_to_200_mb_stops_at_the_limit(proxy: &Proxy) {
    let body = [gzip(DEMO), gzip(" ".repeat(1 << 20)).repeat(200)].concat();
    let response = proxy.ask(Reply::html(&body).header("content-encoding", "gzip"));
    if proxy.holds_headers() {
        response.assert_untouched(&body, Some("too-large"));
    } else {
        assert_eq!(field(response.markdown(), "truncated"), Some("true"));
    }
    assert_still_converts(proxy);
}

fn a_stalled_origin_holds_up_nobody_else(proxy: &Proxy) {
    let (reply, resume) = Reply::html(article(5000)).stall_after(3000);
    std::thread::scope(|scope| {
        let stalled = scope.spawn(|| proxy.ask(reply));
        let other = proxy.try_send(&Request::agent(&proxy.origin.serve(Reply::html(DEMO))));
        resume.wait();
        assert!(other.unwrap().markdown().contains("Trawler"));
        assert!(stalled.join().unwrap().markdown().ends_with("The last word.\n"));
    });
}

fn a_client_may_leave_midway(proxy: &Proxy) {
    let path = proxy.origin.serve(Reply::html(article(1_000_000)).in_pieces(10_000));
    drop(proxy.open(&Request::agent(&path)));
    assert_still_converts(proxy);
}

fn announced_trailers_lose_nothing(proxy: &Proxy) {
    let response = proxy.ask(Reply::html(DEMO).header("trailer", "x-checksum").with_trailer());
    if proxy.holds_headers() {
        assert!(response.markdown().contains("Trawler"));
    } else {
        response.assert_untouched(DEMO, Some("trailers"));
    }
}

fn unannounced_trailers_never_give_an_empty_page(proxy: &Proxy) {
    let response = proxy.try_send(&Request::agent(&proxy.origin.serve(Reply::html(DEMO).with_trailer())));
    let converted = response.map(|response| response.markdown().contains("Trawler"));
    // nginx drops trailers before the filter.
    assert_eq!(converted, (proxy.holds_headers() || proxy.is_nginx).then_some(true));
    assert_still_converts(proxy);
}
