use super::*;
use crate::html::dom::adapter::MAX_WRITTEN_ATTRIBUTES;

/// Writes tags in braces. It needs no `style` text, and is in foreign content from an `svg` to any `/div`.
#[derive(Default)]
struct Transcript(String);

impl Sink for Transcript {
    fn start_tag(&mut self, StartTag { name, input, spans, .. }: StartTag<'_>) {
        let attribute =
            |it: &crate::html::dom::token::Span| format!(" {}:{}", &input[it.name.clone()], &input[it.value.clone()]);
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
        self.0.rfind("{svg}") > self.0.rfind("{/div}")
    }

    fn cut_short(&mut self) {
        self.0 += "(cut)";
    }

    fn needs_raw_text(&self) -> bool {
        !self.0.ends_with("{style}")
    }
}

#[track_caller]
fn check(html: &str, expected: &str) {
    for size in [1, 2, 3, 7, 1000, usize::MAX] {
        let mut reader = TokenFeed::default();
        let mut transcript = Transcript::default();
        for piece in Vec::from_iter(html.chars()).chunks(size) {
            reader.input.extend(piece);
            reader.advance(&mut transcript);
        }
        reader.finish(&mut transcript);
        assert_eq!(transcript.0, expected, "in pieces of {size}");
    }
}

#[test]
fn every_quoting_style_is_read() {
    check("<p a=1/2 b = 'x y'c=\"\"/d é=\"ü>&\" =e F=>", "{p a:1/2 b:x y c: d: é:ü>& =e: F:}");
    check("<br/><br / ><a href=x/></a title='>'>", "{br /}{br}{a href:x/}{/a}");
}

#[test]
fn a_title_is_raw_text_only_outside_a_drawing() {
    check("<head><title><b></title>", "{head}{title}<b>{/title}");
    check("<svg><title><b>a</b></title><style><b>", "{svg}{title}{b}a{/b}{/title}{style}{b}");
    check("<svg><title><title><b>", "{svg}{title}{title}{b}");
    check("<svg><title></div><title><b>", "{svg}{title}{/div}{title}<b>");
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
    check("<textarea><b></textareas></TEXTAREA\n>a", "{textarea}<b></textareas>{/textarea}a");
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
    let mut reader = TokenFeed::default();
    let mut transcript = Transcript::default();
    reader.input.push_str("<style>");
    for _ in 0..1000 {
        reader.input.push_str(&"p {}".repeat(100));
        reader.advance(&mut transcript);
        assert!(reader.memory() < 4 * MAX_PIECE);
    }
}

#[test]
fn the_sink_decides_where_raw_text_is() {
    check("<svg/><script>a<b>c</script>", "{svg /}{script}a<b>c{/script}");
    check("<svg></div><title>a<b>c</title><![CDATA[x>y", "{svg}{/div}{title}a<b>c{/title}y");
    check("<title/><b><textarea/><i>", "{title /}{b}{textarea /}{i}");
    check("<svg><desc><xmp><b><![CDATA[&]]>", "{svg}{desc}{xmp}{b}&amp;");
    check("<plaintext></plaintext><b>", "{plaintext}</plaintext><b>");
}

#[test]
fn a_long_token_is_counted_and_written_in_few_pieces() {
    for opening in ["<a b='", "<!--", "<a", "<style></style "] {
        let mut reader = TokenFeed::default();
        let mut transcript = Transcript::default();
        let mut sizes = Vec::new();
        reader.input.push_str(opening);
        for _ in 0..1 << 14 {
            reader.input.push_str(&"x".repeat(64));
            reader.advance(&mut transcript);
            sizes.push(reader.input.len() - reader.written);
        }
        sizes.retain(|&unwritten| unwritten == 0);
        assert!(sizes.len() < 300, "{opening} took {} writes", sizes.len());
        assert!(reader.memory() - reader.input.capacity() >= 1 << 20, "{opening}");
    }
}

#[test]
fn a_tag_with_too_many_attributes_ends_the_page() {
    for (count, expected) in
        [(MAX_WRITTEN_ATTRIBUTES, "z"), (MAX_WRITTEN_ATTRIBUTES + 1, "a(cut)"), (1 << 20, "a(cut)")]
    {
        let mut reader = TokenFeed::default();
        let mut transcript = Transcript::default();
        reader.input = format!("a<p{}>z", " b".repeat(count));
        reader.finish(&mut transcript);
        assert!(transcript.0.ends_with(expected), "{count}");
    }
}

#[test]
fn the_end_of_input_drops_only_unfinished_markup() {
    for rest in ["<b", "<b c='>", "</b", "<!-- >", "<!"] {
        check(&format!("a{rest}"), "a");
    }
    check("<textarea>a<b></textarea", "{textarea}a<b></textarea");
}
