//! The answer, once a body has ended or crossed a limit.

use std::mem;

use super::decision::{Action, Call, CallResponse, Decision};
use super::state::Exchange;
use super::transfer::{Clock, Transfer};
use crate::gateway::answer::{Answer, Converted};
use crate::gateway::http::{HeaderList, Headers, Method, RENDER_FROM_HEADER, RENDER_HEADER, Refusal, Skip};
use crate::gateway::metrics::{Ending, Fault};

impl Exchange {
    pub(super) fn finish(&mut self, cut: Option<Skip>, headers: &mut impl Headers, clock: Clock) -> Decision {
        let Self::Reading(mut transfer) = mem::take(self) else { return Action::Forward.into() };
        if cut.is_none() && transfer.is_complete() == Some(false) {
            return self.reset(&*transfer.request, Fault::ShortBody);
        }
        match transfer.finish(cut, clock) {
            Ok(thin) if transfer.mode.holds_headers() && thin.is_thin() => self.render(transfer, thin, headers, clock),
            Ok(converted) => self.deliver(*transfer, converted, headers, clock),
            Err(reason) if let Some(refusal) = transfer.request.refusal_for(reason, transfer.body.format) => {
                let (body, ending) = refuse(&transfer, &refusal, headers);
                self.send(&transfer, body, ending)
            }
            Err(reason) if transfer.mode.holds_headers() => {
                let body = if transfer.request.method == Method::Get { transfer.original() } else { Vec::new() };
                self.skip(*transfer.request, reason, headers, Action::Replace(body))
            }
            Err(reason) => self.reset(&*transfer.request, Fault::TooLateToSkip(reason)),
        }
    }

    fn deliver(
        &mut self,
        mut transfer: Transfer,
        converted: Converted,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let answer = transfer.answer(&converted, clock);
        drop(converted);
        let (bytes, ending) = match answer {
            Ok(Answer { body, figures }) => {
                if transfer.mode.holds_headers() {
                    transfer.request.label_markdown(&transfer.body, headers);
                    transfer.request.label_figures(&figures, transfer.arrival.elapsed(clock), headers);
                }
                (body.to_vec(), Ending::Converted(figures))
            }
            Err(refusal) => refuse(&transfer, &refusal, headers),
        };
        transfer.lease.settle(if transfer.request.method == Method::Get { bytes.len() } else { 0 });
        let decision = self.send(&transfer, bytes, ending);
        Decision { unread: Some(transfer.lease), ..decision }
    }

    fn send(&mut self, transfer: &Transfer, bytes: Vec<u8>, ending: Ending) -> Decision {
        let bytes = if transfer.request.method == Method::Get { bytes } else { Vec::new() };
        self.conclude(Self::Draining, Action::Replace(bytes), &*transfer.request, ending)
    }

    /// The `render` key: a held page that came out thin is sent to `markgate serve`, which answers with the HTML that
    /// its browser built. The filter converts that, so the site's own options apply.
    fn render(
        &mut self,
        transfer: Box<Transfer>,
        thin: Converted,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let (Some(render), Some(url)) = (&transfer.request.site.render, &transfer.arrival.render_url) else {
            return self.deliver(*transfer, thin, headers, clock);
        };
        // The browser connects only to the front proxy, so the client's Host chooses no more than it did for the page.
        let mut request = HeaderList::new(&[
            (":method", "GET"),
            (":authority", "markgate"),
            (RENDER_HEADER, "html"),
            (RENDER_FROM_HEADER, &render.origin),
        ]);
        request.set(":path", &[b"/", &url[..]].concat());
        let target = render.cluster.clone();
        let call = Call { target, headers: request, timeout_ms: render.timeout_ms, names_client: true };
        // The shell's validator says nothing of what its scripts fetch, and would keep a fallback fresh for good.
        headers.remove("etag");
        *self = Self::Rendering(transfer, Box::new(thin));
        Action::Call(Box::new(call)).into()
    }

    /// The outcome of an [`Action::Call`]: `None` if it failed. `headers` are those being held.
    pub fn on_rendered(
        &mut self,
        answer: Option<CallResponse<'_>>,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Option<Decision> {
        let (mut transfer, mut thin) = match mem::take(self) {
            Self::Rendering(transfer, thin) => (transfer, *thin),
            // The proxy has meanwhile answered the client itself.
            other => {
                *self = other;
                return None;
            }
        };
        let limit = transfer.request.site.max_html_bytes;
        let page = answer.filter(|answer| answer.headers.number(":status") == Some(200) && answer.size <= limit);
        if let Some(page) = page
            && let Some(rendering) = (page.read)().and_then(|html| transfer.finish_rendered(&html, clock))
        {
            let leads_away = page.headers.get(RENDER_HEADER).is_some_and(|kind| kind == b"link");
            thin = thin.rendered(rendering, leads_away).unwrap_or(thin);
        }
        Some(self.deliver(*transfer, thin, headers, clock))
    }
}

/// In stream mode the origin's status has gone out, and only the body can tell.
fn refuse(transfer: &Transfer, refusal: &Refusal, headers: &mut impl Headers) -> (Vec<u8>, Ending) {
    let body = refusal.body().into_bytes();
    if transfer.mode.holds_headers() {
        transfer.request.label_refusal(refusal, body.len(), headers);
    }
    (body, Ending::Refused(refusal.status))
}
