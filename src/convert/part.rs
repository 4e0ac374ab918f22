//! A page in parts, for readers with a token budget.

use super::output::Markdown;
use crate::base::meter::{Capped, Meter};
use crate::view::parts::{PartError, Plan};

/// One part of a page, from [`Markdown::part`].
#[derive(Clone, Debug)]
pub struct Part {
    text: Capped,
    tokens: usize,
    has_next: bool,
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
            let whole = || self.capped(self.as_str().to_owned(), self.tokens(), false);
            return (number == 1).then(whole).ok_or(PartError::NoSuchPart { number, parts: 1 });
        }
        let count = &|text: &str| self.converter.count_tokens(text);
        let plan = Plan { budget, count, url, announces, meter: &self.text.allowance.meter() };
        let (text, has_next) = plan.part(&self.text.document, self.tokens(), number)?;
        let tokens = count(&text);
        Ok(self.capped(text, tokens, has_next))
    }

    /// The content of every part that [`cut`](Self::cut) gives when it announces them.
    pub(super) fn parts(&self, budget: usize, url: &dyn Fn(usize) -> String, meter: &Meter) -> Vec<String> {
        if self.tokens() <= budget {
            return vec![self.body().to_owned()];
        }
        Plan { budget, count: &|text| self.converter.count_tokens(text), url, announces: true, meter }
            .contents(&self.text.document)
    }

    fn capped(&self, text: String, tokens: usize, has_next: bool) -> Part {
        match self.text.allowance.admit(text) {
            Ok(text) => Part { text, tokens, has_next },
            Err(text) => {
                let text = self.text.allowance.cut(text);
                Part { tokens: self.converter.count_tokens(text.as_str()), text, has_next }
            }
        }
    }
}

impl Part {
    /// The Markdown.
    pub fn as_str(&self) -> &str {
        self.text.as_str()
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
