//! Finding a page's main content and its metadata.

mod directives;
mod hidden;
mod json_ld;
mod metadata;

pub use metadata::Metadata;

use crate::dom::{Document, Element, Key, Mask, NodeId, Shown, Tag};
use crate::options::{Extract, OptionError};
use directives::{Directive, Directives};

/// What to write: the subtree at `root`, less what `mask` leaves out.
pub(crate) struct Selection {
    pub(crate) root: NodeId,
    pub(crate) mask: Mask,
    /// The operator named the content, so it stands however short it is.
    pub(crate) is_operators: bool,
}

impl Selection {
    pub(crate) fn whole(document: &Document) -> Self {
        Self { root: 0, mask: Mask::all(document), is_operators: false }
    }
}

/// The steps taken while a page comes out thin.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Normal,
    Noscript,
}

impl Effort {
    pub(crate) const ALL: [Self; 2] = [Self::Normal, Self::Noscript];
}

#[derive(Default)]
pub(crate) struct Extractor(Directives);

impl Extractor {
    pub(crate) fn new(options: &Extract) -> Result<Self, OptionError> {
        Directives::new(options).map(Self)
    }

    pub(crate) fn start<'a>(&self, document: &'a Document) -> Extraction<'a> {
        Extraction { document, directives: self.0.apply(document) }
    }
}

pub(crate) struct Extraction<'a> {
    document: &'a Document,
    directives: Vec<(Element<'a>, Directive)>,
}

impl Extraction<'_> {
    pub(crate) fn select(&self, effort: Effort) -> Option<Selection> {
        let mut selection = self.whole();
        let page = self.document.root();
        let length = |element: Element<'_>| element.texts().map(str::len).sum::<usize>();
        let (half, heading) = (length(page) / 2, page.first(Tag::H1));
        for element in page.descendants() {
            let wraps_content = || length(element) > half || heading.is_some_and(|it| element.contains(it.id));
            if element.tag() == Tag::Noscript && effort == Effort::Noscript {
                selection.mask.set(element.id, Shown::ContentOnly);
            } else if is_furniture(element) && !wraps_content() {
                selection.mask.set(element.id, Shown::No);
            }
        }
        Some(selection)
    }

    /// The whole page, less the operator's removals.
    pub(crate) fn whole(&self) -> Selection {
        let mut selection = Selection::whole(self.document);
        for (element, _) in self.directives.iter().filter(|(_, directive)| *directive == Directive::Remove) {
            selection.mask.set(element.id, Shown::No);
        }
        selection
    }
}

fn is_furniture(element: Element<'_>) -> bool {
    let names = [Key::Class, Key::Id].into_iter().filter_map(|key| element.get(key));
    let mut words = names.flat_map(|names| names.split(|character: char| !character.is_ascii_alphabetic()));
    matches!(element.tag(), Tag::Nav | Tag::Footer)
        || matches!(element.role(), "navigation" | "banner" | "contentinfo" | "dialog" | "search")
        || hidden::is_hidden(element)
        || (element.tag().is_block()
            && words.any(|word| matches!(word, "cookie" | "consent" | "sidebar" | "share" | "advert")))
}
