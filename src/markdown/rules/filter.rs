//! Which elements a rule is asked about.

use std::fmt;
use std::sync::Arc;

use crate::base::options::OptionError;
use crate::html::dom::{Element, Matcher, Selector};

/// Chooses the elements that a [`Rule`](crate::Rule) applies to.
#[derive(Clone)]
pub struct Filter(Criterion);

#[derive(Clone)]
enum Criterion {
    Tags(Vec<String>),
    Selector(Selector),
    Predicate(Arc<dyn Fn(Element<'_>) -> bool + Send + Sync>),
}

impl Filter {
    /// Elements with this tag name.
    pub fn tag(name: &str) -> Self {
        Self::tags([name])
    }

    /// Elements with any of these tag names.
    pub fn tags(names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self(Criterion::Tags(names.into_iter().map(|name| name.as_ref().to_ascii_lowercase()).collect()))
    }

    /// Elements that match a CSS selector list.
    ///
    /// # Errors
    ///
    /// If the selector is not valid, or needs a browser, as `:hover` and `::before` do.
    pub fn selector(selector: &str) -> Result<Self, OptionError> {
        Self::selector_at("selector", selector)
    }

    /// Elements for which `test` is true.
    pub fn predicate(test: impl Fn(Element<'_>) -> bool + Send + Sync + 'static) -> Self {
        Self(Criterion::Predicate(Arc::new(test)))
    }

    pub(super) fn selector_at(place: &str, selector: &str) -> Result<Self, OptionError> {
        let parsed = Selector::parse(selector).map_err(|reason| OptionError::new(place, selector, reason))?;
        Ok(Self(Criterion::Selector(parsed)))
    }

    pub(super) fn matches(&self, element: Element<'_>, matcher: &mut Matcher) -> bool {
        match &self.0 {
            Criterion::Tags(names) => names.iter().any(|name| name == element.name()),
            Criterion::Selector(selector) => matcher.matches(selector, element),
            Criterion::Predicate(test) => test(element),
        }
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Criterion::Tags(names) => names.fmt(formatter),
            Criterion::Selector(selector) => selector.fmt(formatter),
            Criterion::Predicate(_) => formatter.write_str("predicate"),
        }
    }
}
