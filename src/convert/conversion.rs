//! One page on its way from bytes to Markdown.

use std::{fmt, io};

use super::limits::Limit;
use super::output::Body;
use super::site_links::Seen;
use super::writing::Writing;
use super::{Converter, Markdown, Page, Source, Wants};
use crate::View;
use crate::html::dom::Parser;
use crate::html::extract::Selection;
use crate::html::facts::Base;
use crate::html::metadata::is_noindex;
use crate::view::check_address;
use crate::view::sections::Sections;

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
    page: Page,
    parser: Parser,
    input_bytes: usize,
    is_cut: bool,
    wants: Wants,
}

impl Conversion {
    pub(super) fn new(converter: Converter, page: &Page) -> Self {
        let parser = Parser::new(page.content_type.as_deref()).limited_to(converter.0.max_page_bytes);
        Self { converter, page: page.clone(), parser, input_bytes: 0, is_cut: false, wants: Wants::Page }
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

    /// Says which views the Markdown must be able to give.
    pub(crate) fn wanting(self, wants: Wants) -> Self {
        Self { wants, ..self }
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
        let url = self.page.url.clone();
        let mut markdown = self.finish_unlinked();
        if check_address(url.as_ref()).is_ok() {
            markdown.link_to_more(url.as_ref());
        }
        markdown
    }

    /// The same for a caller that has an address of its own for the views, or offers none.
    pub(crate) fn finish_unlinked(self) -> Markdown {
        let mut tree = self.parser.finish();
        let is_noindex = is_noindex(&tree);
        self.converter.0.screen(&mut tree);
        let base = Base::new(&tree, self.page.url.as_ref());
        let mut writing = Writing::new(&self.converter.0, &tree, &base);
        let mut metadata = writing.metadata();
        if self.wants.has_menus() {
            metadata.keep_site_name(&tree);
        }
        if let Some(date) = &self.page.last_modified {
            metadata.0.entry("modified").or_insert_with(|| date.as_str().into());
        }
        let (view, anchors, regions) = match &self.wants {
            Wants::Page => (View::Page, false, false),
            #[cfg(any(feature = "cli", feature = "filter"))]
            Wants::Menus => (View::Page, false, false),
            Wants::View(request) => (request.view, request.needs_anchors(), request.view == View::Links),
            #[cfg(feature = "cli")]
            Wants::All => (View::Page, true, true),
        };
        (writing.traces, writing.counts_blocks) = (anchors || regions, view == View::Outline);
        let reached = [
            (self.is_cut, Limit::Input),
            (tree.too_many_nodes, Limit::Nodes),
            (tree.is_binary, Limit::Binary),
            (tree.too_deep, Limit::Depth),
        ];
        let complete = |(mut body, source, selection): (Body, Source, Selection), is_full: bool| {
            body.limits.extend(reached.into_iter().filter_map(|(is_reached, limit)| is_reached.then_some(limit)));
            if anchors {
                body.document.anchors = body.places.anchors(&tree, &selection.mask);
            }
            if regions && is_full {
                body.document.regions = body.places.regions(&tree);
            }
            (body, source, selection.mask)
        };
        let is_full = view.reads_full_page();
        let (mut body, source, shown) = complete(if is_full { writing.full() } else { writing.best() }, is_full);
        let seen = Seen { page: &self.page, metadata: &metadata, shown: &shown };
        let menus = if self.wants.has_menus() { writing.menus(seen) } else { Vec::new() };
        if source == Source::Extracted {
            body.site_links = writing.site_links(seen, body.document.body());
        }
        let lacks = |id: &String| Sections::new(&body.document, &tree.meter).by_id(id).is_none();
        let wants_full = match &self.wants {
            Wants::View(request) => !is_full && request.section.as_ref().is_some_and(lacks) && tree.meter.is_running(),
            _ => regions,
        };
        let mut full = wants_full.then(|| complete(writing.full(), true));
        body.document.allowance = tree.meter.allowance();
        if let Some((full, ..)) = &mut full {
            full.document.allowance = tree.meter.allowance();
        }
        drop(tree);
        let full = full.map(|(body, source, _)| Markdown::new(self.converter.clone(), body, source, metadata.clone()));
        let mut markdown = Markdown::new(self.converter, body, source, metadata);
        (markdown.full, markdown.menus) = (full.map(Box::new), menus);
        markdown.is_noindex = is_noindex;
        markdown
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
