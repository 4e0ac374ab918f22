//! What the operator said of the page's elements. It outranks every guess.

use regex::Regex;

use crate::dom::{Element, Key, Matcher, Selector, Tag, Tree};
use crate::options::{Extract, OptionError};

/// What the operator said of one element. Inside it, a descendant's own directive takes over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Directive {
    Content,
    Keep,
    Remove,
}

#[derive(Default)]
pub(super) struct Directives {
    pub(super) options: Extract,
    content: Option<Selector>,
    keep: Vec<Selector>,
    remove: Vec<Selector>,
    classes: Vec<Regex>,
    ids: Vec<Regex>,
}

impl Directives {
    pub(super) fn new(options: &Extract) -> Result<Self, OptionError> {
        let pattern = |source: &str| {
            Regex::new(source)
                .map_err(|error| error.to_string().lines().last().unwrap_or_default().replace("error: ", ""))
        };
        let content = options.content.as_ref().map(|source| {
            Selector::parse(source).map_err(|reason| OptionError::new("extract.content", source, reason))
        });
        let word = |name: &str| match name.is_empty()
            || name.contains(|it: char| !it.is_alphanumeric() && !"-_:".contains(it))
        {
            true => Err("not a single name; selectors go in `remove`".to_owned()),
            false => Ok(()),
        };
        compile("strip_tags", &options.strip_tags, word)?;
        compile("strip_roles", &options.strip_roles, word)?;
        Ok(Self {
            options: options.clone(),
            content: content.transpose()?,
            keep: compile("keep", &options.keep, Selector::parse)?,
            remove: compile("remove", &options.remove, Selector::parse)?,
            classes: compile("strip_classes", &options.strip_classes, pattern)?,
            ids: compile("strip_ids", &options.strip_ids, pattern)?,
        })
    }

    /// Each element that the operator spoke of, in document order.
    pub(super) fn apply<'a>(&self, tree: &'a Tree) -> Vec<(Element<'a>, Directive)> {
        if self.options == Extract::default() {
            return Vec::new();
        }
        let mut matcher = Matcher::default();
        tree.root().descendants().filter_map(|it| Some((it, self.of(it, &mut matcher)?))).collect()
    }

    /// On one element, a selector outranks a `strip_` list, which outranks a `keep_` switch.
    fn of(&self, element: Element<'_>, matcher: &mut Matcher) -> Option<Directive> {
        let mut any = |selectors: &[Selector]| selectors.iter().any(|selector| matcher.matches(selector, element));
        let options = &self.options;
        let has_role = |role: &str| element.role().split_ascii_whitespace().any(|own| own.eq_ignore_ascii_case(role));
        let is_stripped = || {
            options.strip_tags.iter().any(|name| name.eq_ignore_ascii_case(element.name()))
                || options.strip_roles.iter().any(|role| has_role(role))
                || self.classes.iter().any(|pattern| element.classes().any(|class| pattern.is_match(class)))
                || self.ids.iter().any(|pattern| element.get(Key::Id).is_some_and(|id| pattern.is_match(id)))
        };
        let landmarks = [
            (options.keep_header, Tag::Header, "banner"),
            (options.keep_footer, Tag::Footer, "contentinfo"),
            (options.keep_nav, Tag::Nav, "navigation"),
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
            landmarks
                .iter()
                .any(|&(on, tag, role)| on && (element.tag() == tag || has_role(role)))
                .then_some(Directive::Keep)
        }
    }
}

fn compile<T>(key: &str, sources: &[String], parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, OptionError> {
    let one = |(index, source): (usize, &String)| {
        parse(source).map_err(|reason| OptionError::new(format!("extract.{key}[{index}]"), source, reason))
    };
    sources.iter().enumerate().map(one).collect()
}
