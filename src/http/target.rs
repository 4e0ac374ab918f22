//! What a request points at: the page's URL.

use url::Url;

use super::Headers;
use super::alias::Alias;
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

    /// Points this and `request` at what the path stands for. It cuts the bytes as sent, which need not be UTF-8.
    pub(super) fn resolve(&mut self, alias: &Alias<'_>, request: &mut impl Headers) {
        let sent = request.get(":path").unwrap_or_default();
        let (path, query) = sent.split_at(memchr::memchr(b'?', &sent).unwrap_or(sent.len()));
        request.set(":path", &[&path[..path.len().saturating_sub(alias.cut)], alias.add.as_bytes(), query].concat());
        self.path = alias.real_path(&self.path);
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::http::HeaderList;

    #[test]
    fn resolving_keeps_bytes_that_are_not_utf8() {
        let mut request = HeaderList::default();
        request.set(":path", b"/caf\xe9.md?\xff");
        let mut target = Target::read(&request);
        let config = Config::parse(br#"{"md_suffix": true}"#).unwrap();
        target.resolve(&Alias::of(config.site("", ""), &target.path).unwrap(), &mut request);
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
