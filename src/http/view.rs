//! The parameters that ask for a view of a page.

use super::budget::take_parameters;
use super::{Headers, Refusal};
use crate::Request;
use crate::view::{QUERY_PARAMETER, SECTION_PARAMETER, VIEW_PARAMETER};

/// Whether a request's target may ask for a view. Every browser's request is put to this test.
pub(super) fn may_select(target: &[u8]) -> bool {
    memchr::memchr(b'?', target).is_some_and(|mark| memchr::memmem::find(&target[mark..], b"md").is_some())
}

/// Reads the view that is asked for, if any is, and takes it out of `request`.
pub(super) fn take(request: &mut impl Headers) -> Result<Option<Request>, Refusal> {
    let [view, section, query] = take_parameters(request, [VIEW_PARAMETER, SECTION_PARAMETER, QUERY_PARAMETER]);
    if view.is_none() && section.is_none() && query.is_none() {
        return Ok(None);
    }
    let view = view.map(|name| name.parse()).transpose()?.unwrap_or_default();
    let asked = Request { view, section, query, ..Request::new() };
    asked.check()?;
    Ok(Some(asked))
}
