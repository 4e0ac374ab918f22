//! A template being filled. It follows the template's own syntax to know where each value stands.

/// Where the next value goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Text,
    /// After `](`.
    Destination,
    /// In quotes after a destination.
    Title,
    /// On the line that opens a fence.
    Info,
    Fence,
    CodeSpan,
    /// On a line of HTML, where a backslash escapes nothing.
    Html,
}

/// An open fence or code span.
struct Code {
    /// Where its opening run ends.
    at: usize,
    character: char,
    length: usize,
    /// The longest run of `character` in the values inside it.
    longest: usize,
    is_fence: bool,
}

#[derive(Default)]
pub(super) struct Filling {
    pub(super) text: String,
    line_start: usize,
    /// The template's own characters on this line, with one placeholder character for each value.
    line: String,
    code: Option<Code>,
}

impl Filling {
    pub(super) fn place(&self) -> Place {
        let target = self.line.rsplit_once("](").map(|(_, target)| target).filter(|target| !target.contains(')'));
        match (&self.code, target) {
            (Some(code), _) if !code.is_fence => Place::CodeSpan,
            (Some(code), _) if code.at > self.line_start => Place::Info,
            (Some(_), _) => Place::Fence,
            (_, Some(target)) if target.contains('"') => Place::Title,
            (_, Some(_)) => Place::Destination,
            _ if self.line.rfind('<') > self.line.rfind('>') && self.line.contains('=') => Place::Html,
            _ if opens_html_block(&self.line[prefix_length(&self.line)..]) => Place::Html,
            _ => Place::Text,
        }
    }

    pub(super) fn at_line_start(&self) -> bool {
        prefix_length(&self.line) == self.line.len()
    }

    pub(super) fn literal(&mut self, mut literal: &str) {
        while let Some(character) = literal.chars().next() {
            let length = match character {
                '`' | '~' => literal.len() - literal.trim_start_matches(character).len(),
                _ => character.len_utf8(),
            };
            let (run, rest) = literal.split_at(length);
            if matches!(character, '`' | '~') && !self.line.ends_with('\\') {
                self.delimiter(character, length);
            }
            self.text.push_str(run);
            self.line.push_str(run);
            if character == '\n' {
                self.line.clear();
                self.line_start = self.text.len();
            }
            literal = rest;
        }
    }

    /// Opens code, or closes it and grows both its ends past anything inside.
    fn delimiter(&mut self, character: char, length: usize) {
        let is_fence = length >= 3 && self.at_line_start();
        let closes = |code: &mut Code| {
            code.character == character && if code.is_fence { is_fence } else { code.length == length }
        };
        if let Some(code) = self.code.take_if(closes) {
            let more = character.to_string().repeat((code.longest + 1).saturating_sub(code.length));
            let pad = if code.is_fence || code.longest == 0 { "" } else { " " };
            self.text.insert_str(code.at, &format!("{more}{pad}"));
            self.text.extend([pad, &more]);
        } else if self.code.is_none() && (is_fence || character == '`') {
            self.code = Some(Code { at: self.text.len() + length, character, length, longest: 0, is_fence });
        }
    }

    pub(super) fn markdown(&mut self, markdown: &str) {
        if self.line[prefix_length(&self.line)..].starts_with('#') {
            return self.value(&markdown.replace("\\\n", " ").replace("\n\n", " ").replace('\n', " "));
        }
        if !self.at_line_start() && starts_block(markdown) {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.value("\n\n");
        }
        self.value(markdown);
    }

    pub(super) fn verbatim(&mut self, text: &str, place: Place) {
        let one_line = || text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = match place {
            Place::Fence => text.replace('\r', "\n"),
            Place::Info => one_line().replace('`', "'"),
            Place::Html => htmlize::escape_all_quotes(one_line()).into_owned(),
            Place::Title => one_line().replace('\\', "\\\\").replace('"', "\\\""),
            _ => one_line(),
        };
        if let Some(code) = &mut self.code {
            let runs = text.split(|character| character != code.character);
            code.longest = runs.map(str::len).fold(code.longest, usize::max);
        }
        self.value(&text);
    }

    /// The line's quote and list prefix carries over to the value's later lines.
    fn value(&mut self, value: &str) {
        let marks = self.line[..prefix_length(&self.line)].chars();
        let prefix: String = marks.map(|mark| if mark == '>' { '>' } else { ' ' }).collect();
        let mut lines = value.split('\n').peekable();
        self.text.extend(lines.next());
        while let Some(line) = lines.next() {
            let is_blank = line.is_empty() && lines.peek().is_some();
            self.text.extend(["\n", if is_blank { prefix.trim_end() } else { &prefix }, line]);
        }
        self.line.push(char::REPLACEMENT_CHARACTER);
    }
}

/// How much of `line` is indentation, quote marks and list markers.
fn prefix_length(line: &str) -> usize {
    let mut rest = line;
    loop {
        rest = rest.trim_start_matches([' ', '>']);
        let number = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        let marker = if number.len() < rest.len() {
            number.strip_prefix(['.', ')'])
        } else {
            rest.strip_prefix(['-', '*', '+'])
        };
        match marker.and_then(|after| after.strip_prefix(' ')) {
            Some(after) => rest = after,
            None => return line.len() - rest.len(),
        }
    }
}

fn starts_block(markdown: &str) -> bool {
    prefix_length(markdown) > 0
        || ["```", "~~~", "| "].iter().any(|start| markdown.starts_with(start))
        || (markdown.starts_with('#') && markdown.trim_start_matches('#').starts_with(' '))
}

fn opens_html_block(line: &str) -> bool {
    let name = line.strip_prefix('<').and_then(|rest| rest.split([' ', '>']).next());
    name.is_some_and(|name| crate::html::dom::Tag::from_name(name).is_block())
}
