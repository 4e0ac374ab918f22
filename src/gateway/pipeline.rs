//! From a body to an answer: HTML or native Markdown in, the page or the part that was asked for out.
//!
//! The filter, `serve` and the commands all come through here, and add only their own input and output. That is why the
//! same page gives the same text through each of them.

#![cfg_attr(
    not(all(feature = "cli", feature = "filter")),
    allow(dead_code, reason = "only the filter reads a body in pieces, and only the server stores one")
)]

use std::time::Duration;

use encoding_rs::Encoding;
use url::Url;

use crate::base::meter::Capped;
use crate::convert::Wants;
use crate::gateway::config::Site;
use crate::gateway::http::{Budget, Figures, Format, GZIP_MAGIC, Head, Refusal, Whole, charset};
use crate::gateway::index::{Index, MAX_SITEMAP_BYTES};
use crate::view::check_address;
use crate::{Conversion, Converter, Markdown, Page, Request, Source, View, ViewError};

/// The most bytes that a body may have, once any content coding is undone.
pub(crate) fn max_body_bytes(format: Format, site: &Site) -> usize {
    if format == Format::Sitemap { MAX_SITEMAP_BYTES } else { site.max_html_bytes }
}

/// What is known of a body before it is read.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub(crate) format: Format,
    /// Empty if there is none.
    pub(crate) content_type: &'a str,
    pub(crate) head: &'a Head,
    pub(crate) url: Option<&'a Url>,
    pub(crate) wants: &'a Wants,
}

impl<'a> Input<'a> {
    /// A page as a browser built it.
    pub(crate) fn rendered(url: Option<&'a Url>, wants: &'a Wants) -> Self {
        Self { format: Format::Html, content_type: "text/html; charset=utf-8", head: const { &Head::NONE }, url, wants }
    }

    pub(crate) fn page(self) -> Page {
        let page = Page::new().content_type(self.content_type);
        let page = self.head.status.into_iter().fold(page, Page::status);
        let page = self.head.last_modified.as_deref().into_iter().fold(page, Page::last_modified);
        self.url.cloned().into_iter().fold(page, Page::url)
    }

    /// Starts on a body of about this size, whose bytes are still to come.
    pub(crate) fn start(self, converter: &Converter, expected_bytes: usize) -> Reading {
        let state = match self.format {
            Format::Html => State::Html(Box::new(
                converter.start(&self.page()).expecting(expected_bytes).wanting(self.wants.clone()),
            )),
            Format::Markdown => State::Native(converter.clone(), charset(self.content_type), Vec::new()),
            Format::Sitemap => State::Sitemap(converter.clone(), Vec::with_capacity(expected_bytes)),
        };
        Reading { state, bytes_in: 0 }
    }

    /// Reads a whole body.
    pub(crate) fn read(self, converter: &Converter, body: &[u8]) -> Converted {
        let mut reading = self.start(converter, body.len());
        reading.push(body);
        reading.finish()
    }
}

/// A body that is being read, with any content coding already undone.
pub(crate) struct Reading {
    state: State,
    bytes_in: usize,
}

enum State {
    Html(Box<Conversion>),
    Native(Converter, &'static Encoding, Vec<u8>),
    Sitemap(Converter, Vec<u8>),
}

impl Reading {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.bytes_in += bytes.len();
        match &mut self.state {
            State::Html(conversion) => conversion.push(bytes),
            State::Native(.., so_far) | State::Sitemap(_, so_far) => so_far.extend_from_slice(bytes),
        }
    }

    /// The most bytes that will be parsed. A sitemap may be a file of gzip, which can still swell to its own limit.
    pub(crate) fn most_bytes(&self, limit: usize) -> usize {
        const GZIP_RATIO: usize = 1032;
        match &self.state {
            State::Sitemap(_, bytes) if bytes.starts_with(GZIP_MAGIC) => {
                bytes.len().saturating_mul(GZIP_RATIO).min(limit.max(MAX_SITEMAP_BYTES))
            }
            _ => self.bytes_in,
        }
    }

