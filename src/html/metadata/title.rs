//! The headline without the site's name, by what a page's titles, its names for the site and its `h1` agree on.

use std::ops::Range;

use super::one_line;
use super::own::Own;
use super::site::Site;
use super::tags::{Field, Tags};
use crate::html::dom::{Element, Key, Tag};

/// A title with more parts keeps the rest as one.
const MAX_PARTS: usize = 8;
/// Two texts are compared by this many of their words.
const MAX_WORDS: usize = 40;
/// A site's name is no longer than this.
const MAX_NAME_CHARS: usize = 40;
/// Chinese and Korean pages also draw a bar with a letter that looks like one.
const BARS: [char; 4] = ['|', '｜', '丨', 'ㅣ'];
/// Words in the class of a heading that names the site.
const LOGO_CLASSES: [&str; 3] = ["logo", "site-title", "site-name"];
/// The link of a logo is among so many of its heading's first elements.
const MAX_NODES_TO_LINK: usize = 4;
/// A title rewords a heading if they share one word in this many: on an article, and on any other page.
const ARTICLE_WORDS_PER_SHARED: usize = 5;
const WORDS_PER_SHARED: usize = 2;

/// The title, and the heading that shows it or else the first `h1`.
pub(super) fn read<'t>(
    tags: &Tags<'t>,
    own: &Own<'_>,
    site: &Site,
    linked: &dyn Fn() -> Option<String>,
) -> (Option<String>, Option<Element<'t>>) {
    let mut titles = Vec::<Title>::new();
    for text in tags.all(Field::Title).map(one_line) {
        if titles.iter().all(|known| known.text != text) {
            titles.push(Title::new(text));
        }
    }
    // Some sites give every page their own name for a title.
    let is_site = |title: &Title| site.has_key(&title.keys.concat());
    if titles.first().is_none_or(is_site) {
        let other = titles.iter().position(|it| !is_site(it)).map(|at| titles.remove(at));
        if let Some(other) = other.or_else(|| Some(Title::new(one_line(&linked()?)))) {
            titles.insert(0, other);
        }
    }
    let (mut first, mut inner, mut labels) = (None, None, Vec::new());
    for &element in tags.headlines.iter().chain(&tags.subheadings) {
        let text = own.line(element);
        // Manuals end a heading with the link to it.
        let text = text.trim_end_matches(['¶', '§', '\u{200b}', ' ']);
        let key = letters(text);
        if key.is_empty() || site.has_key(&key) || is_logo(element) {
            labels.push(key);
        } else if let Some((title, run)) = titles.iter().find_map(|it| Some((&it.text, it.agreed(&key, site)?))) {
            let (is_main, leads) = (element.tag() == Tag::H1, title.starts_with(run));
            // A section may be named after one part of a headline.
            let is_fit = is_main || (first.is_none() && inner.is_none() && (leads || 2 * run.len() > title.len()));
            if is_fit && own.shows(element) {
                if leads {
                    return (Some(run.to_owned()), Some(element));
                }
                // It may be the name of a manual, if a later `h1` has the start of the title.
                inner.get_or_insert((run, element));
            }
        } else if titles.iter().any(|title| title.keys[1..].contains(&key)) {
            labels.push(key);
        } else if first.is_none() && element.tag() == Tag::H1 && own.shows(element) {
            first = Some((text.to_owned(), element));
        }
    }
    if let Some((run, element)) = inner {
        return (Some(run.to_owned()), Some(element));
    }
    let (heading, element) = first.unzip();
    let declared = titles.first().map(|title| title.without_site(&titles, site, &labels));
    let is_article = tags.all(Field::Kind).any(|kind| kind.eq_ignore_ascii_case("article"));
    let is_headline = |heading: &str, declared: &str| {
        site.is_named(declared)
            || rewords(heading, declared, is_article)
            || linked().is_some_and(|it| letters(&one_line(&it)) == letters(heading))
    };
    let title = match (declared, heading) {
        (Some(declared), Some(heading)) if is_headline(&heading, declared) => Some(heading),
        // A fragment of HTML declares no title, and its first heading may be any section's.
        (declared, _) => declared.map(str::to_owned),
    };
    (title, element)
}

/// Many themes put the site's name, as a link to its home page, in an `h1`.
fn is_logo(heading: Element<'_>) -> bool {
    let leads_home = |it: Element<'_>| {
        let is_root = |href: &str| {
            href == "/" || href.split_once("://").is_some_and(|(_, it)| !it.trim_end_matches('/').contains('/'))
        };
        it.tag() == Tag::A && it.get(Key::Href).is_some_and(is_root)
    };
    heading.descendants().take(MAX_NODES_TO_LINK).chain(heading.parent()).any(leads_home)
        || heading.get(Key::Class).is_some_and(|it| super::mentions(it, &LOGO_CLASSES))
}

/// One of the titles that a page declares, cut at its separators.
struct Title {
    text: String,
    parts: Vec<Range<usize>>,
    /// The `letters` of each part.
    keys: Vec<String>,
}

impl Title {
    fn new(text: String) -> Self {
        let parts = parts(&text);
        Self { keys: parts.iter().map(|part| letters(&text[part.clone()])).collect(), parts, text }
    }

