//! Which open elements a tag closes: HTML's implied end tags and its recovery from stray ones.
//!
//! The standard searches the open elements for each tag. Here the answers are kept as elements open, so that a stray
//! tag costs no more at the bottom of a deep page than at its top.

use super::Tag;
use super::token::StartTag;
use crate::base::scan::is_among;

/// How many open elements of unknown names an end tag is compared with.
const MAX_NAMES_COMPARED: usize = 16;
/// The most formatting elements that wait to be reopened. The outermost are forgotten first.
const MAX_INTERRUPTED: usize = 6;

/// An element whose end has not been reached.
#[derive(Clone, Copy, Default)]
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
    /// Tags inside it are MathML.
    pub(super) holds_math: bool,
}

/// The depths of the innermost elements of some kinds, at or outside one open element. The root's depth is zero, and
/// it stands for none as well.
#[derive(Clone, Copy, Default)]
struct Nearest {
    scope: u16,
    block: u16,
    /// What keeps a new list item from closing an earlier one.
    item_barrier: u16,
    /// The next one out that has the same tag.
    namesake: u16,
}

/// The open elements, outermost first.
pub(super) struct Stack {
    pub(super) open: Vec<Open>,
    /// One for each of `open`.
    nearest: Vec<Nearest>,
    /// The depth of the innermost element of each tag.
    innermost: [u16; Tag::COUNT],
}

impl Default for Stack {
    fn default() -> Self {
        Self { open: Vec::with_capacity(32), nearest: Vec::with_capacity(32), innermost: [0; Tag::COUNT] }
    }
}

impl Stack {
    #[inline]
    pub(super) fn push(&mut self, open: Open) {
        let tag = open.tag;
        let depth = self.open.len() as u16;
        let outer = self.nearest();
        let here_if = |is_here: bool, outer: u16| if is_here { depth } else { outer };
        let bars_items = tag.is_scope() || (tag.is_block() && !matches!(tag, Tag::Div | Tag::P | Tag::Address));
        self.nearest.push(Nearest {
            scope: here_if(tag.is_scope(), outer.scope),
            block: here_if(tag.is_block(), outer.block),
            item_barrier: here_if(bars_items, outer.item_barrier),
            namesake: std::mem::replace(&mut self.innermost[tag as usize], depth),
        });
        self.open.push(open);
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<Open> {
        let (open, nearest) = self.open.pop().zip(self.nearest.pop())?;
        self.innermost[open.tag as usize] = nearest.namesake;
        Some(open)
    }

    fn nearest(&self) -> Nearest {
        self.nearest.last().copied().unwrap_or_default()
    }

    #[inline]
    fn depth(&self, tags: &[Tag]) -> u16 {
        tags.iter().fold(0, |depth, &tag| depth.max(self.innermost[tag as usize]))
    }

    pub(super) fn has(&self, tag: Tag) -> bool {
        self.depth(&[tag]) > 0
    }

    pub(super) fn top(&self) -> Tag {
        self.open.last().map_or(Tag::Html, |open| open.tag)
    }

    /// The depth of the innermost block.
    pub(super) fn block(&self) -> usize {
        self.nearest().block.into()
    }

    /// The depth of the innermost of `wanted`, unless it lies outside the depth `barrier`.
    #[inline]
    pub(super) fn find(&self, wanted: &[Tag], barrier: u16) -> Option<usize> {
        let depth = self.depth(wanted);
        (depth >= barrier.max(1)).then_some(depth.into())
    }

    /// The same, for the parts of the innermost table.
    #[inline]
    pub(super) fn find_in_table(&self, wanted: &[Tag]) -> Option<usize> {
        self.find(wanted, self.depth(&[Tag::Table, Tag::Template, Tag::Noscript]))
    }

    /// The depth to close down to before a `tag` starts.
    pub(super) fn implied_end(&self, tag: Tag) -> Option<usize> {
        use Tag::*;
        let Nearest { scope, block, item_barrier, .. } = self.nearest();
        let inside = |parents: &[Tag]| self.find_in_table(parents).map(|depth| depth + 1);
        let paragraph = || self.find(&[P], scope.max(self.depth(&[Button])));
        let in_ruby = |parts: &[Tag]| self.find(parts, block.max(scope).max(self.depth(&[Ruby])));
        match tag {
            Li => self.find(&[Li], item_barrier).or_else(paragraph),
            Dd | Dt => self.find(&[Dd, Dt], item_barrier).or_else(paragraph),
            Td | Th => inside(&[Tr, Tbody, Thead, Tfoot, Table]),
            Tr => inside(&[Tbody, Thead, Tfoot, Table]),
            Tbody | Thead | Tfoot | Caption | Colgroup => inside(&[Table]),
            Table => self.find(&[Table], scope).or_else(paragraph),
            Option => self.find(&[Option], block.max(scope).max(self.depth(&[Select]))),
            Optgroup => self.find(&[Select], block.max(scope)).map(|depth| depth + 1),
            Rb | Rtc => in_ruby(&[Rtc]).or_else(|| in_ruby(&[Rb, Rt, Rp])),
            Rt | Rp => in_ruby(&[Rb, Rt, Rp]),
            Button | Select => self.find(&[tag], scope),
            _ if tag.is_heading() && self.top().is_heading() => Some(self.open.len() - 1),
            _ if tag.closes_paragraph() => paragraph(),
            _ => None,
        }
    }

    /// The depth of the element that an end `tag` belongs to.
    pub(super) fn matching(&self, tag: Tag) -> Option<usize> {
        use Tag::*;
        let scope = self.nearest().scope;
        match tag {
            _ if self.top() == tag => Some(self.open.len() - 1),
            Template | Noscript => self.find(&[tag], self.depth(&[Noscript])),
            Table | Tbody | Thead | Tfoot | Tr | Td | Th | Caption => self.find_in_table(&[tag]),
            Li => self.find(&[Li], scope.max(self.depth(&[Ul, Ol, Menu, Dir]))),
            _ if tag.is_heading() => self.find(&[H1, H2, H3, H4, H5, H6], scope),
            _ => self.find(&[tag], scope),
        }
    }

    /// The same for an end tag that is not a known one.
    pub(super) fn matching_name(&self, name: &str) -> Option<usize> {
        let wanted = name_hash(name);
        let scope = usize::from(self.nearest().scope);
        let outer = |&depth: &usize| Some(self.nearest[depth].namesake.into()).filter(|&outer| outer > scope);
        let candidates = std::iter::successors(self.find(&[Tag::Other], self.nearest().scope), outer);
        candidates.take(MAX_NAMES_COMPARED).find(|&depth| self.open[depth].name == wanted)
    }
}

/// FNV-1a, whatever the case.
pub(super) fn name_hash(name: &str) -> u64 {
    name.bytes().fold(0, |hash, byte| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3))
}

