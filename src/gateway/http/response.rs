//! Whether the origin's response can become Markdown.

use encoding_rs::{Encoding, UTF_8};

use super::headers::{essence, has_member, is, parameter};
use super::{Coding, Headers, MarkdownRequest, Redirect, Refusal};

/// Why a request for Markdown got something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skip {
    NotHtml,
    Status,
    TooLarge,
    NoTransform,
    Encoding,
    Trailers,
    Disabled,
    Overloaded,
    /// In fetch mode, the filter's own request got no whole response.
    FetchFailed,
}

impl Skip {
    #[cfg(any(feature = "cli", target_arch = "wasm32"))]
    pub(crate) const ALL: [Self; 9] = [
        Self::NotHtml,
        Self::Status,
        Self::TooLarge,
        Self::NoTransform,
        Self::Encoding,
        Self::Trailers,
        Self::Disabled,
        Self::Overloaded,
        Self::FetchFailed,
    ];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::NotHtml => "not-html",
            Self::Status => "status",
            Self::TooLarge => "too-large",
            Self::NoTransform => "no-transform",
            Self::Encoding => "encoding",
            Self::Trailers => "trailers",
            Self::Disabled => "disabled",
            Self::Overloaded => "overloaded",
            Self::FetchFailed => "fetch-failed",
        }
    }

    pub(crate) fn mark(self, response: &mut impl Headers) {
        response.set("x-markdown-skipped", self.as_str().as_bytes());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Html,
    Markdown,
    /// Only an index is made from one.
    Sitemap,
}

impl Format {
    /// `None` for a type that cannot become Markdown.
    pub(crate) fn of(content_type: &str, at_markdown_path: bool) -> Option<Self> {
        match essence(content_type.as_bytes()) {
            html if is_html(html) => Some(Self::Html),
            markdown if is(markdown, "text/markdown") => Some(Self::Markdown),
            plain if is(plain, "text/plain") && at_markdown_path => Some(Self::Markdown),
            _ => None,
        }
    }

    /// The same for the source of an index. A `.xml.gz` file comes under any of the last three types.
    pub(crate) fn of_index(content_type: &str) -> Option<Self> {
        const SITEMAP: [&str; 6] = [
            "application/xml",
            "text/xml",
            "text/plain",
            "application/gzip",
            "application/x-gzip",
            "application/octet-stream",
        ];
        let is_sitemap = SITEMAP.iter().any(|known| is(essence(content_type.as_bytes()), known));
        if is_sitemap { Some(Self::Sitemap) } else { Self::of(content_type, false) }
    }
}

/// What a response tells of its page, if the page came in one.
pub(crate) struct Head {
    pub(crate) status: Option<u16>,
    pub(crate) last_modified: Option<String>,
}

impl Head {
    pub(crate) const NONE: Self = Self { status: None, last_modified: None };
}

/// What the origin's headers say of a body that can be used.
pub(crate) struct Body {
    pub(crate) format: Format,
    pub(crate) content_type: String,
    pub(crate) head: Head,
    pub(crate) coding: Coding,
    /// As sent, so before decoding.
    pub(crate) length: Option<u64>,
}

impl Body {
    /// The charset of native Markdown, which has no other place to declare one.
    pub(crate) fn charset(&self) -> &'static Encoding {
        charset(&self.content_type)
    }
}

pub(crate) enum Verdict {
    Use(Body),
    /// The client's Markdown is still good.
    NotModified,
    Skip(Skip),
    /// The origin has no file at a path that stands for another address.
    Redirect(Redirect),
}

impl MarkdownRequest {
    pub(crate) fn judge(&self, response: &impl Headers) -> Verdict {
        if let Some(redirect) = self.redirect.as_deref().filter(|redirect| redirect.replaces(response)) {
            return Verdict::Redirect(redirect.clone());
        }
        match response.number(":status") {
            Some(304) if self.revalidating => Verdict::NotModified,
            Some(status) if self.converts(status) => {
                self.body(status, response).map_or_else(Verdict::Skip, Verdict::Use)
            }
            _ => Verdict::Skip(Skip::Status),
        }
    }

    /// Whether the client gets these very bytes.
    pub(crate) fn passes_verbatim(&self, body: &Body) -> bool {
        body.format == Format::Markdown && body.coding == Coding::Identity && self.ask.is_plain()
    }

    /// The error that the client gets in place of a skipped body, which is of no use to one that wanted an index.
    pub(crate) fn refusal_for(&self, reason: Skip, format: Format) -> Option<Refusal> {
        let limit = crate::gateway::pipeline::max_body_bytes(format, &self.site);
        (self.index.is_some() && reason == Skip::TooLarge).then(|| crate::gateway::index::too_large(limit))
    }

    /// An error page has menus too, but a folder that does not exist has no index.
    fn converts(&self, status: u16) -> bool {
        if self.index.is_some() { status == 200 } else { self.site.statuses.contains(&status) }
    }

    fn body(&self, status: u16, response: &impl Headers) -> Result<Body, Skip> {
        let content_type = response.text("content-type").unwrap_or_default();
        let format = match self.index {
            Some(_) => Format::of_index(&content_type),
            None => Format::of(&content_type, self.for_markdown_file),
        };
        let format = format.ok_or(Skip::NotHtml)?;
        let coding = Coding::parse(&response.list("content-encoding")).ok_or(Skip::Encoding)?;
        let head = Head { status: Some(status), last_modified: response.text("last-modified") };
        let body = Body { format, content_type, head, coding, length: response.number("content-length") };
        // An index is a resource of its own, and no transformation of the page.
        if !self.passes_verbatim(&body)
            && self.index.is_none()
            && (self.no_transform || has_member(&response.list("cache-control"), "no-transform"))
        {
            return Err(Skip::NoTransform);
        }
        Ok(body)
    }
}

pub(super) fn is_html(essence: &[u8]) -> bool {
    is(essence, "text/html") || is(essence, "application/xhtml+xml")
}

pub(crate) fn charset(content_type: &str) -> &'static Encoding {
    parameter(content_type.as_bytes(), "charset").and_then(Encoding::for_label_no_replacement).unwrap_or(UTF_8)
}
