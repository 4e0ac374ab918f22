//! The link targets of the `referenced` style, which are listed at the page's end.

use std::collections::HashMap;

use crate::base::meter::Output;

#[derive(Default)]
pub(super) struct References {
    numbers: HashMap<String, usize>,
    /// A line for each target.
    pub(super) definitions: String,
}

impl References {
    /// The target's number. A new one's definition takes its room from `page`; `None` if there is none left.
    pub(super) fn number(&mut self, target: &str, page: &mut Output<'_>) -> Option<usize> {
        if let Some(&known) = self.numbers.get(target) {
            return Some(known);
        }
        let number = self.numbers.len() + 1;
        let line = format!("[{number}]: {target}\n");
        page.hold_back(line.len()).then(|| {
            self.definitions.push_str(&line);
            self.numbers.insert(target.to_owned(), number);
            number
        })
    }
}
