//! The built-in rules, a file for each construct.

mod boxes;
mod code;
mod copies;
mod diff;
mod flat_list;
mod grid;
mod highlighters;
mod icons;
mod image;
mod katex;
mod link;
mod list;
mod marks;
mod math;
mod mathml;
mod media;
mod notes;
mod panels;
mod roles;
mod slot;
mod spans;
mod table;
mod tasks;
mod text;

pub(super) use boxes::laid_out;
pub(super) use code::code_text;
pub(super) use list::list;
pub(super) use math::text_with_tex;
pub(super) use table::table;
pub(super) use text::line_break;

use super::walk::Walk;
use crate::dom::{Element, NodeId, Tag};
use crate::rules::{Rule, RuleSet};

/// Writes the element, which is to be treated as this tag, or returns false to pass it on.
type Write = for<'a> fn(&mut Walk<'a>, Element<'a>, Tag) -> bool;

pub(crate) type Rules = RuleSet<Write>;

/// Each built-in rule's name, the tags that it is offered, and its code. Earlier ones are asked first.
pub(crate) const BUILT_IN: &[(&str, &[Tag], Write)] = {
    use Tag::*;
    &[
        (
            "copy",
            &[Div, Span, P, Img, Picture, A, Figure, Section, Table, Ul, Ol, Dl, H1, H2, H3, H4, Time, Other],
            copies::copy,
        ),
        ("tool", &[Span, Div, A, Summary, Form], notes::tool),
        ("math", &[Math, Script, Span, Div, Img, Other], math::math),
        ("graphic", &[I, Span, Div, Svg, Other], icons::graphic),
        (
            "unseen",
            &[Head, Script, Style, Noscript, Template, Title, Datalist, Rp, Noembed, Noframes, Svg],
            |_, _, _| true,
        ),
        ("code-furniture", &[Button, Div, Span, Ul, Pre, Other], code::furniture),
        ("code-block", &[Pre, Listing, Xmp, Code, Div], code::block),
        ("code-table", &[Table], code::table),
        ("inline-code", &[Code, Kbd, Samp, Tt], marks::code),
        ("tabs", &[Div, Ul, Ol, Nav, Section, Other], panels::tabs),
        ("admonition", &[Div, Aside, Section], panels::admonition),
        ("slot", &[Other], slot::slot),
        ("role", &[Div, Span, P, Section, Other], roles::role),
        ("video-facade", &[Div, Other], media::facade),
        ("note", &[Span, Sup, A, Button], notes::note),
        ("cents", &[Span, Sup, Small], boxes::cents),
        ("list-marker", &[Span], flat_list::marker),
        ("styled-span", &[Span, Label, Time, Small, I], spans::span),
        ("heading", &[H1, H2, H3, H4, H5, H6], text::heading),
        ("label", &[Summary, Dt, Legend, P], panels::label),
        ("quote", &[Blockquote], text::quote),
        ("thematic-break", &[Hr], text::thematic_break),
        ("line-break", &[Br], |walk, _, _| line_break(walk)),
        ("flat-list", &[Ul, Ol, P, Div], flat_list::flat_list),
        ("list", &[Ul, Ol, Menu, Dir], list),
        ("list-item", &[Li], list::item),
        ("task", &[Input], tasks::task),
        ("table", &[Table], table),
        ("table-cell", &[Td, Th], table::cell),
        ("emphasis", &[Strong, B, Em, I, Del, S, Strike, Sub, Sup], marks::emphasis),
        ("bracketed", &[Q, Rt], marks::bracketed),
        ("control", &[Button, Option, Textarea], marks::control),
        ("link", &[A], link::link),
        ("image", &[Img, Other], image::image),
        ("media", &[Iframe, Video, Audio, Embed, Frame], media::media),
    ]
};

pub(crate) fn rules(custom: Vec<Rule>) -> Rules {
    RuleSet::new(BUILT_IN.iter().map(|&(_, tags, write)| (tags, write)), custom)
}

/// What constructs need to know of those around them.
#[derive(Default)]
pub(super) struct State<'a> {
    pub(super) list: Option<list::List>,
    /// A style shows this text's line breaks.
    pub(super) keeps_lines: bool,
    pub(super) lost_table: bool,
    /// A link around a card, and the heading in it that gets the link.
    card: Option<(NodeId, NodeId)>,
    tabs: panels::Tabs,
    // What many elements would each ask of the same one, which is examined once.
    pub(super) languages: highlighters::Languages<'a>,
    slots: slot::Slots<'a>,
    /// The last heading that had an icon in it, and whether it has words too.
    heading_has_text: Option<(NodeId, bool)>,
}
