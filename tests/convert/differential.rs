//! The text of a page, and its order, against the tree that `html5ever` builds by the HTML standard.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::{Arc, OnceLock};

use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::{StrTendril, TendrilSink};
use html5ever::{Attribute, ParseOpts, QualName, local_name, ns, parse_document};
use markgate::{Converter, Element, Filter, Node, Outcome, Rule};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// Elements whose text is not compared, since no browser shows it.
const UNSEEN: &[&str] = &["script", "style", "template", "noscript", "iframe", "noembed", "noframes", "title"];

struct Standard {
    name: QualName,
    text: String,
    parent: RefCell<Weak<Standard>>,
    children: RefCell<Vec<Handle>>,
}

type Handle = Rc<Standard>;

fn node(name: Option<QualName>, text: &str) -> Handle {
    let name = name.unwrap_or(QualName::new(None, ns!(), local_name!("")));
    Rc::new(Standard { name, text: text.into(), parent: RefCell::default(), children: RefCell::default() })
}

fn detach(child: &Handle) {
    if let Some(parent) = child.parent.take().upgrade() {
        parent.children.borrow_mut().retain(|it| !Rc::ptr_eq(it, child));
    }
}

fn insert(parent: &Handle, child: NodeOrText<Handle>, before: Option<&Handle>) {
    let child = match child {
        NodeOrText::AppendNode(child) => child,
        NodeOrText::AppendText(text) => node(None, &text),
    };
    detach(&child);
    child.parent.replace(Rc::downgrade(parent));
    let mut children = parent.children.borrow_mut();
    let place = before.and_then(|sibling| children.iter().position(|it| Rc::ptr_eq(it, sibling)));
    let place = place.unwrap_or(children.len());
    children.insert(place, child);
}

struct Sink(Handle);

impl TreeSink for Sink {
    type Handle = Handle;
    type Output = Handle;
    type ElemName<'a> = &'a QualName;

