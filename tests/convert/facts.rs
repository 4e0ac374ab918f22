//! Every stage has the same idea of a menu, a logo, a link that leads away and an inline style.

use markgate::{Converter, Page, Request, View};

use crate::convert;

const PROSE: &str = "<p>Spread it a hand deep, on wet soil, and keep it clear of the stems. It holds the water in, keeps \
    the weeds down, and feeds the worms as it rots. Top it up each spring, before the ground dries out.</p>";

#[test]
fn a_menu_is_one_to_every_stage_however_it_is_marked() {
    let home = Page::new().url("https://a.test/".parse().unwrap());
    for mark in ["nav", "div role=navigation", "div role=menubar", "div role=Menu", "div role='x-bar navigation'"] {
        let end = mark.split(' ').next().unwrap();
        let menu = format!("<{mark}><a class=author href=/staff>Our Staff</a></{end}>");
        let html = format!("<title>Mulch</title>{menu}<main><h1>Mulch</h1>{PROSE}</main>");
        let page = Converter::default().convert(&html, &home);
        assert!(page.body().starts_with("# Mulch"), "{mark}");
        assert!(page.body().contains("## Site links\n\n- [Our Staff]"), "{mark}");
        assert_eq!(page.metadata().get("author"), None, "{mark}");
        let links = Converter::default().view(&html, &home, &Request::new().view(View::Links)).unwrap();
        assert!(links.as_str().contains("Navigation"), "{mark}");
        assert!(convert(r#"{"extract": {"keep_nav": true}}"#, &html).body().starts_with("[Our Staff]"), "{mark}");
    }
}

#[test]
fn only_a_link_to_the_home_page_makes_a_heading_a_logo() {
    let page = |href: &str| {
        let header = format!("<header><h1><a href='{href}'>Mulch for beds</a></h1></header>");
        convert("{}", &format!("<title>Dry beds and mulch</title>{header}<main>{PROSE}{PROSE}</main>"))
    };
    for href in ["/", "/index.html", "//a.test", "https://a.test/#top"] {
        assert_eq!(page(href).metadata().get("title"), Some("Dry beds and mulch"), "{href}");
    }
    for href in ["mulch.html", "#mulch", "/mulch", "https://a.test?p=7"] {
        assert_eq!(page(href).metadata().get("title"), Some("Mulch for beds"), "{href}");
        assert!(page(href).body().starts_with("# "), "{href}");
    }
}

#[test]
fn a_button_for_a_script_does_not_make_a_byline_that_of_another_article() {
    for (href, author) in [("/other", None), ("JavaScript:fold()", Some("Ann Reed")), (" #more", Some("Ann Reed"))] {
        let card = format!("<div><h3><a href='{href}'>More</a></h3><span class=author>Ann Reed</span></div>");
        let page = convert("{}", &format!("<title>Mulch</title><h1>Mulch</h1>{card}{PROSE}"));
        assert_eq!(page.metadata().get("author"), author, "{href}");
    }
}

#[test]
fn a_style_is_read_as_a_browser_reads_it() {
    for (attributes, is_shown) in [
        (r"style='d\69splay: n\6f ne'", false),
        ("style='display: /* ; */ none ! important; display: block'", false),
        ("style='display: none; display: block !ie'", false),
        ("hidden style='/* ; display: block */'", false),
        ("hidden style='DISPLAY: block'", true),
        ("style='content: \";display:none;\"'", true),
        ("style='background: url(a;display:none;b)'", true),
    ] {
        let page = convert(r#"{"extract": false}"#, &format!("{PROSE}<p {attributes}>Straw</p>"));
        assert_eq!(page.body().contains("Straw"), is_shown, "{attributes}");
    }
}

#[test]
fn what_names_a_logo_also_marks_the_home_page() {
    let page = Page::new().url("https://a.test/docs/".parse().unwrap());
    for (class, is_home) in [("site-title", true), ("navbar-brand", true), ("catalogo", false)] {
        let menu = format!("<nav><a class={class} href=/docs/>Plot</a> <a href=/staff>Staff</a></nav>");
        let markdown = Converter::default().convert(format!("{menu}<main>{PROSE}{PROSE}</main>"), &page);
        assert_eq!(markdown.body().contains("- [Staff]"), is_home, "{class}");
    }
}
