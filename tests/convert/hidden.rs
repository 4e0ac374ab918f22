//! What no visitor sees, and what the operator removes, is in no output.

use markgate::{Converter, Filter, Options, Outcome, Page, Request, Rule, View};

use crate::converter;
use crate::hidden_pages::{PLACES, PROSE, WAYS, is_planted, page};

/// A home page, so that its site links have the menus.
fn home() -> Page {
    Page::new().url("https://a.test/".parse().unwrap())
}

fn view(converter: &Converter, html: &str, view: View) -> String {
    converter.view(html, &home(), &Request::new().view(view)).unwrap().into_string()
}

/// Each view, with the front matter and the site links. Sections and excerpts are cut from these.
fn outputs(converter: &Converter, html: &str) -> String {
    View::ALL.iter().map(|&it| view(converter, html, it)).collect()
}

#[test]
fn no_way_of_hiding_lets_text_through_from_any_place() {
    let default = Converter::default();
    for place in PLACES {
        for way in WAYS {
            let outputs = outputs(&default, &page(place, way));
            assert!(!is_planted(&outputs) && outputs.contains("Straw suits"), "{way} in {place:?}:\n{outputs}");
        }
    }
}

#[test]
fn only_keep_hidden_brings_it_back() {
    let keeping = converter(r#"{"extract": {"keep_hidden": true}}"#);
    let others = [
        r#"{"extract": false}"#,
        r#"{"extract": {"content": "body"}}"#,
        r#"{"extract": {"keep_nav": true}}"#,
        r#"{"rules": [{"selector": "main, nav, aside", "action": "keep_html"}]}"#,
        r#"{"rules": [{"selector": "p, h2, a", "template": "{text} {attr:title@[title]}"}]}"#,
    ]
    .map(|options| (options, converter(options)));
    for (place, way) in PLACES.into_iter().zip(WAYS.into_iter().cycle()) {
        let html = page(place, way);
        assert!(is_planted(&outputs(&keeping, &html)), "{way} in {place:?}");
        for (options, converter) in &others {
            assert!(!is_planted(&outputs(converter, &html)), "{way} in {place:?} with {options}");
        }
    }
    let next = page(["", "", "<nav><a rel=next href=/b @>Soil</a></nav>"], "hidden");
    assert!(view(&keeping, &next, View::Page).contains("- Next: [Soil](https://a.test/b)"));
}

#[test]
fn a_thin_page_does_not_fall_back_on_hidden_text() {
    let html = "<p>Loading</p><p hidden>Planted</p><dialog><a href=/planted>Planted</a></dialog>";
    assert_eq!(markgate::convert(html).as_str(), "Loading\n");
}

#[test]
fn the_page_after_an_empty_suspense_boundary_is_not_its_fallback() {
    let html = page(["<template id=B:0></template>", "", "<footer>Plot club</footer>"], "");
    assert!(markgate::convert(&html).body().starts_with("# Mulch\n\nSpread"));
}

#[test]
fn what_is_removed_is_in_no_output() {
    for (options, way) in [
        (r#"{"extract": {"remove": ".gone"}}"#, "class=gone"),
        (r#"{"extract": {"strip_classes": "^gone", "keep_hidden": true}}"#, "class=gone"),
        (r#"{"rules": [{"selector": ".gone", "action": "remove"}]}"#, "class=gone"),
        (r#"{"extract": false, "rules": [{"selector": ".gone", "action": "remove"}]}"#, "class=gone"),
        ("{}", "data-markdown-ignore"),
    ] {
        let converter = converter(options);
        for place in PLACES {
            let outputs = outputs(&converter, &page(place, way));
            assert!(!is_planted(&outputs), "{options} in {place:?}:\n{outputs}");
        }
    }
}

#[test]
fn a_group_of_links_is_named_only_by_words_that_were_written() {
    let html = page(["<nav><h2>Our <i>planted</i> <b>beds</b></h2><a href=/a>North</a></nav>", "", ""], "");
    let removing = |tag| {
        let rule = Rule::new(Filter::tag(tag), |_, _| Outcome::Remove);
        Converter::builder(Options::default()).rule(rule).build().unwrap()
    };
    for (converter, name) in [
        (Converter::default(), "Our planted beds"),
        (removing("i"), "Our beds"),
        (removing("h2"), "Navigation"),
        (converter(r#"{"extract": {"content": "a"}}"#), "Navigation"),
    ] {
        assert_eq!(view(&converter, &html, View::Links), format!("## {name}\n\n- [North](https://a.test/a)\n"));
    }
}

#[test]
fn selectors_see_the_page_as_it_was_sent() {
    let html = page(["", "<p class=ad>Advert</p><div><p hidden id=draft>Draft</p><p>Last</p></div>", ""], "");
    let options = r##"{"extract": {"remove": ".ad", "content": ".ad + div", "keep": "#draft"}, "frontmatter": false}"##;
    assert_eq!(view(&converter(options), &html, View::Page), "Draft\n\nLast\n");
    let options = r#"{"rules": [{"selector": ".ad", "as": "h2"}, {"selector": ".ad", "action": "remove"}]}"#;
    assert!(view(&converter(options), &html, View::Full).contains("## Advert"));
}

#[test]
fn a_submenu_or_a_dialog_that_a_visitor_can_open_is_listed_but_is_not_the_text() {
    let links = "<a href=/clay>Clay</a> <a href=/sand>Sand</a>";
    for menu in [
        "<nav><ul><li><a href=/soil>Soil</a><ul style='display:none'><li>@</ul></ul></nav>",
        "<nav><ul><li>Soil<div style='visibility:hidden'>@</div></ul></nav>",
        "<div class=sidebar><a href=/soil>Soil</a><div class=sub-menu hidden>@</div></div>",
        "<header><button><svg></svg></button><nav hidden>@</nav></header>",
        "<button aria-controls=m aria-label=Menu></button><p>Plot</p><nav id=m style='height:0;overflow:hidden'>@</nav>",
        "<nav><button popovertarget=m>Soil</button><div popover id=m>@</div></nav>",
        "<button commandfor=m command=show-modal>Soil</button><dialog id=m><nav>@</nav></dialog>",
    ] {
        let html = page([&menu.replace('@', links), "", ""], "");
        let [full, listed, page] =
            [View::Full, View::Links, View::Page].map(|it| view(&Converter::default(), &html, it));
        let (body, site_links) = page.split_once("## Site links").unwrap_or((&page, ""));
        assert_eq!(
            [&full, &listed, site_links, body].map(|it| it.contains("/clay")),
            [true, true, true, false],
            "{menu}"
        );
    }
}

#[test]
fn the_full_view_keeps_what_is_not_hidden_for_certain() {
    for markup in [
        "<p class=hidden>Kept</p>",
        "<p class='d-none sr-only'>Kept</p>",
        "<p aria-hidden=true>Kept</p>",
        "<p hidden=until-found>Kept</p>",
        "<p hidden style='display:block'>Kept</p>",
        "<p style='opacity:0'>Kept</p>",
        "<div style='visibility:hidden'>Planted <p style='visibility:visible'>Kept</p> planted</div>",
        "<div style='font-size:0'>Planted <p class=box>Kept</p></div>",
        "<img src=/planted.png hidden><img alt=Planted style='position:fixed;left:-999em'><img alt=Kept style='height:0;overflow:hidden'>",
        "<template id=B:0></template><p>Kept</p>",
        "<div role=tabpanel hidden>Kept <b hidden>planted</b></div>",
        "<button onclick=show()>More</button><div style='display:none'>Kept</div>",
        "<pre>dig()</pre><div hidden><pre>Kept()</pre></div>",
        "<span class=mwe-math-element><span class=mwe-math-mathml-a11y style='display:none'><math alttext=Kept></math></span></span>",
    ] {
        let full = view(&Converter::default(), &page(["", markup, ""], ""), View::Full);
        assert!(full.contains("Kept") && !is_planted(&full), "{markup}:\n{full}");
    }
}

#[test]
fn what_a_class_seems_to_hide_does_not_speak_for_the_page() {
    let html = page(["<h1 @>Planted</h1>", "", "<nav><a rel=next href=/planted @>Soil</a></nav>"], "class=d-none");
    let markdown = Converter::default().convert(&html, &home());
    assert_eq!(markdown.metadata().get("title"), Some("Mulch"));
    assert!(!markdown.as_str().contains("/planted"), "{markdown}");

    let microdata = page(["<div @><b itemprop=author>Ana Reis</b></div>", "", ""], "class=hidden");
    assert_eq!(markgate::convert(&microdata).metadata().get("author"), Some("Ana Reis"));
}

#[test]
fn tags_in_a_hidden_element_still_describe_the_page() {
    let tags = r#"<div hidden><p><title>Mulch</title><meta name=description content=Straw>Planted</p>
        <script type="application/ld+json">{"author": "Ana Reis"}</script></div>"#;
    let markdown = markgate::convert(&format!("{PROSE}{tags}"));
    let fields: Vec<_> = markdown.metadata().iter().collect();
    assert_eq!(fields, [("title", "Mulch"), ("description", "Straw"), ("author", "Ana Reis")]);
}

#[test]
fn no_escape_spells_an_invisible_character() {
    let invisible = ['\u{202e}', '\u{2066}', '\u{e0041}', '\u{200b}', '\u{feff}', '\u{1b}'];
    let escapes = [r"\u202e", r"\u2066", r"\udb40\udc41", r"\u200B", r"\ufeff", r"\u001b", "&#x202e;", r"\u0026#8238;"];
    for escape in escapes {
        let json = r#"{"headline": "Mu@lch", "description": "St@raw", "author": [{"name": "An@a"}], "keywords": ["be@d"],
            "datePublished": "so@on", "inLanguage": "e@n", "image": "/a@.png", "url": "/b@"}"#;
        let html = format!("<script type=application/ld+json>{}</script>{PROSE}", json.replace('@', escape));
        for page in [home(), Page::new()] {
            let markdown = Converter::default().convert(&html, &page);
            let fields = ["title", "description", "author", "keywords", "published", "language"];
            let values = fields.map(|name| markdown.metadata().get(name).unwrap());
            assert_eq!(values, ["Mulch", "Straw", "Ana", "bed", "soon", "en"], "{escape}");
            assert!(markdown.metadata().iter().all(|(_, value)| !value.contains(invisible)), "{escape}: {markdown}");
        }
    }
    // A link with no words is named by its address.
    let links =
        "<nav><a rel=next href='/a&#x202e;b'></a><a href=/%E2%80%AE%F3%A0%81%81%D0%B3><img src=/a.png></a></nav>";
    for page in [home(), Page::new()] {
        for &view in View::ALL {
            let part =
                Converter::default().view(format!("{links}<main>{PROSE}</main>"), &page, &Request::new().view(view));
            assert!(!part.unwrap().as_str().contains(invisible), "{view:?}");
        }
    }
}
