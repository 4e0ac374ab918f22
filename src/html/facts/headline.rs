//! Which headings can be a page's headline.

use super::site::is_home;
use crate::base::scan::mentions;
use crate::html::dom::{Element, Key};

/// Words in the class of a heading that names the site.
const LOGO_CLASSES: [&str; 3] = ["logo", "site-title", "site-name"];
/// The link of a logo is among so many of its heading's first elements, or around it.
const MAX_NODES_TO_LINK: usize = 4;

/// Many themes put the site's name, as a link to its home page, in an `h1`. That is no headline.
pub(crate) fn is_logo(heading: Element<'_>) -> bool {
    let leads_home = |it: Element<'_>| it.get(Key::Href).is_some_and(is_home);
    heading.descendants().take(MAX_NODES_TO_LINK).chain(heading.parent()).any(leads_home)
        || heading.get(Key::Class).is_some_and(|it| mentions(it, &LOGO_CLASSES))
}
