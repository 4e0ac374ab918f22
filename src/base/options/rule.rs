//! A rule as JSON spells it.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub(crate) struct JsonRule {
    pub(crate) selector: String,
    pub(crate) priority: Option<i32>,
    pub(crate) action: Option<JsonAction>,
    #[serde(rename = "as")]
    pub(crate) treat_as: Option<String>,
    pub(crate) template: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JsonAction {
    Remove,
    Unwrap,
    KeepHtml,
}
