//! Which blocks each element of the page became, and so where each `#fragment` leads.

use std::collections::HashMap;
use std::ops::Range;

use crate::html::dom::{Element, Key, Mask, NodeId, Shown, Tag, Tree};
use crate::markdown::document::{BlockId, Document, Named};

/// An anchor this many levels inside a heading or a term stands for it.
const MAX_WRAPPERS: usize = 4;
/// What keeping a name costs on the meter, beside its bytes.
pub(super) const NAME_UNITS: usize = 48;

/// A node that wrote something itself, and the first and last block that this went to.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub(super) node: NodeId,
    pub(super) first: BlockId,
    pub(super) last: BlockId,
}

/// For each term that has been asked about, the last term or description of its group.
type GroupEnds = HashMap<NodeId, NodeId>;

/// The claims of one document, in the order of their nodes.
#[derive(Default)]
pub(crate) struct Places(Vec<Claim>);

impl Places {
    /// A claim is made before its paragraph's containers are recorded, so it is moved past them here.
    pub(super) fn new(mut claims: Vec<Claim>, document: &Document) -> Self {
        let leaf = |from| (from..document.blocks().len()).find(|&id| document.whole(id).len() == 1);
        claims.retain_mut(|claim| claim.move_to(leaf));
        claims.sort_by_key(|claim| claim.node);
        Self(claims)
    }

    /// Follows the blocks to their numbers in another document.
    pub(super) fn renumber(&mut self, numbers: &[Option<BlockId>]) {
        self.0.retain_mut(|claim| claim.move_to(|id| numbers[id]));
    }

    /// The blocks that these nodes wrote to.
    pub(super) fn blocks(&self, nodes: Range<NodeId>) -> Option<Range<BlockId>> {
        let within = &self.0[self.after(nodes.start)..self.after(nodes.end)];
        let first = within.first()?;
        let last = within.last()?;
        Some(first.first.min(last.first)..first.last.max(last.last) + 1)
    }

    /// The first claim of this node or of a later one.
    fn after(&self, node: NodeId) -> usize {
        self.0.partition_point(|claim| claim.node < node)
    }

    /// Each `id` and anchor `name` that leads into the document, in the page's order.
    pub(crate) fn anchors(&self, tree: &Tree, mask: &Mask) -> Vec<Named> {
        let mut anchors = Vec::new();
        let mut next_dropped = tree.len();
        let ends = &mut GroupEnds::new();
        for id in (0..tree.len()).rev().take_while(|_| tree.meter.read(1)) {
            let element = tree.element(id);
            if element.tag() == Tag::Text {
                let is_dropped = mask.get(id) == Shown::No && !tree.tag(tree.parent(id)).is_unseen();
                if is_dropped && !tree.text(id).trim_ascii_start().is_empty() {
                    next_dropped = id;
                }
                continue;
            }
            let names = [(element.tag() == Tag::A).then(|| element.attr("name")).flatten(), element.get(Key::Id)];
            for name in names.into_iter().flatten().filter(|name| !name.is_empty()) {
                tree.meter.charge(NAME_UNITS);
                anchors
                    .extend(self.target(element, next_dropped, ends).map(|blocks| Named { name: name.into(), blocks }));
            }
        }
        anchors.reverse();
        anchors
    }

    /// `next_dropped` is the first text at or after the element that extraction left out.
    fn target(&self, element: Element<'_>, next_dropped: NodeId, ends: &mut GroupEnds) -> Option<Range<BlockId>> {
        let tree = element.tree;
        let own = self.blocks(element.id..element.end());
        if let Some(titled) = self.titled(element, ends) {
            return Some(titled);
        } else if own.is_some() {
            return own;
        }
        // It wrote nothing itself: it is a mere mark, or lies in something that was written as a whole.
        let index = self.after(element.id);
        let before = index.checked_sub(1).map(|index| self.0[index]);
        let after = self.0.get(index).copied();
        let holder = element.ancestors().take(MAX_WRAPPERS).find(|it| it.tag().is_block());
        let ends_text = |claim: &Claim| {
            holder.is_some_and(|holder| {
                let is_text = matches!(holder.tag(), Tag::P | Tag::Td | Tag::Th | Tag::Li);
                is_text && holder.contains(claim.node) && after.is_none_or(|after| !holder.contains(after.node))
            })
        };
        let claim = match before {
            Some(claim) if tree.element(claim.node).contains(element.id) => claim,
            _ if next_dropped < element.end() => return None,
            Some(claim) if ends_text(&claim) => claim,
            _ => after.filter(|claim| claim.node < next_dropped).or(before.filter(|_| next_dropped == tree.len()))?,
        };
        self.titled(tree.element(claim.node), ends).or(Some(claim.first..claim.last + 1))
    }

    /// The heading that holds the element, or the term that does with its descriptions.
    fn titled(&self, element: Element<'_>, ends: &mut GroupEnds) -> Option<Range<BlockId>> {
        let mut around = [element].into_iter().chain(element.ancestors().take(MAX_WRAPPERS));
        let title = around.find(|it| it.tag().is_heading() || it.tag() == Tag::Dt)?;
        let last = if title.tag() == Tag::Dt { group_end(title, ends) } else { title };
        self.blocks(title.id..title.end()).and(self.blocks(title.id..last.end()))
    }
}

/// The last element of a term's group. Terms are asked about from the page's end, so each sibling is passed once.
fn group_end<'a>(term: Element<'a>, ends: &mut GroupEnds) -> Element<'a> {
    let mut last = term;
    loop {
        if let Some(&known) = ends.get(&last.id) {
            last = term.tree.element(known);
            break;
        }
        match last.next_sibling().map(|next| (last.tag(), next.tag(), next)) {
            Some((_, Tag::Dd, next) | (Tag::Dt, Tag::Dt, next)) => last = next,
            _ => break,
        }
    }
    ends.insert(term.id, last.id);
    last
}

impl Claim {
    /// Returns whether both of its blocks have a new place.
    fn move_to(&mut self, place: impl Fn(BlockId) -> Option<BlockId>) -> bool {
        place(self.first).zip(place(self.last)).map(|both| (self.first, self.last) = both).is_some()
    }
}
