//! A tree and a mask in, a document out.

mod constructs;
mod custom;
pub(crate) mod front_matter;
mod inline;
mod output;
mod recorder;
mod references;
mod tidy;
mod urls;
mod walk;
mod writer;

pub(crate) use constructs::{BUILT_IN, Rules, rules};
pub(crate) use inline::longest_run;
pub(crate) use urls::{Base, write_destination};
pub(crate) use walk::Job;
