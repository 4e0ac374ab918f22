//! What every view is made from.

use url::Url;

use crate::base::meter::Meter;
use crate::markdown::document::Document;

#[derive(Clone, Copy)]
pub(crate) struct ViewInput<'a> {
    pub(crate) document: &'a Document,
    pub(crate) meter: &'a Meter,
    pub(crate) count: &'a dyn Fn(&str) -> usize,
    /// The page's address, with none of a view's parameters.
    pub(crate) url: Option<&'a Url>,
}
