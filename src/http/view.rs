//! The parameters that ask for a view of a page, and keeping them across a redirect.

use url::Url;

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

/// Has a redirect within the site of `page` ask for the same view. An upgrade to https stays within it.
pub(super) fn keep_in_redirect(view: &Request, page: Option<&Url>, response: &mut impl Headers) {
    let is_redirect = matches!(response.number(":status"), Some(301..=303 | 307 | 308));
    let Some((location, page)) = is_redirect.then(|| response.get("location")).flatten().zip(page) else { return };
    let is_within = |to: Url| to.scheme().starts_with("http") && (to.host(), to.port()) == (page.host(), page.port());
    if page.join(&String::from_utf8_lossy(&location)).is_ok_and(is_within) {
        let (address, fragment) = location.split_at(memchr::memchr(b'#', &location).unwrap_or(location.len()));
        let separator = if address.contains(&b'?') { b"&" } else { b"?" };
        response.set("location", &[address, separator, view.parameters().as_bytes(), fragment].concat());
    }
}
