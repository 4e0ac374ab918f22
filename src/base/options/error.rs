//! Why options were refused.

/// An option that cannot be used. The message names its place and its value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {value:?}: {reason}")]
pub struct OptionError {
    place: String,
    value: String,
    reason: String,
}

impl OptionError {
    pub(crate) fn new(place: impl Into<String>, value: &str, reason: impl Into<String>) -> Self {
        Self { place: place.into(), value: value.to_owned(), reason: reason.into() }
    }
}
