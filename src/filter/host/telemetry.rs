//! Metrics and log lines, through the proxy.

use url::Position;

use super::abi::{self, LogLevel, Metric, MetricType};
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
            Outcome::Converted(figures) => (LogLevel::Debug, self.converted(figures)),
            Outcome::Relabelled(format) => {
                if *format == Format::Markdown {
                    count(&self.responses, Source::Native);
                }
                (LogLevel::Debug, "relabelled".into())
            }
            Outcome::NotModified => {
                self.not_modified.add(1);
                (LogLevel::Debug, "not modified".into())
            }
            Outcome::Skipped(reason) => {
                count(&self.skips, *reason);
                (LogLevel::Debug, format!("skipped: {}", reason.as_str()))
            }
            Outcome::Refused(status) => {
                self.refused.add(1);
                (LogLevel::Debug, format!("refused the budget or part: {status}"))
            }
            Outcome::Failed(fault) => {
                self.resets.add(1);
                (LogLevel::Warn, format!("reset: {fault}"))
            }
        };
        // A query can hold credentials.
        let url = report.url.as_ref().map_or("-", |url| &url[..Position::AfterPath]);
        abi::log(level, format_args!("{url} {summary}"));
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

fn count<K: PartialEq>(counters: &[(K, Metric)], key: K) {
    if let Some((_, counter)) = counters.iter().find(|(known, _)| *known == key) {
        counter.add(1);
    }
}
