//! The failures of cutting.

/// Why there is no such [`Part`](crate::Part).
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
