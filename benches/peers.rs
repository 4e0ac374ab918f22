//! The converters that markgate is measured against. Neither extracts, resolves links nor counts tokens.

#[cfg(target_arch = "wasm32")]
mod filter;

pub fn mdream(html: &[u8]) -> String {
    mdream::html_to_markdown(&text(html), Default::default())
}

pub fn htmd(html: &[u8]) -> String {
    let converter = htmd::HtmlToMarkdown::builder().skip_tags(vec!["script", "style"]).build();
    converter.convert(text(html)).expect("reading a string cannot fail")
}

/// `from_utf8_lossy` alone is several times slower on valid text, which would flatter markgate.
fn text(html: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(html).map_or_else(|_| String::from_utf8_lossy(html), Into::into)
}
