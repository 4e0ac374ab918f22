//! Metrics and log lines, through the proxy.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use log::{Level, LevelFilter, log};
use proxy_wasm::hostcalls;
use proxy_wasm::types::MetricType;
use url::Position;

use super::refusable;
use crate::Source;
use crate::gateway::config::Config;
use crate::gateway::exchange::decision::{Ending, Report};
use crate::gateway::http::{Figures, Format, Skip};

pub(super) struct Telemetry {
    total: Metrics,
    /// For each `name` in the configuration's `sites`.
    by_site: BTreeMap<Arc<str>, Metrics>,
}

impl Telemetry {
    pub(super) fn new(config: &Config) -> Self {
        // The shipped Envoy configuration turns this suffix into the label `site`.
        let for_site = |name: &Arc<str>| (Arc::clone(name), Metrics::new(&format!(".site.{name}")));
        let names: BTreeSet<_> = config.sites().filter_map(|site| site.name.as_ref()).collect();
        Self { total: Metrics::new(""), by_site: names.into_iter().map(for_site).collect() }
    }

    pub(super) fn record(&self, Report { subject, ending }: &Report) {
        let own = subject.site_name.as_ref().and_then(|name| self.by_site.get(name));
        own.into_iter().chain([&self.total]).for_each(|metrics| metrics.count(ending));
        let level = if matches!(ending, Ending::Failed(_)) { Level::Warn } else { Level::Debug };
        // A query can hold credentials.
        let url = subject.url.as_ref().map_or("-", |url| &url[..Position::AfterPath]);
        // The debug level is open for this line alone, which keeps the libraries quiet. The proxy filters it.
        let usual = log::max_level();
        log::set_max_level(LevelFilter::Debug);
        log!(level, "markgate: {url} {}", summary(ending));
        log::set_max_level(usual);
    }
}

fn summary(ending: &Ending) -> String {
    match ending {
        Ending::Converted(Figures { source, tokens, bytes_in, bytes_out, busy, .. }) => {
            let (source, micros) = (source.as_str(), busy.as_micros());
            format!("{source}: {bytes_in} bytes in, {bytes_out} out, {tokens} tokens, {micros} us")
        }
        Ending::Relabelled(_) => "relabelled".into(),
        Ending::NotModified => "not modified".into(),
        Ending::Skipped(reason) => format!("skipped: {}", reason.as_str()),
        Ending::Refused(status) => format!("refused the budget or part: {status}"),
        Ending::Failed(fault) => format!("reset: {fault}"),
    }
}

struct Metrics {
    responses: [(Source, Metric); Source::ALL.len()],
    skips: [(Skip, Metric); Skip::ALL.len()],
    not_modified: Metric,
    refused: Metric,
    resets: Metric,
    bytes_in: Metric,
    bytes_out: Metric,
    tokens_out: Metric,
    conversion_us: Metric,
}

impl Metrics {
    fn new(suffix: &str) -> Self {
        let define = |kind, name: &str| Metric::define(kind, &format!("markgate_{}{suffix}", name.replace('-', "_")));
        let counter = |name: &str| define(MetricType::Counter, name);
        Self {
            responses: Source::ALL.map(|source| (source, counter(&format!("responses_{}", source.as_str())))),
            skips: Skip::ALL.map(|reason| (reason, counter(&format!("skipped_{}", reason.as_str())))),
            not_modified: counter("not_modified"),
            refused: counter("refused"),
            resets: counter("resets"),
            bytes_in: counter("bytes_in"),
            bytes_out: counter("bytes_out"),
            tokens_out: counter("tokens_out"),
            conversion_us: define(MetricType::Histogram, "conversion_us"),
        }
    }

    fn count(&self, ending: &Ending) {
        match *ending {
            Ending::Converted(Figures { source, tokens, bytes_in, bytes_out, busy, .. }) => {
                count(&self.responses, source);
                self.bytes_in.add(bytes_in);
                self.bytes_out.add(bytes_out);
                self.tokens_out.add(tokens);
                self.conversion_us.record(u64::try_from(busy.as_micros()).unwrap_or(u64::MAX));
            }
            Ending::Relabelled(Format::Markdown) => count(&self.responses, Source::Native),
            Ending::Relabelled(Format::Html | Format::Sitemap) => {}
            Ending::NotModified => self.not_modified.add(1),
            Ending::Skipped(reason) => count(&self.skips, reason),
            Ending::Refused(_) => self.refused.add(1),
            Ending::Failed(_) => self.resets.add(1),
        }
    }
}

/// A counter or histogram. It does nothing on a host that has no metrics, and a refused figure is only lost.
struct Metric(Option<u32>);

impl Metric {
    fn define(kind: MetricType, name: &str) -> Self {
        Self(refusable::define_metric(kind, name))
    }

    fn add(&self, amount: usize) {
        // Envoy refuses to add zero.
        if let Some(id) = self.0.filter(|_| amount > 0) {
            let _ = hostcalls::increment_metric(id, amount as i64);
        }
    }

    fn record(&self, value: u64) {
        if let Some(id) = self.0 {
            let _ = hostcalls::record_metric(id, value);
        }
    }
}

fn count<K: PartialEq>(counters: &[(K, Metric)], key: K) {
    if let Some((_, counter)) = counters.iter().find(|(known, _)| *known == key) {
        counter.add(1);
    }
}
