//! Tokens to the arena.

use super::adapter::Reader;
use super::nesting::{Open, Stack};
use super::token::{RAW_TEXT_SAMPLE, Sink, StartTag};
use super::tree::Record;
use super::{Key, Tag, Tree, references};
use crate::scan::{contains, find};

/// The deepest nesting kept. It bounds recursion and every search of the open elements; real pages
/// stay under 100 unless they forget end tags. Deeper elements become empty and their text flows on.
pub(crate) const MAX_DEPTH: usize = 256;
/// From here on mere wrappers are flattened, which leaves the last levels to lists, tables and code.
const MAX_WRAPPER_DEPTH: usize = MAX_DEPTH - 48;
/// The most elements and texts kept: 28 MB of tree, where 5 MB of dense real tables need 600,000.
pub(crate) const MAX_NODES: usize = 1_000_000;
/// Ranges into the tree's one string are 32 bits wide.
const MAX_STRING_BYTES: usize = 1 << 30;
/// A script's first bytes show whether it configures a TeX renderer.
const SCRIPT_PEEK: usize = 96;

pub(super) struct Builder {
    pub(super) tree: Tree,
    stack: Stack,
    /// Flattened wrappers whose end tags are still to come.
    flattened: usize,
    /// Open `svg` elements. A drawing's shapes are not kept.
    drawings: usize,
    /// The last token opened or closed a block, so white space here shows nothing.
    at_block_edge: bool,
}

impl Builder {
    pub(super) fn new() -> Self {
        let mut builder =
            Self { tree: Tree::default(), stack: Stack::new(), flattened: 0, drawings: 0, at_block_edge: true };
        builder.open(StartTag::implied(Tag::Html));
        builder
    }

    pub(super) fn finish(mut self) -> Tree {
        self.close_to(0);
        self.tree
    }

    fn open(&mut self, element: StartTag<'_>) {
        let StartTag { tag, name, .. } = element;
        let id = self.tree.nodes.len() as u32;
        // A declarative shadow root nests as the `template` that it is written as, but its content is shown.
        let is_shadow_root = tag == Tag::Template && element.get("shadowrootmode").is_some();
        let stored =
            if is_shadow_root { StartTag { tag: Tag::Other, name: "shadow-root", ..element } } else { element };
        let (start, length, keys) = self.tree.store_attributes(stored);
        let mut record = Record { tag: stored.tag, keys, parent: 0, previous: 0, index: 0, end: id + 1, start, length };
        let mut preformatted = tag.is_preformatted() || matches!(tag, Tag::Code | Tag::Textarea);
        if let Some(parent) = self.stack.open.last_mut() {
            (record.parent, record.previous) = (parent.id, parent.last_child);
            if parent.last_child != 0 {
                record.index = self.tree.nodes[parent.last_child as usize].index + 1;
            }
            parent.last_child = id;
            preformatted |= parent.preformatted;
        }
        self.tree.nodes.push(record);
        self.tree.tags[stored.tag as usize / 64] |= 1 << (stored.tag as usize % 64);
        preformatted |= keys & Key::Style.bit() != 0 && self.tree.element(id as usize).keeps_white_space();
        self.stack.push(Open {
            tag,
            name: if tag == Tag::Other { name_hash(name) } else { 0 },
            id,
            last_child: 0,
            ended: false,
            preformatted,
        });
        self.at_block_edge = tag.is_block();
    }

    /// Closes the element at `depth` and all inside it.
    fn close_to(&mut self, depth: usize) {
        while self.stack.open.len() > depth || self.stack.open.last().is_some_and(|open| open.ended) {
            let Some(open) = self.stack.pop() else { break };
            self.tree.nodes[open.id as usize].end = self.tree.nodes.len() as u32;
            self.at_block_edge = open.tag.is_block() || (self.at_block_edge && open.tag.is_unseen());
            if open.tag == Tag::Svg {
                self.drawings = 0;
            }
        }
        if self.stack.open.len() < MAX_WRAPPER_DEPTH {
            self.flattened = 0;
        }
    }

    fn close_top(&mut self) {
        self.close_to(self.stack.open.len().saturating_sub(1).max(1));
    }

    /// An inline element's end tag does not end the blocks inside it.
    fn close_inline(&mut self, depth: usize) {
        if self.stack.open[depth..].iter().any(|open| open.tag.is_block()) {
            self.stack.open[depth].ended = true;
        } else {
            self.close_to(depth);
        }
    }

    fn leave_head(&mut self) {
        if self.stack.top() == Tag::Head {
            self.close_top();
        }
    }

