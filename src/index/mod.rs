//! A site's index in the llmstxt.org format, made from one page's menus or from one sitemap.

mod menus;
mod sitemap;

use url::Url;

use crate::Markdown;
use crate::config::LlmsTxt;
use crate::http::{Addresses, Refusal};
use crate::markdown::escape_anywhere;
use crate::view::{link, quoted};

/// Each link repeats the host, and escaping swells its text, so the input's size does not bound the output's.
const MAX_BYTES: usize = 4 << 20;

const MAX_SUMMARY_CHARACTERS: usize = 1000;

/// The heading of the links that are in no group.
const PAGES: &str = "Pages";

/// What is needed to write an index, beside its source.
#[derive(Clone)]
pub(crate) struct Index {
    title: Option<String>,
    summary: Option<String>,
    addresses: Addresses,
}

impl Index {
    pub(crate) fn new(keys: &LlmsTxt, addresses: Addresses) -> Self {
        Self { title: keys.title.clone(), summary: keys.summary.clone(), addresses }
    }

    /// `page` is at `url`, and was converted for its menus.
    pub(crate) fn of_page(&self, page: &Markdown, url: &Url) -> String {
        let title = page.metadata().get("title");
        let mut list = self.start(title, page.metadata().get("description"), url);
        for (heading, links) in menus::sections(&page.menus, title.unwrap_or(url.path()), url) {
            list.section(
                heading,
                links.into_iter().map(|(text, path)| (text, move || self.addresses.markdown(&on_site(url, &path)?))),
            );
        }
        list.finish()
    }

    /// `bytes` may be compressed with gzip. Their XML may have `limit` bytes.
    pub(crate) fn of_sitemap(&self, bytes: &[u8], limit: usize, url: &Url) -> Result<String, Refusal> {
        let sitemap::Sitemap { is_index, paths } = sitemap::read(bytes, limit, url)?;
        let mut list = self.start(None, None, url);
        let links = paths.iter().map(|path| {
            let address = move || match on_site(url, path)? {
                child if is_index => self.addresses.index(&child).map(String::from),
                page => self.addresses.markdown(&page),
            };
            (percent_encoding::percent_decode_str(path).decode_utf8_lossy(), address)
        });
        list.section(if is_index { "Sitemaps" } else { PAGES }, links);
        Ok(list.finish())
    }

    fn start(&self, title: Option<&str>, description: Option<&str>, url: &Url) -> List {
        let title = self.title.as_deref().or(title).or(url.host_str()).unwrap_or_default();
        let summary = self.summary.as_deref().or(description).unwrap_or("The pages of this site, each as Markdown.");
        let summary: String = summary.chars().take(MAX_SUMMARY_CHARACTERS).collect();
        let mut text = format!("# {}\n\n> ", quoted(title));
        escape_anywhere(summary.replace(char::is_control, " ").trim(), &mut text);
        List { text: text + "\n", is_cut: false }
    }
}

/// The error for a source that has more than `limit` bytes.
pub(crate) fn too_large(limit: usize) -> Refusal {
    Refusal::new(502, format_args!("the page or sitemap is larger than the limit of {limit} bytes (max_html_bytes)"))
}

/// `path`, which starts with a slash and may have a query, at the origin of `page`.
fn on_site(page: &Url, path: &str) -> Option<Url> {
    Url::parse(&(page.origin().ascii_serialization() + path)).ok()
}

struct List {
    text: String,
    is_cut: bool,
}

impl List {
    /// Each link has its text, and a way to its address that is taken only while there is room. A section with no
    /// address in it is left out.
    fn section<Text: AsRef<str>, Address: FnOnce() -> Option<String>>(
        &mut self,
        heading: &str,
        links: impl Iterator<Item = (Text, Address)>,
    ) {
        let mut heading = Some(heading);
        for (text, address) in links {
            self.is_cut |= self.text.len() >= MAX_BYTES;
            if self.is_cut {
                return;
            }
            let Some(address) = address() else { continue };
            if let Some(heading) = heading.take() {
                self.text += &format!("\n## {}\n\n", quoted(heading));
            }
            self.text += &format!("- {}\n", link(text.as_ref(), &address));
        }
    }

    fn finish(mut self) -> String {
        if self.is_cut {
            self.text += &format!("\nThe list is cut short here, at {} MiB.\n", MAX_BYTES >> 20);
        }
        self.text
    }
}
