//! What a request points at: the page's URL, and the `.md` spelling of its path.

use url::Url;

use super::Headers;
use crate::config::Site;

pub(super) struct Target {
    pub(super) authority: String,
    pub(super) path: String,
    /// Empty, or starts with `?`.
    pub(super) query: String,
}

impl Target {
    pub(super) fn read(request: &impl Headers) -> Self {
        let mut path = request.text(":path").unwrap_or_default();
        let query = path.split_off(path.find('?').unwrap_or(path.len()));
        Self { authority: request.text(":authority").unwrap_or_default(), path, query }
    }

    /// Points this and `request` at a start of the path. It cuts the bytes as sent, which need not be UTF-8.
    pub(super) fn shorten(&mut self, length: usize, request: &mut impl Headers) {
        let mut sent = request.get(":path").unwrap_or_default();
        let end = memchr::memchr(b'?', &sent).unwrap_or(sent.len());
        sent.drain(end.saturating_sub(self.path.len() - length)..end);
        request.set(":path", &sent);
        self.path.truncate(length);
    }

    pub(super) fn url(&self, site: &Site, request: &impl Headers) -> Option<Url> {
        // Anything but a slash after the host would become part of it.
        if !self.path.starts_with('/') {
            return None;
        }
        let origin = match &site.public_origin {
            Some(origin) => origin.clone(),
            None if self.authority.is_empty() || self.authority.contains(['@', '/', '\\', '?', '#']) => return None,
            None if request.get(":scheme").is_some_and(|scheme| scheme == b"https") => {
                format!("https://{}", self.authority)
            }
            None => format!("http://{}", self.authority),
        };
        Url::parse(&(origin + &self.path + &self.query)).ok()
    }

    pub(super) fn names_markdown_file(&self) -> bool {
        let extension = self.path.rsplit_once('.').map_or("", |(_, extension)| extension);
        extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown")
    }

    /// The path of the page that this `.md` path stands for.
    pub(super) fn without_md_suffix(&self) -> Option<&str> {
        let page = self.path.strip_suffix(".md")?;
        let name = page.rsplit_once('/')?.1;
        // The proxy has already normalised the path, so `/a/...md` must not turn into `/a/..` behind its back.
        let decoded = name.to_ascii_lowercase().replace("%2e", ".").replace("%2f", "/").replace("%5c", "/");
        match decoded.rsplit(['/', '\\']).next()?.split(';').next() {
            Some("" | "." | "..") => None,
            _ if name == "index" => page.strip_suffix("index"),
            _ => Some(page),
        }
    }

    pub(super) fn add_md_suffix(&mut self) {
        self.path += if self.path.ends_with('/') { "index.md" } else { ".md" };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::http::HeaderList;

    #[test]
    fn md_paths_stand_for_pages() {
        for (path, page) in [
            ("/guide.md?a=b.c", Some("/guide")),
            ("/guide/index.md", Some("/guide/")),
            ("/index.md", Some("/")),
            ("/reindex.md", Some("/reindex")),
            ("/guide?file=a.md", None),
            ("/.md", None),
            ("/a/...md", None),
            ("/a/%2E..md", None),
            ("/a/..;.md", None),
            ("/a%2F...md", None),
        ] {
            assert_eq!(Target::read(&HeaderList::new(&[(":path", path)])).without_md_suffix(), page, "{path}");
        }
    }

    #[test]
    fn shortening_keeps_bytes_that_are_not_utf8() {
        let mut request = HeaderList::default();
        request.set(":path", b"/caf\xe9.md?\xff");
        let mut target = Target::read(&request);
        target.shorten(target.without_md_suffix().unwrap().len(), &mut request);
        assert_eq!(request.get(":path").unwrap(), b"/caf\xe9?\xff");
    }

    #[test]
    fn the_url_comes_from_the_request_or_the_public_origin() {
        let public = r#"{"public_origin": "https://www.example.com/"}"#;
        for (json, authority, path, url) in [
            ("", "a.test:8443", "/a b?c=<", Some("https://a.test:8443/a%20b?c=%3C")),
            ("", "", "/a", None),
            ("", "user:secret@a.test", "/a", None),
            (public, "10.0.0.1", "//b.test/a", Some("https://www.example.com//b.test/a")),
            (public, "a.test", ".b.test/", None),
        ] {
            let config = Config::parse(json.as_bytes()).unwrap();
            let request = HeaderList::new(&[(":scheme", "https"), (":authority", authority), (":path", path)]);
            let found = Target::read(&request).url(config.site("", ""), &request);
            assert_eq!(found.as_ref().map(Url::as_str), url);
        }
    }
}
