//! What an element's tag, role, class and id say of it. These are evidence, not verdicts.

use super::hash;
use crate::dom::{Element, Key, Tag};

/// A set of the kinds below.
pub(super) type Hints = u32;

macro_rules! kinds {
    ($($name:ident $meaning:literal $($word:literal)*;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place { $($name,)* }
        $(pub(super) const $name: Hints = 1 << Place::$name as u32;)*
        /// Each kind in words, by its bit's position.
        pub(super) const MEANINGS: &[&str] = &[$($meaning,)*];

        fn of_word(word: &[u8]) -> Hints {
            match word {
                $($($word => $name,)*)*
                _ => 0,
            }
        }
    };
}

kinds! {
    NAV_LANDMARK "navigation";
    FOOTER_LANDMARK "a footer";
    HEADER_LANDMARK "a header";
    ASIDE_LANDMARK "an aside";
    MAIN_LANDMARK "the main content";
    ARTICLE_LANDMARK "an article";
    FORM "a form" b"form" b"search" b"login" b"signin" b"filter" b"filters" b"facet" b"facets" b"sort";
    CONTROL "a control" b"btn" b"button" b"buttons" b"toolbar" b"actions" b"controls" b"tools" b"feedback" b"edit" b"vote";
    NAVIGATION "navigation" b"nav" b"navbar" b"navigation" b"menu" b"menus" b"submenu" b"dropdown" b"topbar" b"skip"
        b"breadcrumb" b"breadcrumbs" b"crumbs" b"pagination" b"pager" b"prev" b"previous" b"next";
    CONTENTS "a table of contents" b"toc" b"contents" b"outline" b"jump";
    FOOTER "a footer" b"footer" b"foot" b"copyright" b"colophon" b"legal" b"disclaimer" b"disclosure";
    HEADER "a header" b"header" b"masthead" b"logo" b"announcement";
    SIDEBAR "a sidebar" b"sidebar" b"side" b"aside" b"rail" b"secondary";
    RELATED "related links" b"related" b"recommended" b"recommendations" b"recommendation" b"popular" b"trending"
        b"recent" b"latest" b"similar" b"more" b"recirc" b"upsell" b"suggested";
    SHARING "a share bar" b"share" b"sharing" b"social" b"socials" b"follow" b"twitter" b"facebook" b"likes";
    PROMOTION "an advert or a sign-up box" b"ad" b"ads" b"advert" b"advertisement" b"advertising" b"sponsor" b"sponsored"
        b"promo" b"newsletter" b"subscribe" b"subscription" b"signup" b"cta" b"banner" b"paywall" b"donate";
    OVERLAY "a cookie notice or a pop-up" b"cookie" b"cookies" b"consent" b"gdpr" b"modal" b"popup" b"dialog" b"drawer"
        b"offcanvas" b"popover" b"tooltip" b"toast" b"cart";
    COMMENTS "comments" b"comment" b"comments" b"respond" b"discussion" b"review" b"reviews";
    BYLINE "details of the post" b"author" b"byline" b"bio" b"meta" b"date" b"tags" b"tag" b"categories" b"user" b"profile"
        b"signature" b"avatar" b"stats";
    CONCEALED "hidden by its class" b"hidden" b"hide" b"sr" b"visually" b"invisible" b"mobile" b"print";
    CONTENT "content" b"content" b"main" b"body" b"page";
    PROSE "prose" b"article" b"post" b"entry" b"story" b"blog" b"prose" b"rich" b"richtext" b"rte" b"wysiwyg" b"markdown";
    THREAD "a thread" b"message" b"thread" b"topic" b"reply" b"answer" b"question" b"forum";
    PRODUCT "a product" b"product" b"products" b"price" b"collection";
    DESCRIPTION "a description" b"description" b"desc" b"details" b"specs" b"specifications" b"features" b"summary" b"intro"
        b"hero" b"overview";
    CARD "a card" b"card" b"cards" b"teaser" b"tile" b"excerpt" b"carousel" b"slider" b"slide" b"swiper" b"testimonial"
        b"testimonials";
    WIDGET "a widget" b"widget" b"widgets";
    PANEL "a panel" b"tab" b"tabs" b"accordion" b"faq" b"faqs" b"collapse";
    FIGURE "a figure" b"figure" b"caption" b"credit" b"gallery";
    NOTE "a note" b"admonition" b"callout" b"note" b"warning" b"tip" b"caution" b"footnote" b"footnotes" b"endnotes";
    MANUAL "a manual" b"doc" b"docs" b"documentation" b"docstring" b"docblock" b"refentry" b"sect" b"chapter" b"headerlink" b"manual";
}

/// Kinds that name what surrounds content and hardly ever content itself.
pub(super) const FURNITURE: Hints =
    NAV_LANDMARK | FOOTER_LANDMARK | NAVIGATION | FOOTER | RELATED | SHARING | PROMOTION | OVERLAY | CONTROL;
/// Kinds that more often than not name what surrounds content.
pub(super) const SUSPECT: Hints =
    FURNITURE | FORM | CONTENTS | SIDEBAR | COMMENTS | BYLINE | CONCEALED | ASIDE_LANDMARK;

/// Stems that pages run together with other words, as in `navheader` and `sphinxsidebar`.
const STEMS: [(&[u8], Hints); 9] = [
    (b"nav", NAVIGATION),
    (b"menu", NAVIGATION),
    (b"footer", FOOTER),
    (b"sidebar", SIDEBAR),
    (b"comment", COMMENTS),
    (b"related", RELATED),
    (b"share", SHARING),
    (b"cookie", OVERLAY),
    (b"content", CONTENT),
];

/// Reads hints. A page repeats its class lists, so each is remembered by its hash.
pub(super) struct Reader(Box<[(u64, Hints); 512]>);

impl Reader {
    pub(super) fn new() -> Self {
        Self(Box::new([(0, 0); 512]))
    }

    /// The element's hints, and a hash of its tag and class.
    pub(super) fn read(&mut self, element: Element<'_>) -> (Hints, u64) {
        let mut hints = of_tag(element.tag()) | of_role(element.role());
        let mut identity = element.tag() as u64;
        if let Some(class) = element.get(Key::Class) {
            let key = hash(0, class.as_bytes());
            let slot = &mut self.0[(key >> 55) as usize];
            if slot.0 != key {
                // Utility classes such as `md:hidden` and `top-[3px]` describe looks.
                let names = class
                    .split_ascii_whitespace()
                    .filter(|name| !name.contains([':', '[']) && !name.starts_with("overflow"));
                *slot = (key, names.fold(0, |hints, name| hints | of_names(name)));
            }
            hints |= slot.1;
            identity ^= hash(
                0,
                class
                    .trim_ascii_start()
                    .split([' ', '1', '2', '3', '4', '5', '6', '7', '8', '9'])
                    .next()
                    .unwrap_or_default()
                    .as_bytes(),
            );
        }
        // The id of a heading, a section or a term is made from its words, which may well be "cookies".
        if let Some(id) = element.get(Key::Id).filter(|_| !is_named_by_its_words(element)) {
            hints |= of_names(id);
        }
        if let Some(property) = element.get(Key::Itemprop) {
            hints |= of_names(property);
        }
        if element.tag() == Tag::Other {
            hints |= of_names(element.name());
        }
        if element.get(Key::AriaHidden) == Some("true") {
            hints |= CONCEALED;
        }
        (hints, identity)
    }
}

fn is_named_by_its_words(element: Element<'_>) -> bool {
    let is_section =
        element.tag() == Tag::Section || element.get(Key::Class).is_some_and(|class| class.contains("sect"));
    matches!(element.tag(), Tag::Dt | Tag::A | Tag::Span | Tag::P)
        || element.tag().is_heading()
        || (is_section && element.children().take(3).any(|it| it.tag().is_heading()))
}

fn of_tag(tag: Tag) -> Hints {
    match tag {
        Tag::Nav => NAV_LANDMARK,
        Tag::Footer => FOOTER_LANDMARK,
        Tag::Header => HEADER_LANDMARK,
        Tag::Aside => ASIDE_LANDMARK,
        Tag::Main => MAIN_LANDMARK,
        Tag::Article => ARTICLE_LANDMARK,
        Tag::Form | Tag::Search | Tag::Label => FORM,
        Tag::Button | Tag::Select | Tag::Textarea => CONTROL,
        Tag::Dialog => OVERLAY,
        Tag::Details => PANEL,
        Tag::Figure => FIGURE,
        _ => 0,
    }
}

fn of_role(role: &str) -> Hints {
    match role {
        "" => 0,
        "navigation" | "menu" | "menubar" => NAV_LANDMARK,
        "contentinfo" => FOOTER_LANDMARK,
        "banner" => HEADER_LANDMARK,
        "complementary" => ASIDE_LANDMARK,
        "main" => MAIN_LANDMARK,
        "article" => ARTICLE_LANDMARK,
        "search" | "form" => FORM,
        "button" | "toolbar" | "listbox" => CONTROL,
        "dialog" | "alertdialog" | "tooltip" => OVERLAY,
        "tab" | "tablist" | "tabpanel" => PANEL,
        "note" | "doc-endnotes" | "doc-footnote" => NOTE,
        _ => 0,
    }
}

/// Splits names at punctuation, digits and camel case.
fn of_names(names: &str) -> Hints {
    let (mut hints, mut word, mut length, mut after_lower) = (0, [0; 24], 0, false);
    for byte in names.bytes().take(96).chain([b' ']) {
        if length > 0 && (!byte.is_ascii_alphabetic() || (after_lower && byte.is_ascii_uppercase())) {
            let word = &word[..std::mem::take(&mut length)];
            hints |= match of_word(word) {
                0 if word.len() > 6 => STEMS
                    .iter()
                    .find(|(stem, _)| word.starts_with(stem) || word.ends_with(stem))
                    .map_or(0, |(_, kind)| *kind),
                kind => kind,
            };
        }
        if byte.is_ascii_alphabetic() && length < word.len() {
            word[length] = byte.to_ascii_lowercase();
            length += 1;
        }
        after_lower = byte.is_ascii_lowercase();
    }
    hints
}

/// The positions of the kinds in a set.
pub(super) fn each(mut kinds: Hints) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let kind = (kinds != 0).then(|| kinds.trailing_zeros() as usize)?;
        kinds &= kinds - 1;
        Some(kind)
    })
}
