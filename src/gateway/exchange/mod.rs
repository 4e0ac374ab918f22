//! One request and its response, as a state machine that knows no proxy.
//!
//! Each method takes one of the proxy's events, edits the headers that it is lent, and returns what the
//! proxy should do.

#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, reason = "natively, only the tests drive the exchange"))]

mod begin;
pub(crate) mod decision;
mod fetch;
mod finish;
mod guard;
mod render;
#[cfg(test)]
mod tests;
mod transfer;

use std::cell::Cell;
use std::mem;
use std::time::Duration;

use crate::gateway::config::{Config, Mode};
use crate::gateway::http::{self, Headers, HtmlRequest, MarkdownRequest, Method, Negotiation, Skip};
use crate::gateway::memory::{Pool, Slots};
use begin::{Head, label_empty};
use decision::{Action, CallResponse, Decision, Ending, Fault, Report, Subject};
use transfer::{Clock, Transfer};

/// What all the exchanges under one configuration share.
pub(crate) struct Worker {
    pub(crate) config: Config,
    /// The configured one, until the proxy turns out not to allow it.
    mode: Cell<Mode>,
    /// Some site has a renderer.
    renders: bool,
    pool: Pool,
    fetches: Slots,
}

impl Worker {
    pub(crate) fn new(config: Config, pool: Pool) -> Self {
        let renders = config.sites().any(|site| site.render.is_some());
        Self { mode: Cell::new(config.mode), renders, config, pool, fetches: Slots::new(fetch::MAX_FETCHES) }
    }

    pub(crate) fn set_mode(&self, mode: Mode) {
        self.mode.set(mode);
    }
}

/// What must be noted while the request is at hand.
#[derive(Default)]
pub(crate) struct Arrival {
    time: Duration,
    /// The page's address as the client spelled it, if it may be rendered.
    render_url: Option<Vec<u8>>,
}

impl Arrival {
    fn elapsed(&self, clock: Clock) -> Duration {
        clock().saturating_sub(self.time)
    }
}

#[derive(Default)]
pub(crate) enum Exchange {
    /// Nothing is left to do. Also the first state, since the proxy's own replies may follow no request.
    #[default]
    Passing,
    /// Waiting for the response to a request that is not for Markdown.
    Browsing(HtmlRequest),
    /// Waiting for the response to a request for Markdown, on a site where the filter is off.
    Disabled(Subject),
    /// Waiting for the response to a request for Markdown.
    Asking { request: Box<MarkdownRequest>, arrival: Arrival },
    /// Taking in the body.
    Reading { transfer: Box<Transfer>, arrival: Arrival },
    /// Waiting for the origin's first chunk, to put this error in its place.
    Refusing(Vec<u8>),
    /// The client has all that it will get, and the rest of the origin's body is dropped.
    Draining,
    /// Waiting for the page that fetch mode asked for.
    Fetching(Box<fetch::Fetch>),
    /// Fetch mode has left the request to the proxy, and waits for the response in order to say why.
    Declined { request: Box<MarkdownRequest>, reason: Skip },
    /// On the server that is fetched from: waiting for a response that may be longer than this.
    Guarding(guard::Terms),
    /// The same, passing on a body.
    Metering(guard::Metered),
    /// Waiting for a browser to render a page that came out thin.
    Rendering(Box<render::PendingRender>),
}

impl Exchange {
    pub(crate) fn on_request_headers(&mut self, worker: &Worker, headers: &mut impl Headers, clock: Clock) -> Decision {
        // Read first, since a request for an index loses such headers.
        let is_from_renderer = worker.renders && headers.get(render::BROWSER_MARK).is_some();
        *self = match http::negotiate(&worker.config, headers) {
            Negotiation::Ignored => Self::Passing,
            Negotiation::Disabled(site) => Self::Disabled(Subject::from(&*site)),
            Negotiation::Refused(site, refusal) => {
                let ending = Ending::Refused(refusal.status);
                return self.conclude(Self::Passing, Action::Reply(Box::new(refusal.into())), &*site, ending);
            }
            Negotiation::Html(request) => Self::Browsing(request),
            Negotiation::Markdown(mut request) => {
                let arrival = match worker.mode.get() {
                    Mode::Fetch => return self.fetch(worker, request, headers, clock),
                    Mode::Hold => {
                        request.require_body(headers);
                        let may_render = request.may_render && !is_from_renderer;
                        Arrival { time: clock(), render_url: may_render.then(|| render::url_of(headers)).flatten() }
                    }
                    // Only held headers can say how long the request took, and asking for the time has a cost.
                    Mode::Stream => Arrival::default(),
                };
                Self::Asking { request, arrival }
            }
        };
        Action::Forward.into()
    }

