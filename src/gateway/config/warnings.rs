//! What is valid in a configuration, but cannot be what its writer meant.

use super::scope::Scope;
use super::{Mode, Object};

/// The keys that only some modes of the filter read, and where they do nothing.
const BY_MODE: [(&str, &[Mode], &str); 3] = [
    ("render", &[Mode::Hold], "outside hold mode"),
    ("fetch_from", &[Mode::Fetch], "outside fetch mode"),
    ("token_header", &[Mode::Hold, Mode::Fetch], "in stream mode, which sends its headers before it has a count"),
];

/// A line for each of these keys that does nothing. `place` is empty, or like `sites[1].`.
pub(super) fn idle_keys(keys: &Object, mode: Mode, place: &str) -> Vec<String> {
    let is_set = |key: &str| keys.get(key).is_some_and(|value| !value.is_null());
    let idle = BY_MODE.iter().filter(|(key, modes, _)| is_set(key) && !modes.contains(&mode));
    idle.map(|(key, _, wherever)| format!("{place}{key}: `{key}` has no effect {wherever}")).collect()
}

/// A line for each entry whose requests all go to an earlier one.
pub(super) fn unreachable(scopes: &[&Scope]) -> Vec<String> {
    let line = |(index, scope): (usize, &&Scope)| {
        let earlier = scopes[..index].iter().position(|earlier| earlier.covers(scope))?;
        Some(format!("sites[{index}]: unreachable, since sites[{earlier}] comes first and matches all of its requests"))
    };
    scopes.iter().enumerate().filter_map(line).collect()
}
