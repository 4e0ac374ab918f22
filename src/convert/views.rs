//! Answering a [`Request`]: which documents it needs, and the view that is made of them.

use std::borrow::Cow;
use std::ops::Range;

use url::Url;

use super::{Converter, Markdown, Page, Part, PartError};
use crate::markdown::document::{BlockId, Document};
use crate::view::excerpt::{DEFAULT_BUDGET, Excerpt, Found};
use crate::view::outline::Outline;
use crate::view::sections::Sections;
use crate::view::{Reader, Request, View, ViewError, check_address, links, quoted};

/// What a conversion is for. A plain page pays nothing for the views.
#[derive(Clone, Default)]
pub(crate) enum Wants {
    #[default]
    Page,
    View(Request),
    /// The page's links as an index of its site lists them.
    #[cfg(any(feature = "cli", feature = "filter"))]
    Menus,
    /// It is stored, and then answers any request.
    #[cfg(feature = "cli")]
    All,
}

impl Wants {
    pub(super) fn has_menus(&self) -> bool {
        match self {
            #[cfg(any(feature = "cli", feature = "filter"))]
            Self::Menus => true,
            _ => false,
        }
    }
}

impl Converter {
    /// Converts a page, and gives the part of it that `request` asks for. Links to other views are made from the
    /// page's address. If its Content-Type is `text/markdown`, the body is read as Markdown in UTF-8.
    ///
    /// ```
    /// use markgate::{Converter, Page, Request};
    ///
    /// let html = "<h1>Beds</h1><h2 id=north>North</h2><p>Kale.</p><h2>South</h2><p>Beans.</p>";
    /// let section = Converter::default().view(html, &Page::new(), &Request::new().section("north"))?;
    /// assert_eq!(section.as_str(), "# Beds\n\n## North\n\nKale.\n");
    /// # Ok::<(), markgate::ViewError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the request is not valid, the page's address is over 2,048 bytes, the budget is too small or the part does not exist. An unknown section, or a query
    /// that nothing matches, is no error: the answer says so and gives the outline.
    pub fn view(&self, body: impl AsRef<[u8]>, page: &Page, request: &Request) -> Result<Part, ViewError> {
        request.check()?;
        check_address(page.url.as_ref())?;
        let (body, essence) = (body.as_ref(), page.content_type.as_deref().and_then(|it| it.split(';').next()));
        let markdown = if essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case("text/markdown")) {
            self.native(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body))
        } else {
            let mut conversion = self.start(page).expecting(body.len()).wanting(Wants::View(request.clone()));
            conversion.push(body);
            conversion.finish()
        };
        Ok(markdown.view(request, page.url.as_ref())?.0)
    }
}

impl Markdown {
    /// The part of a view that `request` asks for, and the tokens of all its parts. The conversion must have wanted it.
    pub(crate) fn view(&self, request: &Request, url: Option<&Url>) -> Result<(Part, usize), PartError> {
        let page = self.with_plain_line_ends();
        let whole = page.whole_view(request, url)?;
        let address = |number| request.clone().part(number).url(url);
        let part = whole.cut(request.budget.unwrap_or(usize::MAX), request.part.unwrap_or(1), &address, true)?;
        Ok((part, whole.tokens()))
    }

    #[expect(clippy::disallowed_methods, reason = "a view is the first stage of an answer")]
    fn whole_view(&self, request: &Request, url: Option<&Url>) -> Result<Cow<'_, Self>, PartError> {
        let full = self.full.as_deref().unwrap_or(self);
        let first = if request.view.reads_full_page() { full } else { self };
        if !request.needs_anchors() && request.view.is_text() {
            return Ok(Cow::Borrowed(first));
        }
        let meter = &self.allowance().meter();
        let count = &|text: &str| meter.counted(text, self.converter.count_tokens(text));
        let (near, mut far) = (Sections::new(first.document(), meter), None);
        let (mut page, mut sections, mut scope) = (first, &near, None);
        if let Some(id) = &request.section {
            scope = near.by_id(id);
            // A fragment may point into what extraction dropped.
            if scope.is_none() && !std::ptr::eq(first, full) {
                let far = &*far.insert(Sections::new(full.document(), meter));
                scope = far.by_id(id).inspect(|_| (page, sections) = (full, far));
            }
            scope = scope.or_else(|| near.by_title(id));
        }
        let view = if std::ptr::eq(page, self) && request.view != View::Full { View::Page } else { View::Full };
        let reader = Reader { document: page.document(), meter, count, url };
        let subject = Request { view, section: request.section.clone().filter(|_| scope.is_some()), ..Request::new() };
        let outline = |notice: &str| self.outline(page, reader, sections, (subject.clone(), scope.clone()), notice);
        let blocks = scope.clone().unwrap_or(0..page.document().blocks().len());
        // That something is absent can be said only of a page that was read to its end.
        let is_whole = || meter.is_running() && !page.is_truncated() && !self.allowance().has_run_out();
        let lacks_section = scope.is_none() && is_whole() && !page.document().is_opaque();
        let document = match (&request.section, &request.query) {
            (Some(id), _) if lacks_section => outline(&format!("There is no section “{}”.", quoted(id))),
            (Some(id), _) if scope.is_none() => outline(&cut_short(id)),
            (_, Some(query)) => {
                let budget = request.budget.unwrap_or(DEFAULT_BUDGET);
                let frame = || page.frame_tokens(!meter.is_running());
                match Excerpt::new(reader, sections, view).find(blocks, query, &|| budget.saturating_sub(frame())) {
                    Found::Passages(text) => Document::unparsed(text, 0),
                    Found::Nothing if is_whole() => outline(&format!("Nothing matches “{}”.", quoted(query))),
                    Found::Nothing => outline(&cut_short(query)),
                    Found::TooSmall(tokens) => {
                        return Err(PartError::BudgetTooSmall { budget, needed: tokens + frame() });
                    }
                }
            }
            _ if request.view == View::Outline => outline(""),
            _ if request.view == View::Links => links::list(reader, blocks, !page.is_truncated()),
            _ => sections.copy(blocks),
        };
        Ok(Cow::Owned(page.derived(document, meter)))
    }

    /// `subject` asks for what is outlined. Its blocks come with it if it is a section.
    fn outline(
        &self,
        page: &Self,
        reader: Reader<'_>,
        sections: &Sections<'_>,
        (subject, scope): (Request, Option<Range<BlockId>>),
        notice: &str,
    ) -> Document {
        let (Reader { document, meter, count, url }, title) = (reader, self.metadata().get("title"));
        let tokens = scope.clone().map_or(page.tokens(), |blocks| document.tokens(blocks, count));
        // They must be cut just as they will be when they are asked for.
        let parts = |budget| {
            let address = |number| subject.clone().budget(budget).part(number).url(url);
            match scope.clone() {
                _ if !meter.is_running() => Vec::new(),
                Some(blocks) => page.derived(sections.copy(blocks), meter).parts(budget, &address, meter),
                None => page.parts(budget, &address, meter),
            }
        };
        let blocks = scope.clone().unwrap_or(0..document.blocks().len());
        Outline { reader, sections, title, subject: subject.clone(), blocks, tokens, parts: &parts }.write(notice)
    }
}

fn cut_short(wanted: &str) -> String {
    format!("The search for “{}” met a limit before the end of the page.", quoted(wanted))
}
