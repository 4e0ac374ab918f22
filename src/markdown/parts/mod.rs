//! Cutting Markdown into parts that each fit a token budget and are valid on their own.
//!
//! Whole blocks fill a part while they fit. A block too large for any part is taken apart one level
//! (a list into items, a table into rows, a paragraph into words), and its frame is repeated
//! around each piece. What cannot be taken apart further is given verbatim, in fences.

mod structure;

use std::cell::{Cell, RefCell};

use super::inline::longest_run;
use super::urls::write_destination;
use structure::{Pieces, Shape};

/// The least room that a part must have beside its link: a fence and a few characters.
pub(crate) const MIN_ROOM: usize = 24;
/// How many levels a block is taken apart. Each level reads its text once more.
const MAX_LEVELS: usize = 8;

/// The parser keeps a node for each line and each sign that may be markup. Beyond this many, it is not used.
const MAX_MARKUP_BYTES: usize = 1_000_000;

/// Writes a piece in the frames of the blocks that it was cut from.
type Frame<'a> = &'a dyn Fn(&str) -> String;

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

pub(crate) struct Splitter<'a> {
    budget: usize,
    wanted: usize,
    count: &'a dyn Fn(&str) -> usize,
    next_url: &'a dyn Fn(usize) -> String,
    /// The number and the text of the part being filled.
    number: Cell<usize>,
    text: RefCell<String>,
    /// How many pieces have been placed.
    placed: Cell<usize>,
    /// The density last measured, which guides the next guess.
    bytes_per_token: Cell<f32>,
}

impl<'a> Splitter<'a> {
    pub(crate) fn new(
        budget: usize,
        wanted: usize,
        count: &'a dyn Fn(&str) -> usize,
        next_url: &'a dyn Fn(usize) -> String,
    ) -> Self {
        let (number, text, placed) = (Cell::new(1), RefCell::default(), Cell::new(0));
        Self { budget, wanted, count, next_url, number, text, placed, bytes_per_token: Cell::new(4.0) }
    }

    pub(crate) fn cut(self, front_matter: &str, body: &str) -> Cut {
        // Later parts have longer numbers in their links.
        let needed = (self.count)(&self.link(999_999)) + MIN_ROOM;
        if self.budget < needed {
            return Cut::TooSmall(needed);
        }
        let front_matter = front_matter.trim_end();
        let start = || match front_matter {
            "" => Ok(()),
            _ if self.fits("", front_matter) => {
                self.place(front_matter);
                Ok(())
            }
            _ => self.verbatim(front_matter, &str::to_owned),
        };
        let rest = |()| match body.bytes().filter(|&byte| b"\n*_~`[]<>&!\\|".contains(&byte)).count() {
            ..=MAX_MARKUP_BYTES => self.blocks(&structure::with_inline_links(body), &str::to_owned, 0),
            _ => self.verbatim(body.trim_end(), &str::to_owned),
        };
        match start().and_then(rest) {
            Err(cut) => cut,
            Ok(()) if self.number.get() == self.wanted => Cut::Part { text: self.text.take() + "\n", has_next: false },
            Ok(()) => Cut::NoSuchPart(self.number.get()),
        }
    }

    fn link(&self, number: usize) -> String {
        let mut link = String::from("\n\n[Next part](");
        write_destination(&(self.next_url)(number), &mut link);
        link + ")\n"
    }

    /// The tokens of this part if `piece` followed `text` and ended it.
    fn cost(&self, text: &str, piece: &str) -> usize {
        (self.count)(
            &[text, if text.is_empty() { "" } else { "\n\n" }, piece, &self.link(self.number.get() + 1)].concat(),
        )
    }

    fn fits(&self, text: &str, piece: &str) -> bool {
        // Counting is the dear step, and no text worth keeping whole has 32 bytes to a token.
        piece.len() / 32 <= self.budget && self.cost(text, piece) <= self.budget
    }

    fn place(&self, piece: &str) {
        let mut text = self.text.borrow_mut();
        // At the top of a later part, a rule of dashes would open front matter.
        let is_rule = text.is_empty() && self.number.get() > 1 && piece.starts_with("---\n");
        let gap = if text.is_empty() { "" } else { "\n\n" };
        text.extend(if is_rule { ["***", &piece[3..]] } else { [gap, piece] });
        self.placed.set(self.placed.get() + 1);
    }

    /// Ends the part. If it is the one wanted, that ends all work.
    fn turn(&self) -> Result<(), Cut> {
        let (text, number) = (self.text.take(), self.number.replace(self.number.get() + 1));
        if number == self.wanted {
            Err(Cut::Part { text: text + &self.link(number + 1), has_next: true })
        } else {
            Ok(())
        }
    }

