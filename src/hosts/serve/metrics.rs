//! The server's figures, for Prometheus. Those that the filter has too have the same names and labels.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use prometheus_client::encoding::{EncodeMetric, MetricEncoder, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{MetricType, TypedMetric};
use prometheus_client::registry::Registry;

use super::Server;
use crate::Source;
use crate::gateway::config::{Config, Site};
use crate::gateway::http::{Figures, Skip};

/// The counters, apart from those for each source and for each reason to skip a page.
const COUNTERS: [(&str, &str); 13] = [
    ("not_modified", "Responses with status 304"),
    ("refused", "Requests for a budget, a part or a view that cannot be given"),
    ("failures", "Requests for a page that could not be fetched or converted"),
    ("overloaded", "Responses with status 503"),
    ("bytes_in", "HTML behind the Markdown responses"),
    ("bytes_out", "Markdown sent"),
    ("tokens_out", "Tokens sent"),
    ("cache_hits", "Pages that were served without asking the origin"),
    ("cache_revalidations", "Pages that the origin confirmed, with a 304 or the same body"),
    ("cache_misses", "Pages that were fetched and not stored already"),
    ("conversions", "Fetched pages that were converted"),
    ("renders", "Pages that were given to the browser"),
    ("renders_failed", "Those of them that failed"),
];

/// A request can fail before its site is known, so these have no series for each site.
const IN_TOTAL_ONLY: [&str; 3] = ["refused", "failures", "overloaded"];

/// None for the total, and `site` for each named site.
type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    counters: HashMap<String, Family<Labels, Tally>>,
    conversion_us: Family<Labels, Histogram>,
    registry: Registry,
}

/// A counter that keeps its name. The library would add `_total`, which the filter's names in Envoy do not have.
#[derive(Debug, Default)]
struct Tally(Counter);

impl TypedMetric for Tally {
    const TYPE: MetricType = MetricType::Unknown;
}

impl EncodeMetric for Tally {
    fn encode(&self, mut encoder: MetricEncoder<'_>) -> fmt::Result {
        encoder.encode_gauge(&self.0.get())
    }

    fn metric_type(&self) -> MetricType {
        Self::TYPE
    }
}

impl Metrics {
    pub(super) fn new(config: &Config) -> Self {
        let (mut registry, mut counters) = (Registry::with_prefix("markgate"), HashMap::new());
        let responses = Source::ALL.map(|source| (responses(source), "Markdown responses of this source"));
        let skips = Skip::ALL.map(|reason| (skipped(reason), "Requests for Markdown that got the origin's response"));
        for (name, help) in responses.into_iter().chain(skips).chain(COUNTERS.map(|(name, help)| (name.into(), help))) {
            let family = Family::<Labels, Tally>::default();
            // A series that starts at zero shows its first rise.
            let sites = config.sites().filter(|_| !IN_TOTAL_ONLY.contains(&&*name)).flat_map(|site| series(site));
            sites.chain([Labels::new()]).for_each(|labels| drop(family.get_or_create(&labels)));
            registry.register(&name, help, family.clone());
            counters.insert(name, family);
        }
        let conversion_us: Family<Labels, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(250.0, 2.0, 14)));
        registry.register("conversion_us", "Microseconds for each conversion", conversion_us.clone());
        Self { counters, conversion_us, registry }
    }

    /// Adds one to a counter that is named in `COUNTERS`.
    pub(super) fn count(&self, site: Option<&Site>, name: &str) {
        self.add(site, name, 1);
    }

    pub(super) fn responded(&self, site: &Site, figures: &Figures) {
        let Figures { source, bytes_in, bytes_out, tokens, .. } = *figures;
        let amounts =
            [(&*responses(source), 1), ("bytes_in", bytes_in), ("bytes_out", bytes_out), ("tokens_out", tokens)];
        amounts.into_iter().for_each(|(name, amount)| self.add(Some(site), name, amount));
    }

    pub(super) fn skipped(&self, site: &Site, reason: Skip) {
        self.count(Some(site), &skipped(reason));
    }

    pub(super) fn converted(&self, site: &Site, busy: std::time::Duration) {
        self.count(Some(site), "conversions");
        series(site).for_each(|labels| self.conversion_us.get_or_create(&labels).observe(busy.as_micros() as f64));
    }

    fn add(&self, site: Option<&Site>, name: &str, amount: usize) {
        debug_assert!(self.counters.contains_key(name), "there is no counter {name}");
        let Some(family) = self.counters.get(name) else { return };
        for labels in site.map_or_else(|| vec![Labels::new()], |site| series(site).collect()) {
            family.get_or_create(&labels).0.inc_by(amount as u64);
        }
    }
}

fn series(site: &Site) -> impl Iterator<Item = Labels> {
    [Labels::new()].into_iter().chain(site.name.as_deref().map(|name| vec![("site", name.to_owned())]))
}

fn responses(source: Source) -> String {
    format!("responses_{}", source.as_str())
}

fn skipped(reason: Skip) -> String {
    format!("skipped_{}", reason.as_str().replace('-', "_"))
}

/// `GET /metrics`.
pub(super) async fn scrape(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let mut now = Registry::with_prefix("markgate");
    let mut gauge = |name: String, help: &str, value: usize| now.register(name, help, ConstGauge::new(value as u64));
    let renders = server.pipeline.browser.as_ref().map(|browser| ("renders", &browser.places));
    for (name, queue) in [("pages", &server.places), ("conversions", &server.pipeline.cores)].into_iter().chain(renders)
    {
        gauge(format!("active_{name}"), "How many are under way", queue.busy());
        gauge(format!("queued_{name}"), "How many wait for their turn", queue.waiting());
    }
    gauge("active_requests".into(), "Requests that have no answer yet", server.requests.busy());
    gauge(
        "body_bytes".into(),
        "Memory that fetched pages hold until they are answered",
        server.fetcher.bodies.bytes_held(),
    );
    gauge("unread_bytes".into(), "Memory that answers hold until they are read", server.outbox.bytes_held());
    if let Some(bytes) = server.cache.bytes_held() {
        gauge("cache_bytes".into(), "Memory that stored pages hold", bytes);
    }
    if let Some(redis) = server.cache.redis() {
        gauge("redis_up".into(), "Whether Redis stores pages", redis.check().await.is_none().into());
    }
    let mut body = String::new();
    // Writing to a string cannot fail.
    let _ = text::encode_registry(&mut body, &server.pipeline.metrics.registry)
        .and_then(|()| text::encode(&mut body, &now));
    ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], body)
}
