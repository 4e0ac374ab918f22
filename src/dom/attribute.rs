//! Attributes, read in place from a start tag's source.
//!
//! lol_html hands attributes out as a fresh vector of fresh strings for every tag. It has already
//! found where the tag ends, so splitting that slice here costs no allocation.

use memchr::memchr;

macro_rules! keys {
    ($($variant:ident $name:literal,)*) => {
        /// The attribute names asked of nearly every element, interned so that a miss costs one bit test.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Key {
            Other,
            /// Holds the name of an element that is not a known `Tag`.
            TagName,
            $($variant,)*
        }

        impl Key {
            pub(super) fn from_lowercase(name: &str) -> Self {
                match name {
                    $($name => Self::$variant,)*
                    _ => Self::Other,
                }
            }

            pub(super) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Other | Self::TagName => "",
                }
            }
        }
    };
}

keys! {
    Class "class",
    Href "href",
    Id "id",
    Style "style",
    Role "role",
    Src "src",
    Alt "alt",
    Title "title",
    Type "type",
    Hidden "hidden",
    AriaHidden "aria-hidden",
    AriaLabel "aria-label",
    Itemprop "itemprop",
    Ignore "data-markdown-ignore",
}

impl Key {
    pub(super) fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// The names and undecoded values in a start tag, after its name and before its `>`.
#[derive(Clone)]
pub(super) struct RawAttributes<'a>(pub(super) &'a str);

impl<'a> Iterator for RawAttributes<'a> {
    type Item = (&'a str, &'a str);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (source, bytes) = (self.0, self.0.as_bytes());
        let skip = |from: usize, over: fn(u8) -> bool| {
            let mut at = from;
            while at < bytes.len() && over(bytes[at]) {
                at += 1;
            }
            at
        };
        let start = skip(0, |byte| byte.is_ascii_whitespace() || byte == b'/');
        if start == bytes.len() {
            return None;
        }
        let name_end = skip(start + 1, |byte| !(byte.is_ascii_whitespace() || byte == b'/' || byte == b'='));
        let equals = skip(name_end, |byte| byte.is_ascii_whitespace());
        let (value, next) = if bytes.get(equals) == Some(&b'=') {
            let open = skip(equals + 1, |byte| byte.is_ascii_whitespace());
            if let Some(&quote @ (b'"' | b'\'')) = bytes.get(open) {
                let close = memchr(quote, &bytes[open + 1..]).map_or(bytes.len(), |length| open + 1 + length);
                (open + 1..close, close + 1)
            } else {
                let end = skip(open, |byte| !byte.is_ascii_whitespace());
                (open..end, end)
            }
        } else {
            (0..0, equals)
        };
        self.0 = source.get(next..).unwrap_or_default();
        Some((source.get(start..name_end)?, source.get(value)?))
    }
}

#[cfg(test)]
mod tests {
    use super::RawAttributes;

    #[test]
    fn every_quoting_style_is_read() {
        let found: Vec<_> = RawAttributes(" a=1/2 b = 'x y'c=\"\"/d é=\"ü\" e=").collect();
        assert_eq!(found, [("a", "1/2"), ("b", "x y"), ("c", ""), ("d", ""), ("é", "ü"), ("e", "")]);
    }
}
