//! What stands around the pieces of a block that was taken apart.

use crate::markdown::longest_run;

#[derive(Clone)]
pub(super) enum Frame {
    Quote,
    /// A list item's marker goes with its first piece, and the rest follows as blocks of its own.
    Item(Option<String>),
    /// A table's header, a code block's fences, or the marks around a whole paragraph.
    Around(String, String),
    /// A fence that is longer than any inside the piece.
    Fence,
}

/// The open frames, the outermost first, each with the tokens that it and those outside it add to a piece.
#[derive(Default)]
pub(super) struct Frames(pub(super) Vec<(Frame, usize)>);

impl Frames {
    pub(super) fn depth(&self) -> usize {
        self.0.len()
    }

    /// An estimate, which only guides guesses.
    pub(super) fn tokens(&self) -> usize {
        self.0.last().map_or(0, |&(_, tokens)| tokens)
    }

    pub(super) fn push(&mut self, frame: Frame, count: &dyn Fn(&str) -> usize) {
        let tokens = self.tokens() + count(&frame.around(String::new()));
        self.0.push((frame, tokens));
    }

    pub(super) fn around(&self, piece: &str) -> String {
        self.0.iter().rfold(piece.to_owned(), |piece, (frame, _)| frame.around(piece))
    }

    /// Records that a piece was placed, and took the items' markers with it.
    pub(super) fn spend_markers(&mut self) {
        for (frame, _) in &mut self.0 {
            if let Frame::Item(marker) = frame {
                *marker = None;
            }
        }
    }
}

impl Frame {
    fn around(&self, piece: String) -> String {
        match self {
            Self::Quote => prefixed(&piece, "> ", "> "),
            Self::Item(Some(marker)) => prefixed(&piece, marker, &" ".repeat(marker.len())),
            Self::Item(None) => piece,
            Self::Around(open, close) => [open, &*piece, close].concat(),
            Self::Fence => {
                let fence = "`".repeat(longest_run(&piece, b'`').max(2) + 1);
                format!("{fence}\n{piece}\n{fence}")
            }
        }
    }
}

fn prefixed(text: &str, first: &str, others: &str) -> String {
    let mut out = String::with_capacity(text.len() + first.len());
    for (index, line) in text.split('\n').enumerate() {
        let (gap, prefix) = if index == 0 { ("", first) } else { ("\n", others) };
        out.extend([gap, if line.is_empty() { prefix.trim_end() } else { prefix }, line]);
    }
    out
}
