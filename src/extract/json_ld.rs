//! Metadata from a page's JSON-LD.

use std::collections::BTreeMap;

use memchr::memmem;
use serde_json::Value;

use super::metadata::MAX_FIELD_BYTES;
use crate::meter::Meter;

/// The most JSON-LD that is parsed. A tree of values takes many times the memory of its text.
const MAX_JSON_LD_BYTES: usize = 256 * 1024;
/// The work of parsing a byte, and of sorting and searching an item or making an object.
const BYTE_UNITS: usize = 4;
const OBJECT_UNITS: usize = 200;
/// As much of a string as can make a field, even if it is all escapes.
const MAX_TEXT_BYTES: usize = 10 * MAX_FIELD_BYTES;
/// The most authors or keywords listed.
const MAX_NAMES: usize = 32;
/// Things that pages describe beside their own subject.
const BYSTANDERS: [&str; 9] = [
    "Organization",
    "WebSite",
    "BreadcrumbList",
    "Person",
    "ImageObject",
    "SiteNavigationElement",
    "ItemList",
    "NewsMediaOrganization",
    "Corporation",
];

/// Every top-level item of the page, those most likely to describe it first.
pub(super) struct JsonLd<'a> {
    items: Vec<Value>,
    /// The first item with each `@id`.
    by_id: BTreeMap<String, usize>,
    meter: &'a Meter,
}

impl<'a> JsonLd<'a> {
    pub(super) fn read(scripts: &[&str], meter: &'a Meter) -> Self {
        let (mut items, mut room) = (Vec::new(), MAX_JSON_LD_BYTES);
        for script in scripts {
            let Some(left) = room.checked_sub(script.len()) else { continue };
            room = left;
            let objects = memchr::memchr2_iter(b'{', b'[', script.as_bytes()).count();
            if meter.spare(script.len() * BYTE_UNITS + objects * OBJECT_UNITS)
                && let Ok(value) = serde_json::from_str(script)
            {
                flatten(value, &mut items);
            }
        }
        items.sort_by_cached_key(|item| (item.get("headline").is_none(), is_a(item, &["WebPage"])));
        let mut by_id = BTreeMap::new();
        for (index, item) in items.iter().enumerate().rev() {
            by_id.extend(item.get("@id").and_then(Value::as_str).map(|id| (id.to_owned(), index)));
        }
        Self { items, by_id, meter }
    }

    /// Whether the scripts so much as mention a field. If none that is wanted is there, they need no parsing.
    pub(super) fn may_give(scripts: &[&str], name: &str) -> bool {
        let is_mentioned = |word: &str| scripts.iter().any(|it| memmem::find(it.as_bytes(), word.as_bytes()).is_some());
        properties(&name).iter().any(|property| is_mentioned(property))
    }

    /// The value for a front matter field.
    pub(super) fn field(&self, name: &str) -> Option<String> {
        let properties = properties(&name);
        let subjects = self.items.iter().filter(|item| !is_a(item, &BYSTANDERS));
        // A question's page leaves its author and date to the question.
        let questions =
            subjects.clone().filter(|item| is_a(item, &["QAPage"])).filter_map(|item| item.get("mainEntity"));
        let subjects = subjects.chain(questions);
        let mut values = subjects.flat_map(|item| properties.iter().filter_map(|property| item.get(property)));
        let text = values.find_map(|value| match (name, value) {
            ("author" | "keywords", Value::Array(list)) => {
                let names: Vec<_> = list.iter().take(MAX_NAMES).filter_map(|one| self.text(one, "name")).collect();
                (!names.is_empty()).then(|| names.join(", "))
            }
            ("image", _) => self.text(value.get(0).unwrap_or(value), "url").map(str::to_owned),
            _ => self.text(value, "name").map(str::to_owned),
        })?;
        // Publishing systems escape these strings for HTML, although scripts need no escaping.
        Some(htmlize::unescape_attribute(text).into_owned())
    }

    /// A string, or the `property` of an object, which may be only a reference to another item.
    fn text<'v>(&'v self, value: &'v Value, property: &str) -> Option<&'v str> {
        let referenced = || self.items.get(*self.by_id.get(value.get("@id")?.as_str()?)?);
        let text = value.as_str().or_else(|| value.get(property).or_else(|| referenced()?.get(property))?.as_str());
        // Any number of items may refer to one string.
        let text = text.map(|text| &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        text.filter(|text| self.meter.spare(text.len()) && !text.trim().is_empty())
    }
}

fn properties<'a>(field: &'a &'a str) -> &'a [&'a str] {
    match *field {
        "title" => &["headline", "name"],
        "published" => &["datePublished"],
        "modified" => &["dateModified"],
        "language" => &["inLanguage"],
        _ => std::slice::from_ref(field),
    }
}

fn flatten(mut value: Value, items: &mut Vec<Value>) {
    if let Some(graph) = value.get_mut("@graph").map(Value::take) {
        flatten(graph, items);
    }
    match value {
        Value::Array(list) => list.into_iter().for_each(|item| flatten(item, items)),
        Value::Object(_) => items.push(value),
        _ => {}
    }
}

fn is_a(item: &Value, kinds: &[&str]) -> bool {
    let is_kind = |kind: &Value| kind.as_str().is_some_and(|kind| kinds.contains(&kind));
    item.get("@type").is_some_and(|kind| is_kind(kind) || kind.as_array().is_some_and(|list| list.iter().any(is_kind)))
}
