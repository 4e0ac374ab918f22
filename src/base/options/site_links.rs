//! The `site_links` option.

use serde::Deserialize;
use serde_json::Value;

/// What closes an extracted page, under the heading `## Site links`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(try_from = "Value")]
#[non_exhaustive]
pub enum SiteLinks {
    /// Nothing. In JSON, `false`.
    Off,
    /// The next, previous and upper page. A home page also has the site's menus, and the head of a section has its
    /// entries. In JSON, `true`.
    #[default]
    On,
    /// The same, with the menus on every page. In JSON, `"menus"`.
    Menus,
}

impl TryFrom<Value> for SiteLinks {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Bool(false) => Ok(Self::Off),
            Value::Bool(true) => Ok(Self::On),
            _ if value == "menus" => Ok(Self::Menus),
            _ => Err(r#"must be true, false or "menus""#),
        }
    }
}
