//! A parsed page's body: the steps taken until there is enough of it.

use super::Source;
use super::converter::Compiled;
use super::limits::Limit;
use super::output::Body;
use crate::dom::Tree;
use crate::extract::{Effort, Selection};
use crate::markdown::{Base, Job};
use crate::meter::Stop;

pub(super) struct Writing<'a> {
    compiled: &'a Compiled,
    tree: &'a Tree,
    base: &'a Base,
}

impl<'a> Writing<'a> {
    pub(super) fn new(compiled: &'a Compiled, tree: &'a Tree, base: &'a Base) -> Self {
        Self { compiled, tree, base }
    }

    /// Tries ever harder to find enough content, and settles for the whole page.
    pub(super) fn best(&self) -> (Body, Source, Selection) {
        let is_enough = |body: &Body| body.tokens >= self.compiled.min_content_tokens;
        // Once a bound is met, another try would find nothing at all.
        let has_stopped = || !self.tree.meter.is_running();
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
            } else if has_stopped() {
                return (body, Source::Fallback, selection);
            }
        }
        let whole = extraction.whole();
        (self.write(&whole), Source::Fallback, whole)
    }

    pub(super) fn write(&self, selection: &Selection) -> Body {
        let Self { compiled: Compiled { options, rules, counter, .. }, tree, base } = *self;
        let written = Job { tree, mask: &selection.mask, base, options, rules }.write(selection.root);
        let tokens = counter.count(written.document.body());
        let stop = tree.meter.stop().map(|stop| if stop == Stop::Work { Limit::Work } else { Limit::Output });
        let limits = stop.into_iter().chain(written.lost_table.then_some(Limit::TableCells)).collect();
        Body { document: written.document, tokens, limits }
    }
}
