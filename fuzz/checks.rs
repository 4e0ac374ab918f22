//! What the targets share: how to build their input, and what must hold of any output.

use markgate::fuzzing::Request;
use markgate::{Converter, Markdown, Page};

/// Converts a page from a known URL, whole and in pieces of the given size, and checks the result.
pub fn convert(converter: &Converter, content_type: &str, html: &[u8], piece: usize) -> Markdown {
    let page = Page::new().url("https://example.com/guide/".parse().unwrap()).content_type(content_type);
    let whole = converter.convert(html, &page);

    let mut conversion = converter.start(&page);
    html.chunks(piece).for_each(|bytes| conversion.push(bytes));
    assert_eq!(conversion.finish().as_str(), whole.as_str(), "chunking changed the Markdown");

    assert_eq!(whole.tokens(), converter.count_tokens(whole.as_str()), "the count is not the text's");
    let body = whole.body();
    assert!(whole.as_str().ends_with(body));
    assert!(body.is_empty() || body.ends_with('\n'), "no final newline: {body:?}");
    whole
}

/// A GET request.
pub fn request(path: &[u8], accept: &[u8]) -> Request {
    let headers: [(&str, &[u8]); 5] = [
        (":method", b"GET"),
        (":scheme", b"https"),
        (":authority", b"example.com"),
        (":path", path),
        ("accept", accept),
    ];
    headers.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
