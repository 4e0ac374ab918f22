//! A page in parts, for readers with a token budget.

use super::{Converter, Markdown};
use crate::base::meter::{Allowance, Capped, Meter};
use crate::view::parts::{Cut, Plan};

/// No page that needs cutting fits a smaller budget, whatever its address.
#[cfg(any(feature = "cli", feature = "filter"))]
pub(crate) const MIN_BUDGET: usize = crate::view::parts::MIN_ROOM;

/// One part of a page, from [`Markdown::part`].
#[derive(Clone, Debug)]
pub struct Part {
    text: Capped<String>,
    tokens: usize,
    has_next: bool,
}

/// Why there is no such [`Part`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PartError {
    /// The budget cannot hold the link to the next part and some content.
    #[error("a budget of {budget} tokens is too small: a part of this page needs at least {needed}")]
    #[non_exhaustive]
    BudgetTooSmall {
        /// The budget given.
        budget: usize,
        /// The smallest that would do.
        needed: usize,
    },
    /// The number is zero, or past the last part.
    #[error("there is no part {number}: at this budget the parts are 1 to {parts}")]
    #[non_exhaustive]
    NoSuchPart {
        /// The number given.
        number: usize,
        /// How many parts there are.
        parts: usize,
    },
}

impl Markdown {
    /// Part `number`, from 1, of this page cut to at most `budget` tokens each.
    ///
    /// Cuts fall between blocks, and before a heading where possible. A block too large for one part is
    /// split into valid Markdown. The first part has the front matter, and each but the last ends with
    /// a link to `next_url` of the next number. A page that fits is one part, unchanged.
    ///
    /// ```
    /// let page = markgate::convert(&"<p>Water the beds in the evening.</p>".repeat(50));
    ///
    /// let part = page.part(100, 1, |number| format!("?page={number}"))?;
    /// assert!(part.tokens() <= 100 && part.has_next());
    /// assert!(part.as_str().ends_with("[Next part](?page=2)\n"));
    /// # Ok::<(), markgate::PartError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the budget is too small or the part does not exist.
    pub fn part(&self, budget: usize, number: usize, next_url: impl Fn(usize) -> String) -> Result<Part, PartError> {
        self.cut(budget, number, &next_url, false)
    }

    /// With `announces`, the first of several parts says so near its top.
    #[expect(clippy::disallowed_methods, reason = "cutting is the last stage of an answer")]
    pub(super) fn cut(
        &self,
        budget: usize,
        number: usize,
        url: &dyn Fn(usize) -> String,
        announces: bool,
    ) -> Result<Part, PartError> {
        if self.tokens() <= budget {
            let whole = || Part::new(&self.converter, self.allowance(), self.as_str().to_owned(), self.tokens(), false);
            return (number == 1).then(whole).ok_or(PartError::NoSuchPart { number, parts: 1 });
        }
        let count = |text: &str| self.converter.count_tokens(text);
        let meter = &self.allowance().meter();
        match (Plan { budget, count: &count, url, announces, meter }).part(self.document(), number) {
            Cut::Part { text, has_next } => {
                let tokens = count(&text);
                Ok(Part::new(&self.converter, self.allowance(), text, tokens, has_next))
            }
            Cut::NoSuchPart(parts) => Err(PartError::NoSuchPart { number, parts }),
            Cut::TooSmall(needed) => Err(PartError::BudgetTooSmall { budget, needed: needed.min(self.tokens()) }),
        }
    }

    /// The content of every part that [`cut`](Self::cut) gives when it announces them.
    pub(super) fn parts(&self, budget: usize, url: &dyn Fn(usize) -> String, meter: &Meter) -> Vec<String> {
        if self.tokens() <= budget {
            return vec![self.body().to_owned()];
        }
        Plan { budget, count: &|text| self.converter.count_tokens(text), url, announces: true, meter }
            .contents(self.document())
    }

    /// The whole page as its only part.
    #[cfg(any(feature = "cli", feature = "filter"))]
    pub(crate) fn into_part(self) -> Part {
        let converter = self.converter.clone();
        let allowance = self.allowance();
        let tokens = self.tokens();
        Part::new(&converter, allowance, self.into_string(), tokens, false)
    }
}

impl Part {
    fn new(converter: &Converter, allowance: Allowance, text: String, tokens: usize, has_next: bool) -> Self {
        match allowance.admit(text) {
            Ok(text) => Self { text, tokens, has_next },
            Err(text) => {
                let text = allowance.cut(text);
                Self { tokens: converter.count_tokens(&text), text, has_next }
            }
        }
    }

    #[cfg(any(feature = "cli", feature = "filter"))]
    pub(crate) fn into_capped(self) -> Capped<String> {
        self.text
    }

    /// The Markdown.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The Markdown, without a copy.
    pub fn into_string(self) -> String {
        self.text.into_inner()
    }

    /// Its token count, the link included.
    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// Whether another part follows.
    pub fn has_next(&self) -> bool {
        self.has_next
    }
}
