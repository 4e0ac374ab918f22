//! However the origin sends a page, the same Markdown comes out.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use crate::support::pages::{article, field, gzip, reference_tokens, split_front_matter};
use crate::support::{Proxy, Reply, Request};

on_every_host![
    chunking_changes_nothing,
    compression_changes_nothing,
    the_charset_changes_nothing,
    native_markdown_passes_byte_for_byte,
    responses_without_a_body_do_not_hang,
    a_page_near_the_default_limit_converts,
    a_declared_length_over_the_limit_passes,
    an_undeclared_length_over_the_limit_degrades,
    the_limit_counts_decompressed_bytes,
];

/// Checks that each reply gives the same Markdown as the plain page does at the same address.
fn assert_same_markdown(proxy: &Proxy, html: &str, replies: impl IntoIterator<Item = Reply>) {
    let path = proxy.origin.serve(Reply::html(html));
    let expected = proxy.send(&Request::agent(&path));
    assert!(expected.markdown().ends_with("The last word.\n"));
    for (index, reply) in replies.into_iter().enumerate() {
        proxy.origin.serve_at(&path, reply);
        let response = proxy.send(&Request::agent(&path));
        assert_eq!(response.markdown(), expected.markdown(), "reply {index}");
        assert_eq!(response.header("content-encoding"), None);
    }
}

fn chunking_changes_nothing(proxy: &Proxy) {
    let html = article(1500);
    let replies = [1, 2, 7, 1024, usize::MAX].map(|size| Reply::html(&html).in_pieces(size));
    assert_same_markdown(proxy, &html, replies.into_iter().flat_map(|reply| [reply.clone().chunked(), reply]));
}

fn compression_changes_nothing(proxy: &Proxy) {
    let html = article(3000);
    let mut deflate = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflate.write_all(html.as_bytes()).unwrap();
    // Brotli's header for one stored block, the bytes, and an empty last block.
    let stored = ((u32::try_from(html.len()).unwrap() - 1) << 4 | 1 << 20).to_le_bytes();
    let brotli = [&stored[..3], html.as_bytes(), &[3]].concat();
    let zstd = ruzstd::encoding::compress_to_vec(html.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);

    // Browsers read past a stray byte after the last member, and past a frame that is marked as not content.
    let (trailed, skippable) =
        ([gzip(&html), vec![b'\n']].concat(), [b"\x5a\x2a\x4d\x18\x02\0\0\0ab", &zstd[..]].concat());

    let plain = [("gzip", gzip(&html)), ("deflate", deflate.finish().unwrap()), ("br", brotli), ("zstd", zstd)];
    let replies = plain
        .into_iter()
        .chain([("gzip", trailed), ("zstd", skippable)])
        .map(|(coding, body)| Reply::html(body).header("content-encoding", coding));
    assert_same_markdown(proxy, &html, replies.flat_map(|reply| [reply.clone().chunked().in_pieces(5), reply]));
}

fn the_charset_changes_nothing(proxy: &Proxy) {
    let html = article(0).replace("潮 🌊", "€5");
    let latin = encoding_rs::WINDOWS_1252.encode(&html).0;
    let utf16: Vec<u8> = format!("\u{feff}{html}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let replies = [
        Reply::new("text/html", &html),
        Reply::new("application/xhtml+xml", &html),
        Reply::new("Text/HTML; Charset=\"ISO-8859-1\"", &latin),
        Reply::new("text/html", [b"<meta charset=windows-1252>", &*latin].concat()).in_pieces(3),
        Reply::new("text/html; charset=iso-8859-1", format!("\u{feff}{html}")).in_pieces(1),
        Reply::html(utf16).in_pieces(3),
    ];
    assert_same_markdown(proxy, &html, replies);
}

fn native_markdown_passes_byte_for_byte(proxy: &Proxy) {
    let text = "---\r\ntitle: Own\r\n---\r\n\r\n\r\n#  Odd   spacing  \r\n<b>stays</b> ✓";
    proxy.origin.serve_at("/native/notes.md", Reply::new("text/plain", text));
    let declared = Reply::new("text/markdown; charset=utf-8", text);
    for response in [
        proxy.ask(declared.clone()),
        proxy.ask(declared.chunked().in_pieces(1)),
        proxy.send(&Request::agent("/native/notes.md")),
    ] {
        assert_eq!(response.markdown(), text);
        assert_eq!(response.header("x-markdown-source"), Some("native"));
        assert_eq!(response.header("x-markdown-tokens"), proxy.holds_headers().then_some(&*reference_tokens(text)));
    }
}

fn responses_without_a_body_do_not_hang(proxy: &Proxy) {
    assert_eq!(proxy.ask(Reply::html("").status(204)).status, 204);
    for reply in [Reply::html(""), Reply::html("").chunked()] {
        let response = proxy.ask(reply);
        assert_eq!((response.status, split_front_matter(response.text()).1), (200, ""));
    }
}

fn a_page_near_the_default_limit_converts(proxy: &Proxy) {
    let response = proxy.ask(Reply::html(article(5_200_000)).chunked());
    assert!(response.markdown().ends_with("The last word.\n"));
    assert_eq!(field(response.markdown(), "truncated"), None);
}

fn a_declared_length_over_the_limit_passes(proxy: &Proxy) {
    let mut at_limit = article(19_000);
    at_limit += &" ".repeat(20_000 - at_limit.len());
    let ask = |html: &str| proxy.send(&Request::agent(&proxy.origin.serve(Reply::html(html))).host("small.test"));
    assert!(ask(&at_limit).markdown().ends_with("The last word.\n"));
    let over = at_limit + " ";
    ask(&over).assert_untouched(&over, Some("too-large"));
}

fn an_undeclared_length_over_the_limit_degrades(proxy: &Proxy) {
    for (host, bytes, piece) in [("small.test", 60_000, 3000), ("site.test", 20_000_000, usize::MAX)] {
        let html = article(bytes);
        assert_degrades(proxy, host, Reply::html(&html).chunked().in_pieces(piece), html.as_bytes());
    }
}

fn the_limit_counts_decompressed_bytes(proxy: &Proxy) {
    let body = gzip(article(60_000));
    assert!(body.len() < 20_000);
    assert_degrades(proxy, "small.test", Reply::html(&body).header("content-encoding", "gzip").in_pieces(500), &body);
}

/// Held headers let the origin's response pass after all. Otherwise the first part comes, and says so.
fn assert_degrades(proxy: &Proxy, host: &str, reply: Reply, body: &[u8]) {
    let response = proxy.send(&Request::agent(&proxy.origin.serve(reply)).host(host));
    if proxy.holds_headers() {
        response.assert_untouched(body, Some("too-large"));
        assert_eq!(response.header("content-type"), Some("text/html; charset=utf-8"));
        assert_eq!(response.header("content-encoding").is_some(), !body.starts_with(b"<"));
    } else {
        let markdown = response.markdown();
        assert_eq!(field(markdown, "truncated"), Some("true"));
        assert!(markdown.contains("## Part 20\n") && !markdown.contains("The last word."));
        assert!(markdown.lines().last().unwrap().to_lowercase().contains("truncated"));
    }
}
