//! Removes adverts, chosen by a predicate.

use markgate::{Converter, Filter, OptionError, Options, Outcome, Page, Rule};

#[cfg_attr(test, test)]
fn main() -> Result<(), OptionError> {
    let rule = Rule::new(
        Filter::predicate(|element| element.has_class("promo") || element.attr("data-ad-slot").is_some()),
        |_, _| Outcome::Remove,
    );
    let converter = Converter::builder(Options::default()).rule(rule).build()?;

    let markdown = converter
        .convert(r#"<p>Sow in May.</p><div data-ad-slot="7">Buy seeds</div><p class="promo">Sale</p>"#, &Page::new());
    print!("{markdown}");
    assert_eq!(markdown.body(), "Sow in May.\n");
    Ok(())
}
