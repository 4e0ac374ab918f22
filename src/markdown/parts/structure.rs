//! Where Markdown can be cut. A real parser decides, since native Markdown may be written in any style.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Options, Parser, Tag};

use crate::markdown::urls::write_destination;

/// A text and the places where it may be cut.
pub(super) struct Pieces<'a> {
    text: &'a str,
    /// Where each piece starts, and then the text's end.
    starts: Vec<usize>,
    /// The pieces that are headings.
    headings: Vec<usize>,
    /// The pieces are lines of code, whose white space is theirs.
    is_code: bool,
}

/// A block, one level apart.
pub(super) enum Shape<'a> {
    List(Pieces<'a>),
    Item {
        marker: &'a str,
        inside: String,
    },
    Quote(String),
    /// Words, rows or lines, with what must stand around any run of them.
    Framed {
        open: &'a str,
        pieces: Pieces<'a>,
        close: &'a str,
        is_text: bool,
    },
}

impl<'a> Pieces<'a> {
    fn new(text: &'a str, cuts: impl Iterator<Item = usize>, is_code: bool) -> Self {
        let mut starts: Vec<_> = [0].into_iter().chain(cuts).chain([text.len()]).collect();
        starts.dedup();
        Self { text, starts, headings: Vec::new(), is_code }
    }

    pub(super) fn lines(text: &'a str) -> Self {
        Self::new(text, text.match_indices('\n').map(|(at, _)| at + 1), true)
    }

    /// A few characters each.
    pub(super) fn bits(text: &'a str) -> Self {
        Self::new(text, (0..text.len()).step_by(8).map(|at| text.floor_char_boundary(at)), true)
    }

    pub(super) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn join(&self, pieces: Range<usize>) -> &'a str {
        let text = &self.text[self.starts[pieces.start]..self.starts[pieces.end]];
        match text.strip_suffix('\n') {
            line if self.is_code => line.unwrap_or(text),
            // A hard break at a cut has nothing left to part.
            Some(line) if (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 => &line[..line.len() - 1],
            _ => text.trim_start_matches(['\r', '\n']).trim_ascii_end(),
        }
    }

    /// The end of the longest run from `start` of at most this many bytes.
    pub(super) fn within(&self, start: usize, bytes: usize) -> usize {
        self.starts.partition_point(|&at| at <= self.starts[start].saturating_add(bytes)) - 1
    }

    /// `end`, or the last heading that leaves the run at least half as long. No run ends with a heading.
    pub(super) fn best_cut(&self, start: usize, end: usize) -> usize {
        let mut headings = self.headings[..self.headings.partition_point(|&index| index <= end)].iter().rev();
        let is_near =
            |&&index: &&usize| index + 1 >= end || 2 * self.starts[index] >= self.starts[start] + self.starts[end];
        let mut cut = headings.next().filter(is_near).map_or(end, |&index| index);
        while headings.next().is_some_and(|&index| index + 1 == cut && index > start) {
            cut -= 1;
        }
        if cut > start { cut } else { end }
    }
}

/// Each event that is not an end, with its source and how many elements enclose it.
fn events(markdown: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>, usize)> {
    let mut depth = 0;
    Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).into_offset_iter().filter_map(
        move |(event, source)| {
            let around = depth;
            match event {
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            (depth >= around).then_some((event, source, around))
        },
    )
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

pub(super) fn blocks(markdown: &str) -> Pieces<'_> {
    let (markdown, mut headings, mut starts) = (markdown.trim_start_matches(['\r', '\n']), Vec::new(), Vec::new());
    for (event, source, _) in events(markdown).filter(|(.., depth)| *depth == 0) {
        headings.extend(matches!(event, Event::Start(Tag::Heading { .. })).then_some(starts.len()));
        starts.push(line_start(markdown, source.start));
    }
    Pieces { headings, ..Pieces::new(markdown, starts.into_iter().skip(1), false) }
}

