//! Fetch mode's guard.
//!
//! nginx reads the answer to a fetch whole, whatever its size, before the filter sees any of it. So a second instance of
//! the filter stands on the server that is fetched from. It counts the bytes that it passes against the worker's pool,
//! and cuts short what would be of no use or has no room.

use crate::gateway::exchange::Action;
use crate::gateway::http::{Format, HeaderList, Headers, INDEX_ACCEPT, MAX_SITEMAP_BYTES, Skip};
use crate::gateway::memory::{Lease, Pool, Stage};

/// Tells the guard the site's `max_html_bytes`.
pub(super) const LIMIT_HEADER: &str = "x-markgate-limit";
/// The guard's mark on a response whose body it left out. Its value is the reason.
const CUT_HEADER: &str = "x-markgate-cut";
/// Ends a body of undeclared length that the guard cut for want of memory, and that would otherwise look whole.
const CUT_MARK: &[u8] = b"\0markgate: overloaded\0";

pub(crate) enum FetchGuard {
    Passing,
    /// Waiting for the response to a fetch, which has no use for a page longer than `limit`.
    Waiting {
        limit: usize,
        is_for_index: bool,
    },
    Counting {
        limit: usize,
        passed: usize,
        has_length: bool,
        lease: Lease,
    },
    /// The body has been cut.
    Draining,
}

impl FetchGuard {
    /// A request that is not a fetch passes untouched.
    pub(crate) fn new(request: &impl Headers) -> Self {
        let Some(limit) = request.number(LIMIT_HEADER) else { return Self::Passing };
        Self::Waiting { limit, is_for_index: request.get("accept").is_some_and(|accept| accept == INDEX_ACCEPT) }
    }

    /// It ends a fetch at once by declaring an empty body, which leaves the rest unread.
    pub(crate) fn on_headers(&mut self, pool: &Pool, response: &mut impl Headers) {
        let Self::Waiting { limit, is_for_index } = std::mem::replace(self, Self::Passing) else { return };
        let content_type = response.text("content-type").unwrap_or_default();
        let format = if is_for_index { Format::of_index(&content_type) } else { Format::of(&content_type, true) };
        let limit = if format == Some(Format::Sitemap) { MAX_SITEMAP_BYTES } else { limit };
        let length = response.number::<u64>("content-length");
        let lease = match length {
            _ if has_no_body(response) => return,
            Some(length) if length <= limit as u64 => pool.admit(length as usize).ok_or(Skip::Overloaded),
            // Any other type may be a stream of events that never ends.
            None if format.is_some() => pool.admit(0).ok_or(Skip::Overloaded),
            _ => Err(Skip::TooLarge),
        };
        match lease {
            Ok(lease) => *self = Self::Counting { limit, passed: 0, has_length: length.is_some(), lease },
            Err(reason) => {
                response.set("content-length", b"0");
                response.set(CUT_HEADER, reason.as_str().as_bytes());
            }
        }
    }

    pub(crate) fn on_chunk(&mut self, size: usize, is_last: bool) -> Action {
        let Self::Counting { limit, passed, has_length, lease } = self else {
            return if matches!(self, Self::Draining) { Action::Replace(Vec::new()) } else { Action::Forward };
        };
        *passed = passed.saturating_add(size);
        let last = if passed > limit {
            // This chunk still passes, so that the fetch sees that the limit was crossed.
            Action::Forward
        } else if lease.grow_to(*passed, Stage::Reading) || is_last || size <= 1 {
            return Action::Forward;
        } else {
            // A declared length shows the cut by itself, even after the newline that ends an emptied body.
            Action::Replace(if *has_length { Vec::new() } else { CUT_MARK.into() })
        };
        *self = Self::Draining;
        last
    }
}

/// Why the guard left out the body of a response with these headers, if it did.
pub(super) fn reason_for_no_body(headers: &HeaderList) -> Option<Skip> {
    let is_overloaded = headers.get(CUT_HEADER)? == Skip::Overloaded.as_str().as_bytes();
    Some(if is_overloaded { Skip::Overloaded } else { Skip::TooLarge })
}

pub(super) fn was_cut(body: &[u8]) -> bool {
    body.trim_ascii_end().ends_with(CUT_MARK)
}

pub(super) fn has_no_body(response: &impl Headers) -> bool {
    matches!(response.number(":status"), Some(204 | 304))
}
