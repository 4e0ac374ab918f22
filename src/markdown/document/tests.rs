use super::*;

const NATIVE: &str = "Title\r\n=====\r\n\r\n> 1.  one\n>     lazy\n>\n>     ~~~\n>     # code\n>     ~~~\n> 2.  two\n\n\
                      [a]: /a\n[b]: /b\n\n* tight *text*\n  | a |\n  | - |\n";

fn shape(document: &Document) -> Vec<(BlockKind, Option<BlockId>, &str)> {
    let first_line = |block: &Block| document.body()[block.start..].lines().next().unwrap();
    document.blocks().iter().map(|block| (block.kind, block.container, first_line(block))).collect()
}

#[test]
fn native_markdown_in_any_style_gives_its_blocks() {
    use BlockKind::*;
    let one = "> 1.  one";
    let two = "> 2.  two";
    let tight = "* tight *text*";
    let expected = [
        (Heading(1), None, "Title"),
        (Quote, None, one),
        (List, Some(1), one),
        (Item, Some(2), one),
        (Paragraph, Some(3), one),
        (Fenced, Some(3), ">     ~~~"),
        (Item, Some(2), two),
        (Paragraph, Some(6), two),
        (Definitions, None, "[a]: /a"),
        (List, None, tight),
        (Item, Some(9), tight),
        (Paragraph, Some(10), tight),
        (Table, Some(10), "  | a |"),
    ];
    assert_eq!(shape(&Document::unparsed(NATIVE.into(), 0)), expected);
}

#[test]
fn blocks_leave_their_containers_with_their_own_structure() {
    let native = Document::unparsed(NATIVE.into(), 0);
    let mut copy = Document::default();
    assert_eq!((native.marker(3), &*native.bare(4..6)), ("1.  ", "one\nlazy\n\n~~~\n# code\n~~~"));
    copy.push(BlockKind::Paragraph, "First");
    copy.push_from(&native, native.whole(2));
    assert_eq!(copy.body(), "First\n\n1.  one\n    lazy\n\n    ~~~\n    # code\n    ~~~\n2.  two\n");
    assert_eq!(copy.blocks(), Document::unparsed(copy.body().into(), 0).blocks());
}

#[test]
fn the_writer_records_the_blocks_that_a_parser_finds() {
    let rules = r#"{"frontmatter": false, "extract": false, "link_style": "referenced",
        "rules": [{"selector": "aside", "template": "> ## Aside\n>\n> {content}"}]}"#;
    let html = "<h1>Beds</h1><ol><li>North<ul><li><pre># dry\n\nwet</pre><li><blockquote>Kale<hr></blockquote></ul>\
        <li><aside><p>Leek<ul><li>Red</ul></aside><p>After</ol><table><tr><th>A<th>B<tr><td><ul><li>x</ul><td>y</table>\
        <blockquote><ul><li>Last</ul><a href=/a>link</a></blockquote>";
    let converter = crate::Converter::new(serde_json::from_str(rules).unwrap()).unwrap();
    let markdown = converter.convert(html, &crate::Page::new());
    let parsed = Document::unparsed(markdown.body().into(), 0);
    assert_eq!(shape(&markdown.text.document), shape(&parsed));
    assert_eq!(markdown.text.document.blocks(), parsed.blocks());
}

#[test]
fn a_stored_document_takes_only_its_own_text() {
    let document = Document::unparsed(NATIVE.into(), 0);
    document.blocks();
    let stored = || serde_json::from_str::<Document>(&serde_json::to_string(&document).unwrap()).unwrap();
    assert_eq!(stored().with_text(document.shared_text()).unwrap().blocks.get(), document.blocks.get());
    assert!(stored().with_text(String::from("short").into()).is_none());
}
