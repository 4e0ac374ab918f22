//! The errors that markgate gives in place of Markdown.

use std::fmt::Display;

use crate::view::{PartError, ViewError};

/// Why a request for a part, a view or an index gets none.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub status: u16,
    /// One line of ASCII. It never repeats the client's text.
    reason: String,
}

impl Refusal {
    pub fn new(status: u16, reason: impl Display) -> Self {
        Self { status, reason: reason.to_string() }
    }

    /// It names the status too, for where another has already been sent.
    pub fn body(&self) -> String {
        format!("Error {}: {}\n", self.status, self.reason)
    }
}

impl From<PartError> for Refusal {
    fn from(error: PartError) -> Self {
        Self::new(if matches!(error, PartError::NoSuchPart { .. }) { 404 } else { 400 }, error)
    }
}

impl From<ViewError> for Refusal {
    fn from(error: ViewError) -> Self {
        Self::new(if error == ViewError::UrlTooLong { 414 } else { 400 }, error)
    }
}