    /// Records that the rest of the HTML will not be pushed, so that the Markdown says so.
    #[cfg(feature = "filter")]
    pub(crate) fn truncate(&mut self) {
        if let State::Html(conversion) = &mut self.state {
            conversion.truncate();
        }
    }

    /// The heap that the tree of an HTML page takes.
    #[cfg(feature = "filter")]
    pub(crate) fn tree_memory(&self) -> usize {
        if let State::Html(conversion) = &self.state { conversion.memory() } else { 0 }
    }

    pub(crate) fn finish(self) -> Converted {
        let (markdown, native, content) = match self.state {
            State::Html(conversion) => (conversion.finish_unlinked(), None, Content::Page),
            State::Native(converter, charset, bytes) => (
                Markdown::native(converter, charset.decode(&bytes).0.into_owned(), bytes.len()),
                Some(bytes),
                Content::Page,
            ),
            State::Sitemap(converter, bytes) => (converter.native(b""), None, Content::Sitemap(bytes)),
        };
        Converted { markdown, native, content, bytes_in: self.bytes_in }
    }
}

pub(crate) enum Content {
    Page,
    /// Unread, with no Markdown yet.
    Sitemap(Vec<u8>),
    Index,
}

/// The whole page, before any budget.
pub(crate) struct Converted {
    pub(crate) markdown: Markdown,
    /// The origin's own bytes, if it sent Markdown.
    pub(crate) native: Option<Vec<u8>>,
    pub(crate) content: Content,
    pub(crate) bytes_in: usize,
}

/// What the client asks of a page.
#[derive(Clone, Default)]
pub(crate) struct Ask {
    /// Its budget and part are those of `budget`.
    pub(crate) view: Option<Request>,
    pub(crate) budget: Option<Budget>,
}

impl Ask {
    pub(crate) fn new(view: Option<Request>, budget: Option<Budget>) -> Self {
        let within =
            |view: Request| Request { budget: budget.map(|it| it.tokens), part: budget.map(|it| it.part), ..view };
        Self { view: view.map(within), budget }
    }

    /// Whether it is for the whole of the plain page.
    pub(crate) fn is_plain(&self) -> bool {
        self.view.is_none() && self.budget.is_none()
    }

    pub(crate) fn wants(&self) -> Wants {
        self.view.clone().map_or(Wants::Page, Wants::View)
    }

    /// The same, within the site's `default_budget` if it names no budget. Where the site has views, the parts are
    /// those of one, so that their addresses select Markdown.
    pub(crate) fn or_default_budget(&self, site: &Site) -> Self {
        let Some(tokens) = site.default_budget.filter(|_| self.budget.is_none()) else { return self.clone() };
        let has_query = self.view.as_ref().is_some_and(|view| view.query.is_some());
        let tokens = if has_query { tokens.min(crate::view::excerpt::DEFAULT_BUDGET) } else { tokens };
        Self::new(self.view.clone().or_else(|| site.views.then(Request::new)), Some(Budget { tokens, part: 1 }))
    }
}

/// What the client gets. Its body can only be one that is within the page's cap.
pub(crate) struct Answer {
    pub(crate) body: Capped<Vec<u8>>,
    /// Nothing here reads a clock, so `busy` is left for the caller to set.
    pub(crate) figures: Figures,
}

