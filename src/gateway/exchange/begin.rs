//! What becomes of a response to a request for Markdown, as far as its headers tell.

use std::time::Duration;

use super::decision::{Action, Decision};
use super::state::{Arrival, Exchange, Worker};
use super::transfer::{Clock, Transfer};
use crate::gateway::config::Mode;
use crate::gateway::http::{
    Body, Budget, Figures, Format, Headers, MarkdownRequest, Method, Refusal, Skip, Verdict, Whole,
};
use crate::gateway::metrics::Ending;
use crate::{Quality, Source};

impl Exchange {
    /// `is_all` says that no body follows the headers.
    pub(super) fn begin(
        &mut self,
        worker: &Worker,
        request: Box<MarkdownRequest>,
        arrival: Arrival,
        headers: &mut impl Headers,
        (mode, is_all): (Mode, bool),
        clock: Clock,
    ) -> Decision {
        headers.expect_many_reads();
        let body = match request.judge(headers) {
            Verdict::Use(_) if request.is_held(headers) => {
                request.label_not_modified(headers);
                return self.conclude(Self::Draining, Action::Forward, &*request, Ending::NotModified);
            }
            Verdict::Use(body) => body,
            Verdict::Redirect(redirect) => return Action::from(&redirect).into(),
            Verdict::Skip(reason) => return self.skip(*request, reason, headers, Action::Forward),
            Verdict::NotModified => return self.confirm(*request, headers),
        };
        if mode == Mode::Stream && request.passes_verbatim(&body) {
            request.label_unread(&body, headers);
            return self.forward(*request, Action::Forward, Ending::Relabelled(body.format));
        }
        let lease = match Transfer::admit(&request, &body, &worker.pool) {
            Ok(_) if mode == Mode::Stream && headers.get("trailer").is_some() => Err(Skip::Trailers),
            admission => admission,
        };
        let lease = match lease {
            Ok(lease) => lease,
            Err(reason) => {
                return match request.refusal_for(reason, body.format) {
                    Some(refusal) => self.refuse_unread(&request, refusal, headers),
                    None => self.skip(*request, reason, headers, Action::Forward),
                };
            }
        };
        // No body callback follows such headers, so holding them would hang the request.
        let has_no_body = is_all || request.method == Method::Head || body.length == Some(0);
        if has_no_body || (mode == Mode::Stream && request.method == Method::HeadAsGet) {
            let ending = if mode.holds_headers() {
                label_empty(&request, &body, arrival.elapsed(clock), headers)
            } else {
                request.label_unread(&body, headers);
                Ending::Relabelled(body.format)
            };
            return self.forward(*request, Action::Forward, ending);
        }
        let action = if mode.holds_headers() {
            Action::Hold
        } else {
            request.label_unread(&body, headers);
            Action::Forward
        };
        *self = Self::Reading { transfer: Box::new(Transfer::new(request, body, mode, lease)), arrival };
        action.into()
    }

    /// Labels the response to a declined request. What that response shows outranks the host's `reason`.
    pub(super) fn explain(&mut self, request: MarkdownRequest, reason: Skip, headers: &mut impl Headers) -> Decision {
        match request.judge(headers) {
            Verdict::Use(_) => self.skip(request, reason, headers, Action::Forward),
            Verdict::Skip(reason) => self.skip(request, reason, headers, Action::Forward),
            Verdict::Redirect(redirect) => Action::from(&redirect).into(),
            Verdict::NotModified => self.confirm(request, headers),
        }
    }

    fn confirm(&mut self, request: MarkdownRequest, headers: &mut impl Headers) -> Decision {
        request.label_not_modified(headers);
        self.forward(request, Action::Forward, Ending::NotModified)
    }

    /// Answers with an error, while the headers are at hand and none of the body is.
    fn refuse_unread(&mut self, request: &MarkdownRequest, refusal: Refusal, headers: &mut impl Headers) -> Decision {
        request.label_refusal(&refusal, refusal.body().len(), headers);
        let next =
            if request.method == Method::Get { Self::Refusing(refusal.body().into_bytes()) } else { Self::Draining };
        self.conclude(next, Action::Forward, request, Ending::Refused(refusal.status))
    }
}

/// Sets the held headers of a response that has no body, and cannot be given one.
pub(super) fn label_empty(
    request: &MarkdownRequest,
    body: &Body,
    elapsed: Duration,
    headers: &mut impl Headers,
) -> Ending {
    let of_index = || request.index.as_ref().map(|_| Refusal::new(502, "the page or sitemap is empty"));
    if let Some(refusal) = request.variant.budget.and_then(Budget::refuse_if_empty).or_else(of_index) {
        request.label_refusal(&refusal, 0, headers);
        return Ending::Refused(refusal.status);
    }
    let source = if body.format == Format::Markdown { Source::Native } else { Source::Fallback };
    let figures = Figures {
        source,
        quality: Quality::Low,
        tokens: 0,
        bytes_in: 0,
        bytes_out: 0,
        busy: Duration::ZERO,
        whole: request.variant.budget.map(|_| Whole { tokens: 0, has_next: false }),
        is_noindex: false,
    };
    request.label_markdown(body, headers);
    request.label_figures(&figures, elapsed, headers);
    Ending::Converted(figures)
}
