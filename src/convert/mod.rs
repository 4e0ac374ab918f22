//! Drives the stages: parse, extract, write, count. It knows nothing of HTTP.

mod conversion;
mod converter;
mod limits;
mod output;
mod page;

pub use conversion::Conversion;
pub use converter::{Converter, ConverterBuilder, built_in_rules, convert};
pub use output::{Markdown, Quality, Source};
pub use page::Page;
