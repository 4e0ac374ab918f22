//! Storing a start tag's attributes in the tree.

use super::token::{Span, StartTag};
use super::tree::Attribute;
use super::{Key, Tag, Tree, references};

impl Tree {
    /// Stores an element's attributes, and gives its record's `start`, `length` and `keys`.
    #[inline(always)]
    pub(super) fn store_attributes(&mut self, element: StartTag<'_>) -> (u32, u32, u16) {
        let start = self.attributes.len();
        let spans = &element.spans.list;
        let mut keys = 0;
        if element.tag == Tag::Other {
            self.store_attribute(Key::TagName, "", |strings| push_lowercase(element.name, strings));
            keys = Key::TagName.bit();
        }
        let usable = spans.iter().filter(|span| span.name.len() <= usize::from(u8::MAX));
        match spans.first().zip(spans.last()) {
            None => {}
            // One copy serves them all, as they were written.
            Some((first, last)) if element.spans.are_plain => {
                let shift = self.strings.len().wrapping_sub(first.name.start);
                self.strings.push_str(&element.input[first.name.start..last.value.end]);
                for Span { key, name, value } in usable {
                    let [value_start, value_end] = [value.start, value.end].map(|at| at.wrapping_add(shift) as u32);
                    let name_length = name.len() as u8;
                    let gap = (value.start - name.end) as u8;
                    self.attributes.push(Attribute { key: *key, name_length, gap, value_start, value_end });
                    keys |= key.bit();
                }
            }
            Some(_) => {
                for span in usable {
                    let value = |strings: &mut _| references::decode(&element.input[span.value.clone()], true, strings);
                    self.store_attribute(span.key, &element.input[span.name.clone()], value);
                    keys |= span.key.bit();
                }
            }
        }
        (start as u32, (self.attributes.len() - start) as u32, keys)
    }

    fn store_attribute(&mut self, key: Key, name: &str, write_value: impl FnOnce(&mut String)) {
        if key == Key::Other {
            push_lowercase(name, &mut self.strings);
        }
        let value_start = self.strings.len() as u32;
        write_value(&mut self.strings);
        let name_length = name.len() as u8;
        let value_end = self.strings.len() as u32;
        self.attributes.push(Attribute { key, name_length, gap: 0, value_start, value_end });
    }
}

fn push_lowercase(name: &str, strings: &mut String) {
    let start = strings.len();
    strings.push_str(name);
    strings[start..].make_ascii_lowercase();
}
