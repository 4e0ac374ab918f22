//! Taking turns, and summing up.

use std::time::Duration;

const ROUNDS: usize = 9;

/// Each contender's result in each round. A first round, which fills the caches, is left out.
pub fn take_turns<C, T>(contenders: &[C], mut run: impl FnMut(&C) -> T) -> Vec<Vec<T>> {
    let mut results: Vec<Vec<T>> = contenders.iter().map(|_| Vec::new()).collect();
    for round in 0..=ROUNDS {
        for (contender, results) in contenders.iter().zip(&mut results) {
            results.extend(Some(run(contender)).filter(|_| round > 0));
        }
    }
    results
}

/// Each contender's pass over all the pages in each round. They take turns at every `batch` pages, since a shared
/// machine's speed changes within a second.
pub fn race<C, P>(contenders: &[C], pages: &[P], batch: usize, run: impl Fn(&C, &[P]) -> Pass) -> Vec<Vec<Pass>> {
    let round = |(): &()| {
        let mut passes: Vec<_> = contenders.iter().map(|_| Pass::default()).collect();
        for pages in pages.chunks(batch) {
            for (contender, whole) in contenders.iter().zip(&mut passes) {
                let part = run(contender, pages);
                whole.cost += part.cost;
                whole.each_page.extend(part.each_page);
            }
        }
        passes
    };
    let rounds = take_turns(&[()], round).concat();
    (0..contenders.len()).map(|index| rounds.iter().map(|passes| passes[index].clone()).collect()).collect()
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

/// One contender's pass over all the pages.
#[derive(Clone, Default)]
pub struct Pass {
    pub cost: Duration,
    pub each_page: Vec<Duration>,
}

/// The median over the rounds of the first's cost over the second's.
pub fn cost_ratio(first: &[Pass], second: &[Pass]) -> f64 {
    median(first.iter().zip(second).map(|(first, second)| first.cost.div_duration_f64(second.cost)))
}

/// Prints a row for each contender, with its speed as a multiple of each peer's.
pub fn print_speeds(title: &str, names: &[&str], passes: &[Vec<Pass>], megabytes: f64) {
    let of = |wanted| &passes[names.iter().position(|name| *name == wanted).unwrap()];
    println!("\n{title:<24}{:>8}{:>10}{:>10}{:>9}{:>9}", "MB/s", "x mdream", "x htmd", "p50 ms", "p99 ms");
    for (name, own) in names.iter().zip(passes) {
        let speed = median(own.iter().map(|pass| megabytes / pass.cost.as_secs_f64()));
        let [mdream, htmd] = ["mdream", "htmd"].map(|peer| cost_ratio(of(peer), own));
        let page = |index: usize| median(own.iter().map(|pass| pass.each_page[index].as_secs_f64() * 1e3));
        let [p50, p99] = [50, 99].map(|percent| percentile((0..own[0].each_page.len()).map(page), percent));
        println!("  {name:<22}{speed:>8.0}{mdream:>10.2}{htmd:>10.2}{p50:>9.2}{p99:>9.2}");
    }
}
