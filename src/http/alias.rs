//! The paths that stand for other paths: `.md` URLs, `llms.txt` and `sitemap.md`. Both ways are here, so that every
//! address that is given out leads back to its page.

use url::Url;

use crate::config::{Site, Sites};
use crate::{Request, View};

/// Asks for the index that is made from a page or a sitemap. `/llms.txt` and `/sitemap.md` are other names for it.
pub(super) const INDEX_PARAMETER: &str = "md_index";

const LLMS_TXT: &str = "llms.txt";
const SITEMAP_MD: &str = "sitemap.md";

/// A list of what is not a page, since a page's name may have any dots in it, as `/3.12` and `/os.path` do.
const FILE_EXTENSIONS: &str = "7z apk atom avi avif bib bin bmp bz2 css csv deb dmg doc docx epub exe flac gif gz ico \
    ics inv ipynb iso jar jpeg jpg js json m4a markdown md mjs mkv mov mp3 mp4 msi odp ods odt ogg otf pdf pkg png ppt \
    pptx py rar rpm rss rst rtf sh svg tar tgz tif tiff toml tsv ttf txt wasm wav webm webmanifest webp whl woff woff2 \
    xls xlsx xml xz yaml yml zip zst";

/// A path that stands for another: the same, less `cut` bytes at its end, and with `add` there.
pub(super) struct Alias<'a> {
    pub(super) cut: usize,
    pub(super) add: &'a str,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Page,
    LlmsTxt,
    Sitemap,
}

impl Kind {
    /// The kind of a suffix that a proxy took off a path.
    pub(super) fn of(suffix: &[u8]) -> Option<Self> {
        match str::from_utf8(suffix).ok()? {
            ".md" | "index.md" => Some(Self::Page),
            LLMS_TXT => Some(Self::LlmsTxt),
            SITEMAP_MD => Some(Self::Sitemap),
            _ => None,
        }
    }

    pub(super) fn is_on(self, site: &Site) -> bool {
        if self == Self::Page { site.md_suffix.is_some() } else { site.llms_txt.is_some() }
    }
}

impl<'a> Alias<'a> {
    pub(super) fn of(site: &'a Site, path: &str) -> Option<Self> {
        let (folder, name) = path.split_at(path.rfind('/').filter(|_| site.enabled)? + 1);
        let alias = |cut, add, kind| Some(Self { cut, add, kind });
        if let Some(index) = &site.llms_txt {
            let is_own = folder == index.folder;
            match (name, &index.from) {
                (LLMS_TXT, Some(from)) if is_own => return alias(path.len(), from, Kind::LlmsTxt),
                (LLMS_TXT, _) => return alias(name.len(), "", Kind::LlmsTxt),
                (SITEMAP_MD, _) if is_own || folder == "/" => return alias(name.len(), "sitemap.xml", Kind::Sitemap),
                _ => {}
            }
        }
        let (extension, stem) = (&site.md_suffix.as_ref()?.extension, name.strip_suffix(".md")?);
        // The proxy has already normalised the path, so `/a/...md` must not turn into `/a/..` behind its back.
        let decoded = stem.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
        match decoded.rsplit(['/', '\\']).next()?.split(';').next() {
            Some("" | "." | "..") => None,
            _ if stem == "index" => alias(name.len(), "", Kind::Page),
            _ => alias(".md".len(), if stem.ends_with(extension) { "" } else { extension }, Kind::Page),
        }
    }

    pub(super) fn real_path(&self, path: &str) -> String {
        [&path[..path.len() - self.cut], self.add].concat()
    }
}

/// Gives the pages of one host addresses at which a client that sends no headers gets Markdown.
#[derive(Clone)]
pub(crate) struct Addresses {
    pub(super) sites: Sites,
    /// As the client sent it. That picks the site, whatever `public_origin` says.
    pub(super) authority: String,
}

impl Addresses {
    /// `None` for what is not a page, or has no such address.
    pub(crate) fn markdown(&self, page: &Url) -> Option<String> {
        let site = self.sites.site(&self.authority, page.path());
        if !site.enabled || names_file(page.path()) {
            return None;
        }
        let Some(path) = md_path(&self.sites, &self.authority, page.path()) else {
            let fragment = page.fragment().map(|fragment| format!("#{fragment}")).unwrap_or_default();
            return site.views.then(|| Request::new().view(View::Page).url(Some(page)) + &fragment);
        };
        let mut url = page.clone();
        url.set_path(&path);
        Some(url.into())
    }

