//! The keys that give a page more addresses: `md_suffix` and `llms_txt`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{ConfigError, read};

/// How `.md` paths map to pages.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MdSuffix {
    /// What takes the place of `.md`: nothing, or something like `.html`.
    pub extension: String,
}

impl MdSuffix {
    pub(super) fn new(value: Value) -> Result<Option<Self>, ConfigError> {
        let Some(suffix) = switch::<Self>("md_suffix", value)? else { return Ok(None) };
        let is_name = |name: &str| !matches!(name, "" | "md") && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !suffix.extension.is_empty() && !suffix.extension.strip_prefix('.').is_some_and(is_name) {
            return Err(ConfigError::at("md_suffix.extension", "must be like `.html`, and cannot be `.md`"));
        }
        Ok(Some(suffix))
    }
}

/// How a site's indexes are made.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LlmsTxt {
    /// The page or the sitemap that the `llms.txt` in `folder` is made from.
    pub from: Option<String>,
    pub title: Option<String>,
    pub summary: Option<String>,
    /// Where the site's own `llms.txt` is. It starts and ends with a slash.
    #[serde(skip)]
    pub folder: String,
}

impl LlmsTxt {
    pub(super) fn new(value: Value) -> Result<Option<Self>, ConfigError> {
        let Some(keys) = switch::<Self>("llms_txt", value)? else { return Ok(None) };
        // It is compared with a request's path, and stands in a redirect.
        if keys.from.as_ref().is_some_and(|from| as_path(from) != *from || from.contains("//")) {
            return Err(ConfigError::at("llms_txt.from", "must be a path like `/docs/`, encoded and with no query"));
        }
        Ok(Some(Self { folder: "/".into(), ..keys }))
    }

    /// Moves the site's own index into the folder that a `path_prefix` names.
    pub(super) fn move_to(&mut self, prefix: &str) {
        self.folder = format!("{}/", as_path(prefix).trim_end_matches('/'));
    }

    /// The path of the site's own index.
    pub fn path(&self) -> String {
        format!("{}llms.txt", self.folder)
    }
}

fn as_path(text: &str) -> String {
    Url::parse("http://host/").and_then(|root| root.join(text)).map_or_else(|_| "/".into(), |url| url.path().into())
}

/// Reads a key that is `false`, `true` or an object of settings.
fn switch<T: Default + DeserializeOwned>(key: &str, value: Value) -> Result<Option<T>, ConfigError> {
    match value {
        Value::Bool(is_on) => Ok(is_on.then(T::default)),
        Value::Object(keys) => read(keys).map(Some).map_err(|error| error.inside(key)),
        _ => Err(ConfigError::at(key, "expected true or false, or an object")),
    }
}
