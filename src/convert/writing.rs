//! A parsed page's body: the steps taken until there is enough of it.

use super::Source;
use super::converter::Compiled;
use super::limits::{self, Limit};
use super::output::Body;
use crate::dom::Document;
use crate::extract::{Effort, Selection};
use crate::markdown::{Base, Job};

pub(super) struct Writing<'a> {
    compiled: &'a Compiled,
    document: &'a Document,
    base: &'a Base,
    max_bytes: usize,
}

impl<'a> Writing<'a> {
    pub(super) fn new(compiled: &'a Compiled, document: &'a Document, base: &'a Base, input_bytes: usize) -> Self {
        Self { compiled, document, base, max_bytes: limits::max_output_bytes(input_bytes) }
    }

    /// Tries ever harder to find enough content, and settles for the whole page.
    pub(super) fn best(&self) -> (Body, Source, Selection) {
        let is_enough = |body: &Body| body.tokens >= self.compiled.min_content_tokens;
        let Some(extractor) = &self.compiled.extractor else {
            let whole = Selection::whole(self.document);
            let body = self.write(&whole);
            let source = if is_enough(&body) { Source::Converted } else { Source::Fallback };
            return (body, source, whole);
        };
        let extraction = extractor.start(self.document);
        for selection in Effort::ALL.into_iter().filter_map(|effort| extraction.select(effort)) {
            let body = self.write(&selection);
            if is_enough(&body) || (selection.is_operators && body.tokens > 0) {
                return (body, Source::Extracted, selection);
            }
        }
        let whole = extraction.whole();
        (self.write(&whole), Source::Fallback, whole)
    }

    pub(super) fn write(&self, selection: &Selection) -> Body {
        let Self { compiled: Compiled { options, rules, counter, .. }, document, base, max_bytes } = *self;
        let written = Job { document, mask: &selection.mask, base, options, rules, max_bytes }.write(selection.root);
        let reached = [written.is_cut.then_some(Limit::Output), written.lost_table.then_some(Limit::TableCells)];
        Body {
            tokens: counter.count(&written.text),
            text: written.text,
            limits: reached.into_iter().flatten().collect(),
        }
    }
}
