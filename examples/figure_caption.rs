//! Writes a figure's caption in italics under its image.

use markgate::{Converter, Filter, OptionError, Options, Outcome, Page, Rule};

#[cfg_attr(test, test)]
fn main() -> Result<(), OptionError> {
    let rule = Rule::new(Filter::selector("figure > figcaption")?, |element, context| {
        Outcome::Replace(format!("*{}*", context.escape(&element.text())))
    });
    let converter = Converter::builder(Options::default()).rule(rule).build()?;

    let markdown = converter.convert(
        r#"<figure><img src="bed.png" alt="Bed"><figcaption>The north bed</figcaption></figure>"#,
        &Page::new(),
    );
    print!("{markdown}");
    assert_eq!(markdown.body(), "![Bed](bed.png)\n\n*The north bed*\n");
    Ok(())
}
