//! A parsed page's body: the steps taken until there is enough of it.

use std::cell::RefCell;

use super::Source;
use super::converter::Compiled;
use super::limits::Limit;
use super::output::Body;
use crate::base::meter::Stop;
use crate::html::dom::{Element, Mask, Matcher, Tree};
use crate::html::extract::{Effort, Selection};
use crate::html::facts::Base;
use crate::html::metadata::{Metadata, Removals};
use crate::markdown::Job;

pub(super) struct Writing<'a> {
    pub(super) compiled: &'a Compiled,
    pub(super) tree: &'a Tree,
    pub(super) base: &'a Base,
    /// Whether to record which node wrote which block.
    pub(super) traces: bool,
    /// Whether each block's tokens will be asked for, so that the body's may as well be their sum.
    pub(super) counts_blocks: bool,
}

impl<'a> Writing<'a> {
    pub(super) fn new(compiled: &'a Compiled, tree: &'a Tree, base: &'a Base) -> Self {
        Self { compiled, tree, base, traces: false, counts_blocks: false }
    }

    /// The page's metadata, none of which is read from what the operator removes.
    pub(super) fn metadata(&self) -> Metadata {
        let (rules, matcher) = (self.compiled.rules.custom(), RefCell::new(Matcher::default()));
        let permitted = || Some(self.compiled.extractor.as_ref()?.start(self.tree).permitted());
        let by_rule = |element: Element<'_>| rules.iter().any(|rule| rule.removes(element, &mut matcher.borrow_mut()));
        Metadata::read(self.tree, self.base, &Removals { permitted: &permitted, by_rule: &by_rule })
    }

    /// Tries ever harder to find enough content, and settles for the whole page.
    pub(super) fn best(&self) -> (Body, Source, Selection) {
        // Once a bound is met, another try would find nothing at all.
        let has_stopped = || !self.tree.meter.is_running();
        let Some(extractor) = &self.compiled.extractor else { return self.full() };
        let extraction = extractor.start(self.tree);
        for selection in Effort::ALL.into_iter().filter_map(|effort| extraction.select(effort)) {
            let body = self.write(&selection);
            if self.is_enough(&body) || (selection.is_operators && body.tokens > 0) {
                return (body, Source::Extracted, selection);
            } else if has_stopped() {
                return (body, Source::Fallback, selection);
            }
        }
        let whole = extraction.whole();
        (self.write(&whole), Source::Fallback, whole)
    }

    /// The page without extraction.
    pub(super) fn full(&self) -> (Body, Source, Selection) {
        let extracted = self.compiled.extractor.as_ref().map(|extractor| extractor.start(self.tree).full());
        let selection = extracted.unwrap_or_else(|| Selection::whole(self.tree));
        let body = self.write(&selection);
        let is_enough = self.is_enough(&body) || (selection.is_operators && body.tokens > 0);
        (body, if is_enough { Source::Converted } else { Source::Fallback }, selection)
    }

    fn is_enough(&self, body: &Body) -> bool {
        body.tokens >= self.compiled.min_content_tokens
    }

    pub(super) fn job<'b>(&'b self, mask: &'b Mask) -> Job<'b> {
        let Self { compiled: Compiled { options, rules, .. }, tree, base, traces, .. } = *self;
        Job { tree, mask, base, options, rules, traces }
    }

    pub(super) fn write(&self, selection: &Selection) -> Body {
        let (tree, counter) = (self.tree, &self.compiled.counter);
        let relative =
            self.base.for_many_links(tree, selection.root, &selection.mask).filter(|_| self.compiled.options.links);
        let base = relative.as_ref().unwrap_or(self.base);
        let written = Job { base, ..self.job(&selection.mask) }.write(selection.root);
        let document = written.document;
        let tokens = match self.counts_blocks && counter.adds_up_by_lines() {
            true => document.tokens(0..document.blocks().len(), &|text| counter.count(text)),
            false => counter.count(document.body()),
        };
        let stop = tree.meter.stop().map(|stop| if stop == Stop::Work { Limit::Work } else { Limit::Output });
        tree.meter.counted(document.body(), tokens);
        let simplified = [written.lost_table.then_some(Limit::TableCells), relative.map(|_| Limit::RelativeLinks)];
        let limits = stop.into_iter().chain(simplified.into_iter().flatten()).collect();
        Body { document, places: written.places, tokens, limits, is_doubtful: !selection.is_sure, site_links: None }
    }
}
