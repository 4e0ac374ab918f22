//! What a reader may ask for in place of the whole page. Each view is a pure function of a document and a request.

pub(crate) mod excerpt;
pub(crate) mod links;
pub(crate) mod outline;
pub(crate) mod parts;
mod request;
pub(crate) mod sections;
mod text;

#[cfg(any(feature = "cli", feature = "filter"))]
pub(crate) use request::{BUDGET_PARAMETER, PART_PARAMETER, QUERY_PARAMETER, SECTION_PARAMETER, VIEW_PARAMETER};
pub use request::{Request, View, ViewError};
pub(crate) use text::{link, quoted};
use url::{Position, Url};

use crate::base::meter::Meter;
use crate::markdown::document::Document;

/// Refuses a page whose address, less any credentials and fragment, is too long to be repeated in every link.
pub(crate) fn check_address(page: Option<&Url>) -> Result<(), ViewError> {
    let length =
        |url: &Url| url[..Position::BeforeUsername].len() + url[Position::BeforeHost..Position::AfterQuery].len();
    if page.is_some_and(|url| length(url) > Request::MAX_URL_BYTES) { Err(ViewError::UrlTooLong) } else { Ok(()) }
}

/// What every view is made from.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub(crate) document: &'a Document,
    pub(crate) meter: &'a Meter,
    pub(crate) count: &'a dyn Fn(&str) -> usize,
    /// The page's address, with none of a view's parameters.
    pub(crate) url: Option<&'a Url>,
}
