//! A tree and a mask in, Markdown out.

mod blocks;
mod constructs;
mod custom;
mod dedup;
pub(crate) mod front_matter;
mod inline;
pub(crate) mod parts;
mod urls;
mod walk;
mod writer;

pub(crate) use constructs::{BUILT_IN, Rules, rules};
pub(crate) use urls::Base;
pub(crate) use walk::Job;
