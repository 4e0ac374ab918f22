//! Requests from a seed: every view, section, query, part and index, under short and long addresses.

use markgate::View;

use super::Random;

/// What long addresses are drawn from: many tokens or few, and signs that must be escaped or decoded.
const ALPHABETS: &[&str] = &["a-z", "a-z", "-", "a-z / 0-9", "( )", "%E6%B0%B4 %D1%8F", "a"];
/// With its origin, the longest is just within the limit for a view.
const LENGTHS: &[usize] = &[100, 450, 1900, 1990];
const PLAIN_PAGE_LENGTH: usize = 8000;

/// A path with its query, and a short account of it.
pub fn generate(random: &mut Random, is_sitemap: bool) -> (String, String) {
    let mut asked = Vec::new();
    let is_index = is_sitemap || random.below(8) == 0;
    if is_index {
        asked.push("md_index=1".to_owned());
    }
    if random.below(4) < if is_index { 1 } else { 3 } {
        let view = random.pick(View::ALL);
        asked.push(format!("md_view={}", view.as_str()));
        if random.below(3) == 0 {
            asked.push(format!("md_section={}", random.pick(&["a", "1", "top", "none"])));
        }
        // The library refuses a query for a view that cannot be searched.
        let search = markgate::Request::new().view(view).query("a");
        if random.below(2) == 0 && markgate::Converter::default().view("", &markgate::Page::new(), &search).is_ok() {
            let letters = random.text("a-z", 500);
            asked.push(format!("md_query={}", random.pick(&["a", "a+tide+x+1", "none", &letters])));
        }
    }
    if random.below(2) == 0 {
        let budget = random.pick(&[64, 100, 546, 1200, 5000, 40_000, 9_999_999]);
        asked.push(format!("md_budget={budget}&md_part={}", random.pick(&[1, 1, 2, 30, 999_999])));
    }
    let asked = asked.join("&");
    if random.below(2) == 0 {
        return (format!("/?{asked}"), format!("/?{asked:.90}"));
    }
    let alphabet = random.pick(ALPHABETS);
    let length = if asked.is_empty() && random.below(2) == 0 { PLAIN_PAGE_LENGTH } else { random.pick(LENGTHS) };
    let text = if alphabet.starts_with('-') { "-".repeat(length) } else { random.text(alphabet, length) };
    let [before, after] = random.pick(&[["/", "/?"], ["/?x=", "&"]]);
    (format!("{before}{text}{after}{asked}"), format!("{before}«{length} of {alphabet:.9}»{after}{asked:.90}"))
}
