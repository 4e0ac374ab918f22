//! Asking a page for its links to the rest of the site, within what the operator lets be shown.

use url::Url;

use super::page::Page;
use super::writing::Writing;
use crate::base::options::SiteLinks;
use crate::convert::site::{Here, Links, MenuItem, Section};
use crate::html::dom::Mask;
use crate::html::metadata::Metadata;

/// Whoever asked for a page that is missing needs the way to those that are not.
const MISSING: [u16; 2] = [404, 410];

/// A page and the part of it that its body shows.
#[derive(Clone, Copy)]
pub(super) struct Extracted<'a> {
    pub(super) page: &'a Page,
    pub(super) metadata: &'a Metadata,
    pub(super) shown: &'a Mask,
}

impl Writing<'_> {
    pub(super) fn site_links(&self, extracted: Extracted<'_>, body: &str) -> Option<Section> {
        let options = &self.compiled.options;
        let count = |text: &str| self.compiled.counter.count(text);
        if !options.links || options.site_links == SiteLinks::Off {
            return None;
        }
        let wants_menus = options.site_links == SiteLinks::Menus || MISSING.contains(&extracted.page.status);
        let address = extracted.page.url.as_ref().map_or("", Url::as_str);
        self.with_links(extracted, |links| links.section(body, wants_menus, address, &count))
    }

    pub(super) fn menus(&self, extracted: Extracted<'_>) -> Vec<MenuItem> {
        self.with_links(extracted, |links| Some(links.entries())).unwrap_or_default()
    }

    fn with_links<T>(&self, extracted: Extracted<'_>, read: impl Fn(&Links<'_>) -> Option<T>) -> Option<T> {
        let here = Here::new(extracted.page.url.as_ref(), extracted.metadata.get("url"));
        let read = |permitted: &Mask| read(&Links::new(self.tree, self.base, here, extracted.shown, permitted));
        let extractor = self.compiled.extractor.as_ref();
        let permitted = extractor.map_or_else(|| Mask::all(self.tree), |it| it.start(self.tree).permitted());
        // Rules are asked about what extraction dropped only if some of it is to be shown.
        let found = read(&permitted)?;
        if self.compiled.rules.custom().is_empty() {
            return Some(found);
        }
        read(&self.job(&permitted).without_removals(extracted.shown))
    }
}