/// The formatting elements that another element's end cut short, and that wait to be reopened.
#[derive(Default)]
pub(super) struct Formatting {
    /// Elements that were closed without their end tags, outermost first.
    pub(super) interrupted: Vec<Open>,
    /// Those before this place belong outside the open cell or other scope, and wait for its end.
    pub(super) floor: usize,
    outer_floors: Vec<usize>,
    pub(super) copied_bytes: usize,
}

impl Formatting {
    #[inline]
    pub(super) fn opened(&mut self, tag: Tag) {
        if confines_formatting(tag) {
            self.outer_floors.push(std::mem::replace(&mut self.floor, self.interrupted.len()));
        }
    }

    #[inline]
    pub(super) fn closed(&mut self, open: Open) {
        if confines_formatting(open.tag) {
            self.interrupted.truncate(self.floor);
            self.floor = self.outer_floors.pop().unwrap_or_default();
        } else if open.tag.is_formatting() && !open.ended && self.interrupted.len() - self.floor < MAX_INTERRUPTED {
            self.interrupted.insert(self.floor, open);
        }
    }

    /// Whether an end `tag` belongs to an interrupted element, which is then not reopened.
    #[inline]
    pub(super) fn cancel(&mut self, tag: Tag) -> bool {
        let place = self.interrupted[self.floor..].iter().rposition(|open| open.tag == tag);
        place.map(|place| self.interrupted.remove(self.floor + place)).is_some()
    }
}

fn confines_formatting(tag: Tag) -> bool {
    tag.is_scope() && tag != Tag::Table
}

/// Whether this start tag shows that an `svg` or `math` was left unclosed. To the standard's list are added the newer
/// blocks, such as `section`, whose text a browser loses.
pub(super) fn is_html_only(element: StartTag<'_>) -> bool {
    use Tag::*;
    match element.tag {
        B | Big | Br | Code | Em | Embed | Head | I | Img | Meta | Nobr | Ruby | S | Small | Span | Strike | Strong
        | Sub | Sup | Tt | U | Var => true,
        Font => ["color", "face", "size"].iter().any(|name| element.get(name).is_some()),
        tag => tag.is_block(),
    }
}

/// Whether this MathML element holds HTML.
pub(super) fn holds_html(element: StartTag<'_>) -> bool {
    is_among(element.name, &["mi", "mo", "mn", "ms", "mtext"])
        || (is_among(element.name, &["annotation-xml"])
            && element.get("encoding").is_some_and(|it| is_among(it, &["text/html", "application/xhtml+xml"])))
}
