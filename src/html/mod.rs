//! Reading a page: its tree, its main content and its metadata.

pub(crate) mod dom;
pub(crate) mod extract;
