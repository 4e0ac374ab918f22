//! The module's memory, read from outside. It never shrinks, so its size is its peak.

use std::io::Read;

use crate::proxy::Proxy;
use crate::{AGENT, BROWSER, HTML, MODES, assert_converts, page};

const IN_FLIGHT_LIMIT: usize = 384 << 20;

/// Every way for a stream to end, good and bad.
fn end_streams(proxy: &mut Proxy) {
    let page = page(200);
    let with = |name, value: &'static [u8]| [HTML, &[(name, value)]].concat();
    proxy.exchange(AGENT, HTML, &page, 4096);
    proxy.exchange(BROWSER, HTML, &page, 4096);
    proxy.exchange(&[AGENT, &[(":path", b"/?md_budget=2000&md_part=99")]].concat(), HTML, &page, 4096);
    proxy.exchange(AGENT, &with("content-length", b"99999"), &page, 4096);
    proxy.exchange(AGENT, &with("content-length", b"9"), &page, 4096);
    proxy.exchange(AGENT, &with("content-encoding", b"gzip"), &page, 4096);
    let [silent, abandoned, trailed] = [(); 3].map(|()| proxy.begin(AGENT, HTML));
    proxy.response_body(abandoned, &page, false);
    proxy.response_body(trailed, &page, false);
    proxy.response_trailers(trailed);
    for stream in [silent, abandoned, trailed] {
        proxy.close(stream);
    }
}

#[test]
fn memory_is_flat_however_streams_end() {
    for mode in MODES {
        let mut proxy = Proxy::start(mode);
        let mut round = || {
            (0..100).for_each(|_| end_streams(&mut proxy));
            proxy.memory_size()
        };
        let warm = round();
        assert_eq!([round(), round()], [warm; 2]);
        // A share of the pool that was never given back would make this `overloaded`.
        assert_converts(&mut proxy);
    }
}

#[test]
fn gzip_that_swells_stops_at_the_limit() {
    let mut member = Vec::new();
    let mebibyte = std::io::repeat(b' ').take(1 << 20);
    flate2::read::GzEncoder::new(mebibyte, flate2::Compression::best()).read_to_end(&mut member).unwrap();
    let packed = member.repeat(200);
    let [held, streamed] = MODES.map(|mode| {
        let mut proxy = Proxy::start(mode);
        let idle = proxy.memory_size();
        let response = proxy.exchange(AGENT, &[HTML, &[("content-encoding", b"gzip")]].concat(), &packed, 16384);
        assert!(proxy.memory_size() - idle < 48 << 20, "grew by {}", proxy.memory_size() - idle);
        assert_converts(&mut proxy);
        response
    });
    assert_eq!(held.header("x-markdown-skipped"), "too-large");
    assert!(held.body == packed);
    assert!(streamed.text().contains("truncated: true"));
}

/// Starts `count` responses and feeds them in turns, which leaves the most gaps in the heap. None of them ends.
fn crowd(proxy: &mut Proxy, count: usize, bytes: usize) -> Vec<u32> {
    let text = ["<p>", &"tide ".repeat(20_000)].concat();
    let streams: Vec<_> = (0..count).map(|_| proxy.begin(AGENT, HTML)).collect();
    for _ in 0..bytes / text.len() {
        for &stream in &streams {
            if !is_turned_away(proxy, stream) {
                proxy.response_body(stream, text.as_bytes(), false);
            }
        }
    }
    streams
}

fn is_turned_away(proxy: &mut Proxy, stream: u32) -> bool {
    let stream = proxy.stream(stream);
    stream.was_reset || stream.response.iter().any(|(name, _)| name == "x-markdown-skipped")
}

#[test]
fn the_limit_covers_finishing_a_page_while_the_pool_is_full() {
    for mode in MODES {
        let mut proxy = Proxy::start(mode);
        let idle = proxy.memory_size();
        let prose = ["<p>", &"The tide comes in. ".repeat(50)].concat().into_bytes();
        let costly = [prose, page(10), b"<p>a<i>b</i>".to_vec()].map(|piece| {
            let stream = proxy.begin(AGENT, HTML);
            for chunk in piece.repeat(4_000_000 / piece.len()).chunks(1 << 18) {
                proxy.response_body(stream, chunk, false);
            }
            stream
        });
        // Large pages fill their part of the pool, and small ones the rest.
        for (count, bytes) in [(62, 4_100_000), (150, 410_000)] {
            let streams = crowd(&mut proxy, count, bytes);
            assert!(streams.into_iter().any(|stream| is_turned_away(&mut proxy, stream)), "{mode}: room is left");
        }
        // The spare part is enough for 4 MB of prose. Markup as dense as the others' may be turned away instead.
        let finished = costly.map(|stream| {
            proxy.response_body(stream, b"", true);
            !is_turned_away(&mut proxy, stream)
        });
        assert!(finished[0], "{mode}: no room to finish");
        let grown = proxy.memory_size() - idle;
        eprintln!("{mode}: finished {finished:?}, grew by {} MiB", grown >> 20);
        assert!(grown <= IN_FLIGHT_LIMIT);
    }
}