    /// The text from the start of one part to the end of another.
    fn run(&self, first: usize, last: usize) -> &str {
        &self.text[self.parts[first].start..self.parts[last].end]
    }

    fn separator_after(&self, part: usize) -> &str {
        self.text[self.parts[part].end..self.parts[part + 1].start].trim()
    }

    /// The run of parts that has a heading's letters.
    fn agreed(&self, heading: &str, site: &Site) -> Option<&str> {
        let keys = &self.keys;
        let (first, last) = (0..keys.len()).find_map(|first| {
            let mut rest = heading;
            for (last, key) in keys.iter().enumerate().skip(first) {
                rest = rest.strip_prefix(key.as_str())?;
                if rest.is_empty() {
                    return Some((first, last));
                }
            }
            None
        })?;
        // A heading that matches only the title's tail names the site or a section of it.
        if first > 0 && keys[0].len() > heading.len() && !site.resembles(&keys[0]) {
            return None;
        }
        Some(self.run(first, if last > first && site.has_key(&keys[last]) { last - 1 } else { last }))
    }

    /// The headline, where no heading says which parts it is. `labels` are the keys of headings that name the site.
    fn without_site(&self, others: &[Self], site: &Site, labels: &[String]) -> &str {
        let (keys, mut first, mut last) = (&self.keys, 0, self.keys.len() - 1);
        let is_colon = |part: usize| self.separator_after(part) == ":";
        let is_site = |at: usize| {
            site.has_key(&keys[at]) || (!is_colon(at - 1) && (site.resembles(&keys[at]) || labels.contains(&keys[at])))
        };
        // Whatever follows the site's name is its slogan.
        if let Some(at) = (1..=last).find(|&at| is_site(at) && (at == last || !is_colon(at))) {
            last = at - 1;
        }
        if last > 0 && site.has_key(&keys[0]) {
            first = 1;
        }
        // A headline may have a dash or a colon, but hardly ever a bar.
        let is_bar = |separator: &str| separator.contains(BARS) || matches!(separator, "_" | "»" | "«" | "::");
        if let Some(at) = (first..last).find(|&at| is_bar(self.separator_after(at))) {
            let [before, after] = [self.run(first, at), self.run(at + 1, last)].map(|it| it.chars().count());
            let is_prefix = first == 0 && at + 2 == keys.len() && after > MAX_NAME_CHARS.max(2 * before);
            (first, last) = if is_prefix { (at + 1, last) } else { (first, at) };
        }
        // Another of the page's titles may stop where the headline does.
        let is_end = |&end: &usize| !is_colon(end) && others.iter().any(|other| other.text == self.run(first, end));
        self.run(first, (first..last).find(is_end).unwrap_or(last))
    }
}

/// The stretches of a title between its separators. There is at least one.
pub(super) fn parts(title: &str) -> Vec<Range<usize>> {
    let is_mark = |it: char| BARS.contains(&it) || "-–—―－_·•»«›>/:：~".contains(it);
    let (mut parts, mut start, mut from) = (Vec::new(), 0, 0);
    while let Some(found) = title[from..].find(|it: char| !it.is_ascii_alphanumeric() && it != ' ' && is_mark(it)) {
        let (before, rest) = title.split_at(from + found);
        let after = rest.trim_start_matches(is_mark);
        let mark = &rest[..rest.len() - after.len()];
        from = title.len() - after.len();
        // Scripts without spaces have none around a separator either.
        let is_unspaced = |it: char| matches!(it, '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}');
        // After a colon, a word in lower case goes on with the same phrase.
        let goes_on = after.trim_start().starts_with(char::is_lowercase);
        let separates = mark.contains(BARS)
            || (after.starts_with(' ') && (before.ends_with(' ') || (mark == ":" && !goes_on)))
            || (mark.contains(['-', '_', '—', '–', '－'])
                && (before.ends_with(is_unspaced) || after.starts_with(is_unspaced)));
        let end = before.trim_end().len();
        if separates && start < end && !after.is_empty() && parts.len() + 1 < MAX_PARTS {
            parts.push(start..end);
            start = title.len() - after.trim_start().len();
        }
    }
    parts.push(start..title.len());
    parts
}

/// Whether the title is the heading, reworded for search engines. On a landing page the heading is often a slogan, so
/// the two must share more of their words than on an article, whose heading is its headline.
fn rewords(heading: &str, title: &str, is_article: bool) -> bool {
    let words =
        |text: &str| text.split(' ').take(MAX_WORDS).map(letters).filter(|it| !it.is_empty()).collect::<Vec<_>>();
    let (heading, title) = (words(heading), words(title));
    let shared = heading.iter().filter(|word| title.contains(word)).count();
    shared * if is_article { ARTICLE_WORDS_PER_SHARED } else { WORDS_PER_SHARED } >= heading.len().max(title.len())
}

/// Letters and digits in lower case, so that spacing and the style of quotes make no difference.
pub(super) fn letters(text: &str) -> String {
    let mut letters = String::with_capacity(text.len());
    for it in text.chars().filter(|it| it.is_alphanumeric()) {
        if it.is_ascii() { letters.push(it.to_ascii_lowercase()) } else { letters.extend(it.to_lowercase()) }
    }
    letters
}
