//! Writes a `div.callout` as a quoted note.

use markgate::{Converter, Filter, OptionError, Options, Outcome, Page, Rule};

#[cfg_attr(test, test)]
fn main() -> Result<(), OptionError> {
    let rule = Rule::new(Filter::selector("div.callout")?, |element, context| {
        let note = format!("**Note:** {}", context.children(element));
        Outcome::Replace(note.lines().map(|line| format!("> {line}\n")).collect())
    });
    let converter = Converter::builder(Options::default()).rule(rule).build()?;

    let markdown =
        converter.convert(r#"<div class="callout"><p>Shut the tap.</p><p>Then <em>wait</em>.</p></div>"#, &Page::new());
    print!("{markdown}");
    assert_eq!(markdown.body(), "> **Note:** Shut the tap.\n>\n> Then *wait*.\n");
    Ok(())
}
