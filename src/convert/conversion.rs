//! One page on its way from bytes to Markdown.

use std::{fmt, io};

use url::Url;

use super::limits::Limit;
use super::writing::Writing;
use super::{Converter, Markdown, Page};
use crate::dom::Parser;
use crate::extract::Metadata;
use crate::markdown::Base;
use crate::meter::Meter;

/// A page that is being read. How its bytes are cut into pieces changes nothing.
///
/// ```
/// use markgate::{Converter, Page};
///
/// let mut conversion = Converter::default().start(&Page::new());
/// conversion.push(b"<p>Drip irri");
/// conversion.push(b"gation</p>");
/// assert_eq!(conversion.finish().body(), "Drip irrigation\n");
/// ```
pub struct Conversion {
    converter: Converter,
    url: Option<Url>,
    parser: Parser,
    input_bytes: usize,
    is_cut: bool,
}

impl Conversion {
    pub(super) fn new(converter: Converter, page: &Page) -> Self {
        let parser = Parser::new(page.content_type.as_deref());
        Self { converter, url: page.url.clone(), parser, input_bytes: 0, is_cut: false }
    }

    /// Reads the next bytes of the page.
    pub fn push(&mut self, bytes: &[u8]) {
        self.input_bytes = self.input_bytes.saturating_add(bytes.len());
        self.parser.push(bytes);
    }

    /// Says how many bytes will be pushed.
    pub(crate) fn expecting(mut self, bytes: usize) -> Self {
        self.parser.expect(bytes);
        self
    }

    /// Records that the rest of the page will not be pushed, so that the Markdown says so.
    #[cfg(feature = "filter")]
    pub(crate) fn truncate(&mut self) {
        self.is_cut = true;
    }

    /// Bytes held on the heap.
    #[cfg(feature = "filter")]
    pub(crate) fn memory(&self) -> usize {
        self.parser.memory()
    }

    /// Ends the page and writes its Markdown.
    pub fn finish(self) -> Markdown {
        let mut tree = self.parser.finish();
        tree.meter = Meter::for_input(self.input_bytes);
        let base = Base::new(&tree, self.url.as_ref());
        let writing = Writing::new(&self.converter.0, &tree, &base);
        let metadata = Metadata::read(&tree, &|url| base.resolve(url));
        let (mut body, source, _) = writing.best();
        let reached = [
            (self.is_cut, Limit::Input),
            (tree.too_many_nodes, Limit::Nodes),
            (tree.is_binary, Limit::Binary),
            (tree.too_deep, Limit::Depth),
        ];
        body.limits.extend(reached.into_iter().filter_map(|(is_reached, limit)| is_reached.then_some(limit)));
        drop(tree);
        Markdown::new(self.converter, body, source, metadata)
    }
}

/// Lets [`io::copy`] feed a conversion. Writing never fails.
impl io::Write for Conversion {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Conversion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Conversion").field("input_bytes", &self.input_bytes).finish_non_exhaustive()
    }
}
