//! Tidying a rule's Markdown line by line, without ever touching its code.

/// The run of backticks or tildes with which `line` opens or closes a fence.
pub(super) fn fence(line: &str) -> Option<&str> {
    let character = line.chars().next().filter(|first| matches!(first, '`' | '~'))?;
    let info = line.trim_start_matches(character);
    let run = &line[..line.len() - info.len()];
    let is_span = character == '`' && info.lines().next().is_some_and(|info| info.contains('`'));
    (run.len() >= 3 && !is_span).then_some(run)
}

/// Each line, and whether it lies between two fences, in or out of lists and quotes.
fn lines(markdown: &str) -> impl Iterator<Item = (&str, bool)> {
    // The open fence and its column.
    let mut open: Option<(&str, usize)> = None;
    markdown.split('\n').map(move |line| {
        let content = match open {
            Some(_) => line.trim_start_matches([' ', '>']),
            None => line.trim_start_matches(|it: char| it.is_ascii_digit() || " >-*+.)".contains(it)),
        };
        let prefix = &line[..line.len() - content.len()];
        match (open, fence(content).filter(|_| prefix.is_empty() || prefix.ends_with([' ', '>']))) {
            (Some((opener, column)), Some(run))
                if run.starts_with(opener) && run == content && prefix.len() == column =>
            {
                open = None;
            }
            (Some(_), _) => return (line, true),
            (None, run) => open = run.map(|run| (run, prefix.len())),
        }
        (line, false)
    })
}

/// A rule's Markdown without trailing spaces or spare blank lines. Code is not touched.
pub(super) fn tidy(markdown: &str) -> String {
    let mut tidy = String::with_capacity(markdown.len() + "\n".len());
    for (line, in_code) in lines(markdown) {
        let line = if in_code { line } else { line.trim_end() };
        if in_code || !line.is_empty() || !(tidy.is_empty() || tidy.ends_with("\n\n")) {
            tidy.extend([line, "\n"]);
        }
    }
    tidy.truncate(tidy.trim_end_matches('\n').len());
    tidy
}