    pub(crate) fn on_response_headers(
        &mut self,
        worker: &Worker,
        headers: &mut impl Headers,
        end: bool,
        clock: Clock,
    ) -> Decision {
        match mem::take(self) {
            Self::Browsing(request) => match request.redirect_for(headers) {
                Some(redirect) => return Action::from(redirect).into(),
                None => request.label(headers),
            },
            Self::Disabled(subject) => {
                Skip::Disabled.mark(headers);
                return self.conclude(Self::Passing, Action::Forward, subject, Ending::Skipped(Skip::Disabled));
            }
            Self::Asking { request, arrival } => {
                let head = Head { mode: worker.mode.get(), is_all: end };
                return self.begin(worker, request, arrival, headers, head, clock);
            }
            Self::Declined { request, reason } => return self.explain(*request, reason, headers),
            Self::Guarding(terms) => *self = Self::guard_response(terms, &worker.pool, headers),
            // Otherwise these headers are the proxy's own reply, which replaces the origin's.
            _ => {}
        }
        Action::Forward.into()
    }

    /// Streams a response whose headers were to be held, and none of whose body has come.
    pub(crate) fn release(&mut self, worker: &Worker, headers: &mut impl Headers, clock: Clock) -> Decision {
        let Self::Reading { transfer, arrival } = mem::take(self) else { return Action::Forward.into() };
        self.begin(worker, transfer.request, arrival, headers, Head { mode: Mode::Stream, is_all: false }, clock)
    }

    /// `read` copies the chunk out of the proxy, and is called only if its bytes are needed.
    pub(crate) fn on_response_body(
        &mut self,
        size: usize,
        read: impl FnOnce() -> Option<Vec<u8>>,
        headers: &mut impl Headers,
        end: bool,
        clock: Clock,
    ) -> Decision {
        let transfer = match self {
            Self::Reading { transfer, .. } => transfer,
            Self::Draining => return Action::Replace(Vec::new()).into(),
            Self::Rendering(_) => return Action::Hold.into(),
            Self::Refusing(body) => {
                let body = mem::take(body);
                *self = Self::Draining;
                return Action::Replace(body).into();
            }
            Self::Metering(body) => {
                let Some(last) = body.cut_at(size, end) else { return Action::Forward.into() };
                *self = Self::Draining;
                return last.into();
            }
            _ => return Action::Forward.into(),
        };
        let Some(chunk) = read() else { return self.fail(Fault::UnreadableChunk) };
        let cut = transfer.push(chunk, clock).err();
        // Trailers, and nginx, leave the last chunk unmarked, and after it there is no chunk to write to.
        let is_last = end || transfer.is_complete() == Some(true);
        match transfer.mode {
            _ if is_last || cut.is_some() => self.finish(cut, headers, clock),
            Mode::Hold | Mode::Fetch => Action::Hold.into(),
            Mode::Stream => Action::Replace(Vec::new()).into(),
        }
    }

    pub(crate) fn on_response_trailers(
        &mut self,
        headers: &mut impl Headers,
        trailers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let decision = match self {
            Self::Reading { transfer, .. } if transfer.mode == Mode::Stream => self.fail(Fault::UnannouncedTrailers),
            // With no chunk before the trailers, the proxy has no body to write to.
            Self::Reading { transfer, arrival } if transfer.is_empty() => {
                let ending = label_empty(&transfer.request, &transfer.body, arrival.elapsed(clock), headers);
                let subject = Subject::from(&*transfer.request);
                self.conclude(Self::Draining, Action::Forward, subject, ending)
            }
            Self::Reading { .. } => self.finish(None, headers, clock),
            Self::Rendering(_) => Action::Hold.into(),
            _ => Action::Forward.into(),
        };
        if matches!(self, Self::Draining | Self::Rendering(_)) {
            http::drop_html_headers(trailers);
        }
        decision
    }

    /// The outcome of an [`Action::Call`]: `None` if it failed. `headers` are those being held, if any are.
    pub(crate) fn on_answer(
        &mut self,
        worker: &Worker,
        answer: Option<CallResponse<'_>>,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Option<Decision> {
        match mem::take(self) {
            Self::Fetching(fetch) => Some(self.on_fetched(worker, *fetch, answer, clock)),
            Self::Rendering(render) => Some(self.on_rendered(*render, answer, headers, clock)),
            // The proxy has meanwhile answered the client itself.
            other => {
                *self = other;
                None
            }
        }
    }

    fn skip(&mut self, request: MarkdownRequest, reason: Skip, headers: &mut impl Headers, action: Action) -> Decision {
        request.label_skipped(reason, headers);
        self.forward(request, action, Ending::Skipped(reason))
    }

    /// Lets the rest of the origin's body through, unless the client asked for none.
    fn forward(&mut self, request: MarkdownRequest, action: Action, ending: Ending) -> Decision {
        let next = if request.method == Method::HeadAsGet { Self::Draining } else { Self::Passing };
        self.conclude(next, action, &request, ending)
    }

    fn fail(&mut self, fault: Fault) -> Decision {
        let subject =
            if let Self::Reading { transfer, .. } = self { Some(Subject::from(&*transfer.request)) } else { None };
        self.reset(subject.unwrap_or_default(), fault)
    }

    fn reset(&mut self, subject: impl Into<Subject>, fault: Fault) -> Decision {
        self.conclude(Self::Draining, Action::Reset, subject, Ending::Failed(fault))
    }

    fn conclude(&mut self, next: Self, action: Action, subject: impl Into<Subject>, ending: Ending) -> Decision {
        *self = next;
        Decision { action, report: Some(Box::new(Report { subject: subject.into(), ending })), unread: None }
    }
}
