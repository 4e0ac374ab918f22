//! The converters as libraries, on one thread.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use markgate::{Converter, Page};

use crate::heap::peak_bytes;
use crate::pages::{self, Prose, SHAPES};
use crate::rounds::{Pass, cost_ratio, median, print_speeds, race, take_turns};

type Convert = fn(&[u8]) -> String;

const CONTENDERS: [(&str, Convert); 3] =
    [("markgate", markgate), ("mdream", markgate_bench::mdream), ("htmd", markgate_bench::htmd)];

static CONVERTER: LazyLock<Converter> = LazyLock::new(Converter::default);
static PAGE: LazyLock<Page> = LazyLock::new(|| {
    Page::new().url("https://site.test/guide/page".parse().unwrap()).content_type("text/html; charset=utf-8")
});

fn markgate(html: &[u8]) -> String {
    CONVERTER.convert(html, &PAGE).into_string()
}

fn pass(pages: &[Vec<u8>], convert: Convert) -> Pass {
    let time = |html: &Vec<u8>| {
        let start = Instant::now();
        black_box(convert(html));
        start.elapsed()
    };
    let each_page: Vec<_> = pages.iter().map(time).collect();
    Pass { cost: each_page.iter().sum(), each_page }
}

pub fn compare(pages: &[Vec<u8>]) {
    let passes = race(&CONTENDERS, pages, 20, |&(_, convert), pages| pass(pages, convert));
    print_speeds("Natively", &CONTENDERS.map(|(name, _)| name), &passes, pages::megabytes(pages));

    println!("\n{:<24}{:>10}{:>16}", "Peak heap", "most, MB", "median, x page");
    for (name, convert) in CONTENDERS {
        let peaks: Vec<_> = pages.iter().map(|html| peak_bytes(|| convert(html))).collect();
        let multiple = median(peaks.iter().zip(pages).map(|(peak, html)| peak / html.len() as f64));
        println!("  {name:<22}{:>10.1}{multiple:>16.2}", peaks.into_iter().fold(0.0, f64::max) / 1e6);
    }
}

pub fn stages(pages: &[Vec<u8>]) {
    let all_pages = |(): &()| pages.iter().map(|html| markgate::stages(&CONVERTER, html, &PAGE)).collect::<Vec<_>>();
    let rounds = take_turns(&[()], all_pages).concat();
    println!("\n{:<24}{:>8}{:>10}", "markgate's stages", "share", "µs a page");
    let seconds = |stage: usize| {
        median(rounds.iter().map(|round| round.iter().map(|laps| laps[stage].1).sum::<Duration>().as_secs_f64()))
    };
    let stages: Vec<_> = rounds[0][0].iter().enumerate().map(|(stage, (name, _))| (name, seconds(stage))).collect();
    let total: f64 = stages.iter().map(|(_, seconds)| seconds).sum();
    for (name, seconds) in stages {
        println!("  {name:<22}{:>7.1}%{:>10.0}", 100.0 * seconds / total, 1e6 * seconds / pages.len() as f64);
    }
}

/// What ten times the page costs, from 50 KB and from 500 KB.
pub fn growth() {
    println!("\n{:<24}{:>20}{:>20}", "Ten times the page", "x time", "x heap");
    for (name, opening, shape) in SHAPES {
        let in_50_kb = 50_000 * 100 / Prose(1).repeat(100, shape).len();
        let page = |times: usize| [opening, &Prose(1).repeat(times * in_50_kb, shape)].concat().into_bytes();
        let sizes = [1, 10, 100].map(|times| [page(times)]);
        let passes = take_turns(&sizes, |page| pass(page, markgate));
        let peaks = sizes.map(|[html]| peak_bytes(|| markgate(&html)));
        let time = [1, 2].map(|size| cost_ratio(&passes[size], &passes[size - 1]));
        let heap = [1, 2].map(|size| peaks[size] / peaks[size - 1]);
        println!("  {name:<22}{:>14.1}{:>6.1}{:>14.1}{:>6.1}", time[0], time[1], heap[0], heap[1]);
    }
}
