//! A burst of agents on ordinary pages, and origins that stall. Neither may cost anyone their Markdown.
//!
//! `MARKGATE_CORPUS` names a folder of real pages, and `MARKGATE_PAUSE_MS` sets the time between a page's chunks.
//! `--nocapture` shows the figures.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{env, io, thread};

use crate::corpus;
use crate::support::pages::{DEMO, article, field};
use crate::support::{Proxy, Reply, Request, Response};

const AGENTS: usize = 500;
const STALLED: usize = 300;
const CHUNKS: usize = 4;

// `markgate serve` queues what the filter takes at once, and its own suite has the cases for that.
on_every_host![
    @filter
    a_crawl_gets_markdown
];

fn a_crawl_gets_markdown(proxy: &Proxy) {
    // One crowd at a time keeps within Envoy's default of 1,024 connections to a cluster, and within the file limit.
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock();
    all_agents_at_once(proxy);
    let large = Reply::html(article(4_000_000));
    for reply in [large.clone(), large.chunked()] {
        one_agent_beside_stalled_responses(proxy, &reply);
    }
}

fn all_agents_at_once(proxy: &Proxy) {
    let pause = env::var("MARKGATE_PAUSE_MS").map_or(0, |millis| millis.parse().expect("MARKGATE_PAUSE_MS"));
    let (pages, gate, idle) = (pages(), Gate::default(), proxy.process().resident_bytes());
    proxy.process().forget_peak();
    let mut agents = Vec::new();
    for html in pages.iter().cycle().take(AGENTS) {
        let chunk = html.len().div_ceil(CHUNKS);
        let reply = Reply::html(html).chunked().in_pieces(chunk).pausing(Duration::from_millis(pause));
        let path = proxy.origin.serve(gate.hold(reply, chunk * (CHUNKS - 1), Then::Finish));
        let address = proxy.address();
        agents.push(thread::spawn(move || outcome(Request::agent(&path).open(address).and_then(|rest| rest.finish()))));
    }
    // No page gets its last chunk until all the others are in flight.
    gate.wait_for(proxy, || AGENTS - agents.iter().filter(|agent| agent.is_finished()).count());
    proxy.send(&Request::browser(&proxy.origin.serve(Reply::html(DEMO)))).assert_untouched(DEMO, None);
    drop(gate);

    let mut outcomes = BTreeMap::new();
    for agent in agents {
        *outcomes.entry(agent.join().unwrap()).or_insert(0) += 1;
    }
    let megabytes = pages.iter().cycle().take(AGENTS).map(Vec::len).sum::<usize>() / 1_000_000;
    let [idle, peak] = [idle, proxy.process().peak_resident_bytes()].map(|bytes| bytes >> 20);
    eprintln!("{:?}, {megabytes} MB of pages: {outcomes:?}; {idle} MiB before, {peak} MiB at the peak", proxy.mode);
    assert_eq!(outcomes, BTreeMap::from([("Markdown".to_owned(), AGENTS)]));
}

fn one_agent_beside_stalled_responses(proxy: &Proxy, reply: &Reply) {
    let gate = Gate::default();
    let request = Request::agent(&proxy.origin.serve(gate.hold(reply.clone(), 220, Then::Close)));
    let _clients: Vec<_> = (0..STALLED).map(|_| request.send_only(proxy.address())).collect();
    gate.wait_for(proxy, || STALLED);
    for reply in [Reply::html(article(30_000)), Reply::html(article(30_000)).chunked()] {
        assert!(proxy.ask(reply).markdown().ends_with("The last word.\n"));
    }
}

fn pages() -> Vec<Vec<u8>> {
    if env::var_os("MARKGATE_CORPUS").is_some() {
        let all = corpus::pages().map(|(_, html)| html);
        return all.filter(|html| (100..=corpus::DEFAULT_MAX_HTML_BYTES).contains(&html.len())).take(AGENTS).collect();
    }
    // Like real pages, these are mostly script, and so quick to convert.
    let page = |size: usize| format!("<script>{}</script>{}", "go();".repeat(size * 5000), article(size * 1000));
    (1..=10).map(|size| page(size).into_bytes()).collect()
}

fn outcome(response: Option<Response>) -> String {
    let Some(response) = response else { return "reset".into() };
    match (response.status, response.header("x-markdown-skipped"), response.header("content-type")) {
        (200, None, Some("text/markdown; charset=utf-8")) => match field(response.text(), "truncated") {
            None => "Markdown".into(),
            Some(_) => "truncated".into(),
        },
        other => format!("{other:?}"),
    }
}

#[derive(Clone, Copy)]
enum Then {
    Finish,
    Close,
}

/// Holds replies midway until it is dropped, which a failing case does too.
#[derive(Default)]
struct Gate {
    held: Arc<AtomicUsize>,
    open: Arc<OnceLock<()>>,
}

impl Gate {
    fn hold(&self, reply: Reply, after: usize, then: Then) -> Reply {
        let (held, open) = (Arc::clone(&self.held), Arc::clone(&self.open));
        reply.wait_after(after, move || {
            held.fetch_add(1, Ordering::Relaxed);
            open.wait();
            match then {
                Then::Finish => Ok(()),
                Then::Close => Err(io::ErrorKind::ConnectionAborted.into()),
            }
        })
    }

    fn wait_for(&self, proxy: &Proxy, replies: impl Fn() -> usize) {
        proxy.process().wait_for(|_| (self.held.load(Ordering::Relaxed) >= replies()).then_some(())).unwrap();
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        let _ = self.open.set(());
    }
}
