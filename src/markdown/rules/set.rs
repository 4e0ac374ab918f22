//! Built-in and custom rules in the one order in which they are tried.

use std::cmp::Reverse;

use super::Rule;
use crate::html::dom::{Element, Matcher, Tag};

/// A built-in rule is a `B`: it writes straight to the output, so it builds no string.
#[derive(Clone, Copy)]
pub(crate) enum Candidate<B> {
    BuiltIn(B),
    /// An index into the custom rules, which rises as priority falls.
    Custom(usize),
}

pub(crate) struct RuleSet<B> {
    custom: Vec<Rule>,
    by_tag: Vec<Vec<Candidate<B>>>,
}

impl<B: Copy> RuleSet<B> {
    pub(crate) fn new<'a>(built_in: impl Iterator<Item = (&'a [Tag], B)>, mut custom: Vec<Rule>) -> Self {
        custom.sort_by_key(|rule| Reverse(rule.priority));
        let above_built_in = custom.partition_point(|rule| rule.priority > 0);
        let mut by_tag = vec![(0..above_built_in).map(Candidate::Custom).collect::<Vec<_>>(); Tag::COUNT];
        for (tags, rule) in built_in {
            for &tag in tags {
                by_tag[tag as usize].push(Candidate::BuiltIn(rule));
            }
        }
        for candidates in &mut by_tag {
            candidates.extend((above_built_in..custom.len()).map(Candidate::Custom));
        }
        Self { custom, by_tag }
    }

    pub(crate) fn for_tag(&self, tag: Tag) -> &[Candidate<B>] {
        &self.by_tag[tag as usize]
    }

    pub(crate) fn custom(&self) -> &[Rule] {
        &self.custom
    }

    /// Whether the first rule to be asked about the element is one that always removes it. No rule is run.
    #[inline]
    pub(crate) fn removes(&self, element: Element<'_>, matcher: &mut Matcher) -> bool {
        let rules = self.custom.iter().take_while(|rule| rule.priority > 0);
        let Some(removal) = rules.clone().position(|rule| rule.removes(element, matcher)) else { return false };
        !rules.take(removal).any(|rule| rule.filter.matches(element, matcher))
    }

    /// How many custom rules outrank the built-in ones.
    pub(crate) fn overriding(&self) -> usize {
        self.custom.partition_point(|rule| rule.priority > 0)
    }
}
