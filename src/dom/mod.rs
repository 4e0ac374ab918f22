//! HTML in, a compact read-only tree out.

mod attribute;
mod builder;
mod charset;
mod element;
mod mask;
mod nesting;
mod parser;
mod selector;
mod serialize;
mod tag;
mod tokenizer;
mod tree;

pub(crate) use attribute::Key;
pub(crate) use builder::MAX_DEPTH;
pub use element::{Element, Node};
pub(crate) use mask::{Mask, Shown};
pub(crate) use parser::Parser;
pub(crate) use selector::{Matcher, Selector};
pub(crate) use tag::Tag;
pub(crate) use tree::{Document, NodeId};