    fn is_full(&mut self) -> bool {
        self.tree.too_many_nodes |= self.tree.nodes.len() >= MAX_NODES || self.tree.strings.len() >= MAX_STRING_BYTES;
        self.tree.too_many_nodes
    }

    /// Whether the tag is part of a drawing. HTML that follows an unclosed one ends it.
    fn skip_in_drawing(&mut self, tag: Tag, self_closing: bool) -> bool {
        if tag.is_block() || matches!(tag, Tag::Span | Tag::Img | Tag::Br | Tag::B | Tag::I | Tag::Code) {
            self.close_to(self.stack.find(&[Tag::Svg], |_| false).unwrap_or(self.stack.open.len()));
            return false;
        }
        self.drawings += usize::from(tag == Tag::Svg && !self_closing);
        tag != Tag::Title
    }

    /// `html` and `body` exist once, wherever and however often the page opens them.
    fn start_page_element(&mut self, element: StartTag<'_>) {
        let tag = element.tag;
        if tag == Tag::Html && self.tree.nodes[0].length == 0 {
            let root = self.tree.store_attributes(element);
            let record = &mut self.tree.nodes[0];
            (record.start, record.length, record.keys) = root;
        } else if tag != Tag::Html && self.stack.open.len() == 1 {
            self.open(element);
        }
    }

    fn append_text(&mut self, text: &str) {
        self.write_text(|strings| strings.push_str(text));
    }

    fn write_text(&mut self, write: impl FnOnce(&mut String)) {
        let Some(parent) = self.stack.open.last().map(|open| open.id) else { return };
        let Tree { nodes, strings, .. } = &mut self.tree;
        let start = strings.len() as u32;
        write(strings);
        let length = strings.len() as u32 - start;
        match nodes.last_mut() {
            Some(last) if last.tag == Tag::Text && last.parent == parent && last.start + last.length == start => {
                last.length += length;
            }
            _ => {
                let end = nodes.len() as u32 + 1;
                nodes.push(Record { tag: Tag::Text, keys: 0, parent, previous: 0, index: 0, end, start, length });
            }
        }
        self.at_block_edge = false;
    }

    /// Only JSON-LD and TeX are.
    fn is_kept_script(&self, id: u32) -> bool {
        let kind = self.tree.element(id as usize).get(Key::Type).unwrap_or_default().trim_ascii();
        kind.eq_ignore_ascii_case("application/ld+json") || kind.starts_with("math/tex")
    }

    fn script_text(&mut self, id: u32, text: &str) {
        if self.is_kept_script(id) {
            self.append_text(text);
        } else {
            let start = text[..text.floor_char_boundary(RAW_TEXT_SAMPLE)].trim_ascii_start();
            self.tree.uses_tex |= contains(&start[..start.floor_char_boundary(SCRIPT_PEEK)], "MathJax");
        }
    }

    /// `lol_html` gives `noscript` content as text; the tree holds it as elements.
    fn noscript_text(&mut self, text: &str) {
        if self.stack.open.iter().filter(|open| open.tag == Tag::Noscript).count() == 1 {
            let depth = self.stack.open.len();
            // The wrapper tells the markup inside from the `noscript`'s own text.
            self.open(StartTag::implied(Tag::Div));
            let mut reader = Reader::default();
            reader.input.push_str(text);
            reader.finish(self);
            self.close_to(depth);
        }
    }
}

impl Sink for Builder {
    fn start_tag(&mut self, element: StartTag<'_>) {
        let (tag, self_closing) = (element.tag, element.spans.self_closing);
        if self.is_full() || (self.drawings > 0 && self.skip_in_drawing(tag, self_closing)) {
            return;
        }
        if !tag.is_unseen() && tag != Tag::Html {
            self.leave_head();
        }
        match tag {
            Tag::Html | Tag::Head | Tag::Body => return self.start_page_element(element),
            Tag::A if self.stack.has(Tag::A) => self.end_tag(Tag::A, element.name),
            _ => {}
        }
        if let Some(depth) = self.stack.implied_end(tag) {
            self.close_to(depth);
        }
        let is_wrapper = matches!(tag, Tag::Div | Tag::Span | Tag::Font | Tag::Section | Tag::Other);
        let limit = if is_wrapper { MAX_WRAPPER_DEPTH } else { MAX_DEPTH };
        let too_deep = self.stack.open.len() >= limit && !tag.is_raw_text() && !tag.is_void();
        let is_foreign = matches!(tag, Tag::Svg | Tag::Math) || self.stack.has(Tag::Math);
        let id = self.tree.nodes.len();
        self.open(element);
        if matches!(tag, Tag::Script | Tag::Link) {
            let element = self.tree.element(id);
            self.tree.uses_tex |= element.get(Key::Src).or(element.get(Key::Href)).is_some_and(names_tex_renderer);
        }
        if too_deep {
            self.tree.too_deep = true;
            self.flattened += usize::from(is_wrapper);
        }
        if too_deep || tag.is_void() || (self_closing && (is_foreign || tag.is_raw_text())) {
            self.close_top();
        } else if tag == Tag::Svg {
            self.drawings = 1;
        }
    }

