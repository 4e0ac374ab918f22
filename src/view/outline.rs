//! The outline: what a page holds, what each piece costs, and its address.

use std::ops::Range;

use super::sections::Sections;
use super::text::{Definitions, link, quoted};
use super::{Request, View, ViewInput};
use crate::markdown::document::{BlockId, Document};

/// An outline has fewer tokens than this. Some are left for a notice before it, and for front matter.
const MAX_TOKENS: usize = 4000 - 300;
/// No entry has fewer tokens, so longer lists need not be written to know that they do not fit.
const MIN_ENTRY_TOKENS: usize = 12;
/// A run of dashes in an address has a hundred bytes to a token, so the list has a bound in bytes too.
const MAX_BYTES: usize = 64 << 10;

/// A longer text is listed in parts if it has no headings. They have this many tokens, or a multiple of it.
const PART_TOKENS: usize = 2000;
const MAX_PARTS: usize = 40;
const OPENING_CHARACTERS: usize = 60;

pub(crate) struct Outline<'a> {
    pub(crate) input: ViewInput<'a>,
    pub(crate) sections: &'a Sections<'a>,
    pub(crate) title: Option<&'a str>,
    /// Asks for what is outlined: the page or a section.
    pub(crate) subject: Request,
    pub(crate) blocks: Range<BlockId>,
    pub(crate) tokens: usize,
    /// The text of each of the subject's parts at a budget.
    pub(crate) parts: &'a dyn Fn(usize) -> Vec<String>,
}

impl Outline<'_> {
    /// `notice` is a first paragraph, or empty.
    pub(crate) fn write(&self, notice: &str) -> Document {
        let head = self.head(notice);
        let foot = self.foot();
        let room = MAX_TOKENS.saturating_sub((self.input.count)(&foot));
        let all = &self.sections.all;
        let first = all.partition_point(|section| section.blocks.start < self.blocks.start);
        let within = first..all.partition_point(|section| section.blocks.start < self.blocks.end);
        let headings = all[within.clone()].iter().filter(|section| section.has_heading()).count();
        let list = (headings > 1 || self.tokens <= PART_TOKENS).then(|| self.headings(within, room)).flatten();
        let list = list.unwrap_or_else(|| self.parts(room));
        Document::unparsed([&*head, &list, if list.is_empty() { "" } else { "\n" }, &foot].concat(), 0)
    }

    fn head(&self, notice: &str) -> String {
        let first_heading = || self.sections.all.iter().position(|section| section.has_heading());
        let title = self.title.or_else(|| Some(&self.sections.names().get(first_heading()?)?.title));
        let subject = self.subject.section.as_ref().map_or("The page".into(), |id| format!("Section {}", quoted(id)));
        let gap = if notice.is_empty() { "" } else { "\n\n" };
        format!("{notice}{gap}# {}\n\n{subject} has {} tokens.\n\n", quoted(title.unwrap_or("Outline")), self.tokens)
    }

    fn foot(&self) -> String {
        let [page, links, full] = [("the page", View::Page), ("its links", View::Links), ("the full page", View::Full)]
            .map(|(text, view)| link(text, &Request::new().view(view).url(self.input.url)));
        format!(
            "Other views: {page}, {links}, {full} with its menus.\n\n\
             With `md_query=WORDS`, the page's address gives only the passages that answer those words.\n"
        )
    }

    /// The nested list, with as many of the deepest levels folded as it takes. `None` if that would leave no list.
    fn headings(&self, within: Range<usize>, room: usize) -> Option<String> {
        let all = &self.sections.all;
        let mut depths = Vec::<usize>::new();
        for section in &all[within.clone()] {
            let parent = section.parent.and_then(|parent| parent.checked_sub(within.start));
            depths.push(parent.map_or(0, |parent| depths[parent] + 1));
        }
        let deepest = depths.iter().copied().max().unwrap_or(0);
        (0..=deepest).rev().find_map(|limit| {
            let shown: Vec<_> = (0..depths.len()).filter(|&at| depths[at] <= limit).collect();
            if shown.len() * MIN_ENTRY_TOKENS > room || (shown.len() == 1 && limit < deepest) {
                return None;
            }
            let mut list = String::new();
            for (position, &at) in shown.iter().enumerate() {
                let folded = shown.get(position + 1).unwrap_or(&depths.len()) - at - 1;
                list += &self.entry(within.start + at, depths[at], folded)?;
                if list.len() > MAX_BYTES.min(self.input.meter.room()) {
                    return None;
                }
            }
            // No token is shorter than a byte.
            (list.len() <= room || (self.input.count)(&list) <= room).then_some(list)
        })
    }

    fn entry(&self, index: usize, depth: usize, folded: usize) -> Option<String> {
        let ViewInput { document, count, url, .. } = self.input;
        let name = self.sections.names().get(index)?;
        let request = Request::new().section(&name.id);
        let blocks = self.sections.all[index].blocks.clone();
        // The outline of what only the full page has must lead there too.
        let request = request.view(self.subject.view);
        let own = link(&name.title, &request.url(url));
        let tokens = document.tokens(blocks, count);
        let more =
            (folded > 0).then(|| link(&format!("{folded} more headings"), &request.view(View::Outline).url(url)));
        let more = more.map(|link| format!(", {link}")).unwrap_or_default();
        Some(format!("{}- {own} ({tokens} tokens{more})\n", "  ".repeat(depth)))
    }

    /// The parts by their first words. Each links to the next, so a list that has to end early still leads to all.
    fn parts(&self, room: usize) -> String {
        let ViewInput { document, meter, count, url } = self.input;
        let entry_tokens = count(&self.subject.clone().budget(99_999).part(99).url(url)) + OPENING_CHARACTERS;
        let budget = self.tokens.div_ceil((room / entry_tokens).clamp(1, MAX_PARTS)).next_multiple_of(PART_TOKENS);
        let definitions = Definitions::of(document, meter);
        let mut list = String::new();
        let mut used = 0;
        for (index, part) in (self.parts)(budget.max(PART_TOKENS)).iter().enumerate() {
            let words = definitions.plain(&part[..part.floor_char_boundary(2000)], meter);
            let end = words.char_indices().nth(OPENING_CHARACTERS).map_or(words.len(), |(at, _)| at);
            let opening = words[..end].rsplit_once(' ').map_or(&words[..end], |(whole_words, _)| whole_words);
            let address = self.subject.clone().budget(budget.max(PART_TOKENS)).part(index + 1).url(url);
            let entry = format!("- {} ({} tokens)\n", link(&format!("{opening} …"), &address), count(part));
            used += count(&entry);
            if (used > room || !meter.is_running()) && index > 0 {
                break;
            }
            list += &entry;
        }
        list
    }
}
