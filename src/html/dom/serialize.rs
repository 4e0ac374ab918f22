//! An element back to HTML, for rules that keep it.

use super::{Element, Node};

/// Escaping reads each byte several times.
const UNITS_PER_BYTE: usize = 3;

impl Element<'_> {
    /// The element as HTML on one line, since a blank line would end an HTML block in Markdown.
    /// Scripts, styles, comments, hidden elements and the shapes of an `svg` are left out.
    pub fn html(self) -> String {
        let mut html = String::new();
        self.write_html(&mut html);
        if self.tree.meter.charge(UNITS_PER_BYTE * html.len()) { html } else { String::new() }
    }

    fn write_html(self, html: &mut String) {
        html.extend(["<", self.name()]);
        for (name, value) in self.attrs().filter(|(name, _)| !name.contains(['"', '\'', '<', '='])) {
            html.extend([" ", name, "=\"", &htmlize::escape_attribute(value).replace(['\n', '\r'], "&#10;"), "\""]);
        }
        html.push('>');
        for node in self.nodes() {
            match node {
                Node::Text(text) => html.push_str(&htmlize::escape_text(text).replace(['\n', '\r'], "&#10;")),
                Node::Element(child) if child.tag().is_unseen() || self.tree.is_withheld(child.id) => {}
                Node::Element(child) => child.write_html(html),
            }
        }
        if !self.tag().is_void() {
            html.extend(["</", self.name(), ">"]);
        }
    }
}
