//! A page that is small to mutate and large to convert. It fails on too much time, allocation or output.
//!
//! The first five bytes choose the options, the kind of body, the view, the part and the URL. The rest is pieces, parted
//! by zeros. The first byte of each says how often the rest of it is repeated, and each byte 1 becomes a number.

#![no_main]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::c_long;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use markgate::View;
use markgate::fuzzing::Gateway;
use serde_json::json;

/// The size up to which every page has the same allowance.
const PAGE_BYTES: usize = 200_000;
/// The cap is twice the page's size as UTF-8 and this much more.
const CAP_EXTRA_BYTES: usize = 1 << 20;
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

static GATEWAYS: LazyLock<[Gateway; 4]> = LazyLock::new(|| {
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
    .map(|options| Gateway::new(json!({"llms_txt": true, "convert": options}).to_string().as_bytes()).unwrap())
});

static PROSE_TIME: LazyLock<c_long> = LazyLock::new(|| {
    let paragraph = "<p>The tide at this harbour turns twice a day, and is <a href=/tides>tabled</a> for a year ahead \
        in metres, so that boats of <em>any</em> draught can plan when to leave and when to return.</p>\n";
    let html = paragraph.repeat(PAGE_BYTES / paragraph.len());
    (0..9).map(|_| cost([0; 5], html.as_bytes()).0).min().unwrap()
});

fn page(pieces: &[u8]) -> Vec<u8> {
    let mut html = Vec::new();
    for (count, piece) in pieces.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
        let room = (PAGE_BYTES - html.len()) / piece.len().max(1);
        for number in 0..[1, 1, 1, 5, 48, 250, room / 2, room][usize::from(count % 8)].min(room) {
            for (index, text) in piece.split(|&byte| byte == 1).enumerate() {
                if index > 0 {
                    html.extend(number.to_string().bytes());
                }
                html.extend(text);
            }
            if html.len() >= PAGE_BYTES {
                html.truncate(PAGE_BYTES);
                return html;
            }
        }
    }
    html
}

/// Takes one of `choices` by the low digits of `byte`, and leaves the rest for the next choice.
fn pick<T: Copy>(byte: &mut u8, choices: &[T]) -> T {
    let choice = choices[usize::from(*byte) % choices.len()];
    *byte /= choices.len() as u8;
    choice
}

/// A request's path and query.
fn target(is_index: bool, [mut view, mut part, mut url]: [u8; 3]) -> String {
    let padding = pick(&mut url, &["qz", "--", "((", "a/"]).repeat(pick(&mut url, &[1, 200, 990, 4000]));
    let mut target = if pick(&mut url, &[true, false]) { format!("/{padding}/?a") } else { format!("/?a={padding}") };
    if is_index {
        target += "&md_index=1";
    }
    if pick(&mut view, &[false, true]) {
        target += &format!("&md_view={}", pick(&mut view, View::ALL).as_str());
        target += pick(&mut view, &["", "", "&md_section=a", "&md_section=1"]);
        target += pick(&mut view, &["", "", "&md_query=a", "&md_query=the+tide+1"]);
    }
    if pick(&mut part, &[false, true]) {
        let budget = pick(&mut part, &[64, 128, 600, 1200, 5000, 40_000, 9_999_999]);
        target += &format!("&md_budget={budget}&md_part={}", pick(&mut part, &[1, 2, 50, 999_999]));
    }
    target
}

/// The time and the memory that it takes.
fn cost([mut options, mut kind, view, part, url]: [u8; 5], body: &[u8]) -> (c_long, usize) {
    const HTML: &str = "text/html; charset=utf-8";
    let gateway = &GATEWAYS[pick(&mut options, &[0, 1, 2, 3])];
    let (content_type, is_index) = pick(
        &mut kind,
        &[(HTML, false), (HTML, true), ("text/markdown", false), ("application/xml", true), ("text/plain", true)],
    );
    let mut request = markgate_fuzz::request(target(is_index, [view, part, url]).as_bytes(), b"text/markdown");
    // A byte order mark outranks the charset, and no byte of UTF-16 is over two as UTF-8.
    let is_utf16 = matches!(body, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let utf8_bytes = if is_utf16 { 2 * body.len() } else { String::from_utf8_lossy(body).len() };
    let start = clock();
    let held = HELD.load(Relaxed);
    PEAK.store(held, Relaxed);
    let length = gateway.answer(&mut request, content_type, body).map_or(0, |answer| answer.len());
    assert!(length <= 2 * utf8_bytes + CAP_EXTRA_BYTES, "{length} bytes of output");
    (clock() - start, PEAK.load(Relaxed) - held)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choices, pieces)) = input.split_first_chunk() else { return };
    let limit = MAX_TIMES_PROSE * *PROSE_TIME;
    let body = page(pieces);
    let (mut time, memory) = cost(choices, &body);
    assert!(memory <= MAX_HELD_BYTES, "{memory} bytes held");
    for _ in 0..3 {
        if time > limit {
            time = cost(choices, &body).0;
        }
    }
    assert!(time <= limit, "{} times the cost of prose", time / *PROSE_TIME);
});
