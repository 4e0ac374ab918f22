//! Cutting a document into parts that each fit a token budget and are valid on their own.
//!
//! Whole blocks fill a part while they fit. A block too large for any part is taken apart one level
//! (a list into items, a table into rows, a paragraph into words), and its frame is repeated
//! around each piece. What cannot be taken apart further is given verbatim, in fences.
//!
//! Each piece ends with a blank line, across which no token reaches. So a part's tokens are the sum of its pieces', and
//! neither the text so far nor the closing link is ever counted again.

mod frames;
mod pieces;
mod references;
mod words;

use std::ops::Range;

use crate::document::{BlockId, Document, Kind};
use crate::markdown::write_destination;
use frames::{Frame, Frames};
use pieces::Pieces;

/// The least room that a part must have beside its link: a fence and a few characters.
pub(crate) const MIN_ROOM: usize = 24;
/// Counting is the dear step, and no text worth keeping whole has more bytes to a token than this.
const MAX_BYTES_PER_TOKEN: usize = 32;
/// How many lists, items and quotes deep a block is taken apart.
const MAX_LEVELS: usize = 8;
/// Room is kept for a link to the part with this number.
const LARGEST_NUMBER: usize = 999_999;

pub(crate) enum Cut {
    Part {
        text: String,
        has_next: bool,
    },
    /// There are only this many.
    NoSuchPart(usize),
    /// The smallest budget that would do.
    TooSmall(usize),
}

/// An error ends the work: the part that was wanted is complete, or there can be none.
type Progress = Result<(), Cut>;

/// Part `wanted`, from 1.
pub(crate) fn cut(
    document: &Document,
    budget: usize,
    wanted: usize,
    count: &dyn Fn(&str) -> usize,
    next_url: &dyn Fn(usize) -> String,
) -> Cut {
    let link = |number| {
        let mut link = String::from("[Next part](");
        write_destination(&next_url(number), &mut link);
        link + ")\n"
    };
    let link_tokens = count(&link(LARGEST_NUMBER));
    // One more is for the blank line before the link.
    let needed = link_tokens + 1 + MIN_ROOM;
    if budget < needed {
        return Cut::TooSmall(needed);
    }
    let inlined = references::inlined(document);
    let mut splitter = Splitter {
        document: inlined.as_ref().unwrap_or(document),
        count,
        budget,
        room: budget - link_tokens,
        wanted,
        number: 1,
        used: 0,
        text: String::new(),
        frames: Frames::default(),
        bytes_per_token: 4.0,
    };
    match splitter.all(document.front_matter().trim_end()) {
        Err(Cut::Part { text, .. }) => Cut::Part { text: text + &link(wanted + 1), has_next: true },
        Err(cut) => cut,
        Ok(()) if splitter.number == wanted => {
            splitter.text.pop();
            Cut::Part { text: splitter.text, has_next: false }
        }
        Ok(()) => Cut::NoSuchPart(splitter.number),
    }
}

struct Splitter<'a> {
    document: &'a Document,
    count: &'a dyn Fn(&str) -> usize,
    budget: usize,
    /// The tokens that a part has for its pieces.
    room: usize,
    wanted: usize,
    /// The part being filled, and the tokens in it.
    number: usize,
    used: usize,
    /// Only the wanted part's is kept.
    text: String,
    frames: Frames,
    /// The density last measured, which guides the next guess.
    bytes_per_token: f32,
}

/// A run of pieces as it would be written.
struct Draft {
    end: usize,
    text: String,
    tokens: usize,
}

