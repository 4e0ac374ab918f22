//! A converted page's response, by the same header policy and budgets as the filter's.

use axum::body::Bytes;
use url::Url;

use super::Server;
use super::cache::Entry;
use super::failure::Failure;
use crate::http::{Body, Coding, Figures, Format, HeaderList, Headers, MarkdownRequest, Whole, members};
use crate::{Quality, Source};

pub(super) struct Reply {
    pub(super) headers: HeaderList,
    pub(super) body: Bytes,
    pub(super) figures: Figures,
}

/// `None` for an entry that names a source or a grade that this version does not know.
pub(super) fn figures(entry: &Entry) -> Option<Figures> {
    let sources = [Source::Native, Source::Extracted, Source::Converted, Source::Rendered, Source::Fallback];
    let source = sources.into_iter().find(|source| source.as_str() == entry.source)?;
    let quality =
        [Quality::Low, Quality::Medium, Quality::High].into_iter().find(|quality| quality.as_str() == entry.quality)?;
    let Entry { tokens, bytes_in, bytes_out, busy, .. } = *entry;
    Some(Figures { source, quality, tokens, bytes_in, bytes_out, busy, whole: None })
}

impl Server {
    /// `own_url` is where the client asked, which is where the next part is too.
    pub(super) async fn reply(
        &self,
        mut request: Box<MarkdownRequest>,
        entry: &Entry,
        own_url: Option<Url>,
    ) -> Result<Reply, Failure> {
        let (mut figures, mut headers, mut bytes) =
            (figures(entry).ok_or(Failure::Conversion)?, entry.headers.clone(), entry.body.clone());
        let format = if figures.source == Source::Native { Format::Markdown } else { Format::Html };
        let body = Body {
            format,
            content_type: headers.text("content-type").unwrap_or_default(),
            coding: Coding::Identity,
            length: None,
        };
        if let Some(budget) = request.budget {
            let charset = if format == Format::Markdown { body.charset() } else { encoding_rs::UTF_8 };
            let (converter, url) = (request.site.converter.clone(), own_url.clone());
            let cut = move || budget.cut(&converter.native(charset.decode(&bytes).0.as_bytes()), url.as_ref());
            let part = self.pipeline.compute(cut).await?.0?;
            let whole = Some(Whole { tokens: figures.tokens, has_next: part.has_next() });
            figures = Figures { tokens: part.tokens(), bytes_out: part.as_str().len(), whole, ..figures };
            bytes = part.into_string().into();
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
        if self.headers.get("etag").is_some_and(|own| members(if_none_match).any(|tag| weak(tag) == weak(&own))) {
            self.headers.set(":status", b"304");
            self.headers.remove("content-type");
            self.headers.remove("content-length");
            self.body = Bytes::new();
        }
    }
}
