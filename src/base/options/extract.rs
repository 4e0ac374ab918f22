//! What an operator can tell extraction.

use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Instructions that outrank extraction's own judgement. In JSON, a list may be written as one string.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Extract {
    /// A selector of the main content. Where it matches, nothing is guessed.
    pub content: Option<String>,
    /// Selectors of elements that always stay.
    #[serde(deserialize_with = "strings")]
    pub keep: Vec<String>,
    /// Selectors of elements that always go.
    #[serde(deserialize_with = "strings")]
    pub remove: Vec<String>,
    /// Tag names that always go.
    #[serde(deserialize_with = "strings")]
    pub strip_tags: Vec<String>,
    /// ARIA roles that always go.
    #[serde(deserialize_with = "strings")]
    pub strip_roles: Vec<String>,
    /// Regular expressions; an element goes if one is found in any of its class names.
    #[serde(deserialize_with = "strings")]
    pub strip_classes: Vec<String>,
    /// Regular expressions; an element goes if one is found in its id.
    #[serde(deserialize_with = "strings")]
    pub strip_ids: Vec<String>,
    /// Keeps `header` elements and the `banner` role.
    pub keep_header: bool,
    /// Keeps `footer` elements and the `contentinfo` role.
    pub keep_footer: bool,
    /// Keeps `nav` elements and the `navigation` role.
    pub keep_nav: bool,
    /// Treats hidden elements as shown.
    pub keep_hidden: bool,
}

fn strings<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    deserializer.deserialize_any(Strings)
}

struct Strings;

impl<'de> Visitor<'de> for Strings {
    type Value = Vec<String>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string or a list of strings")
    }

    fn visit_str<E: Error>(self, one: &str) -> Result<Self::Value, E> {
        Ok(vec![one.to_owned()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list))
    }
}
