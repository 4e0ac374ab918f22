//! Overrides the built-in headings with a rule that is a type of its own.

use markgate::{Context, Converter, Element, Filter, Handler, OptionError, Options, Outcome, Page, Rule};

/// Moves headings down, to fit a page under another document's title.
struct Demote {
    levels: usize,
}

impl Handler for Demote {
    fn convert(&self, element: Element<'_>, context: &mut Context<'_>) -> Outcome {
        let Ok(level) = element.name()[1..].parse::<usize>() else { return Outcome::Pass };
        Outcome::Replace(format!("{} {}", "#".repeat(level + self.levels), context.children(element)))
    }
}

#[cfg_attr(test, test)]
fn main() -> Result<(), OptionError> {
    let rule = Rule::with_handler(Filter::tags(["h1", "h2", "h3", "h4", "h5"]), Box::new(Demote { levels: 1 }));
    let converter = Converter::builder(Options::default()).rule(rule).build()?;

    let markdown = converter.convert("<h1>Soil</h1><h2>Clay</h2>", &Page::new());
    print!("{markdown}");
    assert_eq!(markdown.body(), "## Soil\n\n### Clay\n");
    Ok(())
}
