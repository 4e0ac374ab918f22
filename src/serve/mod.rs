//! What a wasm module cannot do, starting with fetching a URL.

mod fetch;

pub(crate) use fetch::{FetchError, Fetched, Fetcher, Limits, is_markdown};
