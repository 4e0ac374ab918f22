//! Presentation MathML to TeX.

use crate::dom::{Element, Node};

const FUNCTIONS: [&str; 12] = ["sin", "cos", "tan", "log", "ln", "exp", "lim", "min", "max", "det", "sup", "inf"];

pub(super) fn to_tex(math: Element<'_>) -> String {
    let mut tex = String::new();
    write(math, &mut tex);
    tex
}

fn write(element: Element<'_>, tex: &mut String) {
    // In a pattern, a digit stands for that child.
    let pattern = match element.name() {
        "annotation" | "annotation-xml" | "mphantom" => "",
        "mspace" => "\\ ",
        "mfrac" if element.attr("linethickness").is_some_and(|it| it.trim_end_matches(char::is_alphabetic) == "0") => {
            "{0 \\atop 1}"
        }
        "mfrac" => "\\frac{0}{1}",
        "mroot" => "\\sqrt[1]{0}",
        "msup" => "0^{1}",
        "msub" | "munder" => "0_{1}",
        "msubsup" | "munderover" => "0_{1}^{2}",
        "mover" => match element.children().nth(1).map(Element::line).as_deref() {
            Some("^" | "ˆ") => "\\hat{0}",
            Some("¯" | "‾" | "―") => "\\bar{0}",
            Some("→" | "\u{20d7}") => "\\vec{0}",
            Some("~" | "˜") => "\\tilde{0}",
            Some("˙" | ".") => "\\dot{0}",
            _ => "\\overset{1}{0}",
        },
        "msqrt" => return joined(element, ["\\sqrt{", "", "}"], tex),
        "mtext" => return joined(element, ["\\text{", "", "}"], tex),
        "mtable" => return joined(element, ["\\begin{matrix}", " \\\\ ", "\\end{matrix}"], tex),
        "mtr" | "mlabeledtr" => return joined(element, ["", " & ", ""], tex),
        "mfenced" => {
            return joined(
                element,
                [element.attr("open").unwrap_or("("), ",", element.attr("close").unwrap_or(")")],
                tex,
            );
        }
        "mi" | "mo" if element.end() == element.id + 2 && FUNCTIONS.contains(&element.line().as_str()) => {
            return joined(element, ["\\", "", " "], tex);
        }
        _ => return joined(element, ["", "", ""], tex),
    };
    for (at, character) in pattern.char_indices() {
        let Some(index) = character.to_digit(10) else {
            tex.push(character);
            continue;
        };
        // A script applies to the whole of its base.
        match element.children().nth(index as usize) {
            Some(base) if at == 0 && base.children().nth(1).is_some() => {
                tex.push('{');
                write(base, tex);
                tex.push('}');
            }
            Some(child) => write(child, tex),
            None => {}
        }
    }
}

fn joined(element: Element<'_>, [open, between, close]: [&str; 3], tex: &mut String) {
    tex.push_str(open);
    for node in element.nodes() {
        match node {
            Node::Element(child) => {
                tex.push_str(if child.index() > 0 { between } else { "" });
                write(child, tex);
            }
            Node::Text(text) => {
                for character in if element.name() == "mtext" { text } else { text.trim() }.chars() {
                    match character {
                        '\u{2061}'..='\u{2064}' => {}
                        '\\' => tex.push_str("\\backslash "),
                        '{' | '}' | '%' | '#' | '&' | '$' | '_' => tex.extend(['\\', character]),
                        _ => tex.push(character),
                    }
                }
            }
        }
    }
    tex.push_str(close);
}
