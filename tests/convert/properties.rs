//! Seeded properties over generated documents.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use yaml_rust2::YamlLoader;

use crate::documents::{Reading, document, escape, text};
use crate::{convert, converter, page};

const STYLES: [&str; 3] = [
    r#"{"extract": false}"#,
    r#"{"extract": false, "heading_style": "setext", "bullet_char": "*", "fence_char": "~", "em_delimiter": "_"}"#,
    r#"{"extract": false, "code_block_style": "indented", "link_style": "referenced", "strong_delimiter": "__"}"#,
];

const SOUP: &[&str] = &[
    "<p>",
    "</p>",
    "<div>",
    "</div>",
    "<ul>",
    "<ol start=-3>",
    "<li>",
    "</li>",
    "</ul>",
    "<table>",
    "<tr>",
    "<td colspan=2>",
    "<th rowspan=0>",
    "</td>",
    "</table>",
    "<pre>",
    "</pre>",
    "<b>",
    "</b>",
    "<i>",
    "<a href=x>",
    "</a>",
    "<h2>",
    "</h2>",
    "<br>",
    "<svg/>",
    "<svg>",
    "</svg>",
    "<math>",
    "<script>",
    "</script>",
    "<noscript>",
    "</noscript>",
    "<!--",
    "-->",
    "<blockquote>",
    "<code>",
    "<img src=a alt='b'>",
    "<hr>",
    "<title>",
    "</title>",
    "&am",
    "p;",
    "&#x2014",
    "\r\n",
    "\r",
    " ",
    "é",
    "水",
    "kale",
    "<",
    "</>",
    "<![CDATA[",
    "]]>",
    "<script/>",
    "<style>",
    "</style>",
];

fn soup() -> impl Strategy<Value = String> {
    prop::collection::vec(select(SOUP), 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn rendering_gives_the_text_and_structure_back(blocks in document(), style in select(&STYLES[..])) {
        let source = Reading::of_document(&blocks);
        let markdown = convert(style, &source.html).into_string();
        let same = Reading::of_markdown(&markdown).atoms == source.atoms;
        prop_assert!(same, "\n{}\n\n{}", source.html, markdown);
    }

    #[test]
    fn the_markdown_is_tidy_and_exactly_counted(html in soup()) {
        let markdown = convert("{}", &html.replace("<pre>", "").replace("<code>", ""));
        let text = markdown.as_str();
        prop_assert!(!text.contains(" \n") && !text.contains("\n\n\n") && !text.contains('\r'), "{text:?}");
        prop_assert!(text.is_empty() || (!text.starts_with('\n') && text.ends_with('\n') && !text.ends_with("\n\n")), "{text:?}");
        prop_assert_eq!(markdown.tokens(), tiktoken_rs::cl100k_base_singleton().encode_ordinary(text).len());
    }

    #[test]
    fn any_chunking_gives_the_same_markdown(html in soup(), size in 1..9_usize, declared in any::<bool>()) {
        // The padding takes the page past the start that is held back to settle its charset and kind.
        let html = format!("<!--{}-->{html}", "x".repeat(1100));
        let page = if declared { page().content_type("text/html; charset=utf-8") } else { page() };
        let converter = converter("{}");
        let mut conversion = converter.start(&page);
        html.as_bytes().chunks(size).for_each(|chunk| conversion.push(chunk));
        prop_assert_eq!(conversion.finish().into_string(), converter.convert(&html, &page).into_string());
    }

    #[test]
    fn front_matter_parses_back(words in prop::collection::vec(prop_oneof![text(), any::<char>().prop_map(String::from)], 1..6)) {
        let markdown = convert("{}", &format!("<title>x{}</title><p>Body", escape(&words.concat())));
        let yaml = markdown.as_str().strip_suffix("---\n\nBody\n").unwrap();
        let fields = YamlLoader::load_from_str(yaml).unwrap().remove(0);
        prop_assert_eq!(fields["title"].as_str(), markdown.metadata().get("title"));
        prop_assert_eq!(fields.as_hash().unwrap().len(), 1);
    }
}

/// Long tokens and texts, each of which spans many of the pieces in which a page is read.
const LONG: [(&str, &str); 7] = [
    ("<p>", "</p>"),
    ("<!--", "-->"),
    ("<script>", "</script>"),
    ("<textarea>", "</textarea>"),
    ("<noscript>", "</noscript>"),
    ("<img src=a alt='", "'>"),
    ("<style></style ", ">"),
];

/// Ends whatever soup has left open, so that it hides nothing that follows.
const RESET: &str = "]]>--></script></style></title></noscript></svg></math></table>";

/// A page of over 150 KiB, which is well past the 64 KiB that are held back to find a charset.
fn long_page() -> impl Strategy<Value = String> {
    let section = (soup(), select(&LONG[..]), 500..2000_usize).prop_map(|(soup, (open, close), length)| {
        format!("{soup}{RESET}{open}{}{close}", "水 &amp; é\r\n< kale ".repeat(length))
    });
    prop::collection::vec(section, 15..18).prop_map(|sections| format!("{}<p>The end", sections.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 6, max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_long_page_may_be_cut_anywhere(
        html in long_page(),
        sizes in prop::collection::vec(prop_oneof![8 => 1..9_usize, 4 => 9..300_usize, 1 => 300..20_000_usize], 200),
    ) {
        let converter = converter(r#"{"extract": false}"#);
        let whole = converter.convert(&html, &page()).into_string();
        prop_assert!(whole.contains("The end"));
        for page in [page(), page().content_type("text/html; charset=utf-8")] {
            let (mut conversion, mut rest) = (converter.start(&page), html.as_bytes());
            for &size in sizes.iter().cycle() {
                let Some(chunk) = rest.split_off(..size) else { break };
                conversion.push(chunk);
            }
            conversion.push(rest);
            prop_assert!(conversion.finish().as_str() == whole);
        }
    }
}

#[test]
fn a_conversion_can_be_shared_between_threads() {
    let mut conversion = converter("{}").start(&page().content_type("text/html; charset=utf-8"));
    conversion.push(format!("<!--{}--><p>Ka", "x".repeat(2000)).as_bytes());
    std::thread::scope(|threads| {
        threads.spawn(|| assert!(format!("{conversion:?}").starts_with("Conversion")));
    });
    let rest = std::thread::spawn(move || {
        conversion.push(b"le");
        conversion.finish().into_string()
    });
    assert_eq!(rest.join().unwrap(), "Kale\n");
}
