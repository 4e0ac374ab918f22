//! A request that asked for Markdown by its address must still get Markdown after a redirect within the site.

use url::{Position, Url};

use super::{Headers, MarkdownRequest, is_same_site};

impl MarkdownRequest {
    pub(super) fn keep_in_redirect(&self, response: &mut impl Headers) {
        let is_by_address = self.suffixed_path.is_some() || self.index.is_some() || self.ask.view.is_some();
        let is_redirect = is_by_address && matches!(response.number(":status"), Some(301..=303 | 307 | 308));
        let Some((sent, page)) = is_redirect.then(|| response.get("location")).flatten().zip(self.url.as_ref()) else {
            return;
        };
        let text = String::from_utf8_lossy(&sent);
        let Some(to) = page.join(&text).ok().filter(|to| is_same_site(to, page)) else { return };
        let aliased = match (&self.index, &self.suffixed_path) {
            (Some(_), _) => self.addresses.index(&to),
            (None, Some(_)) => self.addresses.markdown(&to).and_then(|url| Url::parse(&url).ok()),
            (None, None) => None,
        };
        let mut location = match aliased {
            // A path that starts with two slashes would be read as a host.
            Some(url) if Url::parse(&text).is_ok() || url.path().starts_with("//") => url.as_str().into(),
            Some(url) => url[Position::BeforePath..].into(),
            None => sent.clone(),
        };
        if let Some(view) = &self.ask.view {
            let (address, fragment) = location.split_at(memchr::memchr(b'#', &location).unwrap_or(location.len()));
            let separator = if address.contains(&b'?') { b"&" } else { b"?" };
            location = [address, separator, view.parameters().as_bytes(), fragment].concat();
        }
        response.set("location", &location);
    }
}
