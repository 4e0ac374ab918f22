//! A page that is small to mutate and large to convert. It fails on too much time, allocation or output.
//!
//! The first byte chooses the options, and the second the URL and a budget. The rest is pieces, parted by zeros. The
//! first byte of each says how often the rest of it is repeated.

#![no_main]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_long;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use markgate::{Converter, Page};
use serde_json::json;

/// The size up to which every page has the same allowance.
const PAGE_BYTES: usize = 200_000;
const MAX_OUTPUT_BYTES: usize = PAGE_BYTES + (1 << 20) + 1024;
const MAX_HELD_BYTES: usize = 100 * PAGE_BYTES;
/// Twice the bound that `tests/wasm` holds in instructions, since a clock is noisy and coverage slows code unevenly.
const MAX_TIMES_PROSE: c_long = 50;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

unsafe extern "C" {
    /// The processor time of this process, which other work on the machine does not add to.
    safe fn clock() -> c_long;
}

static CONVERTERS: LazyLock<[Converter; 4]> = LazyLock::new(|| {
    let rules = json!([
        {"selector": "div, li", "template": "> {content} {content}"},
        {"selector": "span, td", "template": "[{text}]({attr:href@a}) {child:b}"},
        {"selector": "h2 ~ p, :has(> i)", "action": "keep_html"},
        {"selector": "section", "as": "pre"},
    ]);
    [
        json!({}),
        json!({"extract": false, "deduplicate": true, "link_style": "referenced"}),
        json!({"extract": {"keep": "div, li", "remove": ".a ~ * b, :has(~ .b)", "strip_classes": "\\bad\\b"}}),
        json!({"extract": false, "rules": rules}),
    ]
    .map(|options| Converter::new(serde_json::from_value(options).unwrap()).unwrap())
});

static PROSE_TIME: LazyLock<c_long> = LazyLock::new(|| {
    let paragraph = "<p>The tide at this harbour turns twice a day, and is <a href=/tides>tabled</a> for a year ahead \
        in metres, so that boats of <em>any</em> draught can plan when to leave and when to return.</p>\n";
    let html = paragraph.repeat(PAGE_BYTES / paragraph.len());
    (0..9).map(|_| cost(0, 0, html.as_bytes()).0).min().unwrap()
});

fn page(pieces: &[u8]) -> Vec<u8> {
    let mut html = Vec::new();
    for (count, piece) in pieces.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
        let room = (PAGE_BYTES - html.len()) / piece.len().max(1);
        html.extend(piece.repeat([1, 1, 1, 5, 48, 250, room / 2, room][usize::from(count % 8)].min(room)));
    }
    html
}

/// The time and the memory that it takes.
fn cost(options: u8, choice: u8, html: &[u8]) -> (c_long, usize) {
    let converter = &CONVERTERS[usize::from(options % 4)];
    let url = format!("https://example.com/{}/", "qz".repeat(if choice & 1 == 0 { 1 } else { 950 }));
    let (start, held) = (clock(), HELD.load(Relaxed));
    PEAK.store(held, Relaxed);
    let markdown = match options / 4 % 8 {
        7 => converter.native(html),
        _ => converter.convert(html, &Page::new().url(url.parse().unwrap()).content_type("text/html; charset=utf-8")),
    };
    // A byte that is not UTF-8 is read as three, which is still within the cap.
    assert!(markdown.body().len() <= MAX_OUTPUT_BYTES, "{} bytes of output", markdown.body().len());
    if choice & 2 != 0 {
        let (budget, number) = (64 << (choice >> 2 & 7), [1, 2, 50, 999_999][usize::from(choice >> 5 & 3)]);
        drop(markdown.part(budget, number, |next| format!("{url}?md_part={next}")));
    }
    (clock() - start, PEAK.load(Relaxed) - held)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [options, choice, pieces @ ..] = input else { return };
    let (limit, html) = (MAX_TIMES_PROSE * *PROSE_TIME, page(pieces));
    let (mut time, memory) = cost(*options, *choice, &html);
    assert!(memory <= MAX_HELD_BYTES, "{memory} bytes held");
    for _ in 0..3 {
        if time > limit {
            time = cost(*options, *choice, &html).0;
        }
    }
    assert!(time <= limit, "{} times the cost of prose", time / *PROSE_TIME);
});
