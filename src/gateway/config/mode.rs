//! The key `mode`.

use serde::Deserialize;

/// How the filter gets from the origin's response to its own.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Headers leave at once, so none can depend on the body. Works on any host.
    Stream,
    /// Headers wait for the body. Where the host does not allow that, the filter streams.
    #[default]
    Hold,
    /// The filter fetches the page and answers the request itself, on a host that cannot hold headers.
    Fetch,
}

impl Mode {
    /// Whether the whole body is read before any header leaves.
    pub fn holds_headers(self) -> bool {
        self != Self::Stream
    }
}
