//! Where SVG and MathML end, and the shapes of a drawing, which are not kept.

use super::Tag;
use super::nesting::name_hash;
use super::token::StartTag;
use crate::base::scan::is_among;

/// How many open shapes are remembered, which bounds the search for each end tag.
const MAX_OPEN_SHAPES: usize = 16;

/// Whether this start tag shows that an `svg` or `math` was left unclosed. To the standard's list are added the newer
/// blocks, such as `section`, whose text a browser loses.
pub(super) fn is_html_only(element: StartTag<'_>) -> bool {
    use Tag::*;
    match element.tag {
        B | Big | Br | Code | Em | Embed | Head | I | Img | Meta | Nobr | Ruby | S | Small | Span | Strike | Strong
        | Sub | Sup | Tt | U | Var => true,
        Font => ["color", "face", "size"].iter().any(|name| element.get(name).is_some()),
        tag => tag.is_block(),
    }
}

/// Whether this MathML element holds HTML.
pub(super) fn holds_html(element: StartTag<'_>) -> bool {
    is_among(element.name, &["mi", "mo", "mn", "ms", "mtext"])
        || (is_among(element.name, &["annotation-xml"])
            && element.get("encoding").is_some_and(|it| is_among(it, &["text/html", "application/xhtml+xml"])))
}

/// The names of the open elements inside a drawing. Their end tags must not close the page's elements.
#[derive(Default)]
pub(super) struct Shapes(Vec<u64>);

impl Shapes {
    pub(super) fn open(&mut self, name: &str) {
        if self.0.len() < MAX_OPEN_SHAPES {
            self.0.push(name_hash(name));
        }
    }

    /// Whether a shape of this name was open.
    pub(super) fn close(&mut self, name: &str) -> bool {
        let wanted = name_hash(name);
        self.0.iter().rposition(|&open| open == wanted).map(|depth| self.0.truncate(depth)).is_some()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
