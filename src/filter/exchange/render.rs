//! The `render` key: a held page that came out thin is sent to `markgate serve`, which answers with the HTML that
//! its browser built. The filter converts that, so the site's own options apply.

use std::time::Duration;

use url::Position;

use super::Exchange;
use crate::filter::decision::{Action, Call, CallResponse, Decision};
use crate::filter::transfer::{Clock, Transfer};
use crate::http::{HeaderList, Headers, RENDER_HEADER};
use crate::pipeline::Converted;

pub(in crate::filter) struct PendingRender {
    transfer: Box<Transfer>,
    /// What the client gets if rendering fails.
    thin: Converted,
    started: Duration,
}

impl Exchange {
    pub(super) fn render(
        &mut self,
        transfer: Box<Transfer>,
        thin: Converted,
        started: Duration,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let (Some(render), Some(url)) = (&transfer.request.site.render, &transfer.request.url) else {
            return self.deliver(*transfer, thin, started, headers, clock);
        };
        // The client's Host has no say: only the path is taken from the request, and it starts with a slash.
        let path = format!("/{}{}", render.origin, &url[Position::BeforePath..Position::AfterQuery]);
        let call = Call {
            target: render.cluster.clone(),
            headers: HeaderList::new(&[
                (":method", "GET"),
                (":authority", "markgate"),
                (":path", &path),
                (RENDER_HEADER, "html"),
            ]),
            timeout_ms: render.timeout_ms,
        };
        // The shell's validator says nothing of what its scripts fetch, and would keep a fallback fresh for good.
        headers.remove("etag");
        *self = Self::Rendering(Box::new(PendingRender { transfer, thin, started }));
        Action::Call(Box::new(call)).into()
    }

    pub(super) fn on_rendered(
        &mut self,
        PendingRender { mut transfer, mut thin, started }: PendingRender,
        answer: Option<CallResponse<'_>>,
        headers: &mut impl Headers,
        clock: Clock,
    ) -> Decision {
        let limit = transfer.request.site.max_html_bytes;
        let page = answer.filter(|answer| answer.headers.number(":status") == Some(200) && answer.size <= limit);
        if let Some(markdown) = page.and_then(|page| transfer.finish_rendered(&(page.read)()?, clock)) {
            thin.markdown = markdown;
        }
        self.deliver(*transfer, thin, started, headers, clock)
    }
}
