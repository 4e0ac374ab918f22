//! Why each part of a page was dropped, and how to keep it.

use super::{Extraction, Selection, hints};
use crate::html::dom::{Directive, Element, Key, Matcher, Screened, Selector, Shown, Tag, Tree};

/// How many elements are searched for each short selector, over the whole page. After that, selectors are full paths.
const MAX_MATCHES: usize = 5_000_000;
/// More classes make a selector hard to read, and seldom more exact.
const SELECTOR_CLASSES: usize = 2;

/// A largest part of the page that was dropped whole.
pub(crate) struct Dropped<'a> {
    /// For loose text, a text node.
    pub(crate) node: Element<'a>,
    pub(crate) reason: String,
    /// As `extract.keep`, this keeps it.
    pub(crate) selector: String,
}

impl Extraction<'_> {
    /// `tree` is the same page unscreened, which still has the words and names of what is withheld.
    pub(crate) fn explain<'a>(&self, selection: &Selection, tree: &'a Tree) -> Vec<Dropped<'a>> {
        let mut dropped = Vec::new();
        let mut id = 1;
        let mut searches = MAX_MATCHES / tree.len();
        while id < tree.len() {
            let node = tree.element(id);
            let is_dropped = selection.mask.get(id) == Shown::No;
            let is_unseen = node.tag().is_unseen() && selection.mask.get(id) != Shown::ContentOnly;
            let is_text = node.tag() == Tag::Text;
            let has_content = || {
                if is_text {
                    !tree.text(id).trim().is_empty()
                } else {
                    node.has_text() || node.tag() == Tag::Img || node.first(Tag::Img).is_some()
                }
            };
            if is_dropped && !is_unseen && has_content() {
                let element = node.parent().filter(|_| is_text).unwrap_or(node);
                searches = searches.saturating_sub(1);
                let selector = Some(short_selector(element)).filter(|it| searches > 0 && is_unique(it, element));
                dropped.push(Dropped {
                    node,
                    reason: self.reason(node, selection),
                    selector: selector.unwrap_or_else(|| path(element)),
                });
            }
            id = if is_dropped || is_unseen { node.end() } else { id + 1 };
        }
        dropped
    }

    fn reason<'a>(&self, node: Element<'a>, selection: &Selection) -> String {
        let Screened { directives, pop_ups, .. } = &self.tree.screened;
        let directive = |it: Element<'_>| Some(directives[directives.binary_search_by_key(&it.id, |it| it.0).ok()?].1);
        let is_withheld = self.tree.is_withheld(node.id);
        if is_withheld && node.lineage().find_map(directive) == Some(Directive::Remove) {
            return "removed by the configuration".into();
        } else if is_withheld || pop_ups.binary_search(&node.id).is_ok() {
            return "hidden".into();
        } else if selection.is_operators {
            return "outside extract.content".into();
        }
        // The telling name is often on a wrapper's only child.
        let only_child = |it: &Element<'a>| it.children().next().filter(|child| child.next_sibling().is_none());
        let mut classifier = hints::Classifier::new();
        let found =
            std::iter::successors(Some(node), only_child).map(|it| classifier.read(it).0).collect::<hints::Hints>();
        let linked: usize =
            node.descendants().chain([node]).filter(|it| it.tag() == Tag::A).map(Element::text_bytes).sum();
        let weaker = hints::SUSPECT | hints::HEADER | hints::HEADER_LANDMARK;
        match hints::each(found & hints::FURNITURE).last().or(hints::each(found & weaker).next()) {
            Some(kind) => format!("marked as {}", hints::MEANINGS[kind]),
            None if 2 * linked > node.text_bytes() => "mostly links".into(),
            None => "unlike the main content, or apart from it".into(),
        }
    }
}

fn identifier(name: &str) -> String {
    let mut escaped = String::new();
    // Writing to a string cannot fail.
    let _ = cssparser::serialize_identifier(name, &mut escaped);
    escaped
}

fn short_selector(element: Element<'_>) -> String {
    let id = element.get(Key::Id).filter(|id| !id.is_empty()).map(|id| format!("#{}", identifier(id)));
    let classes =
        || element.classes().take(SELECTOR_CLASSES).map(|class| format!(".{}", identifier(class))).collect::<String>();
    id.unwrap_or_else(|| identifier(element.name()) + &classes())
}

fn is_unique(selector: &str, element: Element<'_>) -> bool {
    let mut matcher = Matcher::default();
    let matches_only = |selector| {
        element.tree.root().descendants().all(|other| matcher.matches(&selector, other) == (other == element))
    };
    Selector::parse(selector).is_ok_and(matches_only)
}

/// Child steps down from the nearest ancestor with an id, or from `body`.
fn path(element: Element<'_>) -> String {
    let mut steps = Vec::new();
    for step in element.lineage() {
        let is_anchor = step != element && step.get(Key::Id).is_some_and(|id| !id.is_empty());
        if is_anchor || matches!(step.tag(), Tag::Body | Tag::Html) {
            steps.push(if is_anchor { short_selector(step) } else { step.name().to_owned() });
            break;
        }
        steps.push(format!("{}:nth-child({})", identifier(step.name()), step.index() + 1));
    }
    steps.reverse();
    steps.join(" > ")
}
