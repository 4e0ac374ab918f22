//! Lines of code that a highlighter marks as added or removed by a class, where a style sheet draws the sign.

use crate::base::meter::Output;
use crate::html::dom::Element;

/// The classes of an added line and of a removed one.
const CHANGES: [(&str, &str); 8] = [
    // Shiki's transformers, and so VitePress.
    ("add", "remove"),
    // Expressive Code.
    ("ins", "del"),
    // Prism's plug-ins for rehype.
    ("inserted", "deleted"),
    // Torchlight.
    ("line-add", "line-remove"),
    // The magic comments of Docusaurus.
    ("code-block-diff-add-line", "code-block-diff-remove-line"),
    // GitHub.
    ("blob-code-addition", "blob-code-deletion"),
    // The names that sites make up.
    ("diff-add", "diff-remove"),
    ("added", "removed"),
];

pub(crate) fn sign(line: Element<'_>) -> Option<&'static str> {
    line.classes().find_map(|class| {
        CHANGES
            .iter()
            .find_map(|&(added, removed)| (class == added).then_some("+").or((class == removed).then_some("-")))
    })
}

/// `code` as a diff, given where each changed line starts. `None` if its text has the signs already.
pub(crate) fn with_signs(code: &str, changes: &[(usize, &str)], mut out: Output<'_>) -> Option<String> {
    if changes.iter().all(|&(start, sign)| code.get(start..).is_none_or(|line| line.starts_with(sign))) {
        return None;
    }
    let mut changes = changes.iter().peekable();
    let mut start = 0;
    for line in code.split_inclusive('\n') {
        let mut sign = if line == "\n" { "" } else { " " };
        while let Some(change) = changes.next_if(|(at, _)| *at <= start) {
            sign = change.1;
        }
        out.push_all([sign, line]);
        start += line.len();
    }
    Some(out.into_string())
}
