//! The parameters that ask for a view of a page.

use url::form_urlencoded;

use super::budget::take_parameters;
use super::{Headers, Refusal};
use crate::gateway::config::Site;
use crate::view::request::{QUERY_PARAMETER, SECTION_PARAMETER, VIEW_PARAMETER};
use crate::{Request, View};

pub(super) const PARAMETERS: [&str; 3] = [VIEW_PARAMETER, SECTION_PARAMETER, QUERY_PARAMETER];

/// Whether a request's target may ask for a view. Every browser's request is put to this test.
pub(super) fn may_select(target: &[u8]) -> bool {
    memchr::memchr(b'?', target).is_some_and(|mark| memchr::memmem::find(&target[mark..], b"md").is_some())
}

pub(super) fn has_parameter(target: &[u8], names: &[&str]) -> bool {
    query(target).any(|(name, _)| names.contains(&&*name))
}

fn query(target: &[u8]) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(memchr::memchr(b'?', target).map_or(&[], |mark| &target[mark + 1..]))
}

/// Reads the view that is asked for, if any is and the site has it, and takes it out of `request`.
pub(super) fn take(site: &Site, request: &mut impl Headers) -> Result<Option<Request>, Refusal> {
    if !site.views {
        let target = request.get(":path").unwrap_or_default();
        let is_for_page = query(&target).any(|(name, value)| name == VIEW_PARAMETER && value == View::Page.as_str());
        let is_taken = is_for_page && site.has_page_view() && take_parameters(request, [VIEW_PARAMETER])[0].is_some();
        return Ok(is_taken.then(Request::new));
    }
    let [view, section, query] = take_parameters(request, PARAMETERS);
    if view.is_none() && section.is_none() && query.is_none() {
        return Ok(None);
    }
    let view = view.map(|name| name.parse()).transpose()?.unwrap_or_default();
    let asked = Request { view, section, query, ..Request::new() };
    asked.check()?;
    Ok(Some(asked))
}
