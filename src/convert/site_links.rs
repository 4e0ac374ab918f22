//! Asking a page for its links to the rest of the site, within what the operator lets be shown.

use url::Url;

use super::writing::Writing;
use super::{Markdown, Page};
use crate::SiteLinks;
use crate::convert::site::{Entry, Here, Links, Section, more_line};
use crate::html::dom::Mask;
use crate::html::metadata::Metadata;
use crate::markdown::document::Kind;

/// Whoever asked for a page that is missing needs the way to those that are not.
const MISSING: [u16; 2] = [404, 410];

/// A page and the part of it that its body shows.
#[derive(Clone, Copy)]
pub(super) struct Seen<'a> {
    pub(super) page: &'a Page,
    pub(super) metadata: &'a Metadata,
    pub(super) shown: &'a Mask,
}

impl Writing<'_> {
    pub(super) fn site_links(&self, seen: Seen<'_>, body: &str) -> Option<Section> {
        let (options, count) = (&self.compiled.options, |text: &str| self.compiled.counter.count(text));
        if !options.links || options.site_links == SiteLinks::Off {
            return None;
        }
        let wants_menus = options.site_links == SiteLinks::Menus || MISSING.contains(&seen.page.status);
        let address = seen.page.url.as_ref().map_or("", Url::as_str);
        self.with_links(seen, |links| links.section(body, wants_menus, address, &count))
    }

    pub(super) fn menus(&self, seen: Seen<'_>) -> Vec<Entry> {
        self.with_links(seen, |links| Some(links.entries())).unwrap_or_default()
    }

    fn with_links<T>(&self, seen: Seen<'_>, read: impl Fn(&Links<'_>) -> Option<T>) -> Option<T> {
        let here = Here::new(seen.page.url.as_ref(), seen.metadata.get("url"));
        let read = |permitted: &Mask| read(&Links::new(self.tree, self.base, here, seen.shown, permitted));
        let extractor = self.compiled.extractor.as_ref();
        let permitted = extractor.map_or_else(|| Mask::all(self.tree), |it| it.start(self.tree).permitted());
        // Rules are asked about what extraction dropped only if some of it is to be shown.
        let found = read(&permitted)?;
        if self.compiled.rules.custom().is_empty() {
            return Some(found);
        }
        read(&self.job(&permitted).without_removals(seen.shown))
    }
}

impl Markdown {
    /// Ends the site links with the address of the links view, if they are not all that the page has. `url` is where
    /// the client asked, which only whoever answers knows.
    pub(crate) fn link_to_more(&mut self, url: Option<&Url>) {
        if self.document().has_more_links {
            self.extend_body(|document| {
                document.has_more_links = false;
                document.push(Kind::Paragraph, &more_line(url));
            });
        }
    }
}
