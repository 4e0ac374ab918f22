//! The names that a site goes by, which are neither a page's headline nor its author.

use super::tags::{Field, Tags};
use super::text::{letters, one_line, parts};

/// Labels that stand between the owner's name and a country's, as in `example.co.uk`.
const SECOND_LEVELS: [&str; 9] = ["co", "com", "org", "net", "ac", "edu", "gov", "or", "ne"];
/// How much longer than one of the site's names a form of it may be.
const MAX_ADDED_BYTES: usize = 16;
/// A shorter name would be found inside any word.
const MIN_NAME_BYTES: usize = 3;

/// Each name is as `letters` gives it.
pub(super) struct SiteNames(Vec<String>);

impl SiteNames {
    pub(super) fn new(tags: &Tags<'_>, url: Option<&str>) -> Self {
        let mut names = Vec::new();
        for name in tags.all(Field::Site).map(one_line) {
            // A slogan often follows.
            names.extend([letters(&name), letters(&name[parts(&name)[0].clone()])]);
        }
        if let Some(host) = url.and_then(|url| url.split('/').nth(2)?.split(':').next()) {
            let host = host.trim_start_matches("www.");
            let owner = host.rsplit('.').skip(1).find(|label| !SECOND_LEVELS.contains(label));
            names.extend([host].into_iter().chain(owner).map(letters));
        }
        names.retain(|name| !name.is_empty());
        Self(names)
    }

    pub(super) fn is_named(&self, text: &str) -> bool {
        self.has_key(&letters(text))
    }

    /// The same for a text that `letters` gave.
    pub(super) fn has_key(&self, key: &str) -> bool {
        self.0.iter().any(|name| name == key)
    }

    /// Whether this is a name of the site, give or take a word or two, as in "The Allotment Blog".
    pub(super) fn resembles(&self, key: &str) -> bool {
        let is_in = |short: &str, long: &str| {
            short.len() >= MIN_NAME_BYTES
                && long.len() <= short.len() + MAX_ADDED_BYTES
                && crate::base::scan::contains(long, short)
        };
        self.0.iter().any(|name| name == key || is_in(name, key) || is_in(key, name))
    }
}
