//! Which encoding a page declares. A byte order mark outranks all of this, and the decoder honours it.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};

use super::Tag;
use super::reader::TokenFeed;
use super::token::{Sink, StartTag};

/// How far a `<meta>` charset is looked for. The standard says 1,024 bytes, but browsers go on
/// through the head, and real pages put scripts and styles first.
pub(super) const MAX_META_OFFSET: usize = 64 * 1024;

/// The `charset` parameter of a Content-Type.
pub(super) fn from_content_type(content_type: &str) -> Option<&'static Encoding> {
    let lowercase = content_type.to_ascii_lowercase();
    let value = lowercase.split("charset").skip(1).find_map(|rest| rest.trim_start().strip_prefix('='))?;
    let label = value.trim_start_matches([' ', '"', '\'']).split([';', ' ', '"', '\'', ',']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The first encoding that a `<meta>` element or an XML declaration in `head` names.
pub(super) fn from_markup(head: &[u8]) -> Option<&'static Encoding> {
    // Markup that was readable as ASCII is not UTF-16, whatever it says.
    search(head, from_meta).or_else(|| from_xml_declaration(head)).map(|found| match found {
        _ if found == X_USER_DEFINED => WINDOWS_1252,
        _ if found.is_single_byte() || !found.name().starts_with("UTF") => found,
        _ => UTF_8,
    })
}

fn from_meta(element: StartTag<'_>) -> Option<&'static Encoding> {
    if element.tag != Tag::Meta {
        return None;
    }
    match (element.get("charset"), element.get("http-equiv")) {
        (Some(label), _) => Encoding::for_label_no_replacement(label.as_bytes()),
        (_, Some(header)) if header.eq_ignore_ascii_case("content-type") => {
            element.get("content").and_then(from_content_type)
        }
        _ => None,
    }
}

fn from_xml_declaration(head: &[u8]) -> Option<&'static Encoding> {
    let declaration = head.strip_prefix(b"<?xml")?.split_inclusive(|&byte| byte == b'>').next()?;
    // To HTML it is a comment, but without its question mark it reads as a tag.
    let tag = [b"<xml ", declaration].concat();
    search(&tag, |element| Encoding::for_label_no_replacement(element.get("encoding")?.as_bytes()))
}

type Declared = fn(StartTag<'_>) -> Option<&'static Encoding>;

/// The first encoding that `declared` finds in a start tag.
fn search(markup: &[u8], declared: Declared) -> Option<&'static Encoding> {
    let mut reader = TokenFeed::default();
    let mut search = Search { declared, found: None };
    for slice in markup.chunks(1024) {
        reader.input.push_str(&String::from_utf8_lossy(slice));
        reader.advance(&mut search);
        if search.found.is_some() {
            return search.found;
        }
    }
    reader.finish(&mut search);
    search.found
}

struct Search {
    declared: Declared,
    found: Option<&'static Encoding>,
}

impl Sink for Search {
    fn start_tag(&mut self, element: StartTag<'_>) {
        self.found = self.found.or_else(|| (self.declared)(element));
    }

    fn end_tag(&mut self, _: Tag, _: &str) {}

    fn text(&mut self, _: &str, _: bool) {}

    fn is_in_foreign_content(&self) -> bool {
        false
    }

    fn needs_raw_text(&self) -> bool {
        false
    }
}
