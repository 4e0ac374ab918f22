//! Titles a code fence from `data-filename`.

use markgate::{Converter, Filter, OptionError, Options, Outcome, Page, Rule};

#[cfg_attr(test, test)]
fn main() -> Result<(), OptionError> {
    let rule = Rule::new(Filter::tag("pre"), |element, context| {
        let Some(file) = element.attr("data-filename") else { return Outcome::Pass };
        let (code, language) = (context.code(element), context.language(element).unwrap_or("text".into()));
        // The fence must be longer than any run of backticks in the code.
        let longest = code.split(|character| character != '`').map(str::len).fold(2, usize::max);
        let fence = "`".repeat(longest + 1);
        let title = file.replace(['`', '"', '\n'], "");
        Outcome::Replace(format!("{fence}{language} title=\"{title}\"\n{code}\n{fence}"))
    });
    let converter = Converter::builder(Options::default()).rule(rule).build()?;

    let markdown = converter
        .convert(r#"<pre data-filename="pump.py"><code class="language-python">run(*beds)</code></pre>"#, &Page::new());
    print!("{markdown}");
    assert_eq!(markdown.body(), "```python title=\"pump.py\"\nrun(*beds)\n```\n");
    Ok(())
}