impl Splitter<'_> {
    fn all(&mut self, front_matter: &str) -> Progress {
        self.fill(&Pieces::one(front_matter), &|splitter, _| splitter.verbatim(front_matter))?;
        self.blocks(0..self.document.blocks().len(), 0)
    }

    /// `None` for a run that is plainly too large for `room`.
    fn draft(&self, pieces: &Pieces<'_>, run: Range<usize>, room: usize) -> Option<Draft> {
        let known = pieces.tokens(run.clone(), self.count);
        if pieces.source(run.clone()).len() / MAX_BYTES_PER_TOKEN > room || known.is_some_and(|known| known > room) {
            return None;
        }
        let mut text = self.frames.around(&pieces.join(run.clone()));
        text.push_str("\n\n");
        // At the top of a later part, a rule of dashes would open front matter.
        if self.used == 0 && self.number > 1 && text.starts_with("---\n") {
            text.replace_range(..3, "***");
        }
        let tokens = known.filter(|_| text == pieces.source(run.clone())).unwrap_or_else(|| (self.count)(&text));
        Some(Draft { end: run.end, text, tokens })
    }

    fn place(&mut self, draft: Draft) {
        if self.number == self.wanted {
            self.text.push_str(&draft.text);
        }
        // Even with a counter that finds no token in it, the part is no longer empty.
        self.used += draft.tokens.max(1);
        self.frames.spend_markers();
    }

    /// Ends the part.
    fn turn(&mut self) -> Progress {
        if self.number == self.wanted {
            return Err(Cut::Part { text: std::mem::take(&mut self.text), has_next: true });
        }
        (self.number, self.used) = (self.number + 1, 0);
        Ok(())
    }

    /// Places all of `pieces`, and hands the index of each that is too large for any part to `take_apart`.
    fn fill(&mut self, pieces: &Pieces<'_>, take_apart: &dyn Fn(&mut Self, usize) -> Progress) -> Progress {
        let mut start = 0;
        while start < pieces.len() {
            let mut draft = self.reach(pieces, start);
            let end = draft.as_ref().map_or(start, |draft| draft.end);
            // If the next piece fits a part of its own, it starts one. If not, its start fills the rest of this.
            let is_stuck = end == start && self.used == 0;
            let turns = end < pieces.len() && !is_stuck && self.fits_alone(pieces, end);
            let cut = if turns { pieces.best_cut(start, end) } else { end };
            if cut < end {
                draft = self.fitting(pieces, start..cut).or(draft);
            }
            if let Some(draft) = draft {
                start = draft.end;
                self.place(draft);
            }
            if turns {
                self.turn()?;
            } else if start < pieces.len() {
                take_apart(self, start)?;
                start += 1;
            }
        }
        Ok(())
    }

    fn fitting(&self, pieces: &Pieces<'_>, run: Range<usize>) -> Option<Draft> {
        let room = self.room.saturating_sub(self.used);
        self.draft(pieces, run, room).filter(|draft| draft.tokens <= room)
    }

    /// Whether a piece would fit an empty part, near enough: one that then does not is taken apart there.
    fn fits_alone(&self, pieces: &Pieces<'_>, index: usize) -> bool {
        let piece = index..index + 1;
        let drafted = || self.draft(pieces, piece.clone(), self.room).map(|draft| draft.tokens);
        pieces.tokens(piece.clone(), self.count).or_else(drafted).is_some_and(|tokens| tokens <= self.room)
    }

    /// A run of pieces from `start` that fits in this part and nearly fills it.
    fn reach(&mut self, pieces: &Pieces<'_>, start: usize) -> Option<Draft> {
        let room = self.room.saturating_sub(self.used);
        let free = room.checked_sub(self.frames.tokens()).filter(|&free| free > 0)?;
        // `best` fits, and a run up to `bad` does not.
        let (mut best, mut bad): (Option<Draft>, _) = (None, pieces.len() + 1);
        for attempt in 0.. {
            let good = best.as_ref().map_or(start, |draft| draft.end);
            let guess = match attempt {
                _ if good + 1 >= bad => break,
                0 if pieces.are_counted() => pieces.within_tokens(start, free, self.count),
                _ if pieces.are_counted() && good > start => break,
                0..3 => pieces.within_bytes(start, (free as f32 * self.bytes_per_token * 0.94) as usize),
                _ if good > start => break,
                _ => (good + bad) / 2,
            };
            let end = guess.clamp(good + 1, bad - 1);
            let draft = self.draft(pieces, start..end, room);
            if let Some(draft) = &draft {
                let own_tokens = draft.tokens.saturating_sub(self.frames.tokens()).max(1);
                self.bytes_per_token = pieces.source(start..end).len() as f32 / own_tokens as f32;
            }
            match draft.filter(|draft| draft.tokens <= room) {
                Some(draft) if (room - draft.tokens) * 5 < free => return Some(draft),
                Some(draft) => best = Some(draft),
                None => bad = end,
            }
        }
        best
    }

    fn blocks(&mut self, run: Range<BlockId>, level: usize) -> Progress {
        let pieces = Pieces::blocks(self.document, run);
        self.fill(&pieces, &|splitter, index| splitter.block(pieces.block(index), level))
    }

    fn block(&mut self, id: BlockId, level: usize) -> Progress {
        let document = self.document;
        let (whole, kind) = (document.whole(id), document.blocks()[id].kind);
        if whole.len() > 1 && level < MAX_LEVELS {
            let inside = |splitter: &mut Self| splitter.blocks(id + 1..whole.end, level + 1);
            return match kind {
                Kind::Quote => self.within(Frame::Quote, inside),
                Kind::Item => self.within(Frame::Item(Some(document.marker(id).into())), inside),
                _ => inside(self),
            };
        }
        let text = &*document.bare(whole);
        let after_lines = |count: usize| text.split_inclusive('\n').take(count).map(str::len).sum();
        match kind {
            Kind::Paragraph | Kind::Heading(_) => self.words(text),
            Kind::Table => self.rows(text, after_lines(2)),
            Kind::Fenced => {
                let (open, rest) = text.split_at(after_lines(1));
                let (code, close) = rest.split_at(rest.rfind('\n').unwrap_or_default());
                let is_closed = open.trim().get(..3).is_some_and(|fence| close.trim().starts_with(fence));
                if is_closed { self.framed(text, [open, close], &Pieces::lines(code)) } else { self.verbatim(text) }
            }
            Kind::Indented | Kind::Definitions => self.framed(text, ["", ""], &Pieces::lines(text)),
            _ => self.verbatim(text),
        }
    }

    fn words(&mut self, text: &str) -> Progress {
        match words::split(text) {
            Some((around, pieces)) => self.framed(text, around, &pieces),
            None => self.verbatim(text),
        }
    }

    fn rows(&mut self, table: &str, header_bytes: usize) -> Progress {
        let (header, rows) = table.split_at(header_bytes);
        let (rows, frame) = (Pieces::lines(rows), Frame::Around(header.into(), String::new()));
        if rows.len() == 0 || !self.leaves_room(&frame) {
            return self.verbatim(table);
        }
        let take_apart = |splitter: &mut Self, index: usize| {
            splitter.outside(|splitter| {
                // A row too large to share a part with its table's header must not leave the header unwritten.
                if index == 0 {
                    splitter.fill(&Pieces::one(header.trim_end()), &|splitter, _| splitter.verbatim(header))?;
                }
                let row = &*rows.join(index..index + 1);
                splitter.fill(&Pieces::one(row), &|splitter, _| splitter.words(row))
            })
        };
        self.within(frame, |splitter| splitter.fill(&rows, &take_apart))
    }

    /// Places the pieces of `whole`, with the same text before and after each run of them.
    fn framed(&mut self, whole: &str, [open, close]: [&str; 2], pieces: &Pieces<'_>) -> Progress {
        let frame = Frame::Around(open.into(), close.into());
        if pieces.len() <= 1 || !self.leaves_room(&frame) {
            return self.verbatim(whole);
        }
        let take_apart = |splitter: &mut Self, index: usize| {
            splitter.outside(|splitter| splitter.verbatim(&pieces.join(index..index + 1)))
        };
        self.within(frame, |splitter| splitter.fill(pieces, &take_apart))
    }

    fn verbatim(&mut self, text: &str) -> Progress {
        if !self.frames.is_empty() && !self.leaves_room(&Frame::Fence) {
            let frames = std::mem::take(&mut self.frames);
            let progress = self.verbatim(text);
            self.frames = frames;
            return progress;
        }
        let lines = Pieces::lines(text);
        let too_small = |splitter: &mut Self, _| Err(Cut::TooSmall(splitter.budget + MIN_ROOM));
        let take_apart =
            |splitter: &mut Self, index: usize| splitter.fill(&Pieces::bits(&lines.join(index..index + 1)), &too_small);
        self.within(Frame::Fence, |splitter| splitter.fill(&lines, &take_apart))
    }

    /// Every part repeats its frames, so they may take half of it at most. That bounds the number of parts.
    fn leaves_room(&mut self, frame: &Frame) -> bool {
        self.frames.push(frame.clone(), self.count);
        let tokens = self.frames.tokens();
        self.frames.pop();
        2 * tokens <= self.room
    }

    fn within(&mut self, frame: Frame, place: impl FnOnce(&mut Self) -> Progress) -> Progress {
        self.frames.push(frame, self.count);
        place(self)?;
        self.frames.pop();
        Ok(())
    }

    /// Runs `place` without the innermost frame.
    fn outside(&mut self, place: impl FnOnce(&mut Self) -> Progress) -> Progress {
        let innermost = self.frames.pop();
        place(self)?;
        self.frames.restore(innermost);
        Ok(())
    }
}
