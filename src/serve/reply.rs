//! A converted page's response, by the same header policy and budgets as the filter's.

use std::sync::Arc;

use axum::body::Bytes;
use url::Url;

use super::Server;
use super::entry::Entry;
use super::failure::Failure;
use crate::Source;
use crate::http::{Body, Coding, Figures, Format, HeaderList, Headers, MarkdownRequest, members};

pub(super) struct Reply {
    pub(super) headers: HeaderList,
    pub(super) body: Bytes,
    pub(super) figures: Figures,
}

impl Server {
    /// `own_url` is where the client asked, which is where the next part is too.
    pub(super) async fn reply(
        &self,
        mut request: Box<MarkdownRequest>,
        entry: &Arc<Entry>,
        own_url: Option<Url>,
    ) -> Result<Reply, Failure> {
        let (mut figures, mut headers, mut bytes) =
            (entry.figures().ok_or(Failure::Conversion)?, entry.headers.clone(), entry.body.clone());
        let format = if figures.source == Source::Native { Format::Markdown } else { Format::Html };
        let body = Body {
            format,
            content_type: headers.text("content-type").unwrap_or_default(),
            coding: Coding::Identity,
            length: None,
        };
        if let budget @ Some(_) = request.budget {
            let (converter, url, entry) = (request.site.converter.clone(), own_url.clone(), Arc::clone(entry));
            let cut = move || entry.page(&converter, &figures).answer(budget, url.as_ref());
            let answer = self.pipeline.compute(cut).await?.0?;
            let Figures { tokens, bytes_out, whole, .. } = answer.figures;
            (figures, bytes) = (Figures { tokens, bytes_out, whole, ..figures }, answer.body.into());
        }
        request.url = Url::parse(&entry.url).ok();
        request.label_markdown(&body, &mut headers);
        request.url = own_url;
        request.label_figures(&figures, entry.elapsed, &mut headers);
        Ok(Reply { headers, body: bytes, figures })
    }
}

impl Reply {
    /// Makes this a 304 if the client holds it already.
    pub(super) fn revalidate(&mut self, if_none_match: &[u8]) {
        let weak = |tag: &[u8]| tag.strip_prefix(b"W/").unwrap_or(tag).to_vec();
        let is_held =
            self.headers.get("etag").is_some_and(|own| members(if_none_match).any(|tag| weak(tag) == weak(&own)));
        if is_held || (if_none_match.trim_ascii() == b"*" && self.headers.number(":status") == Some(200)) {
            self.headers.set(":status", b"304");
            self.headers.remove("content-type");
            self.headers.remove("content-length");
            self.body = Bytes::new();
        }
    }
}
