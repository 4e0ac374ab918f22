//! What HTML says and Markdown has a syntax for.

pub(super) mod code;
pub(super) mod grid;
pub(super) mod image;
pub(super) mod link;
pub(super) mod list;
pub(super) mod marks;
pub(super) mod math;
pub(super) mod mathml;
pub(super) mod media;
pub(super) mod table;
pub(super) mod tasks;
pub(super) mod text;
