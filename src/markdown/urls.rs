//! Link targets: made absolute, and written so that Markdown reads them whole.

use std::borrow::Cow;

use url::{Position, Url};

use super::inline::is_reference;
use super::iri::with_letters;
use crate::dom::{Key, Tag, Tree, is_smuggled};
use crate::meter::Meter;
use crate::scan::{contains, find};

/// The longest base URL used. Every relative link repeats it.
pub(crate) const MAX_BASE_BYTES: usize = 2048;

/// The longest link target kept. Servers refuse far shorter ones.
const MAX_URL_BYTES: usize = 16 * 1024;
/// No name in the DNS is longer, and a port has room too.
const MAX_HOST_BYTES: usize = 260;

/// The work of starting the URL parser, and of each byte that it reads.
const PARSER_UNITS: usize = 64;
const PARSED_BYTE_UNITS: usize = 3;

/// What relative URLs are resolved against.
pub(crate) struct Base {
    url: Option<Url>,
    /// The page's own address, which a `<base>` may differ from.
    page: Option<String>,
}

impl Base {
    /// The page's first `<base>` if it gives a usable URL, else the page's own.
    pub(crate) fn new(tree: &Tree, page: Option<&Url>) -> Self {
        let element = tree.all(Tag::Base).find(|element| element.has(Key::Href));
        let declared = element.and_then(|base| {
            Url::options().base_url(page).parse(base.get(Key::Href).filter(|href| !has_long_host(href))?).ok()
        });
        let mut usable = declared.into_iter().chain(page.cloned()).filter(|url| !url.cannot_be_a_base());
        let url = usable.find_map(|mut url| {
            url.set_fragment(None);
            // Only URLs without a host refuse these, and they hold no credentials.
            let _ = (url.set_username(""), url.set_password(None));
            if url.as_str().len() > MAX_BASE_BYTES {
                url.set_query(None);
            }
            (url.as_str().len() <= MAX_BASE_BYTES).then_some(url)
        });
        Self { url, page: page.map(|page| page[..Position::AfterQuery].to_owned()) }
    }

    /// The absolute form of `reference` as a part of the base and a rest. `None` for scripts and inline data.
    fn split<'a>(&'a self, reference: &'a str, meter: &Meter) -> Option<(&'a str, Cow<'a, str>)> {
        let reference = reference.trim_matches(|character| character <= ' ');
        if reference.len() > MAX_URL_BYTES || has_long_host(reference) {
            return None;
        }
        // Most links need no parser, which would cost more than all the rest of a link.
        let is_plain = is_plain(reference) && !contains(reference, "/.");
        match (&self.url, reference.as_bytes()) {
            _ if is_plain && (reference.starts_with("https://") || reference.starts_with("http://")) => {
                Some(("", reference.into()))
            }
            (Some(base), [b'#', ..]) if is_plain => Some((base.as_str(), reference.into())),
            (Some(base), [b'/', rest @ ..]) if is_plain && rest.first() != Some(&b'/') => {
                Some((&base[..Position::BeforePath], reference.into()))
            }
            (base, _) if !meter.charge(parser_units(base.as_ref(), reference)) => None,
            (base, _) => match Url::options().base_url(base.as_ref()).parse(reference) {
                Ok(url) if matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob" | "about") => None,
                Ok(url) if base.is_some() => Some(("", String::from(url).into())),
                _ if reference.get(..11).is_some_and(|start| start.eq_ignore_ascii_case("javascript:")) => None,
                _ => Some(("", reference.into())),
            },
        }
    }

    /// For the few URLs of a page's metadata.
    pub(crate) fn resolve(&self, reference: &str) -> Option<String> {
        self.resolve_on(reference, &Meter::default())
    }

    pub(crate) fn resolve_on(&self, reference: &str, meter: &Meter) -> Option<String> {
        let (start, rest) = self.split(reference, meter)?;
        meter.read(start.len() + rest.len()).then(|| [start, &rest].concat())
    }

    pub(super) fn can_link(&self, reference: &str, meter: &Meter) -> bool {
        self.split(reference, meter).is_some()
    }

    /// Appends `reference` as a link destination. False, with nothing written, if it must not be a link.
    pub(super) fn write(&self, reference: &str, meter: &Meter, out: &mut String) -> bool {
        self.split(reference, meter).map(|(start, rest)| write_pieces([start, &rest], meter, out)).is_some()
    }

    /// The same for a link that a reader follows. One to a place on this page needs only its fragment.
    pub(super) fn write_link(&self, reference: &str, meter: &Meter, out: &mut String) -> bool {
        let Some((start, rest)) = self.split(reference, meter) else { return false };
        let fragment = self.page.as_ref().and_then(|page| rest.strip_prefix(page.strip_prefix(start)?));
        match fragment.filter(|fragment| fragment.len() > 1 && fragment.starts_with('#')) {
            Some(fragment) => write_pieces(["", fragment], meter, out),
            None => write_pieces([start, &rest], meter, out),
        }
        true
    }
}

