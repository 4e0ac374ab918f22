//! The cap on output, and pages whose many small parts all ask about one large one.

use crate::convert;

const WHOLE: &str = r#"{"extract": false}"#;
const NOTICE: &str = "\n\n*Truncated: the Markdown is larger than the size limit.*\n";
/// The cap, less the input's size, with room for the notice and the front matter.
const ALLOWANCE: usize = (1 << 20) + 128;

#[test]
fn every_kind_of_byte_counts_against_the_cap() {
    let (quotes, base) = ("<blockquote>".repeat(48), format!("<base href='/{}/'>", "b".repeat(2000)));
    let links: String = (0..1000).map(|number| format!("<a href={number}>a</a> ")).collect();
    let template = r#"{"extract": false, "rules": [{"selector": "p", "template": "{content}\n\n{content}"}]}"#;
    for (options, html) in [
        (WHOLE, format!("<script src=mathjax.js></script>{quotes}{}", "a$$x$$".repeat(9000))),
        (WHOLE, format!("{quotes}{}", "a<br>".repeat(20_000))),
        (WHOLE, format!("<math><mi>{}", "\\".repeat(200_000))),
        (WHOLE, format!("{base}{links}")),
        (r#"{"extract": false, "link_style": "referenced"}"#, format!("{base}{links}")),
        (template, format!("{quotes}<p>{}", "a<br>".repeat(9000))),
    ] {
        let markdown = convert(options, &html);
        let length = markdown.as_str().len();
        assert!(length <= html.len() + ALLOWANCE, "{length} bytes for {}", &html[..60]);
        assert!(markdown.as_str().starts_with("---\ntruncated: true\n") && markdown.as_str().ends_with(&NOTICE[2..]));
    }
}

#[test]
fn a_code_block_that_is_cut_is_still_closed() {
    let markdown = convert(WHOLE, &format!("{}<pre>{}", "<blockquote>".repeat(48), "a\n".repeat(20_000)));
    assert!(markdown.as_str().ends_with(&format!("a\n{}```{NOTICE}", "> ".repeat(48))));
}

#[test]
fn what_many_elements_share_is_examined_once() {
    let blank = " ".repeat(250_000);
    let slots = format!("<div><template shadowrootmode=open>{}</template>{blank}</div>", "<slot>x</slot>".repeat(2000));
    let icons = format!("<h2>{blank}{}", "<a href=a title=x></a>".repeat(2000));
    let classes: String = (0..20_000).map(|number| format!("c{number} ")).collect();
    let blocks = (0..3).fold("<pre>x</pre>".repeat(5), |inner, _| format!("<div>{inner}</div>").repeat(5));
    let code = format!("<div class='{classes}language-sh'>{blocks}");
    for (html, piece, count) in [(slots, "x", 2000), (icons, "[x]", 2000), (code, "```sh\nx", 625)] {
        let markdown = convert(WHOLE, &html);
        assert_eq!((markdown.is_truncated(), markdown.body().matches(piece).count()), (false, count), "{piece}");
    }
}

#[test]
fn a_long_attribute_is_not_read_again_for_each_child() {
    let long = "a ".repeat(100_000);
    for (parent, child, piece) in [
        (format!("<div class='{long}flex'>"), "<span>pear</span>", "pear"),
        (format!("<div style='{long};display:flex'>"), "<b>pear</b>", "pear"),
        (format!("<ul data-checked='{long}'>"), "<li>pear<ul><li>a</ul>", "- pear"),
        (format!("<ul class='{long}lst-kix_a-0'>"), "<li aria-level=2>pear", "- pear"),
    ] {
        let markdown = convert(WHOLE, &(parent + &child.repeat(2000)));
        assert_eq!((markdown.is_truncated(), markdown.body().matches(piece).count()), (false, 2000), "{child}");
        assert!(!markdown.body().contains("pearpear"), "{child}");
    }
}

#[test]
fn slots_inside_slots_lose_nothing_and_keep_to_the_stack() {
    let host = format!("<x-a><template shadowrootmode=open>{}<slot></slot></template>pear ", "<div>".repeat(40));
    assert_eq!(convert(WHOLE, &host.repeat(150)).body().matches("pear").count(), 150);
}

#[test]
fn a_page_may_have_more_looks_than_a_node_can_number() {
    let names = ["icon", "star", "cents", "fn", "yt", "gap-1", "wow", "equation", "to-do-list"];
    let classes = |set: usize| (0..names.len()).filter(move |bit| set >> bit & 1 == 1).map(|bit| names[bit]);
    let empty: String =
        (0..512).map(|set| format!("<u class='{}'></u>", Vec::from_iter(classes(set)).join(" "))).collect();
    assert_eq!(convert(WHOLE, &format!("{empty}<span class=line-through>pear</span>")).body(), "~~pear~~\n");
}
