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
