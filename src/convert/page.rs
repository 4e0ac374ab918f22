//! What is known of a page besides its bytes.

use url::Url;

/// Where a page came from. Both parts are optional.
#[derive(Clone, Debug, Default)]
pub struct Page {
    pub(super) url: Option<Url>,
    pub(super) content_type: Option<String>,
}

impl Page {
    /// A page of which nothing is known: links stay as written, and the markup names the charset.
    pub fn new() -> Self {
        Self::default()
    }

    /// The address that relative links are resolved against.
    #[must_use]
    pub fn url(mut self, url: Url) -> Self {
        self.url = Some(url);
        self
    }

    /// The Content-Type header. Its charset outranks `<meta>`, and yields to a byte order mark.
    #[must_use]
    pub fn content_type(mut self, content_type: &str) -> Self {
        self.content_type = Some(content_type.to_owned());
        self
    }
}