fn write_pieces(pieces: [&str; 2], meter: &Meter, out: &mut String) {
    for piece in pieces.into_iter().filter(|piece| !piece.is_empty()) {
        if find(piece.as_bytes(), 0, |block| block.any_of(b"%")).is_none() {
            write_destination(piece, out);
        } else if meter.charge(PARSED_BYTE_UNITS * piece.len()) {
            write_destination(&with_letters(piece), out);
        }
    }
}

fn parser_units(base: Option<&Url>, reference: &str) -> usize {
    PARSER_UNITS + base.map_or(0, |base| base.as_str().len() / 4) + PARSED_BYTE_UNITS * reference.len()
}

/// Converting an international host name takes time in the square of its length.
pub(super) fn has_long_host(reference: &str) -> bool {
    let is_slash = |character| matches!(character, '/' | '\\');
    let host = || {
        let (scheme, rest) = reference.split_at(reference.find([':', '/', '\\', '?', '#'])?);
        let has_host = match rest.strip_prefix(':') {
            Some(_) => {
                ["http", "https", "ftp", "ws", "wss", "file"].iter().any(|it| scheme.trim().eq_ignore_ascii_case(it))
            }
            None => scheme.is_empty() && rest.get(1..)?.starts_with(is_slash),
        };
        let rest = rest.trim_start_matches(':').trim_start_matches(is_slash);
        rest.split(['/', '\\', '?', '#']).next().filter(|_| has_host)?.rsplit('@').next()
    };
    reference.len() > MAX_HOST_BYTES && host().is_some_and(|host| host.len() > MAX_HOST_BYTES)
}

/// Whether neither a URL parser nor Markdown would change any of it.
fn is_plain(url: &str) -> bool {
    find(url.as_bytes(), 0, |block| block.below_or_foreign(b'!') | block.any_of(b"\"<>`\\();{}\x7f")).is_none()
}

pub(crate) fn write_destination(url: &str, out: &mut String) {
    if is_plain(url) {
        return out.push_str(url);
    }
    // Parsers need accept only a few levels of balanced parentheses.
    let step = |depth: u8, byte| match byte {
        b'(' => (depth < 3).then_some(depth + 1),
        b')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    let is_balanced = url.bytes().try_fold(0, step) == Some(0);
    for (at, character) in url.char_indices() {
        match character {
            '\t' | '\n' | '\r' => {}
            '(' | ')' if !is_balanced => out.extend(['\\', character]),
            '\\' => out.push_str("\\\\"),
            '&' if is_reference(&url.as_bytes()[at + 1..]) => out.push_str("\\&"),
            _ if character.is_whitespace()
                || character.is_control()
                || is_smuggled(character)
                || "<>`".contains(character) =>
            {
                out.extend(character.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
            }
            _ => out.push(character),
        }
    }
}
