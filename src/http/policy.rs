//! The headers that the client gets.

use std::time::Duration;

use super::headers::{essence, has_member, is, members, parameter};
use super::response::is_html;
use super::{Body, Coding, Format, Headers, HtmlRequest, MarkdownRequest, Skip};
use crate::config::{CacheControl, Site};
use crate::{Quality, Source};

/// True of the HTML's bytes only.
const ABOUT_THE_HTML: [&str; 11] = [
    "accept-ranges",
    "content-digest",
    "content-encoding",
    "content-length",
    "content-md5",
    "content-range",
    "digest",
    "etag",
    "last-modified",
    "repr-digest",
    "trailer",
];

/// An origin's values for these would pass as ours where we send none.
const OURS: [&str; 7] = [
    "x-conversion-time-ms",
    "x-markdown-quality",
    "x-markdown-skipped",
    "x-markdown-source",
    "x-markdown-tokens",
    "x-original-tokens",
    "x-original-url",
];

/// Shared caches obey these ahead of Cache-Control, so `private` alone would not keep Markdown out of them.
const FOR_SHARED_CACHES: [&str; 4] =
    ["cdn-cache-control", "cloudflare-cdn-cache-control", "surrogate-control", "x-accel-expires"];

/// `x-original-tokens` is an estimate: counting the HTML exactly would cost more than converting it.
const HTML_BYTES_PER_TOKEN: u64 = 4;

/// What is known only once the whole body has been read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Figures {
    pub(crate) source: Source,
    pub(crate) quality: Quality,
    pub(crate) tokens: usize,
    /// The origin's body, decoded.
    pub(crate) bytes_in: usize,
    pub(crate) bytes_out: usize,
    /// Time spent converting, as opposed to waiting for the origin.
    pub(crate) busy: Duration,
}

impl HtmlRequest {
    /// Tells caches, and agents if so configured, that HTML has another variant. Other responses are left alone.
    pub(crate) fn label(&self, response: &mut impl Headers) {
        let varies = match response.get("content-type") {
            Some(content_type) => is_html(essence(&content_type)),
            None => response.number(":status") == Some(304),
        };
        if !varies {
            return;
        }
        vary(&self.site, response);
        if let Some(url) = &self.alternate
            && response.number(":status").is_some_and(|status| self.site.statuses.contains(&status))
        {
            response.add("link", format!("<{url}>; rel=\"alternate\"; type=\"text/markdown\"").as_bytes());
        }
    }
}

impl MarkdownRequest {
    /// Labels the origin's own response.
    pub(crate) fn label_skipped(&self, reason: Skip, response: &mut impl Headers) {
        reason.mark(response);
        vary(&self.site, response);
    }

    /// A cache copies a 304's headers onto the Markdown that it holds, so they must not be the HTML's.
    pub(crate) fn label_not_modified(&self, response: &mut impl Headers) {
        self.label_variant(response);
        response.remove("content-type");
    }

    /// Sets every header that does not depend on reading the body.
    pub(crate) fn label_markdown(&self, body: &Body, response: &mut impl Headers) {
        self.label_variant(response);
        response.set("content-type", self.content_type(body).as_bytes());
        if let Some(url) = &self.url {
            response.set("x-original-url", url.as_str().as_bytes());
        }
        if body.format == Format::Markdown {
            response.set("x-markdown-source", self.site.source_name(Source::Native).as_bytes());
        }
        match (body.length, body.coding, body.format) {
            (Some(length), Coding::Identity, Format::Markdown) => set_number(response, "content-length", length),
            (Some(length), Coding::Identity, Format::Html) => estimate_original(response, length),
            _ => {}
        }
        // A usage policy is a list of `name=value`. Anything else is the grade of some other conversion.
        if !response.list("content-signal").contains(&b'=') {
            match &self.site.content_signal {
                Some(policy) => response.set("content-signal", policy.as_bytes()),
                None => response.remove("content-signal"),
            }
        }
    }

    /// Adds the rest, after `label_markdown`. `elapsed` runs from the start of the request.
    pub(crate) fn label_figures(&self, figures: &Figures, elapsed: Duration, response: &mut impl Headers) {
        set_number(response, "content-length", figures.bytes_out);
        set_number(response, &self.site.token_header, figures.tokens);
        if figures.source != Source::Native {
            estimate_original(response, figures.bytes_in as u64);
        }
        response.set("x-markdown-source", self.site.source_name(figures.source).as_bytes());
        response.set("x-markdown-quality", figures.quality.as_str().as_bytes());
        if response.get("content-signal").is_none() {
            response.set("content-signal", figures.quality.as_str().as_bytes());
        }
        set_number(response, "x-conversion-time-ms", elapsed.as_millis());
        let micros = figures.busy.as_micros();
        response.add("server-timing", format!("markgate;dur={}.{:03}", micros / 1000, micros % 1000).as_bytes());
    }

    fn label_variant(&self, response: &mut impl Headers) {
        let etag = response.get("etag").and_then(|origin| self.validators.wrap(&origin));
        drop_html_headers(response);
        for name in OURS.into_iter().chain([self.site.token_header.as_str()]) {
            response.remove(name);
        }
        if let Some(etag) = etag {
            response.set("etag", &etag);
        }
        vary(&self.site, response);
        if self.site.cache_control == CacheControl::Private && !self.by_suffix {
            keep_private(response);
        }
    }

    fn content_type(&self, body: &Body) -> String {
        // Native Markdown is never transcoded, so it keeps the charset that it came with.
        let charset = parameter(body.content_type.as_bytes(), "charset")
            .filter(|_| body.format == Format::Markdown)
            .and_then(encoding_rs::Encoding::for_label_no_replacement)
            .unwrap_or(encoding_rs::UTF_8);
        let subtype = if self.as_plain_text { "plain" } else { "markdown" };
        format!("text/{subtype}; charset={}", charset.name().to_ascii_lowercase())
    }
}

/// Removes, from headers or trailers, what is true of the HTML's bytes only.
pub(crate) fn drop_html_headers(fields: &mut impl Headers) {
    for name in ABOUT_THE_HTML {
        fields.remove(name);
    }
}

/// Adding, rather than rewriting, keeps all of the origin's lines without the cost of reading them all.
/// At worst a name appears twice, which means the same.
fn vary(site: &Site, response: &mut impl Headers) {
    let present = response.get("vary").unwrap_or_default();
    if has_member(&present, "*") {
        return;
    }
    if !has_member(&present, "accept") {
        response.add("vary", b"Accept");
    }
    if !site.user_agents.is_empty() && !has_member(&present, "user-agent") {
        response.add("vary", b"User-Agent");
    }
}

fn keep_private(response: &mut impl Headers) {
    let is_about_sharing = |directive: &[u8]| {
        let name = directive.split(|&byte| byte == b'=').next().unwrap_or_default();
        ["public", "private", "s-maxage", "proxy-revalidate"].iter().any(|shared| is(name, shared))
    };
    let origin = response.list("cache-control");
    let mut directives = vec![&b"private"[..]];
    directives.extend(members(&origin).filter(|directive| !is_about_sharing(directive)));
    response.set("cache-control", &directives.join(&b", "[..]));
    for name in FOR_SHARED_CACHES {
        response.remove(name);
    }
}

fn estimate_original(response: &mut impl Headers, html_bytes: u64) {
    set_number(response, "x-original-tokens", html_bytes.div_ceil(HTML_BYTES_PER_TOKEN));
}

fn set_number(response: &mut impl Headers, name: &str, number: impl ToString) {
    response.set(name, number.to_string().as_bytes());
}