    fn finish(self) -> Handle {
        self.0
    }
    fn get_document(&self) -> Handle {
        self.0.clone()
    }
    fn elem_name<'a>(&'a self, target: &'a Handle) -> &'a QualName {
        &target.name
    }
    fn create_element(&self, name: QualName, _: Vec<Attribute>, _: ElementFlags) -> Handle {
        node(Some(name), "")
    }
    fn create_comment(&self, _: StrTendril) -> Handle {
        node(None, "")
    }
    fn create_pi(&self, _: StrTendril, _: StrTendril) -> Handle {
        node(None, "")
    }
    fn append(&self, parent: &Handle, child: NodeOrText<Handle>) {
        insert(parent, child, None);
    }
    fn append_before_sibling(&self, sibling: &Handle, child: NodeOrText<Handle>) {
        let parent = sibling.parent.borrow().upgrade().unwrap();
        insert(&parent, child, Some(sibling));
    }
    fn append_based_on_parent_node(&self, table: &Handle, _: &Handle, child: NodeOrText<Handle>) {
        self.append_before_sibling(table, child);
    }
    fn remove_from_parent(&self, target: &Handle) {
        detach(target);
    }
    fn reparent_children(&self, from: &Handle, to: &Handle) {
        from.children.take().into_iter().for_each(|child| insert(to, NodeOrText::AppendNode(child), None));
    }
    fn get_template_contents(&self, target: &Handle) -> Handle {
        target.clone()
    }
    fn same_node(&self, one: &Handle, other: &Handle) -> bool {
        Rc::ptr_eq(one, other)
    }
    fn allow_declarative_shadow_roots(&self, _: &Handle) -> bool {
        false
    }
    fn parse_error(&self, _: Cow<'static, str>) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn add_attrs_if_missing(&self, _: &Handle, _: Vec<Attribute>) {}
}

/// The inline elements that are compared along with the text.
const MARKED: [&str; 4] = ["a", "b", "i", "rt"];

/// Each character that is not white space, with a bit for each of `MARKED` that it lies in.
type Letters = Vec<(char, u8)>;

fn mark(name: &str) -> u8 {
    MARKED.iter().position(|&it| it == name).map_or(0, |place| 1 << place)
}

fn letters(text: &str, marks: u8) -> impl Iterator<Item = (char, u8)> {
    text.chars().filter(|it| !it.is_whitespace()).map(move |it| (it, marks))
}

fn standard(html: &str) -> Letters {
    fn read(element: &Standard, marks: u8, out: &mut Letters) {
        for child in element.children.borrow().iter().filter(|it| !UNSEEN.contains(&&*it.name.local)) {
            // The words of a drawing are not kept.
            if element.name.ns != ns!(svg) {
                out.extend(letters(&child.text, marks));
            }
            read(child, marks | mark(&child.name.local), out);
        }
    }
    let mut out = Letters::new();
    read(&parse_document(Sink(node(None, "")), ParseOpts::default()).one(html), 0, &mut out);
    out
}

/// What a rule sees of the page.
fn ours(html: &str) -> Letters {
    fn read(element: Element<'_>, marks: u8, out: &mut Letters) {
        for (index, child) in element.children().enumerate() {
            assert_eq!((child.index(), child.parent()), (index, Some(element)));
        }
        for child in element.nodes() {
            match child {
                Node::Text(text) => out.extend(letters(text, marks)),
                Node::Element(it) if !UNSEEN.contains(&it.name()) && it.name() != "shadow-root" => {
                    read(it, marks | mark(it.name()), out);
                }
                _ => {}
            }
        }
    }
    let seen = Arc::new(OnceLock::new());
    let shared = Arc::clone(&seen);
    let look = Filter::predicate(move |element| {
        shared.get_or_init(|| {
            let mut out = Letters::new();
            read(std::iter::successors(Some(element), |it| it.parent()).last().unwrap(), 0, &mut out);
            out
        });
        false
    });
    let options = serde_json::from_str(r#"{"extract": false}"#).unwrap();
    let converter = Converter::builder(options).rule(Rule::new(look, |_, _| Outcome::Pass)).build().unwrap();
    converter.convert(html, &crate::page().content_type("text/html; charset=utf-8"));
    seen.get().cloned().unwrap_or_default()
}

/// Tag soup with a different word after each piece.
fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = (select(Vec::from_iter(pieces.split('|'))), any::<bool>());
    prop::collection::vec(piece, 1..16).prop_map(|pieces| {
        let worded = |((piece, has_word), letter): (&(&str, bool), char)| {
            format!("{piece}{}", if *has_word { letter } else { ' ' })
        };
        format!("<!doctype html><body>{}", pieces.iter().zip('A'..).map(worded).collect::<String>())
    })
}

const MISNESTED: &str = "<p>|</p>|<div>|</div>|<ul><li>|<li>|</ul>|<h2>|</h2>|<blockquote>|<br>|\
    <b>|</b>|<i>|</i>|<a href=x>|</a>|<em>|</em>";

const ANYTHING: &str = "<p>|</p>|<div>|</div>|<li>|<pre>|<b>|</b>|<a href=x>|</a>|<span>|</span>|<image src=x>|\
    <table>|</table>|<table><tr><td>|</td>|</tr>|<table><caption>|</caption>|<form>|<select><option>|</select>|\
    <svg/>|<svg><g/><strong>|<svg><a></a></svg>|<div><svg><path></div>|<math><mi>x</mi><p>|<math/>|\
    <ruby><rb>|<rt>|</ruby>|<script>1<p>2</script>|<style>1<p>2</style>|<textarea>1<p>2</textarea>|<xmp>&lt;</xmp>|\
    <title>1<p>2</title>|<noscript><p>1</noscript>|<template><p>1</template>|<!--1-->|</>|<![CDATA[1]]>|&amp;|< ";

fn text(letters: Letters) -> String {
    letters.into_iter().map(|(letter, _)| letter).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_text_and_its_order_are_the_standard_s(html in soup(ANYTHING)) {
        prop_assert_eq!(text(ours(&html)), text(standard(&html)));
    }

    #[test]
    fn misnested_formatting_covers_the_same_text(html in soup(MISNESTED)) {
        prop_assert_eq!(ours(&html), standard(&html));
    }
}