pub(super) fn shape(block: &str) -> Option<Shape<'_>> {
    let mut events = events(block);
    let (Event::Start(tag), source, _) = events.next()? else { return None };
    let unprefixed = |strip: &dyn Fn(&str) -> usize| {
        block.split_inclusive('\n').map(|line| &line[strip(line)..]).collect::<String>()
    };
    let after_lines = |count: usize| block.split_inclusive('\n').take(count).map(str::len).sum();
    Some(match tag {
        // Link definitions follow it.
        _ if !block[source.end..].trim().is_empty() => Shape::List(Pieces::new(
            block,
            Pieces::lines(block).starts.into_iter().filter(|&at| at >= source.end),
            false,
        )),
        Tag::List(_) => {
            let starts = events.filter(|(.., depth)| *depth == 1).map(|(_, item, _)| line_start(block, item.start));
            let items = Pieces::new(block, starts, false);
            if items.len() > 1 {
                return Some(Shape::List(items));
            }
            let marker = block
                .get(..block.len() - block.trim_start().split_once(' ')?.1.len())
                .filter(|it| !it.contains('\n'))?;
            let indent = |line: &str| line.bytes().take(marker.len()).take_while(|&byte| byte == b' ').count();
            Shape::Item {
                marker,
                inside: unprefixed(&|line| if line.as_ptr() == block.as_ptr() { marker.len() } else { indent(line) }),
            }
        }
        Tag::BlockQuote(_) => Shape::Quote(unprefixed(&|line| {
            line.len()
                - line
                    .trim_start_matches(' ')
                    .strip_prefix('>')
                    .map_or(line, |rest| rest.strip_prefix(' ').unwrap_or(rest))
                    .len()
        })),
        Tag::Table(_) => {
            let (open, rows) = block.split_at(after_lines(2));
            Shape::Framed {
                open,
                pieces: Some(Pieces::lines(rows)).filter(|it| it.len() > 0)?,
                close: "",
                is_text: true,
            }
        }
        Tag::CodeBlock(CodeBlockKind::Fenced(_)) => {
            let (open, rest) = block.split_at(after_lines(1));
            let (code, close) = rest.split_at(rest.rfind('\n')?);
            let is_closed = close.trim().starts_with(open.trim().get(..3)?);
            Shape::Framed { open, pieces: is_closed.then(|| Pieces::lines(code))?, close, is_text: false }
        }
        Tag::CodeBlock(_) => Shape::Framed { open: "", pieces: Pieces::lines(block), close: "", is_text: false },
        Tag::Paragraph | Tag::Heading { .. } => words(block, events),
        _ => return None,
    })
}

/// A paragraph is cut between words and outside any markup, unless one mark covers all of it.
fn words<'a>(block: &'a str, events: impl Iterator<Item = (Event<'a>, Range<usize>, usize)>) -> Shape<'a> {
    let (mut frame, mut cuts, mut level) = (0, Vec::new(), 1);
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
            (frame, level) = (frame + width, level + 1);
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
    Shape::Framed {
        open: &block[..frame],
        pieces: Pieces::new(&block[frame..end], cuts.into_iter(), false),
        close: &block[end..],
        is_text: frame == 0,
    }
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

/// Reference links as inline ones, since their definitions would be in another part.
pub(super) fn with_inline_links(markdown: &str) -> Cow<'_, str> {
    if !markdown.contains("]:") {
        return markdown.into();
    }
    let mut labels = Vec::new();
    for (event, source, _) in events(markdown) {
        if let Event::Start(Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. }) = event {
            match link_type {
                LinkType::Reference => {
                    labels.extend(markdown[..source.end].rfind('[').map(|start| (start..source.end, dest_url)))
                }
                LinkType::Shortcut => labels.push((source.end..source.end, dest_url)),
                LinkType::Collapsed => {
                    let end = source.end + if markdown[..source.end].ends_with("[]") { 0 } else { 2 };
                    labels.push((end - 2..end, dest_url));
                }
                _ => {}
            }
        }
    }
    labels.sort_by_key(|(label, _)| label.start);
    let (mut inlined, mut done) = (String::new(), 0);
    for (label, target) in labels {
        inlined.extend([markdown.get(done..label.start).unwrap_or_default(), "("]);
        write_destination(&target, &mut inlined);
        inlined.push(')');
        done = label.end;
    }
    (inlined + markdown.get(done..).unwrap_or_default()).into()
}
