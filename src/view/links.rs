//! Every link of a document once, under the name of the region that holds it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};
use url::Position;

use super::Reader;
use super::text::{Definitions, link, quoted};
use crate::document::{BlockId, Document, Kind, may_parse};
use crate::meter::WORK_NOTICE;

/// For links outside every menu and region.
const OTHER_REGION: &str = "Content";
/// What listing a link costs on the meter, and each of its bytes.
const LINK_UNITS: usize = 96;
const BYTE_UNITS: usize = 6;

pub(crate) fn list(Reader { document, meter, url: page, .. }: Reader<'_>, blocks: Range<BlockId>) -> Document {
    let (definitions, mut regions) = (Definitions::of(document, meter), document.regions.iter().peekable());
    let (mut around, mut seen, mut is_cut) = (Vec::new(), HashSet::new(), false);
    // Each region's name and lines, in the order in which they were first met.
    let (mut groups, mut places) = (Vec::<(String, String)>::new(), HashMap::new());
    // The list is read apart from its page, so a link to a place on the page gets the page's address back.
    let page = page
        .map(|page| [&page[..Position::BeforeUsername], &page[Position::BeforeHost..Position::AfterQuery]].concat());
    for id in blocks {
        let kind = document.blocks()[id].kind;
        let may_link = document.source(id..id + 1).contains(['[', '<']);
        if !may_link || kind.is_code() || kind == Kind::Definitions {
            continue;
        }
        while let Some(region) = regions.next_if(|region| region.blocks.start <= id) {
            around.push(region);
        }
        while around.pop_if(|region| region.blocks.end <= id).is_some() {}
        let name = around.last().map_or(OTHER_REGION, |region| &region.name);
        let name = &name[..name.floor_char_boundary(512)];
        let markdown = document.bare(id..id + 1);
        is_cut = !may_parse(&markdown, meter);
        if is_cut {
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
                    let is_affordable = meter.charge(LINK_UNITS + BYTE_UNITS * (start.len() + dest_url.len()));
                    open = is_affordable.then(|| (String::new(), [start, &dest_url].concat()));
                }
                (Event::Text(text) | Event::Code(text), Some((words, _))) => words.push_str(&text),
                (Event::SoftBreak | Event::HardBreak, Some((words, _))) => words.push(' '),
                (Event::End(TagEnd::Link), _) => {
                    let Some((words, url)) = open.take().filter(|(_, url)| seen.insert(url.clone())) else { continue };
                    let place = *places.entry(name).or_insert(groups.len());
                    groups.extend((place == groups.len()).then(|| (quoted(name), String::new())));
                    let words = if words.trim().is_empty() { &url } else { &words };
                    groups[place].1.extend(["- ", &link(words, &url), "\n"]);
                }
                _ => {}
            }
        }
    }
    let mut pieces: Vec<_> = groups.iter().map(|(name, lines)| format!("## {name}\n\n{lines}")).collect();
    if is_cut || !meter.is_running() {
        pieces.push(format!("{WORK_NOTICE}\n"));
    } else if pieces.is_empty() {
        pieces.push("There are no links.\n".into());
    }
    Document::unparsed(pieces.join("\n"), 0)
}
