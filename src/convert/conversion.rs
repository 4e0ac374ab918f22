//! One page on its way from bytes to Markdown.

use std::{fmt, io};

use url::Url;

use super::converter::Compiled;
use super::limits::{self, Limit};
use super::output::Body;
use super::{Converter, Markdown, Page, Source};
use crate::dom::{Document, Parser};
use crate::extract::{Effort, Metadata, Selection};
use crate::markdown::{Base, Job};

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
        let document = self.parser.finish();
        let base = Base::new(&document, self.url.as_ref());
        let max_bytes = limits::max_output_bytes(self.input_bytes);
        let writing = Writing { compiled: &self.converter.0, document: &document, base: &base, max_bytes };
        let metadata = Metadata::read(&document, &|url| base.resolve(url));
        let (mut body, source) = writing.best();
        let reached = [
            (self.is_cut, Limit::Input),
            (document.too_many_nodes, Limit::Nodes),
            (document.is_binary, Limit::Binary),
            (document.too_deep, Limit::Depth),
        ];
        body.limits.extend(reached.into_iter().filter_map(|(is_reached, limit)| is_reached.then_some(limit)));
        drop(document);
        Markdown::new(self.converter, body, source, metadata)
    }
}

struct Writing<'a> {
    compiled: &'a Compiled,
    document: &'a Document,
    base: &'a Base,
    max_bytes: usize,
}

impl Writing<'_> {
    /// Tries ever harder to find enough content, and settles for the whole page.
    fn best(&self) -> (Body, Source) {
        let is_enough = |body: &Body| body.tokens >= self.compiled.min_content_tokens;
        let Some(extractor) = &self.compiled.extractor else {
            let body = self.write(&Selection::whole(self.document));
            let source = if is_enough(&body) { Source::Converted } else { Source::Fallback };
            return (body, source);
        };
        let extraction = extractor.start(self.document);
        for selection in Effort::ALL.into_iter().filter_map(|effort| extraction.select(effort)) {
            let body = self.write(&selection);
            if is_enough(&body) || (selection.is_operators && body.tokens > 0) {
                return (body, Source::Extracted);
            }
        }
        (self.write(&extraction.whole()), Source::Fallback)
    }

    fn write(&self, selection: &Selection) -> Body {
        let Self { compiled, document, base, max_bytes } = *self;
        let job = Job {
            document,
            mask: &selection.mask,
            base,
            options: &compiled.options,
            rules: &compiled.rules,
            max_bytes,
        };
        let written = job.write(selection.root);
        let reached = [written.is_cut.then_some(Limit::Output), written.lost_table.then_some(Limit::TableCells)];
        Body {
            tokens: compiled.counter.count(&written.text),
            text: written.text,
            limits: reached.into_iter().flatten().collect(),
        }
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
