//! Menus as nested entries, whether they are made of lists or of boxes.

use std::collections::HashSet;

use super::links::{is_in_article, line};
use super::{Links, MenuItem};
use crate::html::dom::{Element, NodeId, Tag};
use crate::html::facts::Region;

/// What making an entry costs on the meter.
const ENTRY_UNITS: usize = 256;
/// A group's label is a few words in a few elements.
const MAX_LABEL_NODES: usize = 16;
const MAX_LABEL_BYTES: usize = 100;
/// A page is looked for this often in its own menus.
const MAX_OWN_LINKS: usize = 6;
/// A row of links has two among so many of its first children, which leaves room for a label or a separator.
const ROW_START: usize = 3;
/// A submenu is among the first elements of its box.
const MAX_NODES_TO_LIST: usize = 8;

/// Entries being gathered, each with its link.
struct Gathering<'a, 'b> {
    links: &'b Links<'a>,
    entries: Vec<(NodeId, MenuItem)>,
    /// How many links the whole menu has.
    total: usize,
}

impl<'a> Links<'a> {
    /// Every link once, in the page's order. A link that a menu has is listed there.
    pub(crate) fn entries(&self) -> Vec<MenuItem> {
        let mut entries = Vec::new();
        let mut done = 0;
        for link in self.all().take_while(|_| self.tree.meter.is_running()) {
            if link.id < done {
                continue;
            }
            let menu = self.region(link).map(|(menu, _)| menu).or_else(|| self.list_around(link));
            done = menu.unwrap_or(link).end();
            let found = self.gather(menu.unwrap_or(link)).into_iter();
            entries.extend(found.map(|(_, entry)| MenuItem { is_in_menu: menu.is_some(), ..entry }));
        }
        let in_menus: HashSet<_> = entries.iter().filter(|it| it.is_in_menu).filter_map(|it| it.url.clone()).collect();
        let mut seen = HashSet::new();
        pruned(entries, |entry, url| (entry.is_in_menu || !in_menus.contains(url)) && seen.insert(url.to_owned()))
    }

    /// A menu that nothing names is a dropped list, or a dropped row of links.
    fn list_around(&self, link: Element<'a>) -> Option<Element<'a>> {
        let dropped = || link.ancestors().take_while(|&it| self.is_dropped(it));
        let is_row =
            |parent: &Element<'_>| parent.children().take(ROW_START).filter(|it| it.tag() == Tag::A).count() > 1;
        dropped().filter(|it| it.tag().is_list()).last().or_else(|| dropped().next().filter(is_row))
    }

    /// The entries of the section that a sidebar shows this page to head.
    pub(super) fn headed_section(&self, own_links: &[Element<'a>]) -> Vec<MenuItem> {
        let section = |&link: &Element<'a>| {
            let (menu, _) = self.region(link).filter(|(_, it)| matches!(it, Region::Navigation | Region::Sidebar))?;
            let mut entries = self.gather(Some(menu).filter(|_| !is_in_article(link))?);
            let at = entries.iter().position(|&(id, _)| id == link.id)?;
            let depth = entries[at].1.depth;
            let rest = entries.split_off(at + 1);
            let is_first = entries.iter().rev().nth(1).is_none_or(|(_, it)| it.depth < depth && it.url.is_none());
            let has_children = rest.first()?.1.depth > depth;
            let least = depth + usize::from(has_children);
            let within = rest.into_iter().map(|(_, entry)| entry).take_while(|entry| entry.depth >= least);
            let within: Vec<_> = within.map(|entry| MenuItem { depth: entry.depth - least, ..entry }).collect();
            // Where a group's label is no link, its first page stands for it.
            let urls = || within.iter().filter_map(|entry| entry.url.as_deref());
            let is_its_folder = || 2 * urls().filter(|url| self.here.shares_folder(url)).count() > urls().count();
            let leads_on = urls().any(|url| self.here.is_other_page(url));
            (leads_on && (has_children || (is_first && is_its_folder()))).then_some(within)
        };
        own_links.iter().take(MAX_OWN_LINKS).find_map(section).unwrap_or_default()
    }

    fn gather(&self, menu: Element<'a>) -> Vec<(NodeId, MenuItem)> {
        let mut gathering = Gathering { links: self, entries: Vec::new(), total: self.within(menu).len() };
        gathering.add(menu, 0);
        gathering.entries
    }
}

impl<'a> Gathering<'a, '_> {
    fn add(&mut self, element: Element<'a>, depth: usize) {
        let links = self.links;
        if links.within(element).first() == Some(&element.id) {
            let url = links.url(element);
            let text = links.text(element).or_else(|| url.clone()).unwrap_or_default();
            return self.push(element.id, depth, text, url);
        }
        // What came just before: words that are no link, or a lone link. Either may head the list that follows.
        let mut label = None;
        let mut head = None;
        for child in element.child_ids().map(|id| links.tree.element(id)) {
            let count = if child.tag() == Tag::Text { 0 } else { links.within(child).len() };
            if count == 0 {
                label = self.label(child).or(label);
            } else if child.tag() == Tag::Li || (count == 1 && !holds_list(child)) {
                self.add(child, depth);
                label = None;
                head = (count == 1).then_some(child);
            } else if head.take().is_some_and(|head| self.heads(element, head, child)) {
                self.add(child, depth + 1);
            } else {
                // A label over all of a menu only names the menu, and a submenu may repeat its own.
                let is_new = |text: &String| self.entries.last().is_none_or(|(_, last)| last.text != *text);
                let text = label.take().filter(|text| count < self.total && is_new(text));
                let inner = depth + usize::from(text.is_some());
                if let Some(text) = text {
                    self.push(child.id, depth, text, None);
                }
                self.add(child, inner);
            }
        }
    }

