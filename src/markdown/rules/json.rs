//! Rules written in JSON become rules of the engine.

use std::sync::Arc;

use super::{Behaviour, DEFAULT_PRIORITY, Filter, Outcome, Rule, Template, Verdict};
use crate::base::options::{JsonAction, JsonRule, OptionError};
use crate::html::dom::Tag;

pub(crate) fn compile(rules: &[JsonRule]) -> Result<Vec<Rule>, OptionError> {
    rules.iter().enumerate().map(|(index, rule)| compile_one(&format!("rules[{index}]"), rule)).collect()
}

fn compile_one(place: &str, rule: &JsonRule) -> Result<Rule, OptionError> {
    let filter = Filter::selector_at(&format!("{place}.selector"), &rule.selector)?;
    let behaviour = match (rule.action, &rule.treat_as, &rule.template) {
        (Some(JsonAction::Remove), None, None) => Behaviour::Always(Verdict::Remove),
        (Some(JsonAction::Unwrap), None, None) => Behaviour::Always(Verdict::Unwrap),
        (Some(JsonAction::KeepHtml), None, None) => {
            Behaviour::Call(Arc::new(|element, _| Outcome::Replace(element.html())))
        }
        (None, Some(name), None) => match Tag::from_name(name) {
            Tag::Other => return Err(OptionError::new(format!("{place}.as"), name, "not a known HTML tag name")),
            tag => Behaviour::Always(Verdict::As(tag)),
        },
        (None, None, Some(source)) => Behaviour::Template(
            Template::parse(source).map_err(|reason| OptionError::new(format!("{place}.template"), source, reason))?,
        ),
        _ => return Err(OptionError::new(place, &rule.selector, "needs exactly one of `action`, `as` and `template`")),
    };
    Ok(Rule { filter, priority: rule.priority.unwrap_or(DEFAULT_PRIORITY), behaviour })
}
