//! Reading finished Markdown line by line, without ever mistaking code for structure.

/// The run of backticks or tildes with which `line` opens or closes a fence.
pub(super) fn fence(line: &str) -> Option<&str> {
    let character = line.chars().next().filter(|first| matches!(first, '`' | '~'))?;
    let info = line.trim_start_matches(character);
    let run = &line[..line.len() - info.len()];
    let is_span = character == '`' && info.lines().next().is_some_and(|info| info.contains('`'));
    (run.len() >= 3 && !is_span).then_some(run)
}

/// Each line, and whether it lies between two fences, in or out of lists and quotes.
pub(super) fn lines(markdown: &str) -> impl Iterator<Item = (&str, bool)> {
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

/// The top-level blocks. A whole list, quote, table or fence is one.
pub(super) fn split(markdown: &str) -> Vec<&str> {
    let (mut blocks, mut start, mut at, mut after_blank) = (Vec::new(), 0, 0, false);
    for (line, in_code) in lines(markdown) {
        if after_blank && !line.is_empty() && !line.starts_with(' ') {
            blocks.push(markdown[start..at].trim_end_matches('\n'));
            start = at;
        }
        after_blank = line.is_empty() && !in_code;
        at += line.len() + 1;
    }
    blocks.push(markdown[start..].trim_end_matches('\n'));
    blocks.retain(|block| !block.is_empty());
    blocks
}

pub(super) fn is_heading(block: &str) -> bool {
    let is_underline = |line: &str| line.len() >= 3 && line.bytes().all(|byte| byte == b'=' || byte == b'-');
    (block.starts_with('#') && block.trim_start_matches('#').starts_with(' '))
        || block.rsplit_once('\n').is_some_and(|(_, last)| is_underline(last))
}

/// A rule's Markdown without trailing spaces or spare blank lines. Code is not touched.
pub(super) fn tidy(markdown: &str) -> String {
    let mut tidy = String::with_capacity(markdown.len());
    for (line, in_code) in lines(markdown) {
        let line = if in_code { line } else { line.trim_end() };
        if in_code || !line.is_empty() || !(tidy.is_empty() || tidy.ends_with("\n\n")) {
            tidy.extend([line, "\n"]);
        }
    }
    tidy.truncate(tidy.trim_end_matches('\n').len());
    tidy
}
