//! The first step after parsing, on which every later one relies.

use super::converter::Compiled;
use crate::html::dom::{Matcher, Tree};
use crate::html::extract;

impl Compiled {
    /// Erases from the tree what no visitor sees, and what the options and the rules remove.
    pub(super) fn screen(&self, tree: &mut Tree) {
        let mut matcher = Matcher::default();
        extract::screen(tree, self.extractor.as_ref(), |element| self.rules.removes(element, &mut matcher));
    }
}