    /// Places all of `pieces`, and hands each that is too large for any part to `take_apart`.
    fn fill(
        &self,
        pieces: &Pieces<'_>,
        frame: Frame<'_>,
        take_apart: &dyn Fn(&str) -> Result<(), Cut>,
    ) -> Result<(), Cut> {
        let fits_alone = |index: usize| index < pieces.len() && self.fits("", &frame(pieces.join(index..index + 1)));
        let mut start = 0;
        while start < pieces.len() {
            let end = self.reach(pieces, start, frame);
            let turns = fits_alone(end);
            let end = if turns { pieces.best_cut(start, end) } else { end };
            if end > start {
                self.place(&frame(pieces.join(start..end)));
            }
            start = end;
            if turns && !self.text.borrow().is_empty() {
                self.turn()?;
            } else if start < pieces.len() {
                take_apart(pieces.join(start..start + 1))?;
                start += 1;
            }
        }
        Ok(())
    }

    /// The end of a run of pieces from `start` that fits in this part and nearly fills it.
    fn reach(&self, pieces: &Pieces<'_>, start: usize, frame: Frame<'_>) -> usize {
        let text = self.text.borrow();
        let used = self.cost(&text, &frame(""));
        let room = self.budget.saturating_sub(used) as f32;
        // `good` fits and `bad` does not.
        let (mut good, mut bad) = (start, pieces.len() + 1);
        for attempt in 0.. {
            let guess = match attempt {
                0..3 => pieces.within(start, (room * self.bytes_per_token.get() * 0.97) as usize),
                _ if good > start => break,
                _ => (good + bad) / 2,
            };
            if good + 1 >= bad {
                break;
            }
            let (end, run) = (guess.clamp(good + 1, bad - 1), |end| pieces.join(start..end));
            let cost = if run(end).len() / 32 > self.budget { usize::MAX } else { self.cost(&text, &frame(run(end))) };
            if cost != usize::MAX {
                self.bytes_per_token.set(run(end).len() as f32 / cost.saturating_sub(used).max(1) as f32);
            }
            if cost > self.budget {
                bad = end;
            } else if (self.budget - cost) as f32 * 10.0 < room {
                return end;
            } else {
                good = end;
            }
        }
        good
    }

    fn blocks(&self, markdown: &str, frame: Frame<'_>, level: usize) -> Result<(), Cut> {
        self.fill(&structure::blocks(markdown), frame, &|block| self.block(block, frame, level))
    }

    fn block(&self, block: &str, frame: Frame<'_>, level: usize) -> Result<(), Cut> {
        let verbatim = |piece: &str| self.verbatim(piece, frame);
        match structure::shape(block).filter(|_| level < MAX_LEVELS) {
            Some(Shape::List(items)) => self.fill(&items, frame, &|item| self.block(item, frame, level + 1)),
            Some(Shape::Item { marker, inside }) => {
                // The marker goes with the first piece, and the rest follows as blocks of its own.
                let (before, indent) = (self.placed.get(), format!("\n{:1$}", "", marker.len()));
                let marked = |piece: &str| {
                    marker.to_owned() + &piece.replace('\n', &indent).replace(&format!("{indent}\n"), "\n\n")
                };
                self.blocks(
                    &inside,
                    &|piece| if self.placed.get() == before { frame(&marked(piece)) } else { frame(piece) },
                    level + 1,
                )
            }
            Some(Shape::Quote(inside)) => {
                let quote = |line: &str| if line.is_empty() { ">".to_owned() } else { format!("> {line}") };
                self.blocks(
                    &inside,
                    &|piece| frame(&piece.split('\n').map(quote).collect::<Vec<_>>().join("\n")),
                    level + 1,
                )
            }
            Some(Shape::Framed { open, pieces, close, is_text }) => {
                let framed = |piece: &str| frame(&[open, piece, close].concat());
                let is_whole = pieces.len() == 1 && open.is_empty();
                if is_whole || !self.leaves_room(&framed) {
                    return verbatim(block);
                }
                let before = self.placed.get();
                self.fill(&pieces, &framed, &|piece| {
                    // A row too large to share a part with its table's header must not leave the header unwritten.
                    if is_text && !open.is_empty() && self.placed.get() == before {
                        self.blocks(open, frame, MAX_LEVELS)?;
                    }

                    if is_text { self.block(piece, frame, level + 1) } else { verbatim(piece) }
                })
            }
            None => verbatim(block),
        }
    }

    fn leaves_room(&self, frame: Frame<'_>) -> bool {
        self.cost("", &frame("```\nx\n```")) + MIN_ROOM / 3 <= self.budget
    }

    fn verbatim(&self, text: &str, frame: Frame<'_>) -> Result<(), Cut> {
        let frame = if self.leaves_room(frame) { frame } else { &str::to_owned };
        let fenced = |piece: &str| {
            let fence = "`".repeat(longest_run(piece, b'`').max(2) + 1);
            frame(&format!("{fence}\n{piece}\n{fence}"))
        };
        let too_small = |_: &str| Err(Cut::TooSmall(self.budget + MIN_ROOM));
        self.fill(&Pieces::lines(text), &fenced, &|line| self.fill(&Pieces::bits(line), &fenced, &too_small))
    }
}
