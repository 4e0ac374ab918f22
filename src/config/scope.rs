//! Which requests a `sites` entry covers.

use serde::Deserialize;

use super::{ConfigError, Object, read};

#[derive(Deserialize)]
pub(super) struct Scope {
    /// Lower-case ASCII. A leading dot stands for `*.`.
    host: Option<String>,
    path_prefix: Option<String>,
}

impl Scope {
    pub(super) const KEYS: &[&str] = &["host", "path_prefix"];

    pub(super) fn new(keys: Object) -> Result<Self, ConfigError> {
        let Self { host, path_prefix } = read(keys)?;
        if host.is_none() && path_prefix.is_none() {
            return Err(ConfigError::at("host", "an entry needs `host`, `path_prefix` or both"));
        }
        if path_prefix.as_ref().is_some_and(|prefix| !prefix.starts_with('/')) {
            return Err(ConfigError::at("path_prefix", "must start with `/`"));
        }
        Ok(Self { host: host.as_deref().map(host_pattern).transpose()?, path_prefix })
    }

    pub(super) fn matches(&self, authority: &str, path: &str) -> bool {
        self.path_prefix.as_ref().is_none_or(|prefix| path.starts_with(prefix))
            && self.host.as_ref().is_none_or(|pattern| host_matches(pattern, host_name(authority)))
    }
}

fn host_pattern(pattern: &str) -> Result<String, ConfigError> {
    let (dot, name) = pattern.strip_prefix("*.").map_or(("", pattern), |name| (".", name));
    match url::Host::parse(name.trim_end_matches('.')) {
        Ok(host) if !name.contains('*') && !name.starts_with('.') => Ok(format!("{dot}{host}")),
        _ => Err(ConfigError::at(
            "host",
            format_args!("`{pattern}` is not like `example.com` or `*.example.com` (no scheme, port or path)"),
        )),
    }
}

fn host_name(authority: &str) -> &str {
    let without_port = match authority.rsplit_once(':') {
        Some((name, port)) if !port.ends_with(']') => name,
        _ => authority,
    };
    without_port.trim_end_matches('.')
}

fn host_matches(pattern: &str, name: &str) -> bool {
    let start = if pattern.starts_with('.') { name.len().saturating_sub(pattern.len()) } else { 0 };
    name.get(start..).is_some_and(|tail| tail.eq_ignore_ascii_case(pattern))
}
