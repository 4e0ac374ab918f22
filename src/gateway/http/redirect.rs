//! markgate's own redirect, from a path that stands for another address.

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use super::addresses::INDEX_PARAMETER;
use super::alias::Alias;
use super::headers::essence;
use super::response::is_html;
use super::{HeaderList, Headers, view};
use crate::Request;

/// What cannot stand in a Location, or would end its query.
const NOT_IN_A_TARGET: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>').add(b'\\');

/// markgate's answer for a path that stands for another address, unless the origin has a file of that name.
#[derive(Clone, Debug, PartialEq)]
pub struct Redirect {
    location: String,
    /// The same in full, since some agents follow only that.
    url: String,
    /// Many sites answer every unknown path with their home page.
    pub(super) replaces_html: bool,
}

impl Redirect {
    /// `sent` is the path and the query as the client wrote them, and `origin` the scheme and the host, if they are known.
    pub(super) fn new(alias: &Alias<'_>, sent: &[u8], origin: Option<&str>, is_browser: bool) -> Self {
        let (path, query) = sent.split_at(memchr::memchr(b'?', sent).unwrap_or(sent.len()));
        let path = [&path[..path.len().saturating_sub(alias.cut)], alias.add.as_bytes()].concat();
        let has_index = view::has_parameter(sent, &[INDEX_PARAMETER]);
        let has_view = view::has_parameter(sent, &view::PARAMETERS);
        let added = match alias.is_index {
            true => (!has_index).then(|| format!("{INDEX_PARAMETER}=1")),
            false => (!has_index && !has_view).then(|| Request::new().parameters()),
        };
        let mut target = percent_encode(&[&path, query].concat(), NOT_IN_A_TARGET).to_string();
        if let Some(parameter) = added {
            target += match query.len() {
                0 => "?",
                1 => "",
                _ => "&",
            };
            target += &parameter;
        }
        // A path that starts with two slashes would be read as a host.
        let location = if target.starts_with("//") { format!("/.{target}") } else { target.clone() };
        let url = origin.map_or_else(|| location.clone(), |origin| format!("{origin}{target}"));
        Self { location, url, replaces_html: !(is_browser || has_view || has_index) }
    }

    /// Whether it takes the place of the origin's response. A server may answer 403 for a file that it does not have.
    pub(super) fn replaces(&self, response: &impl Headers) -> bool {
        match response.number(":status") {
            Some(403 | 404 | 410) => true,
            Some(200) if self.replaces_html => response.get("content-type").is_some_and(|it| is_html(essence(&it))),
            _ => false,
        }
    }

    /// The headers, with `:status`, and the body. It is never stored, since the origin's answer may depend on the client.
    pub fn response(&self) -> (HeaderList, Vec<u8>) {
        let headers = HeaderList::new(&[
            (":status", "302"),
            ("location", &self.location),
            ("content-type", "text/plain"),
            ("cache-control", "no-store"),
        ]);
        (headers, format!("The Markdown is at {}\n", self.url).into_bytes())
    }
}

#[cfg(test)]
mod tests {
    use url::Url;

    use super::*;
    use crate::gateway::config::Config;

    #[test]
    fn the_target_keeps_the_query_and_stays_on_the_host() {
        let config = Config::parse(br#"{"md_suffix": true, "llms_txt": true}"#).unwrap();
        for (sent, location) in [
            (&b"/a.md"[..], "/a?md_view=page"),
            (b"/a.md?", "/a?md_view=page"),
            (b"/a.md?b=%2f&md_budget=500", "/a?b=%2f&md_budget=500&md_view=page"),
            (b"/a.md?md_section=b", "/a?md_section=b"),
            (b"/a/index.md?md_index=1", "/a/?md_index=1"),
            (b"/a/llms.txt?md_view=outline", "/a/?md_view=outline&md_index=1"),
            (b"/caf\xe9.md?\xff#", "/caf%E9?%FF%23&md_view=page"),
            (b"//evil.test/a.md", "/.//evil.test/a?md_view=page"),
            (b"/\\evil.test/a.md", "/%5Cevil.test/a?md_view=page"),
            (b"/\t/evil.test/a.md", "/%09/evil.test/a?md_view=page"),
        ] {
            let text = String::from_utf8_lossy(sent);
            let alias = Alias::of(config.site("", ""), text.split('?').next().unwrap()).unwrap();
            let redirect = Redirect::new(&alias, sent, Some("http://a.test"), false);
            assert_eq!(redirect.location, location);
            assert_eq!(Url::parse("http://a.test").unwrap().join(location).unwrap().as_str(), redirect.url);
        }
    }
}
