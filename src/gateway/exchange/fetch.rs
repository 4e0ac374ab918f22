//! Fetch mode: the filter asks for the page itself, and puts the answer through the same steps as a held response.

use super::begin::Head;
use super::guard::{self, LIMIT_HEADER, has_no_body};
use super::{Arrival, Exchange, Worker};
use crate::gateway::config::Mode;
use crate::gateway::exchange::decision::{Action, Call, CallResponse, Decision, Ending, Reply};
use crate::gateway::exchange::transfer::Clock;
use crate::gateway::http::{Format, Headers, MarkdownRequest, Method, Skip, Verdict};
use crate::gateway::memory::Slot;
use crate::gateway::pipeline::max_body_bytes;

/// The most fetches in flight on one worker. This bounds their connections and buffers; the guard counts their bodies.
pub(super) const MAX_FETCHES: usize = 1024;

/// For each read. It is above nginx's default for the origin, so that the origin's own timeout decides.
const TIMEOUT_MS: u32 = 120_000;

/// The fetch is a GET with no body, and names its host in `:authority`.
const NOT_FETCHED_WITH: [&str; 3] = ["content-length", "expect", "host"];

pub(crate) struct Fetch {
    request: Box<MarkdownRequest>,
    arrival: Arrival,
    _slot: Slot,
}

impl Exchange {
    pub(super) fn fetch(
        &mut self,
        worker: &Worker,
        mut request: Box<MarkdownRequest>,
        headers: &impl Headers,
        clock: Clock,
    ) -> Decision {
        // The proxy keeps the body of any response to HEAD from the client, and a count needs one.
        request.method = Method::Get;
        let Some(slot) = worker.fetches.take() else { return self.decline(request, Skip::Overloaded) };
        let mut headers = headers.to_list().end_to_end();
        NOT_FETCHED_WITH.iter().for_each(|name| headers.remove(name));
        headers.set(":method", b"GET");
        headers.set(":scheme", b"http");
        headers.set(LIMIT_HEADER, request.site.max_html_bytes.to_string().as_bytes());
        *self = Self::Fetching(Box::new(Fetch {
            request,
            arrival: Arrival { time: clock(), render_url: None },
            _slot: slot,
        }));
        let call =
            Call { target: worker.config.fetch_from.clone(), headers, timeout_ms: TIMEOUT_MS, names_client: false };
        Action::Call(Box::new(call)).into()
    }

    /// A whole response is relayed even if it cannot be converted, which spares the origin a second request.
    pub(super) fn on_fetched(
        &mut self,
        worker: &Worker,
        Fetch { request, arrival, .. }: Fetch,
        answer: Option<CallResponse<'_>>,
        clock: Clock,
    ) -> Decision {
        let format = match answer.as_ref().map(|answer| request.judge(&answer.headers)) {
            Some(Verdict::Use(body)) => Some(body.format),
            _ => None,
        };
        let limit = max_body_bytes(format.unwrap_or(Format::Html), &request.site);
        let Reply { mut headers, body } = match whole_response(answer, limit) {
            Ok(response) => response,
            Err(reason) => {
                let Some(refusal) = format.and_then(|format| request.refusal_for(reason, format)) else {
                    return self.decline(request, reason);
                };
                let ending = Ending::Refused(refusal.status);
                return self.conclude(Self::Passing, Action::Reply(Box::new(refusal.into())), &*request, ending);
            }
        };
        let head = Head { mode: Mode::Fetch, is_all: body.is_empty() };
        let begun = self.begin(worker, request, arrival, &mut headers, head, clock);
        let Decision { action, report, unread } = match begun.action {
            Action::Hold => self.on_response_body(body.len(), || Some(body), &mut headers, true, clock),
            Action::Reply(_) => return begun,
            _ if has_no_body(&headers) => Decision { action: Action::Replace(Vec::new()), ..begun },
            _ => Decision { action: Action::Replace(body), ..begun },
        };
        *self = Self::Passing;
        let Action::Replace(body) = action else { return Decision { action: Action::Forward, report, unread } };
        Decision { action: Action::Reply(Box::new(Reply { headers, body })), report, unread }
    }

    fn decline(&mut self, request: Box<MarkdownRequest>, reason: Skip) -> Decision {
        *self = Self::Declined { request, reason };
        Action::Forward.into()
    }

    /// Labels the response to a declined request. What that response shows outranks the fetch's `reason`.
    pub(super) fn explain(&mut self, request: MarkdownRequest, reason: Skip, headers: &mut impl Headers) -> Decision {
        match request.judge(headers) {
            Verdict::Use(_) => self.skip(request, reason, headers, Action::Forward),
            Verdict::Skip(reason) => self.skip(request, reason, headers, Action::Forward),
            Verdict::Redirect(redirect) => Action::from(&redirect).into(),
            Verdict::NotModified => {
                request.label_not_modified(headers);
                self.forward(request, Action::Forward, Ending::NotModified)
            }
        }
    }
}

fn whole_response(answer: Option<CallResponse<'_>>, limit: usize) -> Result<Reply, Skip> {
    let CallResponse { headers, size, read } = answer.ok_or(Skip::FetchFailed)?;
    if let Some(reason) = guard::reason_for_no_body(&headers).or((size > limit).then_some(Skip::TooLarge)) {
        return Err(reason);
    }
    let mut headers = headers.end_to_end();
    if has_no_body(&headers) {
        return Ok(Reply { headers, body: Vec::new() });
    }
    // With no declared length, a response that broke off before its first chunk looks just like an empty one.
    let is_whole = headers.number("content-length").map_or(size > 0, |length: usize| length == size);
    let is_final = headers.number(":status").is_some_and(|status: u16| status >= 200);
    let body = (is_whole && is_final).then(read).flatten().ok_or(Skip::FetchFailed)?;
    if guard::was_cut(&body) {
        return Err(Skip::Overloaded);
    }
    headers.set("content-length", size.to_string().as_bytes());
    Ok(Reply { headers, body })
}
