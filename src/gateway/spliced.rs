//! The body of an answer.

use std::sync::Arc;

use crate::base::meter::Allowance;
use crate::convert::Part;

/// Bytes that any number of answers can hold at once.
#[derive(Clone)]
pub struct Shared(pub(super) Arc<dyn AsRef<[u8]> + Send + Sync>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

/// A page's own bytes between a head and a tail. Both ways to make one keep it within the page's cap.
pub struct Spliced {
    head: String,
    middle: Shared,
    tail: String,
}

impl Spliced {
    /// `None` if it is over the cap.
    pub(super) fn within(allowance: Allowance, head: String, middle: Shared, tail: String) -> Option<Self> {
        Some(Self { head, middle, tail }).filter(|body| body.len() <= allowance.cap())
    }

    pub(crate) fn len(&self) -> usize {
        self.head.len() + self.middle.as_ref().len() + self.tail.len()
    }

    /// A copy in one piece.
    pub fn to_vec(&self) -> Vec<u8> {
        [self.head.as_bytes(), self.middle.as_ref(), self.tail.as_bytes()].concat()
    }

    pub fn into_pieces(self) -> (String, Shared, String) {
        (self.head, self.middle, self.tail)
    }
}

impl From<Part> for Spliced {
    fn from(part: Part) -> Self {
        let bytes = part.into_string().into_bytes().into_boxed_slice();
        Self { head: String::new(), middle: Shared(Arc::new(bytes)), tail: String::new() }
    }
}