    fn push(&mut self, id: NodeId, depth: usize, text: String, url: Option<String>) {
        // A group whose first page has the group's own name is one entry.
        let is_its_label =
            |(_, last): &mut (_, MenuItem)| last.url.is_none() && last.depth + 1 == depth && last.text == text;
        let depth = self.entries.pop_if(is_its_label).map_or(depth, |(_, label)| label.depth);
        if self.links.tree.meter.charge(ENTRY_UNITS + text.len() + url.as_ref().map_or(0, String::len)) {
            self.entries.push((id, MenuItem { depth, text, url, is_in_menu: true }));
        }
    }

    fn label(&self, node: Element<'a>) -> Option<String> {
        let pieces = if node.end() - node.id <= MAX_LABEL_NODES { self.links.pieces(node) } else { Vec::new() };
        line(&pieces).filter(|text| text.len() <= MAX_LABEL_BYTES && text.contains(char::is_alphanumeric))
    }

    /// Whether `list` holds the entries under the link in `head`, and is not just the next thing in the menu.
    fn heads(&self, parent: Element<'_>, head: Element<'_>, list: Element<'_>) -> bool {
        let is_pair = || self.links.within(parent).len() == self.links.within(list).len() + 1;
        let are_alike = || head.tag() == list.tag() && head.classes().next() == list.classes().next();
        let is_box = matches!(parent.tag(), Tag::Div | Tag::Section) && self.links.within(parent).len() < self.total;
        matches!(parent.tag(), Tag::Li | Tag::Details) || (is_box && is_pair() && !are_alike())
    }
}

fn holds_list(element: Element<'_>) -> bool {
    [element].into_iter().chain(element.descendants().take(MAX_NODES_TO_LIST)).any(|it| it.tag().is_list())
}

/// Without the links that `keeps` refuses. One that has entries left under it stays as their label.
pub(super) fn pruned(mut entries: Vec<MenuItem>, mut keeps: impl FnMut(&MenuItem, &str) -> bool) -> Vec<MenuItem> {
    for entry in &mut entries {
        if entry.url.as_ref().is_some_and(|url| !keeps(entry, url)) {
            entry.url = None;
        }
    }
    let mut kept: Vec<MenuItem> = Vec::new();
    for entry in entries.into_iter().rev() {
        if entry.url.is_some() || kept.last().is_some_and(|next| next.depth > entry.depth) {
            kept.push(entry);
        }
    }
    kept.reverse();
    kept
}
