//! The answer, once a body has ended or crossed a limit.

use std::mem;

use super::decision::{Action, Decision};
use super::state::{Arrival, Exchange};
use super::transfer::{Clock, Transfer};
use crate::gateway::answer::{Answer, Converted};
use crate::gateway::http::{Headers, Method, Skip};
use crate::gateway::metrics::{Ending, Fault};

impl Exchange {
    pub(super) fn finish(&mut self, cut: Option<Skip>, headers: &mut impl Headers, clock: Clock) -> Decision {
        let Self::Reading { mut transfer, arrival } = mem::take(self) else { return Action::Forward.into() };
        if cut.is_none() && transfer.is_complete() == Some(false) {
            return self.reset(&*transfer.request, Fault::ShortBody);
        }
        let finished = transfer.finish(cut, clock);
        if let Err(reason) = finished
            && let Some(refusal) = transfer.request.refusal_for(reason, transfer.body.format)
        {
            if transfer.mode.holds_headers() {
                transfer.request.label_refusal(&refusal, refusal.body().len(), headers);
            }
            let body = if transfer.request.method == Method::Get { refusal.body().into_bytes() } else { Vec::new() };
            return self.conclude(
                Self::Draining,
                Action::Replace(body),
                &*transfer.request,
                Ending::Refused(refusal.status),
            );
        }
        match finished {
            Ok(thin) if transfer.mode.holds_headers() && thin.is_thin() => {
                self.render(transfer, thin, arrival, headers, clock)
            }
            Ok(converted) => self.deliver(*transfer, converted, arrival, headers, clock),
            Err(reason) if transfer.mode.holds_headers() => {
                let body = if transfer.request.method == Method::Get { transfer.original() } else { Vec::new() };
                self.skip(*transfer.request, reason, headers, Action::Replace(body))
            }
            Err(reason) => self.reset(&*transfer.request, Fault::TooLateToSkip(reason)),
        }
    }

    pub(super) fn deliver(
        &mut self,
        mut transfer: Transfer,
        converted: Converted,
        arrival: Arrival,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let answer = transfer.answer(&converted, clock);
        drop(converted);
        let Transfer { request, body, mode, mut lease, .. } = transfer;
        let (bytes, ending) = match answer {
            Ok(Answer { body: bytes, figures }) => {
                if mode.holds_headers() {
                    request.label_markdown(&body, headers);
                    request.label_figures(&figures, arrival.elapsed(clock), headers);
                }
                (bytes.to_vec(), Ending::Converted(figures))
            }
            // In stream mode the origin's status has gone out, and only the body can tell.
            Err(refusal) => {
                if mode.holds_headers() {
                    request.label_refusal(&refusal, refusal.body().len(), headers);
                }
                (refusal.body().into_bytes(), Ending::Refused(refusal.status))
            }
        };
        let bytes = if request.method == Method::Get { bytes } else { Vec::new() };
        lease.settle(bytes.len());
        Decision { unread: Some(lease), ..self.conclude(Self::Draining, Action::Replace(bytes), &*request, ending) }
    }
}
