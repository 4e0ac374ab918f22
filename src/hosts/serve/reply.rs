//! A converted page's response, by the same header policy and budgets as the filter's.

use std::sync::Arc;

use axum::response::Response;
use url::Url;

use super::Server;
use super::cache::PageHandle;
use super::failure::Failure;
use super::headers;
use super::outbox::Payload;
use crate::Source;
use crate::gateway::answer::Answer;
use crate::gateway::http::{Body, Coding, Figures, Format, Head, HeaderList, Headers, MarkdownRequest, members};
use crate::gateway::metrics::Ending;

pub(super) struct Reply {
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
        shape: impl Fn(&mut Reply),
    ) -> Result<Response, Failure> {
        let mut reserved = None;
        loop {
            let mut reply = self.reply(request.clone(), page, own_url.clone()).await?;
            shape(&mut reply);
            let size = match self.outbox.hold(reply.body, reserved.take()) {
                Ok(body) => {
                    match reply.headers.number(":status") {
                        Some(304) => self.pipeline.metrics.ended(&request.site, Ending::NotModified),
                        _ => self.pipeline.metrics.ended(&request.site, Ending::Converted(reply.figures)),
                    }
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
        mut request: MarkdownRequest,
        PageHandle { entry, age, .. }: &PageHandle,
        own_url: Option<Url>,
    ) -> Result<Reply, Failure> {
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
        let mut headers = entry.headers.clone();
        let format = if figures.source == Source::Native { Format::Markdown } else { Format::Html };
        let body = Body {
            format,
            content_type: headers.text("content-type").unwrap_or_default(),
            head: Head::NONE,
            coding: Coding::Identity,
            length: None,
        };
        if let Some(age) = age {
            headers.set("age", age.as_secs().to_string().as_bytes());
        }
        request.url = Url::parse(&entry.url).ok();
        request.label_markdown(&body, &mut headers);
        if request.index.is_none() {
            request.url = own_url;
        }
        request.label_figures(&figures, entry.elapsed, &mut headers);
        Ok(Reply { headers, body: bytes.into(), figures })
    }
}

impl Reply {
    /// Makes this a 304 if the client holds it already.
    pub(super) fn revalidate(&mut self, if_none_match: &[u8]) {
        let weak = |tag: &[u8]| tag.strip_prefix(b"W/").unwrap_or(tag).to_vec();
        let is_held =
            self.headers.get("etag").is_some_and(|own| members(if_none_match).any(|tag| weak(tag) == weak(&own)));
        let is_held = is_held || (if_none_match.trim_ascii() == b"*" && self.headers.number(":status") == Some(200));
        if is_held {
            self.headers.set(":status", b"304");
            self.headers.remove("content-type");
            self.headers.remove("content-length");
            self.body = Payload::default();
        }
    }
}
