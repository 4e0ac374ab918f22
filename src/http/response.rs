//! Whether the origin's response can become Markdown.

use encoding_rs::{Encoding, UTF_8};

use super::headers::{essence, has_member, is, parameter};
use super::{Coding, Headers, MarkdownRequest};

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
    #[cfg(target_arch = "wasm32")]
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
}

/// What the origin's headers say of a body that can be used.
pub(crate) struct Body {
    pub(crate) format: Format,
    pub(crate) content_type: String,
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
}

impl MarkdownRequest {
    pub(crate) fn judge(&self, response: &impl Headers) -> Verdict {
        match response.number(":status") {
            Some(304) if self.revalidating => Verdict::NotModified,
            Some(status) if self.site.statuses.contains(&status) => {
                self.body(response).map_or_else(Verdict::Skip, Verdict::Use)
            }
            _ => Verdict::Skip(Skip::Status),
        }
    }

    /// Whether the client gets these very bytes.
    pub(crate) fn passes_verbatim(&self, body: &Body) -> bool {
        body.format == Format::Markdown && body.coding == Coding::Identity && self.ask.is_plain()
    }

    fn body(&self, response: &impl Headers) -> Result<Body, Skip> {
        let content_type = response.text("content-type").unwrap_or_default();
        let format = Format::of(&content_type, self.for_markdown_file).ok_or(Skip::NotHtml)?;
        let coding = Coding::parse(&response.list("content-encoding")).ok_or(Skip::Encoding)?;
        let body = Body { format, content_type, coding, length: response.number("content-length") };
        if !self.passes_verbatim(&body)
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
