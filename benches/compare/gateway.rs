//! The converters as filters in Envoy, and what markgate costs a browser's request.

use std::fmt::Display;
use std::time::Instant;
use std::{env, fs};

use crate::envoy::{Envoy, Filter};
use crate::loopback::{self, Client};
use crate::rounds::{Pass, cost_ratio, median, print_speeds, race};
use crate::{pages, views};

/// The last runs only if its variable is set, to compare a change with the module before it.
const FILTERS: [Filter; 7] = [
    Filter { name: "empty filter", module: "PEERS_WASM", configuration: "empty" },
    Filter { name: "markgate, stream", module: "MARKGATE_WASM", configuration: r#"{"mode": "stream"}"# },
    Filter { name: "markgate, hold", module: "MARKGATE_WASM", configuration: r#"{"mode": "hold"}"# },
    Filter { name: "mdream", module: "PEERS_WASM", configuration: "mdream" },
    Filter { name: "htmd", module: "PEERS_WASM", configuration: "htmd" },
    Filter { name: "copy only", module: "PEERS_WASM", configuration: "copy" },
    Filter { name: "baseline, stream", module: "BASELINE_WASM", configuration: r#"{"mode": "stream"}"# },
];
const BROWSING: [usize; 3] = [0, 1, 2];

/// What is asked for, and how the answer's Content-Type must start.
pub type Visitor = (&'static str, &'static str);
pub const AGENT: Visitor = ("text/markdown", "text/markdown");
pub const BROWSER: Visitor =
    ("text/html,application/xhtml+xml,application/xml;q=0.9,image/webp,*/*;q=0.8", "text/html");

pub fn compare(mut pages: Vec<Vec<u8>>) {
    let (all, megabytes) = (Vec::from_iter(0..pages.len()), pages::megabytes(&pages));
    // The smaller a response, the more of its cost is the filter's.
    let small = vec![pages.len(); 2000];
    pages.push(vec![b' '; 2000]);
    let filters = &FILTERS[..FILTERS.len() - usize::from(env::var_os("BASELINE_WASM").is_none())];
    let envoy = Envoy::start(filters, loopback::origin(&pages));

    let converting = Vec::from_iter(1..filters.len());
    let passes = race(&converting, &all, 20, |&filter, indices| pass(&envoy, filter, indices, AGENT));
    let names = Vec::from_iter(converting.iter().map(|&filter| FILTERS[filter].name));
    print_speeds("In Envoy, per CPU-second", &names, &passes, megabytes);
    if let Some(baseline) = passes.get(FILTERS.len() - 2) {
        println!("  In stream mode it costs {:.3} times the baseline.", cost_ratio(&passes[0], baseline));
    }
    views::compare(&envoy, 1, &pages[..all.len()]);

    println!("\n{:<24}{:>10}{:>18}", "A browser's request", "CPU µs", "x empty filter");
    for (title, indices) in [("these pages", all.repeat(4)), ("2 KB", small)] {
        let passes = race(&BROWSING, &indices, 50, |&filter, indices| pass(&envoy, filter, indices, BROWSER));
        for (filter, own) in BROWSING.iter().zip(&passes) {
            let micros = median(own.iter().map(|pass| pass.cost.as_secs_f64() * 1e6 / indices.len() as f64));
            println!("  {:<22}{micros:>10.1}{:>18.3}  {title}", FILTERS[*filter].name, cost_ratio(own, &passes[0]));
        }
    }

    let size = fs::metadata(env::var_os("MARKGATE_WASM").unwrap()).unwrap().len() as f64 / 1e6;
    let log = envoy.log();
    let starts = log.lines().filter_map(|line| line.split_once("markgate: ready in ")?.1.strip_suffix(" ms"));
    let starts: Vec<_> = starts.collect();
    println!("\nThe module is {size:.2} MB. Once compiled, its instances were ready in {} ms.", starts.join(", "));
}

/// Requests the pages one at a time.
pub fn pass<T: Display>(envoy: &Envoy, filter: usize, targets: &[T], (accept, expected): Visitor) -> Pass {
    let (mut client, before) = (Client::connect(envoy.addresses[filter]), envoy.cpu_time());
    let time = |target: &T| {
        let start = Instant::now();
        let content_type = client.get(target, accept).unwrap();
        assert!(content_type.starts_with(expected), "{} gave {content_type}", FILTERS[filter].name);
        start.elapsed()
    };
    let each_page = targets.iter().map(time).collect();
    Pass { cost: envoy.cpu_time() - before, each_page }
}
