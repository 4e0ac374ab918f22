use super::*;

/// Writes tags in braces. It needs no `style` text, and is in foreign content from any `svg` on.
#[derive(Default)]
struct Transcript(String);

impl Sink for Transcript {
    fn start_tag(&mut self, StartTag { name, input, spans, .. }: StartTag<'_>) {
        let attribute = |it: &markup::Span| format!(" {}:{}", &input[it.name.clone()], &input[it.value.clone()]);
        let attributes: String = spans.list.iter().map(attribute).collect();
        self.0.extend(["{", name, &attributes, if spans.self_closing { " /}" } else { "}" }]);
    }

    fn end_tag(&mut self, _: Tag, name: &str) {
        self.0.extend(["{/", name, "}"]);
    }

    fn text(&mut self, text: &str, is_plain: bool) {
        assert!(!(is_plain && text.contains(['&', '\r', '\0'])));
        self.0 += if self.needs_raw_text() { text } else { &text[..text.len().min(2)] };
    }

    fn is_in_foreign_content(&self) -> bool {
        self.0.contains("{svg}")
    }

    fn needs_raw_text(&self) -> bool {
        !self.0.ends_with("{style}")
    }
}

#[track_caller]
fn check(html: &str, expected: &str) {
    for size in [1, 2, 3, 7, 1000, usize::MAX] {
        let (mut tokenizer, mut transcript) = (Tokenizer::default(), Transcript::default());
        for piece in Vec::from_iter(html.chars()).chunks(size) {
            tokenizer.input.extend(piece);
            tokenizer.advance(&mut transcript);
        }
        tokenizer.finish(&mut transcript);
        assert_eq!(transcript.0, expected, "in pieces of {size}");
    }
}

#[test]
fn every_quoting_style_is_read() {
    check("<p a=1/2 b = 'x y'c=\"\"/d é=\"ü>&\" =e F=>", "{p a:1/2 b:x y c: d: é:ü>& =e: F:}");
    check("<br/><br / ><a href=x/></a title='>'>", "{br /}{br}{a href:x/}{/a}");
}

#[test]
fn a_bracket_that_opens_nothing_is_text() {
    check("1 < 2 <3 &amp; <é <<b>\r\0<", "1 < 2 <3 &amp; <é <{b}\r\0<");
}

#[test]
fn comments_and_declarations_end_where_a_browser_ends_them() {
    check("a<!-->b<!--->c<!--> -->d<!--x--!>e<!--!> <p> -- > --->f", "abc -->def");
    check("<!doctype html>a<?xml ?>b</>c</ x>d<![CDATA[x>e]]>", "abcde]]>");
}

#[test]
fn raw_text_ends_only_at_its_own_end_tag() {
    check("<textarea><b></textareas></TEXTAREA\n>a", "{textarea}<b></textareas>{/TEXTAREA}a");
    check("<script><!--<script></script>--></script>a", "{script}<!--<script></script>-->{/script}a");
    check(
        "<script><!--</script>a<script><!--><script></script>",
        "{script}<!--{/script}a{script}<!--><script>{/script}",
    );
    check("<script src=a /><b>", "{script src:a /}{b}");
    check("<svg><style><![CDATA[<b>]]></style><title><b>", "{svg}{style}<b{/style}{title}{b}");
}

#[test]
fn raw_text_that_is_not_needed_is_not_held() {
    check(&format!("<style>{}</style>a", "p</styl".repeat(2000)), "{style}p<{/style}a");
    let (mut tokenizer, mut transcript) = (Tokenizer::default(), Transcript::default());
    tokenizer.input.push_str("<style>");
    for _ in 0..1000 {
        tokenizer.input.push_str(&"p {}".repeat(100));
        tokenizer.advance(&mut transcript);
        assert!(tokenizer.input.len() < 4 * RAW_TEXT_SAMPLE);
    }
}

#[test]
fn the_end_of_input_drops_only_unfinished_markup() {
    for rest in ["<b", "<b c='>", "</b", "<!-- >", "<!"] {
        check(&format!("a{rest}"), "a");
    }
    check("<textarea>a<b></textarea", "{textarea}a<b></textarea");
}
