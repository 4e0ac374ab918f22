//! Every link of a document once, under the name of the region that holds it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};
use url::Position;

use super::ViewInput;
use super::text::{Definitions, link, quoted};
use crate::base::meter::Output;
use crate::markdown::document::{BlockId, BlockKind, Document, may_parse};

/// For links outside every menu and region.
const OTHER_REGION: &str = "Content";
/// What listing a link costs on the meter, and each of its bytes.
const LINK_UNITS: usize = 96;
const BYTE_UNITS: usize = 6;

/// `is_whole` says that the document is all of its page.
pub(crate) fn list(
    ViewInput { document, meter, url: page, .. }: ViewInput<'_>,
    blocks: Range<BlockId>,
    is_whole: bool,
) -> Document {
    let definitions = Definitions::of(document, meter);
    let mut regions = document.regions.iter().peekable();
    let mut around = Vec::new();
    let mut seen = HashSet::new();
    // The lines in the order of the page. Each group has the places of its own.
    let mut lines = Output::new(meter);
    // Each region's heading and lines, in the order in which they were first met.
    let mut groups = Vec::<Vec<Range<usize>>>::new();
    let mut places = HashMap::new();
    // The list is read apart from its page, so a link to a place on the page gets the page's address back.
    let page = page
        .map(|page| [&page[..Position::BeforeUsername], &page[Position::BeforeHost..Position::AfterQuery]].concat());
    for id in blocks {
        let kind = document.blocks()[id].kind;
        let may_link = document.source(id..id + 1).contains(['[', '<']);
        if !may_link || kind.is_code() || kind == BlockKind::Definitions {
            continue;
        }
        while let Some(region) = regions.next_if(|region| region.blocks.start <= id) {
            around.push(region);
        }
        while around.pop_if(|region| region.blocks.end <= id).is_some() {}
        let name = around.last().map_or(OTHER_REGION, |region| &region.name);
        let name = &name[..name.floor_char_boundary(512)];
        let markdown = document.bare(id..id + 1);
        if !may_parse(&markdown, meter) {
            meter.give_up();
            break;
        }
        let mut open = None;
        for event in definitions.parser(&markdown) {
            match (event, &mut open) {
                (Event::Start(Tag::Link { link_type, dest_url, .. }), _) => {
                    let start = match link_type {
                        LinkType::Email => "mailto:",
                        _ => page.as_deref().filter(|_| dest_url.starts_with('#')).unwrap_or_default(),
                    };
                    let is_affordable = meter.repeat_address(start)
                        && meter.charge(LINK_UNITS + BYTE_UNITS * (start.len() + dest_url.len()));
                    open = is_affordable.then(|| (String::new(), [start, &dest_url].concat()));
                }
                (Event::Text(text) | Event::Code(text), Some((words, _))) => words.push_str(&text),
                (Event::SoftBreak | Event::HardBreak, Some((words, _))) => words.push(' '),
                (Event::End(TagEnd::Link), _) => {
                    let Some((words, url)) = open.take().filter(|(_, url)| seen.insert(url.clone())) else { continue };
                    let place = *places.entry(name).or_insert(groups.len());
                    let start = lines.len();
                    let is_new = place == groups.len();
                    let heading = if is_new { format!("\n## {}\n\n", quoted(name)) } else { String::new() };
                    let words = if words.trim().is_empty() { &url } else { &words };
                    if lines.push_all([&heading, "- ", &link(words, &url), "\n"]) {
                        groups.extend(is_new.then(Vec::new));
                        groups[place].push(start..lines.len());
                    }
                }
                _ => {}
            }
        }
    }
    let mut text: String = groups.into_iter().flatten().map(|line| &lines[line]).collect();
    if !text.is_empty() {
        text.remove(0);
    } else if meter.is_running() {
        text = if is_whole { "There are no links.\n" } else { "No link comes before the limit.\n" }.into();
    }
    Document::unparsed(text, 0)
}
