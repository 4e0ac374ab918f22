//! Metrics and log lines, through the proxy.

use log::{Level, LevelFilter, log};
use proxy_wasm::hostcalls;
use proxy_wasm::types::MetricType;
use url::Position;

use super::refusable;
use crate::Source;
use crate::filter::decision::{Outcome, Report};
use crate::http::{Figures, Format, Skip};

const SOURCES: [Source; 5] = [Source::Native, Source::Extracted, Source::Converted, Source::Rendered, Source::Fallback];

pub(super) struct Telemetry {
    responses: [(Source, Metric); SOURCES.len()],
    skips: [(Skip, Metric); Skip::ALL.len()],
    not_modified: Metric,
    refused: Metric,
    resets: Metric,
    bytes_in: Metric,
    bytes_out: Metric,
    tokens_out: Metric,
    conversion_us: Metric,
}

impl Telemetry {
    pub(super) fn new() -> Self {
        let counter = |name: &str| Metric::define(MetricType::Counter, &format!("markgate_{}", name.replace('-', "_")));
        Self {
            responses: SOURCES.map(|source| (source, counter(&format!("responses_{}", source.as_str())))),
            skips: Skip::ALL.map(|reason| (reason, counter(&format!("skipped_{}", reason.as_str())))),
            not_modified: counter("not_modified"),
            refused: counter("refused"),
            resets: counter("resets"),
            bytes_in: counter("bytes_in"),
            bytes_out: counter("bytes_out"),
            tokens_out: counter("tokens_out"),
            conversion_us: Metric::define(MetricType::Histogram, "markgate_conversion_us"),
        }
    }

    pub(super) fn record(&self, report: &Report) {
        let (level, summary) = match &report.outcome {
            Outcome::Converted(figures) => (Level::Debug, self.converted(figures)),
            Outcome::Relabelled(format) => {
                if *format == Format::Markdown {
                    count(&self.responses, Source::Native);
                }
                (Level::Debug, "relabelled".into())
            }
            Outcome::NotModified => {
                self.not_modified.add(1);
                (Level::Debug, "not modified".into())
            }
            Outcome::Skipped(reason) => {
                count(&self.skips, *reason);
                (Level::Debug, format!("skipped: {}", reason.as_str()))
            }
            Outcome::Refused(status) => {
                self.refused.add(1);
                (Level::Debug, format!("refused the budget or part: {status}"))
            }
            Outcome::Failed(fault) => {
                self.resets.add(1);
                (Level::Warn, format!("reset: {fault}"))
            }
        };
        // A query can hold credentials.
        let url = report.url.as_ref().map_or("-", |url| &url[..Position::AfterPath]);
        // The debug level is open for this line alone, which keeps the libraries quiet. The proxy filters it.
        let usual = log::max_level();
        log::set_max_level(LevelFilter::Debug);
        log!(level, "markgate: {url} {summary}");
        log::set_max_level(usual);
    }

    fn converted(&self, figures: &Figures) -> String {
        let Figures { source, tokens, bytes_in, bytes_out, busy, .. } = *figures;
        let micros = u64::try_from(busy.as_micros()).unwrap_or(u64::MAX);
        count(&self.responses, source);
        self.bytes_in.add(bytes_in);
        self.bytes_out.add(bytes_out);
        self.tokens_out.add(tokens);
        self.conversion_us.record(micros);
        format!("{}: {bytes_in} bytes in, {bytes_out} out, {tokens} tokens, {micros} us", source.as_str())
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
