//! A converted page's response, by the same header policy and budgets as the filter's.

use std::sync::Arc;

use axum::response::Response;
use url::Url;

use super::Server;
use super::cache::PageHandle;
use super::failure::Failure;
use super::headers;
use super::outbox::Payload;
use crate::gateway::answer::Answer;
use crate::gateway::http::{Figures, HeaderList, MarkdownRequest};
use crate::gateway::metrics::Ending;

pub(super) struct PageResponse {
    pub(super) headers: HeaderList,
    pub(super) body: Payload,
    pub(super) figures: Figures,
}

impl Server {
    /// The response for a page, in the form that `shape` gives it. `own_url` is where the client asked, which is where
    /// the next part is too.
    pub(super) async fn respond(
        &self,
        request: &MarkdownRequest,
        page: &PageHandle,
        own_url: Option<Url>,
        shape: impl Fn(&mut PageResponse),
    ) -> Result<Response, Failure> {
        let mut reserved = None;
        loop {
            let mut reply = self.reply(request.clone(), page, own_url.clone()).await?;
            shape(&mut reply);
            let size = match self.outbox.hold(reply.body, reserved.take()) {
                Ok(body) => {
                    self.pipeline.metrics.ended(&request.site, Ending::Converted(reply.figures));
                    return Ok(headers::respond(&reply.headers, body));
                }
                Err(size) => size,
            };
            // An answer that waited for room would itself be memory that nothing counts, so it is made again.
            reserved = Some(self.outbox.reserve(size).await?);
        }
    }

    async fn reply(
        &self,
        request: MarkdownRequest,
        page @ PageHandle { entry, .. }: &PageHandle,
        own_url: Option<Url>,
    ) -> Result<PageResponse, Failure> {
        // A whole page does not wait for a core.
        let Answer { body: bytes, figures } = match entry.converted.answer_whole((&request).into(), own_url.as_ref()) {
            Some(answer) => answer,
            None => {
                let request = request.clone();
                let url = own_url.clone();
                let entry = Arc::clone(entry);
                let answer = move |_: &dyn Fn() -> bool| {
                    let page = entry.with_structure().ok_or(Failure::Conversion)?;
                    Ok::<_, Failure>(page.answer((&request).into(), url.as_ref())?)
                };
                self.pipeline.compute(answer).await?.0?
            }
        };
        let figures = Figures { busy: entry.busy, ..figures };
        let mut headers = page.headers();
        request.label_stored(&figures, entry.elapsed, [Url::parse(&entry.url).ok(), own_url], &mut headers);
        Ok(PageResponse { headers, body: bytes.into(), figures })
    }
}
