use std::io::Read;

use super::*;

const GZIP: (&str, &str) = ("content-encoding", "gzip");

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::bufread::GzEncoder::new(bytes, flate2::Compression::default()).read_to_end(&mut packed).unwrap();
    packed
}

fn limited(mode: &str, limit: usize) -> Worker {
    worker(&format!(r#"{{"mode": "{mode}", "max_html_bytes": {limit}}}"#))
}

#[test]
fn native_markdown_passes_byte_for_byte() {
    let text = b"#  Caf\xe9\r\n\r\n\r\n* as  written";
    for worker in [HOLD, STREAM].map(worker) {
        for (path, content_type, expected) in [
            ("/a", "text/markdown", "text/markdown; charset=utf-8"),
            ("/a.MD?b", "text/plain; charset=latin1", "text/markdown; charset=windows-1252"),
        ] {
            let ask = || Run::ask(&worker, &[AGENT, (":path", path)]);
            let content_type = ("content-type", content_type);
            for run in [ask().answer(&[content_type], text), ask().answer(&[content_type, GZIP], &gzip(text))] {
                assert_eq!([run.header("content-type"), run.header("x-markdown-source")], [expected, "native"]);
                assert_eq!(run.body, text);
            }
        }
    }
}

#[test]
fn compression_changes_nothing() {
    for worker in [HOLD, STREAM].map(worker) {
        let run = Run::ask(&worker, &[AGENT]).answer(&[GZIP], &gzip(PAGE));
        assert_eq!(run.body, Run::ask(&worker, &[AGENT]).answer(&[], PAGE).body);
        assert_eq!(run.header("content-encoding"), "");
    }
}

#[test]
fn a_corrupt_body_is_handed_back_or_reset() {
    let (hold, stream) = (worker(HOLD), worker(STREAM));
    let run = Run::ask(&hold, &[AGENT]).answer(&[GZIP], PAGE);
    assert_eq!([run.header("x-markdown-skipped"), run.header("content-encoding")], ["encoding", "gzip"]);
    assert_eq!(run.body, PAGE);
    assert!(Run::ask(&stream, &[AGENT]).answer(&[GZIP], PAGE).was_reset);
}

#[test]
fn a_page_of_exactly_the_limit_converts() {
    for worker in ["hold", "stream"].map(|mode| limited(mode, PAGE.len())) {
        assert!(Run::ask(&worker, &[AGENT]).answer(&[], PAGE).text().ends_with(BODY));
    }
}

#[test]
fn past_the_limit_hold_mode_hands_back_and_stream_mode_truncates() {
    let (hold, stream) = (limited("hold", 500), limited("stream", 500));
    let page = [PAGE, &b"<p>More.".repeat(200), b"<p>Last."].concat();
    let mut cut_texts = Vec::new();
    for (headers, bytes) in [(&[][..], page.clone()), (&[GZIP], gzip(&page))] {
        let run = Run::ask(&hold, &[AGENT]).answer(headers, &bytes);
        assert_eq!([run.header("x-markdown-skipped"), run.header("content-type")], ["too-large", "text/html"]);
        assert_eq!(run.body, bytes);
        cut_texts.push(Run::ask(&stream, &[AGENT]).answer(headers, &bytes).text().to_owned());
    }
    assert!(cut_texts[0].contains("\ntruncated: true\n") && !cut_texts[0].contains("Last"), "{}", cut_texts[0]);
    assert_eq!(cut_texts[0], cut_texts[1]);
}

#[test]
fn a_body_shorter_than_declared_is_reset() {
    for worker in [HOLD, STREAM].map(worker) {
        let run = Run::ask(&worker, &[AGENT]).answer(&[("content-length", "999")], PAGE);
        assert!(run.was_reset && run.body.is_empty());
    }
}

#[test]
fn a_response_without_a_body_is_never_held() {
    let worker = worker(HOLD);
    assert_eq!(Run::ask(&worker, &[AGENT]).head(&[], true).header("x-markdown-tokens"), "0");
    assert_eq!(Run::ask(&worker, &[AGENT]).head(&[("content-length", "0")], false).header("content-length"), "0");
    let run = Run::ask(&worker, &[AGENT]).head(&[], false).trailers(&mut HeaderList::default());
    assert_eq!((run.header("content-length").as_str(), run.text()), ("0", ""));
}

#[test]
fn trailers_end_a_held_body() {
    let worker = worker(HOLD);
    let mut trailers = HeaderList::new(&[("content-digest", "of the html"), ("x-cost", "3")]);
    let run = Run::ask(&worker, &[AGENT]).head(&[], false).chunk(PAGE, false).trailers(&mut trailers);
    assert!(run.text().ends_with(BODY));
    assert_eq!(trailers, HeaderList::new(&[("x-cost", "3")]));
}

#[test]
fn trailers_never_leave_stream_mode_with_an_empty_page() {
    let worker = worker(STREAM);
    let run = |headers: &[_]| {
        Run::ask(&worker, &[AGENT]).head(headers, false).chunk(PAGE, false).trailers(&mut HeaderList::default())
    };
    let announced = run(&[("trailer", "x-cost")]);
    assert_eq!((announced.header("x-markdown-skipped").as_str(), &announced.body[..]), ("trailers", PAGE));
    let length = PAGE.len().to_string();
    let declared = run(&[("content-length", &length)]);
    assert!(declared.text().ends_with(BODY) && !declared.was_reset);
    assert!(run(&[]).was_reset);
}

#[test]
fn a_full_pool_passes_html_until_a_client_leaves() {
    let worker = Worker::new(worker(HOLD).config, Pool::new(6 << 20));
    let large = Run::ask(&worker, &[AGENT]).head(&[("content-length", "1000000")], false);
    let refused = Run::ask(&worker, &[AGENT]).answer(&[("content-length", "1000000")], PAGE);
    let page = PAGE.repeat(40_000);
    let outgrown = Run::ask(&worker, &[AGENT]).head(&[], false).chunk(&page, false).chunk(b"end", true);
    assert_eq!([refused.header("x-markdown-skipped"), outgrown.header("x-markdown-skipped")], ["overloaded"; 2]);
    assert!(outgrown.body == [&page[..], b"end"].concat());
    drop(large);
    assert!(Run::ask(&worker, &[AGENT]).head(&[("content-length", "1000000")], false).sent.is_none());
}

#[test]
fn an_overload_after_the_headers_never_gives_a_part_for_the_whole() {
    // The first runs out while it is read, and the second only when it is to be finished.
    for (page, end) in [(PAGE.repeat(20_000), false), (PAGE.repeat(2500), true)] {
        let [held, streamed] = ["hold", "stream"].map(|mode| {
            let pool = Pool::new(2 << 20);
            let worker = Worker::new(limited(mode, 1 << 20).config, pool.clone());
            let _other = pool.lease(1);
            let length = page.len().min(380_000).to_string();
            let run = Run::ask(&worker, &[AGENT]).head(&[("content-length", &length)], false).chunk(&page, end);
            (run.was_reset, run.header("x-markdown-skipped"), run.body)
        });
        assert!(held == (false, "overloaded".into(), page));
        assert!(streamed == (true, String::new(), Vec::new()));
    }
}

#[test]
fn stream_mode_promises_markdown_only_with_room_for_a_page_of_unknown_size() {
    let worker = worker(STREAM);
    let runs: Vec<_> = (0..30).map(|_| Run::ask(&worker, &[AGENT]).head(&[], false)).collect();
    assert_eq!(runs.iter().position(|run| run.header("x-markdown-skipped") == "overloaded"), Some(25));
}
