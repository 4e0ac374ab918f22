//! A parsed page's body: the steps taken until there is enough of it.

use super::Source;
use super::converter::Compiled;
use super::limits::Limit;
use super::output::Body;
use crate::dom::Tree;
use crate::extract::{Effort, Selection};
use crate::markdown::{Base, Job};

pub(super) struct Writing<'a> {
    compiled: &'a Compiled,
    tree: &'a Tree,
    base: &'a Base,
    max_bytes: usize,
}

impl<'a> Writing<'a> {
    pub(super) fn new(compiled: &'a Compiled, tree: &'a Tree, base: &'a Base) -> Self {
        Self { compiled, tree, base, max_bytes: tree.meter.cap() }
    }

    /// Tries ever harder to find enough content, and settles for the whole page.
    pub(super) fn best(&self) -> (Body, Source, Selection) {
        let is_enough = |body: &Body| body.tokens >= self.compiled.min_content_tokens;
        let Some(extractor) = &self.compiled.extractor else {
            let whole = Selection::whole(self.tree);
            let body = self.write(&whole);
            let source = if is_enough(&body) { Source::Converted } else { Source::Fallback };
            return (body, source, whole);
        };
        let extraction = extractor.start(self.tree);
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
        let Self { compiled: Compiled { options, rules, counter, .. }, tree, base, max_bytes } = *self;
        let written = Job { tree, mask: &selection.mask, base, options, rules, max_bytes }.write(selection.root);
        let reached = [
            (tree.meter.stop() == Some(crate::meter::Stop::Work)).then_some(Limit::Work),
            written.is_cut.then_some(Limit::Output),
            written.lost_table.then_some(Limit::TableCells),
        ];
        Body {
            tokens: counter.count(&written.text),
            text: written.text,
            limits: reached.into_iter().flatten().collect(),
        }
    }
}
