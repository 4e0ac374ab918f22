//! Where a link leads.

use crate::base::scan::{find, is_among};
use crate::html::dom::{Element, Key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// The link is a button for a script.
    Nothing,
    /// A place on the same page.
    Fragment,
    Page,
    /// Something that is no page, such as a mailbox or a telephone.
    Elsewhere,
}

impl Element<'_> {
    /// `None` if it is no link.
    pub(crate) fn target(self) -> Option<Target> {
        let href = self.get(Key::Href)?.trim_ascii();
        Some(match scheme(href) {
            None if matches!(href, "" | "#" | "#0") => Target::Nothing,
            None if href.starts_with('#') => Target::Fragment,
            Some(name) if name.eq_ignore_ascii_case("javascript") => Target::Nothing,
            Some(name) if !is_among(name, &["http", "https"]) => Target::Elsewhere,
            _ => Target::Page,
        })
    }

    /// Whether it is a link that leaves the page.
    pub(crate) fn leads_away(self) -> bool {
        matches!(self.target(), Some(Target::Page | Target::Elsewhere))
    }
}

/// What stands before a colon in the first segment of a reference.
pub(super) fn scheme(reference: &str) -> Option<&str> {
    let end = find(reference.as_bytes(), 0, |it| it.any_of(b":/?#"))?;
    reference[end..].starts_with(':').then(|| &reference[..end])
}
