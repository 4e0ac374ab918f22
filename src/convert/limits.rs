//! Limits on one conversion, and how the Markdown says that one was reached.

use crate::base::meter::Stop;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Limit {
    Input,
    Nodes,
    Meter(Stop),
    Binary,
    Depth,
    TableCells,
    RelativeLinks,
}

impl Limit {
    /// Whether content is missing, and not only its structure.
    pub(super) fn truncates(self) -> bool {
        !matches!(self, Self::Depth | Self::TableCells | Self::RelativeLinks)
    }

    pub(super) fn notice(self) -> &'static str {
        match self {
            Self::Input => "*Truncated: the page is larger than the size limit.*",
            Self::Nodes => "*Truncated: the page has more elements than the limit.*",
            Self::Meter(stop) => stop.notice(),
            Self::Binary => "*Truncated: the page is binary data, not HTML.*",
            Self::Depth => "*Simplified: elements nested beyond the depth limit were flattened.*",
            Self::TableCells => "*Simplified: a table beyond the cell limit is written as lines.*",
            Self::RelativeLinks => "*Simplified: links are relative to this page, to stay within the size limit.*",
        }
    }
}
