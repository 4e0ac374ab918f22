//! What an exchange tells its proxy.

use std::sync::Arc;

use url::Url;

use crate::gateway::config::Site;
use crate::gateway::http::{HeaderList, MarkdownRequest, Redirect, Refusal};
use crate::gateway::memory::Lease;
use crate::gateway::metrics::Ending;

/// What the proxy should do with the headers, chunk or trailers at hand.
#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    Forward,
    /// Keep the headers back, and empty the chunk if there is one.
    Hold,
    /// Send these bytes, which may be none, in place of the chunk, after any headers that were kept back.
    Replace(Vec<u8>),
    /// Answer the request with this, in place of whatever the origin sends.
    Reply(Box<LocalReply>),
    /// Like `Hold`, and make this request. Its response, or its failure, is the exchange's next event.
    Call(Box<Call>),
    /// Abort the response, so that the client cannot take a part for the whole.
    Reset,
}

#[derive(Debug, PartialEq)]
pub(crate) struct LocalReply {
    /// With `:status`.
    pub(crate) headers: HeaderList,
    pub(crate) body: Vec<u8>,
}

impl From<Refusal> for LocalReply {
    fn from(refusal: Refusal) -> Self {
        let status = refusal.status.to_string();
        let headers = [(":status", &*status), ("content-type", "text/plain"), ("cache-control", "no-store")];
        Self { headers: HeaderList::new(&headers), body: refusal.body().into_bytes() }
    }
}

impl From<&Redirect> for Action {
    fn from(redirect: &Redirect) -> Self {
        let (headers, body) = redirect.response();
        Self::Reply(Box::new(LocalReply { headers, body }))
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Call {
    /// A cluster or an address. It comes from the configuration, never from a request.
    pub(crate) target: String,
    pub(crate) headers: HeaderList,
    pub(crate) timeout_ms: u32,
    /// The proxy adds the client's address, as `X-Forwarded-For`.
    pub(crate) names_client: bool,
}

/// The response to a [`Call`].
pub(crate) struct CallResponse<'a> {
    /// With `:status`.
    pub(crate) headers: HeaderList,
    pub(crate) size: usize,
    /// Copies the body out of the proxy. It fails for a body that was cut off.
    pub(crate) read: &'a dyn Fn() -> Option<Vec<u8>>,
}

/// Which request a report is about.
#[derive(Debug, Default)]
pub(crate) struct Subject {
    pub(crate) site_name: Option<Arc<str>>,
    pub(crate) url: Option<Url>,
}

impl From<&Site> for Subject {
    fn from(site: &Site) -> Self {
        Self { site_name: site.name.clone(), url: None }
    }
}

impl From<&MarkdownRequest> for Subject {
    fn from(request: &MarkdownRequest) -> Self {
        Self { url: request.url.clone(), ..Self::from(&*request.site) }
    }
}

#[derive(Debug)]
pub(crate) struct Report {
    pub(crate) subject: Subject,
    pub(crate) ending: Ending,
}

#[derive(Debug)]
pub(crate) struct Decision {
    pub(crate) action: Action,
    /// Given once for each request for Markdown.
    pub(crate) report: Option<Box<Report>>,
    /// The memory of Markdown that the proxy now has, to be kept until the request ends. Its client may never read it.
    pub(crate) unread: Option<Lease>,
}

impl From<Action> for Decision {
    fn from(action: Action) -> Self {
        Self { action, report: None, unread: None }
    }
}
