//! Drives the stages: parse, extract, write, count. It knows nothing of HTTP.

mod conversion;
mod converter;
#[cfg(feature = "cli")]
mod explain;
mod limits;
mod output;
mod page;
mod part;
mod screen;
pub(crate) mod site;
mod site_links;
#[cfg(feature = "stages")]
pub(crate) mod stages;
mod views;
mod writing;

pub use conversion::Conversion;
pub use converter::{Converter, ConverterBuilder, built_in_rules, convert};
#[cfg(feature = "cli")]
pub(crate) use explain::DroppedPart;
pub use output::{Markdown, Quality, Source};
pub use page::Page;
#[cfg(any(feature = "cli", feature = "filter"))]
pub(crate) use part::MIN_BUDGET;
pub use part::{Part, PartError};
pub(crate) use views::Wants;
