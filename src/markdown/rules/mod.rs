//! The rule engine: which rule takes an element, and what a rule can see and say.

mod context;
mod filter;
mod json;
mod placement;
mod set;
mod template;

use std::fmt;
use std::sync::Arc;

pub use context::Context;
pub(crate) use context::{Escape, PageWriter};
pub use filter::Filter;
pub(crate) use json::compile;
pub(crate) use set::{Candidate, RuleSet};

use crate::html::dom::{Element, Matcher, Tag};
use template::Template;

/// Custom rules outrank the built-in ones, whose priority is zero, unless they say otherwise.
const DEFAULT_PRIORITY: i32 = 100;

/// What a rule makes of an element.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// This Markdown stands for the element: as a block if the element is one, else within the line.
    Replace(String),
    /// The element and its content are left out.
    Remove,
    /// The next rule decides.
    Pass,
}

/// A rule's logic as a type of its own. For a closure, see [`Rule::new`].
pub trait Handler: Send + Sync {
    /// Decides about one element that the rule's filter matched.
    fn convert(&self, element: Element<'_>, context: &mut Context<'_>) -> Outcome;
}

/// Changes how some elements are written.
///
/// For each element, rules are tried from the highest priority down, and ties keep their order.
///
/// ```
/// use markgate::{Converter, Filter, Options, Outcome, Page, Rule};
///
/// let highlight = Rule::new(Filter::tag("mark"), |element, context| {
///     Outcome::Replace(format!("=={}==", context.children(element)))
/// });
/// let converter = Converter::builder(Options::default()).rule(highlight).build()?;
///
/// let markdown = converter.convert("<p>Water <mark>every <b>day</b></mark>.</p>", &Page::new());
/// assert_eq!(markdown.body(), "Water ==every **day**==.\n");
/// # Ok::<(), markgate::OptionError>(())
/// ```
#[derive(Clone)]
pub struct Rule {
    filter: Filter,
    priority: i32,
    behaviour: Behaviour,
}

type HandlerFn = dyn Fn(Element<'_>, &mut Context<'_>) -> Outcome + Send + Sync;

#[derive(Clone)]
enum Behaviour {
    Always(Verdict),
    Template(Template),
    Call(Arc<HandlerFn>),
}

/// A rule's decision, when it does not pass.
#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Markdown(Arc<str>),
    Remove,
    Unwrap,
    As(Tag),
}

impl Rule {
    /// A rule that calls `convert` for each element that `filter` matches.
    pub fn new(
        filter: Filter,
        convert: impl Fn(Element<'_>, &mut Context<'_>) -> Outcome + Send + Sync + 'static,
    ) -> Self {
        Self { filter, priority: DEFAULT_PRIORITY, behaviour: Behaviour::Call(Arc::new(convert)) }
    }

    /// The same for a [`Handler`].
    pub fn with_handler(filter: Filter, handler: Box<dyn Handler>) -> Self {
        Self::new(filter, move |element, context| handler.convert(element, context))
    }

    /// Sets the priority. The default is 100; built-in rules have 0 and win a tie.
    #[must_use]
    pub fn priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    pub(crate) fn removes(&self, element: Element<'_>, matcher: &mut Matcher) -> bool {
        matches!(self.behaviour, Behaviour::Always(Verdict::Remove)) && self.filter.matches(element, matcher)
    }

    /// `None` passes the element to the next rule.
    pub(crate) fn apply(&self, element: Element<'_>, writer: &mut dyn PageWriter) -> Option<Verdict> {
        if !self.filter.matches(element, writer.matcher()) {
            return None;
        }
        match &self.behaviour {
            Behaviour::Always(verdict) => Some(verdict.clone()),
            Behaviour::Template(template) => template.fill(element, writer).map(|text| Verdict::Markdown(text.into())),
            Behaviour::Call(convert) => match convert(element, &mut Context { element, writer }) {
                Outcome::Replace(markdown) => Some(Verdict::Markdown(markdown.into())),
                Outcome::Remove => Some(Verdict::Remove),
                Outcome::Pass => None,
            },
        }
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Rule").field("filter", &self.filter).field("priority", &self.priority).finish()
    }
}