impl Converted {
    /// The whole page as it is sent. Native Markdown passes byte for byte.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.native.as_deref().unwrap_or(self.markdown.as_str().as_bytes())
    }

    /// An index is read as native Markdown is, but it is not the origin's.
    pub(crate) fn source(&self) -> Source {
        if matches!(self.content, Content::Index) { Source::Converted } else { self.markdown.source() }
    }

    /// The index that is made from this page or sitemap, which is at `url`. The origin's own Markdown stays as it is.
    pub(crate) fn into_index(self, index: &Index, site: &Site, url: Option<&Url>) -> Result<Self, Refusal> {
        let url = url.ok_or_else(|| Refusal::new(400, "an index needs a valid Host header, or public_origin"))?;
        check_address(Some(url))?;
        let markdown = match &self.content {
            Content::Sitemap(bytes) => index.of_sitemap(bytes, site, url)?,
            Content::Page if self.native.is_none() => index.of_page(&self.markdown, site, url),
            _ => return Ok(self),
        };
        Ok(Self { markdown, content: Content::Index, ..self })
    }

    /// Tells an agent that knows nothing of them where the outline and the index are. `url` is where the client asked.
    pub(crate) fn with_address_fields(mut self, site: &Site, url: Option<&Url>) -> Self {
        let Some(url) = url.filter(|_| self.markdown.source() != Source::Native) else { return self };
        // Under an address that is too long for views, none is offered.
        if site.views && check_address(Some(url)).is_ok() {
            self.markdown.add_field("outline", &Request::new().view(View::Outline).url(Some(url)));
        }
        if let Some(index) = &site.llms_txt {
            self.markdown.add_field("index", &(url.origin().ascii_serialization() + &index.path()));
        }
        self
    }

    /// Closes the page's site links with the address of the rest, where the site has one to give.
    pub(crate) fn link_to_more(&mut self, site: &Site, url: Option<&Url>) {
        if site.views && check_address(url).is_ok() {
            self.markdown.link_to_more(url);
        }
    }

    /// The page, or what `ask` wants of it. `url` is where the client asked.
    pub(crate) fn answer(mut self, ask: &Ask, site: &Site, url: Option<&Url>) -> Result<Answer, Refusal> {
        self.link_to_more(site, url);
        let own_source = self.source();
        let Self { markdown, native, bytes_in, .. } = self;
        let is_full = ask.view.as_ref().is_some_and(|asked| asked.view.reads_full_page());
        let full = markdown.full.as_deref().filter(|_| is_full);
        let (source, quality) = full.map_or((own_source, markdown.quality()), |full| (full.source(), full.quality()));
        let is_noindex = markdown.is_noindex;
        let total = markdown.tokens();
        let stays_whole = ask.is_plain() && (native.is_some() || site.default_budget.is_none_or(|most| total <= most));
        let cut = |ask: &Ask| match ask {
            _ if !ask.is_plain() && check_address(url).is_err() => Err(ViewError::UrlTooLong.into()),
            Ask { view: Some(view), .. } => Ok(Some(markdown.view(view, url)?)),
            Ask { budget: Some(budget), .. } => budget.cut(&markdown, url).map(|part| Some((part, total))),
            _ => Ok(None),
        };
        let cut = match if stays_whole { Ok(None) } else { cut(&ask.or_default_budget(site)) } {
            // A long address can leave no room in a part, which is no fault of a client that named no budget.
            Err(_) if ask.budget.is_none() && site.default_budget.is_some() => cut(ask),
            other => other,
        }?;
        let (tokens, whole, body) = match cut {
            None => match native.and_then(|bytes| markdown.allowance().admit(bytes).ok()) {
                Some(bytes) => (total, None, bytes),
                None => {
                    let page = markdown.into_part();
                    (page.tokens(), None, page.into_capped().into_bytes())
                }
            },
            Some((part, tokens)) => {
                let whole = Whole { tokens, has_next: part.has_next() };
                let is_budgeted = ask.budget.is_some() || whole.has_next;
                (part.tokens(), is_budgeted.then_some(whole), part.into_capped().into_bytes())
            }
        };
        let figures = Figures {
            source,
            quality,
            tokens,
            bytes_in,
            bytes_out: body.len(),
            busy: Duration::ZERO,
            whole,
            is_noindex,
        };
        Ok(Answer { body, figures })
    }
}
