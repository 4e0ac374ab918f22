//! What the operator said of the page's elements. It outranks every guess.

use regex::{Regex, RegexSet, RegexSetBuilder};

use crate::base::meter::Meter;
use crate::base::options::{Extract, OptionError};
use crate::html::dom::{Directive, Element, Key, Matcher, NodeId, Selector, Tree};
use crate::html::facts::Region;

#[derive(Default)]
pub(super) struct Directives {
    pub(super) options: Extract,
    content: Option<Selector>,
    keep: Vec<Selector>,
    remove: Vec<Selector>,
    classes: Patterns,
    ids: Patterns,
}

impl Directives {
    pub(super) fn new(options: &Extract) -> Result<Self, OptionError> {
        let content = options.content.as_ref().map(|source| {
            Selector::parse(source).map_err(|reason| OptionError::new("extract.content", source, reason))
        });
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "-_:".contains(it));
        let word = |name: &str| is_name(name).then_some(()).ok_or("not a single name; selectors go in `remove`".into());
        compile("strip_tags", &options.strip_tags, word)?;
        compile("strip_roles", &options.strip_roles, word)?;
        Ok(Self {
            options: options.clone(),
            content: content.transpose()?,
            keep: compile("keep", &options.keep, Selector::parse)?,
            remove: compile("remove", &options.remove, Selector::parse)?,
            classes: Patterns::new("strip_classes", &options.strip_classes)?,
            ids: Patterns::new("strip_ids", &options.strip_ids)?,
        })
    }

    /// Each element that the operator spoke of, in document order.
    pub(super) fn apply(&self, tree: &Tree) -> Vec<(NodeId, Directive)> {
        if self.options == Extract::default() {
            return Vec::new();
        }
        let mut matcher = Matcher::default();
        tree.root().descendants().filter_map(|it| Some((it.id, self.of(it, &mut matcher)?))).collect()
    }

    /// On one element, a selector outranks a `strip_` list, which outranks a `keep_` switch.
    fn of(&self, element: Element<'_>, matcher: &mut Matcher) -> Option<Directive> {
        let mut any = |selectors: &[Selector]| selectors.iter().any(|selector| matcher.matches(selector, element));
        let options = &self.options;
        let meter = &element.tree.meter;
        let name = element.name();
        let role = element.role();
        meter.charge(options.strip_tags.len() + options.strip_roles.len() * (1 + role.len()));
        let has_role = |wanted: &str| role.split_ascii_whitespace().any(|own| own.eq_ignore_ascii_case(wanted));
        let is_stripped = || {
            options.strip_tags.iter().any(|stripped| stripped.eq_ignore_ascii_case(name))
                || options.strip_roles.iter().any(|role| has_role(role))
                || self.classes.match_any(element.classes(), meter)
                || self.ids.match_any(element.get(Key::Id), meter)
        };
        let landmarks = [
            (options.keep_header, Region::Header),
            (options.keep_footer, Region::Footer),
            (options.keep_nav, Region::Navigation),
        ];
        if any(&self.remove) {
            Some(Directive::Remove)
        } else if any(self.content.as_slice()) {
            Some(Directive::Content)
        } else if any(&self.keep) {
            Some(Directive::Keep)
        } else if is_stripped() {
            Some(Directive::Remove)
        } else {
            landmarks.iter().any(|&(on, region)| on && element.is_marked(region)).then_some(Directive::KeepIfSeen)
        }
    }
}

/// Regular expressions that are all looked for in one pass.
#[derive(Default)]
struct Patterns(Option<RegexSet>);

impl Patterns {
    /// Starting a search costs as much as reading this many bytes.
    const START_UNITS: usize = 16;
    /// Outside ASCII, a word boundary sends the search to the slowest engine, which follows each pattern apart.
    const SLOW_UNITS_PER_BYTE: usize = 16;

    fn new(key: &str, sources: &[String]) -> Result<Self, OptionError> {
        let reason = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
        if compile(key, sources, |source| Regex::new(source).map_err(reason))?.is_empty() {
            return Ok(Self(None));
        }
        // Each has just been held to the size limit by itself.
        let set = RegexSetBuilder::new(sources).size_limit(usize::MAX).build();
        let set = set.map_err(|error| OptionError::new(format!("extract.{key}"), &sources.join("|"), reason(error)))?;
        Ok(Self(Some(set)))
    }

    fn match_any<'a>(&self, names: impl IntoIterator<Item = &'a str>, meter: &Meter) -> bool {
        let Some(set) = &self.0 else { return false };
        names.into_iter().any(|name| {
            let rate = if name.is_ascii() { 1 } else { Self::SLOW_UNITS_PER_BYTE + set.len() };
            meter.charge(name.len().saturating_mul(rate).saturating_add(Self::START_UNITS)) && set.is_match(name)
        })
    }
}

fn compile<T>(key: &str, sources: &[String], parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, OptionError> {
    let one = |(index, source): (usize, &String)| {
        parse(source).map_err(|reason| OptionError::new(format!("extract.{key}[{index}]"), source, reason))
    };
    sources.iter().enumerate().map(one).collect()
}
