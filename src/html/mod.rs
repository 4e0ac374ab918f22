//! Reading a page, in four stages: its tree, the facts about it, its main content and its metadata.

pub(crate) mod dom;
pub(crate) mod extract;
pub(crate) mod facts;
pub(crate) mod metadata;
