//! Validators for Markdown.
//!
//! One is `W/"md-<fingerprint>-<s|w><the origin's opaque tag>"`. It needs no body, so stream mode can send it,
//! and the origin's tag can be read back out of it, so the origin answers 304 with no state kept here.
//! A part has `b<budget>p<number>-` after the fingerprint.

use super::Budget;
use super::headers::{members, unquote};

#[derive(Clone)]
pub(super) struct Validators {
    pub(super) fingerprint: u64,
    pub(super) budget: Option<Budget>,
}

impl Validators {
    fn prefix(&self) -> String {
        let part = self.budget.map(|Budget { tokens, part }| format!("b{tokens}p{part}-")).unwrap_or_default();
        format!("md-{:016x}-{part}", self.fingerprint)
    }

    /// The Markdown's tag for the origin's, unless that is malformed.
    pub(super) fn wrap(&self, origin: &[u8]) -> Option<Vec<u8>> {
        let (strength, opaque) = parse(origin.trim_ascii())?;
        Some([b"W/\"", self.prefix().as_bytes(), strength, opaque, b"\""].concat())
    }

    /// The origin's tags for those in If-None-Match that `wrap` made. Any other would earn a 304 for a copy that
    /// is HTML, or Markdown made with other settings.
    pub(super) fn unwrap_all(&self, if_none_match: &[u8]) -> Vec<u8> {
        let tags: Vec<_> = members(if_none_match).filter_map(|tag| self.origin_tag(tag)).collect();
        tags.join(&b", "[..])
    }

    fn origin_tag(&self, tag: &[u8]) -> Option<Vec<u8>> {
        // Origins should compare weakly here, but many compare strings: give back exactly what they sent.
        match parse(tag)?.1.strip_prefix(self.prefix().as_bytes())? {
            [b's', opaque @ ..] => Some([b"\"", opaque, b"\""].concat()),
            [b'w', opaque @ ..] => Some([b"W/\"", opaque, b"\""].concat()),
            _ => None,
        }
    }
}

/// Whether `tags` has `tag`, by the weak comparison that If-None-Match asks for.
pub(super) fn lists(tags: &[u8], tag: &[u8]) -> bool {
    parse(tag.trim_ascii()).is_some_and(|(_, own)| members(tags).filter_map(parse).any(|(_, other)| other == own))
}

fn parse(tag: &[u8]) -> Option<(&'static [u8], &[u8])> {
    let (strength, quoted) = tag.strip_prefix(b"W/").map_or((b"s", tag), |quoted| (b"w", quoted));
    unquote(quoted).filter(|opaque| !opaque.contains(&b'"')).map(|opaque| (&strength[..], opaque))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origins_tag_comes_back_exactly() {
        let validators = Validators { fingerprint: 1, budget: None };
        for origin in [&b"\"abc\""[..], b"W/\"a,b\"", b"\"\"", b"\"\xff\""] {
            let ours = validators.wrap(origin).unwrap();
            assert_ne!(ours, origin);
            assert_eq!(validators.unwrap_all(&[b"\"html\", *, ", &ours[..]].concat()), origin);
            assert!(Validators { fingerprint: 2, budget: None }.unwrap_all(&ours).is_empty());
        }
    }

    #[test]
    fn a_malformed_tag_gives_no_validator() {
        for origin in ["abc", "\"", "\"a\"b\"", ""] {
            assert_eq!(Validators { fingerprint: 1, budget: None }.wrap(origin.as_bytes()), None, "{origin}");
        }
    }
}
