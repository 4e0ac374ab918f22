//! How long a browser waits while the same worker converts pages for agents.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crate::envoy::{Envoy, Filter};
use crate::gateway::{AGENT, BROWSER, Visitor};
use crate::loopback::{self, Client};
use crate::pages;
use crate::rounds::{percentile, take_turns};

const FILTERS: [Filter; 2] = [
    Filter { name: "stream", module: "MARKGATE_WASM", configuration: r#"{"mode": "stream"}"# },
    Filter { name: "hold", module: "MARKGATE_WASM", configuration: r#"{"mode": "hold"}"# },
];
/// The first page is the browsers'. When it is the turn of that one, no agent runs.
const PAGES: [(&str, usize); 4] =
    [("alone", 2000), ("beside 200 KB", 200_000), ("beside 1 MB", 1_000_000), ("beside 5 MB", 5_000_000)];
const AGENTS: usize = 2;

/// Many browsers that seldom ask. One that asked often would send nothing while it waited, and so miss the long waits.
const BROWSERS: u32 = 50;
const INTERVAL: Duration = Duration::from_millis(200);
const VISITS: u32 = 2;

pub fn compare() {
    let envoy = Envoy::start(&FILTERS, loopback::origin(&PAGES.map(|(_, bytes)| pages::of_size(bytes))));
    let cases: Vec<_> =
        (0..FILTERS.len()).flat_map(|filter| (0..PAGES.len()).map(move |page| (filter, page))).collect();
    let rounds = take_turns(&cases, |&(filter, page)| browse_beside(envoy.addresses[filter], page));

    println!("\n{:<24}{:>9}{:>9}", "A browser's wait", "p50 ms", "p99 ms");
    for ((filter, page), rounds) in cases.into_iter().zip(rounds) {
        let waits = rounds.concat();
        let [p50, p99] = [50, 99].map(|percent| percentile(waits.iter().map(|wait| wait.as_secs_f64() * 1e3), percent));
        println!("  {:<22}{p50:>9.2}{p99:>9.2}", format!("{}, {}", FILTERS[filter].name, PAGES[page].0));
    }
}

/// The browsers' waits, while each agent asks for `page` again as soon as it has it.
fn browse_beside(address: SocketAddr, page: usize) -> Vec<Duration> {
    let (done, clients) = (AtomicBool::new(false), Vec::from_iter((0..BROWSERS).map(|_| Client::connect(address))));
    thread::scope(|scope| {
        for _ in 0..if page == 0 { 0 } else { AGENTS } {
            scope.spawn(|| {
                let mut client = Client::connect(address);
                while !done.load(Ordering::Relaxed) {
                    time(&mut client, page, AGENT);
                }
            });
        }
        // By then the agents are under way.
        let start = Instant::now() + Duration::from_millis(20);
        let browsers = (0..).zip(clients).map(|(place, mut client)| {
            let visit = move |turn| {
                let due = start + INTERVAL * turn + INTERVAL * place / BROWSERS;
                thread::sleep(due.saturating_duration_since(Instant::now()));
                time(&mut client, 0, BROWSER)
            };
            scope.spawn(move || Vec::from_iter((0..VISITS).map(visit)))
        });
        let waits: Vec<_> = Vec::from_iter(browsers).into_iter().map(|browser| browser.join()).collect();
        done.store(true, Ordering::Relaxed);
        waits.into_iter().flat_map(Result::unwrap).collect()
    })
}

fn time(client: &mut Client, page: usize, (accept, expected): Visitor) -> Duration {
    let start = Instant::now();
    let content_type = client.get(page, accept).unwrap();
    assert!(content_type.starts_with(expected), "page {page} came as {content_type}");
    start.elapsed()
}
