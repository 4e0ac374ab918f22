//! How a conversion's work and memory grow with its page. Work is counted in instructions, so no clock is involved.

use crate::proxy::Proxy;
use crate::{AGENT, HTML, MODES, assert_converts};

/// What opens a page, and what it repeats. Each `#` becomes a number, so that no two pieces are alike.
const SHAPES: [(&str, &str); 4] = [
    ("<main>", "<p>The tide at station # turns <b>twice</b> a day &amp; is tabled for a year ahead, in metres.</p>\n"),
    ("<table>", "<tr><td>North harbour</td><td># m</td><td>rising with a spring tide</td></tr>\n"),
    ("<ul>", "<li>Check the depth at anchor # before dusk<ul><li>and again at dawn</li></ul></li>\n"),
    ("<p>", "<a class='link link--plain' href='/stations/north-#'>north station</a> "),
];

fn fill(piece: &str, bytes: usize) -> String {
    (0..bytes / (piece.len() + 5)).map(|number| piece.replace('#', &format!("{number:06}"))).collect()
}

/// The instructions run, and the bytes that memory grew by, in a module that has converted nothing large.
fn cost(mode: &str, html: &str) -> [f64; 2] {
    let mut proxy = Proxy::start(mode);
    assert_converts(&mut proxy);
    let (instructions, memory, length) = (proxy.instructions(), proxy.memory_size(), html.len().to_string());
    let headers = [HTML, &[("content-length", length.as_bytes())]].concat();
    let response = proxy.exchange(AGENT, &headers, html.as_bytes(), 16 << 10);
    assert!(response.header("content-type").starts_with("text/markdown") && !response.text().contains("Truncated"));
    [(proxy.instructions() - instructions) as f64, (proxy.memory_size() - memory) as f64]
}

/// Memory is held to a multiple of the page, since the idle module's free heap hides what a small page takes.
#[test]
fn work_and_memory_grow_in_line_with_the_page() {
    for (opening, piece) in SHAPES {
        let page = |bytes| opening.to_owned() + &fill(piece, bytes);
        let [[small_work, _], [work, memory]] = [500_000, 5_000_000].map(|bytes| cost(MODES[0], &page(bytes)));
        assert!(work <= 12.0 * small_work, "{opening}: {work} instructions, and {small_work} for a tenth of it");
        assert!(memory <= 13.0 * 5_000_000.0, "{opening}: {memory} bytes");
    }
}

#[test]
fn a_large_page_of_the_usual_mix_takes_at_most_four_times_its_size() {
    let script = fill("function track#(event){queue.push([event.type,Date.now()])}", 2_500_000);
    let menu =
        fill("<li class='menu__item'><div class='flex items-center gap-2'><a href='/#'>Tides</a></div>", 1_500_000);
    let html = format!("<script>{script}</script><nav><ul>{menu}</ul></nav><main>{}", fill(SHAPES[0].1, 1_000_000));
    for mode in MODES {
        let [_, memory] = cost(mode, &html);
        assert!(memory <= 4.0 * html.len() as f64, "{mode}: {memory} bytes for {}", html.len());
    }
}