    /// The address of the index that is made from a page or a sitemap.
    pub(crate) fn index(&self, source: &Url) -> Option<Url> {
        let site = self.sites.site(&self.authority, source.path());
        (site.enabled && site.llms_txt.is_some()).then(|| with_index_parameter(source))
    }
}

pub(super) fn with_index_parameter(source: &Url) -> Url {
    let (mut url, own) = (source.clone(), source.query().unwrap_or_default());
    url.set_query(Some(&format!("{own}{}{INDEX_PARAMETER}=1", if own.is_empty() { "" } else { "&" })));
    url
}

/// The shortest `.md` path that stands for `page`, if any does.
pub(super) fn md_path(sites: &Sites, authority: &str, page: &str) -> Option<String> {
    let extension = &sites.site(authority, page).md_suffix.as_ref()?.extension;
    let spellings =
        [(page.strip_suffix(extension)).map(|stem| [stem, ".md"]), Some([page, ".md"]), Some([page, "index.md"])];
    spellings.into_iter().flatten().map(|parts| parts.concat()).find(|path| {
        let alias = Alias::of(sites.site(authority, path), path);
        alias.is_some_and(|alias| alias.kind == Kind::Page && alias.real_path(path) == page)
    })
}

/// Whether `url` is on the site of `page`. An upgrade to https stays on it.
pub(crate) fn is_same_site(url: &Url, page: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && (url.host(), url.port()) == (page.host(), page.port())
}

fn names_file(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    FILE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    const PLAIN: &str = r#"{"md_suffix": true}"#;
    const HTML: &str = r#"{"md_suffix": {"extension": ".html"}, "llms_txt": {"from": "/start"}, "sites": [
        {"path_prefix": "/raw/", "md_suffix": false}, {"path_prefix": "/off/", "enabled": false},
        {"path_prefix": "/api", "llms_txt": {"from": "/api/map.xml"}}]}"#;

    #[test]
    fn aliases_stand_for_paths() {
        for (json, path, real) in [
            (PLAIN, "/guide.md", Some("/guide")),
            (PLAIN, "/guide/index.md", Some("/guide/")),
            (PLAIN, "/index.md", Some("/")),
            (PLAIN, "/reindex.md", Some("/reindex")),
            (PLAIN, "/sitemap.md", Some("/sitemap")),
            (PLAIN, "/llms.txt", None),
            (PLAIN, "/.md", None),
            (PLAIN, "/a/...md", None),
            (PLAIN, "/a/%2E..md", None),
            (PLAIN, "/a/..;.md", None),
            (PLAIN, "/a%2F...md", None),
            (HTML, "/os.path.md", Some("/os.path.html")),
            (HTML, "/json.html.md", Some("/json.html")),
            (HTML, "/guide/index.md", Some("/guide/")),
            (HTML, "/llms.txt", Some("/start")),
            (HTML, "/raw/llms.txt", Some("/raw/")),
            (HTML, "/api/llms.txt", Some("/api/map.xml")),
            (HTML, "/off/llms.txt", None),
            (HTML, "/my-llms.txt", None),
            (HTML, "/sitemap.md", Some("/sitemap.xml")),
            (HTML, "/guide/sitemap.md", Some("/guide/sitemap.html")),
        ] {
            let config = Config::parse(json.as_bytes()).unwrap();
            let found = Alias::of(config.site("", path), path).map(|alias| alias.real_path(path));
            assert_eq!(found.as_deref(), real, "{path}");
        }
    }

    #[test]
    fn a_page_gets_an_address_that_leads_back_to_it() {
        for (json, page, address) in [
            (PLAIN, "/3.12?a=b#c", Some("/3.12.md?a=b#c")),
            (PLAIN, "/guide/", Some("/guide/index.md")),
            (PLAIN, "/index", Some("/index?md_view=page")),
            (PLAIN, "/manual.PDF", None),
            (HTML, "/json.html", Some("/json.md")),
            (HTML, "/index.html", Some("/index.html.md")),
            (HTML, "/sitemap.html", Some("/sitemap.html.md")),
            (HTML, "/about#c", Some("/about?md_view=page#c")),
            (HTML, "/raw/a.html", Some("/raw/a.html?md_view=page")),
            (HTML, "/off/a.html", None),
            (r#"{"views": false}"#, "/a", None),
        ] {
            let addresses =
                Addresses { sites: Config::parse(json.as_bytes()).unwrap().sites, authority: String::new() };
            let found = addresses.markdown(&Url::parse(&format!("http://a.test{page}")).unwrap());
            assert_eq!(found, address.map(|address| format!("http://a.test{address}")));
        }
    }
}
