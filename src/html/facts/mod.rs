//! Facts about a page that several stages need. Each is decided here alone, so that no two stages can disagree.

mod base;
mod folds;
mod hidden;
mod region;
mod screen;
mod site;

pub(crate) use base::{Base, is_plain};
pub(crate) use region::Region;
pub(super) use screen::{open_wrappers, screen};
pub(crate) use site::{Here, scheme};
