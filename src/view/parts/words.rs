//! Where a paragraph can be cut. A document does not record what is inside a line, so here a parser reads it.

use pulldown_cmark::{Event, Tag};

use super::pieces::Pieces;
use crate::base::meter::Meter;
use crate::markdown::document::{events, may_parse};

/// A paragraph is cut between words and outside any markup, unless one mark covers all of it. Gives what must
/// stand before and after each run of its words, and the words.
pub(super) fn split<'a>(block: &'a str, meter: &Meter) -> Option<([&'a str; 2], Pieces<'a>)> {
    let mut events = may_parse(block, meter).then(|| events(block))?;
    let (Event::Start(Tag::Paragraph | Tag::Heading { .. }), ..) = events.next()? else { return None };
    let mut frame = 0;
    let mut cuts = Vec::new();
    let mut level = 1;
    for (event, source, depth) in events {
        let width = match event {
            Event::Start(Tag::Strong | Tag::Strikethrough)
                if !block[source.start..].starts_with('~') || block[source.start..].starts_with("~~") =>
            {
                2
            }
            Event::Start(Tag::Emphasis) => 1,
            _ => 0,
        };
        if width > 0 && source == (frame..block.len() - frame) {
            frame += width;
            level += 1;
        } else if depth == level && matches!(event, Event::Text(_)) {
            let inside = block[source.clone()].char_indices().map(|(at, _)| source.start + at);
            cuts.extend(inside.filter(|&at| at > frame && starts_word(block, at)).map(|at| at - frame));
        } else if depth == level
            && source.start > frame
            && block[..source.start].ends_with([' ', '\n'])
            && matches!(event, Event::Start(_) | Event::Code(_))
        {
            cuts.extend((!block[source.start..].starts_with("```")).then_some(source.start - frame));
        }
    }
    let end = block.len() - frame;
    Some(([&block[..frame], &block[end..]], Pieces::words(&block[frame..end], cuts.into_iter())))
}

/// Whether a line may start here without becoming a list item or some other block.
fn starts_word(text: &str, at: usize) -> bool {
    let (before, after) = text.split_at(at);
    let is_spaced = before.ends_with([' ', '\n'])
        || (before.ends_with(|it: char| it >= '\u{e00}') && !after.as_bytes()[0].is_ascii());
    is_spaced
        && after.starts_with(char::is_alphanumeric)
        && !(after.as_bytes()[0].is_ascii_digit()
            && after.trim_start_matches(|it: char| it.is_ascii_digit()).starts_with(['.', ')']))
}
