//! The `render` key: a held page that came out thin is sent to `markgate serve`, which answers with the HTML that
//! its browser built. The filter converts that, so the site's own options apply.

use std::mem;

use super::decision::{Action, Call, CallResponse, Decision};
use super::state::{Arrival, Exchange, PendingRender};
use super::transfer::{Clock, Transfer};
use crate::gateway::answer::Converted;
use crate::gateway::http::{HeaderList, Headers, RENDER_FROM_HEADER, RENDER_HEADER};

/// The request's address, byte for byte. A parsed URL could name another path than the one that access rules judged.
pub(super) fn url_of(request: &impl Headers) -> Option<Vec<u8>> {
    let path = request.get(":path").filter(|path| path.starts_with(b"/"))?;
    Some([request.get(":scheme")?, b"://".into(), request.get(":authority")?, path].concat())
}

impl Exchange {
    pub(super) fn render(
        &mut self,
        transfer: Box<Transfer>,
        thin: Converted,
        arrival: Arrival,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let (Some(render), Some(url)) = (&transfer.request.site.render, &arrival.render_url) else {
            return self.deliver(*transfer, thin, arrival, headers, clock);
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
        *self = Self::Rendering(Box::new(PendingRender { transfer, thin, arrival }));
        Action::Call(Box::new(call)).into()
    }

    /// The outcome of an [`Action::Call`]: `None` if it failed. `headers` are those being held.
    pub fn on_rendered(
        &mut self,
        answer: Option<CallResponse<'_>>,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Option<Decision> {
        let PendingRender { mut transfer, mut thin, arrival } = match mem::take(self) {
            Self::Rendering(render) => *render,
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
        Some(self.deliver(*transfer, thin, arrival, headers, clock))
    }
}
