//! Icons and labelled graphics: what they say, where they say anything.

use super::boxes;
use crate::html::dom::{Element, Key, Looks, Tag};
use crate::markdown::inline::is_blank;
use crate::markdown::walk::Walk;

/// An icon lies close inside its control. A wider one is a card.
const MAX_CONTROL_WRAPPERS: usize = 3;
const CROSS: &str = "✗";
/// The words by which the icon sets and component libraries name each sign.
const SIGNS: [(&str, &[&str]); 3] = [
    (CROSS, &["xmark", "times", "x", "close", "cross", "no", "ban", "cancel", "remove", "clear", "false", "unchecked"]),
    ("✓", &["check", "check2", "checkmark", "checked", "tick", "yes", "done", "ok", "true"]),
    ("–", &["minus", "dash"]),
];
/// Where an icon is named outside its class: Font Awesome and Iconify, Lucide, Feather, Material UI, and web
/// components.
const NAME_ATTRIBUTES: [&str; 6] = ["data-icon", "data-lucide", "data-feather", "data-testid", "icon", "name"];
/// A graphic is made of a few shapes, and a rating of a star or two for each point.
const MAX_GRAPHIC_NODES: usize = 48;
/// The wrappers around a cell's icon are few.
const MAX_NODES_TO_ICON: usize = 8;

pub(crate) fn graphic<'a>(walk: &mut Walk<'a>, element: Element<'a>, tag: Tag) -> bool {
    let looks = element.looks();
    if !(looks.has(Looks::ICON | Looks::LIGATURE | Looks::RATING) || element.has(Key::Role)) || walk.out.inline.in_code
    {
        return false;
    }
    // In a list of features, the cross is all that tells one that is lacking.
    let starts_item = walk.state.list.is_some() && walk.out.at_container_start() && walk.out.inline.is_empty();
    let is_lack = || !is_in_control(walk, element) && !has_own_words(walk, element) && sign(element) == Some(CROSS);
    if starts_item && looks.has(Looks::ICON | Looks::LIGATURE) && is_lack() {
        return write(walk, tag, CROSS);
    }
    if looks.has(Looks::LIGATURE) {
        // The word that a font draws an icon from is worth keeping only where it may be all there is.
        let is_alone = element.parent().is_none_or(|it| it.tag() == Tag::A || it.tag().is_cell());
        walk.out.inline.space();
        match sign(element).filter(|_| walk.out.in_cell()) {
            Some(sign) => walk.out.inline.text(sign),
            None if is_alone || element.get(Key::AriaHidden) != Some("true") => walk.children(element),
            None => {}
        }
        walk.out.inline.space();
        return true;
    }
    let is_picture = element.role() == "img";
    if !(is_picture || looks.has(Looks::RATING)) || element.end() - element.id > MAX_GRAPHIC_NODES {
        return false;
    }
    let Some(label) = label(element).filter(|_| element.get(Key::AriaHidden) != Some("true")) else { return false };
    // A figure is a fact wherever it stands. Any other label of an icon, or in a control, names a tool.
    let is_fact = label.contains(|it: char| it.is_ascii_digit());
    let is_name = || is_picture && !looks.has(Looks::ICON | Looks::RATING) && !is_in_control(walk, element);
    let is_repeated = || element.previous_sibling().and_then(self::label) == Some(label);
    (is_fact || is_name()) && !has_own_words(walk, element) && (is_repeated() || write(walk, tag, label))
}

fn write(walk: &mut Walk<'_>, tag: Tag, words: &str) -> bool {
    boxes::part(walk, tag);
    walk.out.inline.text(words);
    boxes::part(walk, tag);
    true
}

fn label(graphic: Element<'_>) -> Option<&str> {
    let title = || graphic.children().next().filter(|it| it.tag() == Tag::Title)?.texts().next();
    graphic.get(Key::AriaLabel).or(graphic.get(Key::Title)).or_else(title).filter(|label| !is_blank(label))
}

fn is_in_control(walk: &Walk<'_>, element: Element<'_>) -> bool {
    walk.out.inline.style.is_link()
        || walk.out.heading.is_some()
        || element
            .ancestors()
            .take(MAX_CONTROL_WRAPPERS)
            .any(|it| matches!(it.tag(), Tag::A | Tag::Button | Tag::Summary))
}

/// Stars are no words: a page writes five, and colours some. An emoji or a picture says what its label would.
fn has_own_words<'a>(walk: &Walk<'a>, graphic: Element<'a>) -> bool {
    let is_shape = |it: char| it.is_whitespace() || matches!(it, '★' | '☆' | '⭐' | '½' | '\u{e000}'..='\u{f8ff}');
    let tree = graphic.tree;
    let mut inside = walk.shown_inside(graphic);
    inside.any(|id| match tree.tag(id) {
        Tag::Text => {
            !tree.element(tree.parent(id)).looks().has(Looks::LIGATURE) && !tree.text(id).chars().all(is_shape)
        }
        Tag::Img => !graphic.looks().has(Looks::RATING),
        _ => false,
    })
}

/// The tick, cross or dash that a cell with no words shows.
pub(crate) fn sign_in(cell: Element<'_>) -> Option<&'static str> {
    cell.descendants().take(MAX_NODES_TO_ICON).chain([cell]).find_map(sign)
}

fn sign(icon: Element<'_>) -> Option<&'static str> {
    let ligature = icon.looks().has(Looks::LIGATURE).then(|| icon.texts().next()).flatten();
    let sprite = (icon.name() == "use").then(|| icon.get(Key::Href).or(icon.attr("xlink:href"))).flatten();
    let named = [ligature, sprite.and_then(|url| url.rsplit('#').next()), icon.any_attr(&NAME_ATTRIBUTES)];
    // Layout has such words too, as in `no-wrap` and `gap-x-2`, so a class must be an icon's or be little else.
    let is_icon = icon.looks().has(Looks::ICON);
    let is_name = |class: &&str| match class.split_once(['-', '_']) {
        Some(("no" | "gap" | "space" | "border" | "translate" | "overflow", _)) => false,
        Some((first, _)) => is_icon || matches!(first, "check" | "tick" | "cross" | "is" | "table" | "feature"),
        None => !matches!(*class, "clear" | "x"),
    };
    let mut names = named.into_iter().flatten().chain(icon.classes().filter(is_name));
    names
        .find_map(|name| {
            let words = name.trim_ascii().split(['-', '_', ':']).take_while(|_| icon.tree.meter.charge(32));
            // Material UI writes `CheckCircleIcon`.
            let mut words = words.map(|word| match word.bytes().skip(1).position(|byte| byte.is_ascii_uppercase()) {
                Some(end) => &word[..=end],
                None => word,
            });
            words.find_map(|word| SIGNS.iter().find(|(_, names)| names.iter().any(|it| it.eq_ignore_ascii_case(word))))
        })
        .map(|&(sign, _)| sign)
}
