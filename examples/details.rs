//! Writes `details` with its summary as a heading.

use markgate::{Converter, Filter, OptionError, Options, Outcome, Page, Rule};

#[cfg_attr(test, test)]
fn main() -> Result<(), OptionError> {
    let rule = Rule::new(Filter::tag("summary"), |element, context| {
        if element.parent().is_none_or(|parent| parent.name() != "details") {
            return Outcome::Pass;
        }
        Outcome::Replace(format!("### {}", context.children(element)))
    });
    let converter = Converter::builder(Options::default()).rule(rule).build()?;

    let markdown =
        converter.convert("<details><summary>Show steps</summary><ol><li>Dig<li>Sow</ol></details>", &Page::new());
    print!("{markdown}");
    assert_eq!(markdown.body(), "### Show steps\n\n1. Dig\n2. Sow\n");
    Ok(())
}
