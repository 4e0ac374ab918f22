//! The Link header. A comma parts its links, except inside a URL's angle brackets or a quoted parameter.

use super::headers::is;

/// Each link of the header, trimmed.
pub(super) fn links(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    split(list, b',').filter(|link| !link.is_empty())
}

pub(super) fn has_relation(link: &[u8], wanted: &str) -> bool {
    // Only the first `rel` counts.
    let relations = split(link, b';').skip(1).find_map(|parameter| {
        let (name, value) = parameter.split_at(memchr::memchr(b'=', parameter)?);
        is(name.trim_ascii(), "rel").then_some(&value[1..])
    });
    relations.is_some_and(|all| all.split(|byte| b"\" \t".contains(byte)).any(|relation| is(relation, wanted)))
}

fn split(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut closer = None;
    let mut is_escaped = false;
    let ends_piece = move |&byte: &u8| {
        match (closer, byte) {
            _ if is_escaped => is_escaped = false,
            (Some(b'"'), b'\\') => is_escaped = true,
            (Some(awaited), _) if awaited == byte => closer = None,
            (None, b'<') => closer = Some(b'>'),
            (None, b'"') => closer = Some(b'"'),
            (None, _) => return byte == separator,
            (Some(_), _) => {}
        }
        false
    };
    text.split(ends_piece).map(<[u8]>::trim_ascii)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_hold_a_link_together() {
        let all = [
            (r#"</a,b;rel=next>; rel=prev"#, false),
            (r#"</c>; title="1 < 2, \"or\" > 0; rel=next"; rel="preload""#, false),
            (r#"</d>; title="a > b"; REL = "prefetch Next""#, true),
            ("</e>;rel=next", true),
        ];
        let list = all.map(|(link, _)| link).join(" , ");
        let found: Vec<_> = links(list.as_bytes()).map(|link| (link, has_relation(link, "next"))).collect();
        assert_eq!(found, all.map(|(link, is_next)| (link.as_bytes(), is_next)));
    }
}