    fn end_tag(&mut self, tag: Tag, name: &str) {
        if self.drawings > 1 && tag == Tag::Svg {
            self.drawings -= 1;
            return;
        }
        let depth = match tag {
            Tag::Html | Tag::Body => None,
            Tag::Br => return self.start_tag(StartTag::implied(Tag::Br)),
            Tag::Div | Tag::Span | Tag::Font | Tag::Section | Tag::Other if self.flattened > 0 => {
                self.flattened -= 1;
                None
            }
            Tag::Other if self.drawings > 0 || !self.stack.has(Tag::Other) => None,
            Tag::Other => {
                let wanted = name_hash(name);
                let named = |open: &Open| open.tag == Tag::Other && open.name == wanted;
                let nearest = self.stack.open.iter().rposition(|open| open.tag.is_scope() || named(open));
                nearest.filter(|&depth| self.stack.open[depth].tag == Tag::Other)
            }
            _ => self.stack.matching(tag),
        };
        match depth {
            Some(depth) if tag == Tag::Form && depth + 1 < self.stack.open.len() => self.stack.open[depth].ended = true,
            Some(depth)
                if tag.is_block() || tag.is_scope() || matches!(tag, Tag::Other | Tag::Button | Tag::Select) =>
            {
                self.close_to(depth);
            }
            Some(depth) => self.close_inline(depth),
            // A stray `</p>` still separates the text around it.
            None if tag == Tag::P && !self.at_block_edge && !self.is_full() => {
                self.open(StartTag::implied(Tag::P));
                self.close_top();
            }
            None => {}
        }
    }

    fn text(&mut self, mut text: &str, is_plain: bool) {
        let Some(&parent) = self.stack.open.last() else { return };
        match parent.tag {
            _ if text.is_empty() || self.is_full() => return,
            Tag::Script => return self.script_text(parent.id, text),
            Tag::Noscript => return self.noscript_text(text),
            tag if has_no_text(tag) => return,
            _ => {}
        }
        if !parent.preformatted && find(text.as_bytes(), 0, |block| !block.white_space()).is_none() {
            // Without a line break it may be the indentation of code that is laid out in cells or `div`s.
            match text.starts_with('\n') || text.contains(['\n', '\r']) {
                _ if parent.tag == Tag::Head => {}
                true if self.at_block_edge => {}
                true => self.write_text(|strings| strings.push('\n')),
                false => self.append_text(text),
            }
            return;
        }
        self.leave_head();
        if parent.tag.is_preformatted() && self.tree.nodes.len() == parent.id as usize + 1 {
            text = text.strip_prefix("\r\n").or(text.strip_prefix(['\n', '\r'])).unwrap_or(text);
        }
        if is_plain {
            return self.append_text(text);
        }
        let text = match memchr::memchr2(b'\r', 0, text.as_bytes()) {
            Some(_) => &text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', ""),
            None => text,
        };
        match parent.tag {
            Tag::Xmp | Tag::Plaintext => self.append_text(text),
            _ => self.write_text(|strings| references::decode(text, false, strings)),
        }
    }

    fn is_in_foreign_content(&self) -> bool {
        self.drawings > 0 || self.stack.has(Tag::Math)
    }

    fn cut_short(&mut self) {
        self.tree.too_many_nodes = true;
    }

    fn needs_raw_text(&self) -> bool {
        self.stack.open.last().is_some_and(|open| match open.tag {
            Tag::Script => self.is_kept_script(open.id),
            tag => !has_no_text(tag),
        })
    }
}

fn has_no_text(tag: Tag) -> bool {
    matches!(tag, Tag::Style | Tag::Svg | Tag::Iframe | Tag::Noembed | Tag::Noframes)
}

fn names_tex_renderer(url: &str) -> bool {
    let ends_with = |end: usize, name: &[u8]| {
        (end + 1).checked_sub(name.len()).is_some_and(|start| url.as_bytes()[start..=end].eq_ignore_ascii_case(name))
    };
    memchr::memchr2_iter(b'x', b'X', url.as_bytes()).any(|end| ends_with(end, b"mathjax") || ends_with(end, b"katex"))
}

/// FNV-1a, whatever the case.
fn name_hash(name: &str) -> u64 {
    name.bytes().fold(0, |hash, byte| (hash ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x100_0000_01b3))
}
