//! The module's memory, read from outside. It never shrinks, so its size is its peak.

use std::io::Read;

use crate::proxy::Proxy;
use crate::{AGENT, BROWSER, HTML, MODES, assert_converts, page};

const IN_FLIGHT_LIMIT: usize = 256 << 20;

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

#[test]
fn the_limit_covers_finishing_a_page_while_the_pool_is_full() {
    for (mode, piece) in MODES.into_iter().flat_map(|mode| [(mode, page(10)), (mode, b"<p>a<i>b</i>".to_vec())]) {
        let page = piece.repeat(4_000_000 / piece.len());
        let length = page.len().to_string();
        let response = [HTML, &[("content-length", length.as_bytes())]].concat();
        let mut proxy = Proxy::start(mode);
        let idle = proxy.memory_size();
        let streams: Vec<_> = (0..20).map(|_| proxy.begin(AGENT, &response)).collect();
        let (most, last) = page.split_at(page.len() - 1);
        for chunk in most.chunks(1 << 18) {
            streams.iter().for_each(|&stream| proxy.response_body(stream, chunk, false));
        }
        let converted = streams.into_iter().any(|stream| {
            proxy.response_body(stream, last, true);
            let response = proxy.close(stream);
            !response.was_reset && response.body != page
        });
        let grown = proxy.memory_size() - idle;
        assert!(converted && grown <= IN_FLIGHT_LIMIT, "{mode}: grew by {grown}");
    }
}
