//! Which open elements a tag closes: HTML's implied end tags and its recovery from stray ones.

use super::Tag;

/// An element whose end has not been reached.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub(super) tag: Tag,
    /// A hash of its name, if the tag is `Other`.
    pub(super) name: u64,
    pub(super) id: u32,
    pub(super) last_child: u32,
    /// Its end tag came while a block inside it was open, so it closes with that block.
    pub(super) ended: bool,
    /// White space inside it matters.
    pub(super) preformatted: bool,
}

/// The open elements, outermost first.
pub(super) struct Stack {
    pub(super) open: Vec<Open>,
    /// How many of each tag are open, so that most searches end before they start.
    counts: [u16; Tag::COUNT],
}

impl Stack {
    pub(super) fn new() -> Self {
        Self { open: Vec::with_capacity(64), counts: [0; Tag::COUNT] }
    }

    pub(super) fn push(&mut self, open: Open) {
        self.counts[open.tag as usize] += 1;
        self.open.push(open);
    }

    pub(super) fn pop(&mut self) -> Option<Open> {
        self.open.pop().inspect(|open| self.counts[open.tag as usize] -= 1)
    }

    pub(super) fn has(&self, tag: Tag) -> bool {
        self.counts[tag as usize] > 0
    }

    pub(super) fn top(&self) -> Tag {
        self.open.last().map_or(Tag::Html, |open| open.tag)
    }

    /// The depth of the innermost of `wanted` that no `barrier` stands inside of.
    pub(super) fn find(&self, wanted: &[Tag], barrier: impl Fn(Tag) -> bool) -> Option<usize> {
        if !wanted.iter().any(|&tag| self.has(tag)) {
            return None;
        }
        let depth = self.open.iter().rposition(|open| wanted.contains(&open.tag) || barrier(open.tag))?;
        wanted.contains(&self.open[depth].tag).then_some(depth)
    }

    /// The depth to close down to before a `tag` starts.
    pub(super) fn implied_end(&self, tag: Tag) -> Option<usize> {
        use Tag::*;
        let item_barrier = |open: Tag| open.is_scope() || (open.is_block() && !matches!(open, Div | P | Address));
        let inside = |parents: &[Tag]| self.find(parents, is_table_barrier).map(|depth| depth + 1);
        let paragraph = || self.find(&[P], |open| open.is_scope() || open == Button);
        match tag {
            Li => self.find(&[Li], item_barrier).or_else(paragraph),
            Dd | Dt => self.find(&[Dd, Dt], item_barrier).or_else(paragraph),
            Td | Th => inside(&[Tr, Tbody, Thead, Tfoot, Table]),
            Tr => inside(&[Tbody, Thead, Tfoot, Table]),
            Tbody | Thead | Tfoot | Caption | Colgroup => inside(&[Table]),
            Table => self.find(&[Table], Tag::is_scope).or_else(paragraph),
            Option => self.find(&[Option], |open| open == Select || open.is_block()),
            Optgroup => self.find(&[Select], Tag::is_block).map(|depth| depth + 1),
            Rt | Rp => self.find(&[Rt, Rp], |open| open == Ruby || open.is_block()),
            Button | Select => self.find(&[tag], Tag::is_scope),
            _ if tag.is_heading() && self.top().is_heading() => Some(self.open.len() - 1),
            _ if tag.closes_paragraph() => paragraph(),
            _ => None,
        }
    }

    /// The depth of the element that an end `tag` belongs to.
    pub(super) fn matching(&self, tag: Tag) -> Option<usize> {
        use Tag::*;
        match tag {
            _ if self.top() == tag => Some(self.open.len() - 1),
            Template | Noscript => self.find(&[tag], |open| open == Noscript),
            Table | Tbody | Thead | Tfoot | Tr | Td | Th | Caption => self.find(&[tag], is_table_barrier),
            Li => self.find(&[Li], |open| open.is_scope() || open.is_list()),
            _ if tag.is_heading() => self.find(&[H1, H2, H3, H4, H5, H6], Tag::is_scope),
            _ => self.find(&[tag], Tag::is_scope),
        }
    }
}

fn is_table_barrier(tag: Tag) -> bool {
    matches!(tag, Tag::Table | Tag::Template | Tag::Noscript)
}
