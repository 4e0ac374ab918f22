//! What a page says of itself: Open Graph, standard meta tags, `<title>` and JSON-LD, in that order.

use std::cell::LazyCell;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::json_ld::JsonLd;
use crate::dom::{Element, Key, Tag, Tree};

/// The longest field kept. Front matter is a summary, and every part of a budgeted page pays for it.
pub(super) const MAX_FIELD_BYTES: usize = 2048;

/// Each field, with the `meta` names that give it, best first.
const FIELDS: [(&str, &[&str]); 9] = [
    ("title", &["og:title", "title", "<title>", "twitter:title", "dc.title"]),
    ("description", &["og:description", "description", "twitter:description", "dc.description"]),
    ("author", &["author", "article:author", "dc.creator"]),
    (
        "published",
        &[
            "article:published_time",
            "datepublished",
            "date",
            "dc.date",
            "pubdate",
            "citation_publication_date",
            "citation_date",
        ],
    ),
    ("modified", &["article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified"]),
    ("keywords", &["keywords", "news_keywords"]),
    ("image", &["og:image", "og:image:url", "og:image:secure_url", "twitter:image"]),
    ("language", &["<html>", "content-language", "og:locale"]),
    ("url", &["<canonical>", "og:url"]),
];

/// A page's `title`, `description`, `author`, `published`, `modified`, `keywords`, `image`, `language` and `url`,
/// where it has them. For native Markdown, the fields of its own front matter.
///
/// It serializes as a map.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata(pub(crate) Map<String, Value>);

impl Metadata {
    /// The field with this name, if it is text.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// The name and value of each field that is text.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
    }

    pub(crate) fn read(tree: &Tree, resolve: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut best: [Option<(usize, &str)>; FIELDS.len()] = [None; _];
        let (mut scripts, mut cited_authors) = (Vec::new(), Vec::new());
        for element in (0..tree.len()).map(|id| tree.element(id)) {
            if element.tag() == Tag::Script && !element.is_empty() {
                scripts.push(tree.text(element.id + 1));
            }
            let Some((name, value)) = declared(element).filter(|(_, value)| !value.trim().is_empty()) else { continue };
            // A paper has a tag for each of its authors.
            if name.eq_ignore_ascii_case("citation_author") {
                cited_authors.push(value);
            }
            for ((field, names), best) in FIELDS.iter().zip(&mut best) {
                let rank = names.iter().position(|known| known.eq_ignore_ascii_case(name));
                // Open Graph's author is often the address of a profile.
                let rank = rank.filter(|_| *field != "author" || !value.starts_with("http"));
                if let Some(rank) = rank.filter(|&rank| best.is_none_or(|(known, _)| rank < known)) {
                    *best = Some((rank, value));
                }
            }
        }
        let json_ld = LazyCell::new(|| JsonLd::read(&scripts, &tree.meter));
        let field = |((name, _), best): (&(&str, _), Option<(usize, &str)>)| {
            let value = best
                .map(|(_, value)| value.to_owned())
                .or_else(|| JsonLd::may_give(&scripts, name).then(|| json_ld.field(name))?);
            let value = value.or_else(|| (*name == "author").then(|| cited_authors.join("; ")))?;
            let value = match *name {
                "image" | "url" => resolve(&value).filter(|url| url.len() <= MAX_FIELD_BYTES)?,
                "language" => one_line(&value).replace('_', "-"),
                _ => one_line(&value),
            };
            (!value.is_empty()).then(|| ((*name).to_owned(), value.into()))
        };
        Self(FIELDS.iter().zip(best).filter_map(field).collect())
    }
}

impl Serialize for Metadata {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

/// The name under which `FIELDS` knows this element, and its value.
fn declared(element: Element<'_>) -> Option<(&str, &str)> {
    match element.tag() {
        Tag::Meta => {
            let name = ["property", "name", "http-equiv", "itemprop"].iter().find_map(|name| element.attr(name))?;
            // Further down, microdata describes some item on the page.
            let is_about_page = !element.has(Key::Itemprop)
                || (matches!(name, "datePublished" | "dateModified") && !is_in_reply(element))
                || element.parent()?.tag() == Tag::Head;
            Some((name.trim_ascii(), element.attr("content").filter(|_| is_about_page)?))
        }
        Tag::Title if element.parent()?.tag() != Tag::Svg => Some(("<title>", element.texts().next()?)),
        Tag::Link if element.attr("rel")?.eq_ignore_ascii_case("canonical") => {
            Some(("<canonical>", element.get(Key::Href)?))
        }
        Tag::Html => Some(("<html>", element.attr("lang").or(element.attr("xml:lang"))?)),
        _ => None,
    }
}

/// Whether the microdata item that this property belongs to is a response to the page's subject.
fn is_in_reply(property: Element<'_>) -> bool {
    let kind = property.ancestors().find_map(|it| it.attr("itemtype"));
    matches!(kind.and_then(|url| url.rsplit('/').next()), Some("Comment" | "Answer" | "Review"))
}

fn one_line(value: &str) -> String {
    let mut line = String::new();
    for word in value[..value.floor_char_boundary(MAX_FIELD_BYTES)].split_whitespace() {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    line
}
