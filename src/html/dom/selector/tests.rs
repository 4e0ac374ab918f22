use super::{Matcher, Selector};
use crate::html::dom::{Key, Parser};

#[test]
fn each_kind_of_selector_finds_its_elements_in_either_order() {
    let mut parser = Parser::new(None);
    parser.push(
        b"<div id=a class='x y'><h2 id=b class=ad>B</h2><p id=c lang=en-GB>C</p><p id=d class=y><i id=e></i></p></div>
        <div id=f><p id=g data-k=Val>G</p><h2 id=h>H</h2><x-y id=i><p id=j>J</p></x-y></div>",
    );
    let tree = parser.finish();
    for (source, expected) in [
        ("P, X-Y", "cdgij"),
        (".x.y, #h", "ah"),
        ("[lang|=EN], [DATA-K^=v i]", "cg"),
        ("[data-k=val], [class~=ad], *|i", "be"),
        ("h2.ad ~ p", "cd"),
        ("h2 + *", "ci"),
        ("#f p", "gj"),
        ("#f > p", "g"),
        (":root .x > h2 ~ p i:empty", "e"),
        ("p:not(h2 ~ *)", "gj"),
        (":is(.x, x-y) > :where(p)", "cdj"),
        (":has(i)", "ad"),
        (":has(> p > i), :has(+ x-y p)", "ah"),
        (":has(~ h2, ~ .y)", "bcg"),
        ("div:has(h2 ~ * p) > :first-child", "g"),
        ("div > :last-child", "di"),
        ("div > :nth-child(2n+1)", "bdgi"),
        ("p:nth-of-type(2), p:only-child", "dj"),
        ("div > :only-of-type", "bghi"),
        ("p:nth-last-of-type(2)", "c"),
        ("div > :nth-child(2 of p, x-y)", "di"),
        ("div > :nth-last-child(1 of h2)", "bh"),
    ] {
        let selector = Selector::parse(source).unwrap();
        let mut elements: Vec<_> = tree.root().descendants().collect();
        for _ in 0..2 {
            let mut matcher = Matcher::default();
            let found = elements.iter().filter(|&&it| matcher.matches(&selector, it));
            let mut ids: Vec<_> = found.filter_map(|it| it.get(Key::Id)).collect();
            ids.sort_unstable();
            assert_eq!(ids.concat(), expected, "{source}");
            elements.reverse();
        }
    }
}
