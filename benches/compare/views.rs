//! What each view costs Envoy beside the plain page.

use markgate::{Converter, Page, Request, View};

use crate::envoy::Envoy;
use crate::gateway::{AGENT, pass};
use crate::rounds::{cost_ratio, race};

const QUESTION: &str = "md_query=How+much+does+the+service+cost+in+the+first+year";

pub fn compare(envoy: &Envoy, filter: usize, pages: &[Vec<u8>]) {
    let sections: Vec<_> = pages.iter().map(|page| middle_section(page)).collect();
    let views: [(&str, &dyn Fn(usize) -> String); 5] = [
        ("the page", &|index| index.to_string()),
        ("outline", &|index| format!("{index}?md_view=outline")),
        ("section", &|index| format!("{index}?{}", sections[index])),
        ("excerpt", &|index| format!("{index}?{QUESTION}")),
        ("links", &|index| format!("{index}?md_view=links")),
    ];
    let passes = race(&views, &Vec::from_iter(0..pages.len()), 20, |(_, target), indices| {
        pass(envoy, filter, &Vec::from_iter(indices.iter().map(|&index| target(index))), AGENT)
    });
    println!("\n{:<24}{:>10}", "A view's CPU", "x page");
    for ((name, _), own) in views.iter().zip(&passes).skip(1) {
        println!("  {name:<22}{:>10.2}", cost_ratio(own, &passes[0]));
    }
}

/// The query of the middle link in the page's outline.
fn middle_section(page: &[u8]) -> String {
    let outline = Converter::default().view(page, &Page::new(), &Request::new().view(View::Outline)).unwrap();
    let entries = outline.as_str().lines().filter(|line| line.trim_start().starts_with("- "));
    let queries: Vec<_> = entries.filter_map(|line| Some(line.split_once("](?")?.1.split_once(')')?.0)).collect();
    queries.get(queries.len() / 2).unwrap_or(&"md_section=top").to_string()
}
