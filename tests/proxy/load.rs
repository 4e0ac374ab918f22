//! Envoy's memory under many requests, and under many large ones at once.
//!
//! `MARKGATE_SOAK` sets the number of mixed requests. `--nocapture` shows the figures.

use std::sync::{Arc, OnceLock};
use std::{env, thread};

use crate::support::pages::article;
use crate::support::{Envoy, Mode, Proxy, Reply, Request, Setup};
use crate::traffic::Traffic;

const MIB: usize = 1 << 20;

/// The documented limit for all conversions in flight on one worker.
const IN_FLIGHT_LIMIT: usize = 384 * MIB;
/// For what that limit does not count: Envoy's own buffers.
const ENVOYS_SHARE: usize = 96 * MIB;
/// What allocators may still take after the warm-up. One leaked page in ten is more, even in the short soak.
const SOAK_DRIFT: usize = 6 * MIB;

const CROWD: usize = 200;
const LARGE_PAGE: usize = 4_000_000;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads memory from /proc")]
fn memory_is_bounded_in_hold_mode() {
    memory_is_bounded(Mode::Hold);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads memory from /proc")]
fn memory_is_bounded_in_stream_mode() {
    memory_is_bounded(Mode::Stream);
}

/// An Envoy of its own, since the other cases must not be overloaded. The soak comes first: the module's
/// memory never shrinks, so a leak could hide in the room that a crowd leaves.
fn memory_is_bounded(mode: Mode) {
    let envoy = Envoy::start(Setup::new(mode)).unwrap();
    soak(&envoy);

    let idle = envoy.resident_bytes();
    envoy.proxy.process().forget_peak();
    let html: &str = large_page().leak();
    let sized = Reply::html(html).in_pieces(256 << 10);
    for (length, reply) in [("declared", sized.clone()), ("undeclared", sized.chunked())] {
        let fates = crowd(&envoy, &reply, html);
        let count = |fate| fates.iter().filter(|&seen| *seen == fate).count();
        let [whole, reset, passed] = [Fate::Converted, Fate::Reset, Fate::Overloaded].map(count);
        let growth = envoy.proxy.process().peak_resident_bytes().saturating_sub(idle);
        eprintln!(
            "{mode:?}, length {length}: {whole} whole, {reset} reset, {passed} overloaded, +{} MiB",
            growth / MIB
        );

        assert!(growth < IN_FLIGHT_LIMIT + ENVOYS_SHARE);
        // Large pages have over half of the pool. Far fewer conversions than fit there would mean that earlier
        // requests never gave their share back.
        assert!(whole >= IN_FLIGHT_LIMIT / 2 / LARGE_PAGE / 3);
        assert!(whole < CROWD, "the pool was never full");
        // Only headers that have gone out leave no way back to the HTML.
        assert!(reset == 0 || mode == Mode::Stream);
        assert!(envoy.proxy.ask(reply).markdown().ends_with("The last word.\n"));
    }
}

fn soak(envoy: &Envoy) {
    const CLIENTS: usize = 4;
    const ROUNDS: usize = 5;
    let requests = env::var("MARKGATE_SOAK").map_or(2000, |count| count.parse().expect("MARKGATE_SOAK"));
    let traffic = Traffic::new(&envoy.proxy);
    let resident: [usize; ROUNDS] = std::array::from_fn(|_| {
        thread::scope(|scope| {
            for client in 0..CLIENTS {
                let traffic = &traffic;
                scope.spawn(move || (0..requests / ROUNDS / CLIENTS).for_each(|turn| traffic.send(turn + 3 * client)));
            }
        });
        envoy.resident_bytes()
    });
    let kib = resident.map(|bytes| bytes >> 10);
    eprintln!("{:?}, KiB resident after each fifth of {requests} requests: {kib:?}", envoy.proxy.mode);
    assert!(resident[ROUNDS - 1] < resident[1] + SOAK_DRIFT);
}

/// Quick to convert, yet not free to hold: the script is dropped as it is parsed, the hidden text only at the end.
fn large_page() -> String {
    let script = format!("<script>{}</script>", "go();".repeat(LARGE_PAGE / 10));
    let hidden = format!("<p hidden>{}</p>", "tide ".repeat(LARGE_PAGE / 10));
    article(2000).replace("<h1>", &(script + &hidden + "<h1>"))
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Converted,
    Reset,
    Overloaded,
}

/// Has the proxy take in all but the end of every page before any may finish.
fn crowd(envoy: &Envoy, reply: &Reply, html: &'static str) -> Vec<Fate> {
    // Requests join in waves, or Envoy's buffers for clients that lag would outweigh the module.
    const WAVE: usize = 8;
    const RECEIVED: &str = "cluster.origin.upstream_cx_rx_bytes_total";
    const CLOSED: &str = "cluster.origin.upstream_cx_destroy$";
    let (proxy, sent) = (&envoy.proxy, html.len() - 100);
    let closed = envoy.stat(CLOSED);
    let mut stalled = Vec::new();
    while stalled.len() < CROWD {
        let before = envoy.stat(RECEIVED);
        let wave = [(); WAVE].map(|()| {
            // Not a barrier, since the origin of a response that is reset never gets there.
            let resume = Arc::new(OnceLock::new());
            let resumed = Arc::clone(&resume);
            let reply = reply.clone().wait_after(sent, move || {
                resumed.wait();
                Ok(())
            });
            (start_agent(proxy, reply, html), resume)
        });
        let is_taken_in = |_: &str| {
            let live = wave.iter().filter(|(agent, _)| !agent.is_finished()).count();
            (envoy.stat(RECEIVED) >= before + (live * sent) as u64).then_some(())
        };
        proxy.process().wait_for(is_taken_in).unwrap();
        stalled.extend(wave);
    }
    proxy.send(&Request::browser(&proxy.origin.serve(reply.clone()))).assert_untouched(html, None);
    // Large pages leave room for ordinary ones.
    assert!(proxy.ask(Reply::html(article(300_000)).chunked()).markdown().ends_with("The last word.\n"));
    let fates = stalled.into_iter().map(|(agent, resume)| {
        resume.set(()).unwrap();
        agent.join().unwrap()
    });
    let fates = fates.collect();
    // The origin closes every connection, so this waits until none of the crowd is left.
    envoy.wait_for_stat(CLOSED, closed + CROWD as u64);
    fates
}

/// Not a scoped thread: if the case fails, nothing would resume the origin, and the scope would wait.
fn start_agent(proxy: &Proxy, reply: Reply, html: &'static str) -> thread::JoinHandle<Fate> {
    let (request, address) = (Request::agent(&proxy.origin.serve(reply)), proxy.address());
    thread::spawn(move || {
        let Some(exchange) = request.open(address) else { return Fate::Reset };
        if exchange.header("x-markdown-skipped") == Some("overloaded") {
            assert!(exchange.carries(html.as_bytes()), "the HTML is not the origin's");
            return Fate::Overloaded;
        }
        let Some(response) = exchange.finish() else { return Fate::Reset };
        assert!(response.markdown().ends_with("The last word.\n"), "a page that was cut off passed as whole");
        Fate::Converted
    })
}
