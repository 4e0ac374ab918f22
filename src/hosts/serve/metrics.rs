//! The server's figures, for Prometheus.

use std::fmt;
use std::time::Duration;

use prometheus_client::encoding::{EncodeMetric, MetricEncoder};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::metrics::{MetricType, TypedMetric, counter};
use prometheus_client::registry::Registry;

use crate::gateway::config::{Config, Site};
use crate::gateway::metrics::{CONVERSION_TIME, Counter, Ending};

pub(super) const FAILURES: Counter =
    Counter::OfHost("failures", "Requests for a page that could not be fetched or converted");
pub(super) const OVERLOADED: Counter = Counter::OfHost("overloaded", "Responses with status 503");
pub(super) const HITS: Counter = Counter::OfHost("cache_hits", "Pages that were served without asking the origin");
pub(super) const REVALIDATIONS: Counter =
    Counter::OfHost("cache_revalidations", "Pages that the origin confirmed, with a 304 or the same body");
pub(super) const MISSES: Counter = Counter::OfHost("cache_misses", "Pages that were fetched and not stored already");
const CONVERSIONS: Counter = Counter::OfHost("conversions", "Fetched pages that were converted");
pub(super) const RENDERS: Counter = Counter::OfHost("renders", "Pages that were given to the browser");
pub(super) const FAILED_RENDERS: Counter = Counter::OfHost("renders_failed", "Those of them that failed");
const OWN: [Counter; 8] = [FAILURES, OVERLOADED, HITS, REVALIDATIONS, MISSES, CONVERSIONS, RENDERS, FAILED_RENDERS];

/// A request can fail before its site is known, so these have no series for each site.
const IN_TOTAL_ONLY: [Counter; 3] = [Counter::Refused, FAILURES, OVERLOADED];

/// None for the total, and `site` for each named site.
type Labels = Vec<(&'static str, String)>;

pub(super) struct Metrics {
    counters: Vec<(Counter, Family<Labels, UnsuffixedCounter>)>,
    conversion_us: Family<Labels, Histogram>,
    pub(super) registry: Registry,
}

/// A counter that keeps its name. The library would add `_total`, which the filter's names in Envoy do not have.
#[derive(Debug, Default)]
struct UnsuffixedCounter(counter::Counter);

impl TypedMetric for UnsuffixedCounter {
    const TYPE: MetricType = MetricType::Unknown;
}

impl EncodeMetric for UnsuffixedCounter {
    fn encode(&self, mut encoder: MetricEncoder<'_>) -> fmt::Result {
        encoder.encode_gauge(&self.0.get())
    }

    fn metric_type(&self) -> MetricType {
        Self::TYPE
    }
}

impl Metrics {
    pub(super) fn new(config: &Config) -> Self {
        let mut registry = Registry::with_prefix("markgate");
        let mut counters = Vec::new();
        for counter in Counter::common().chain(OWN) {
            let family = Family::<Labels, UnsuffixedCounter>::default();
            // A series that starts at zero shows its first rise.
            for labels in
                config.sites.all().flat_map(|site| series((!IN_TOTAL_ONLY.contains(&counter)).then_some(site)))
            {
                drop(family.get_or_create(&labels));
            }
            let (name, meaning) = counter.describe();
            registry.register(name, meaning, family.clone());
            counters.push((counter, family));
        }
        let conversion_us: Family<Labels, Histogram> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(250.0, 2.0, 14)));
        registry.register(CONVERSION_TIME, "Microseconds for each conversion", conversion_us.clone());
        Self { counters, conversion_us, registry }
    }

    pub(super) fn count(&self, site: Option<&Site>, counter: Counter) {
        self.add(site, counter, 1);
    }

    pub(super) fn ended(&self, site: &Site, ending: Ending) {
        ending.count(|counter, amount| self.add(Some(site), counter, amount));
    }

    pub(super) fn converted(&self, site: &Site, busy: Duration) {
        self.count(Some(site), CONVERSIONS);
        for labels in series(Some(site)) {
            self.conversion_us.get_or_create(&labels).observe(busy.as_micros() as f64);
        }
    }

    fn add(&self, site: Option<&Site>, counter: Counter, amount: usize) {
        let Some((_, family)) = self.counters.iter().find(|(known, _)| *known == counter) else { return };
        for labels in series(site) {
            family.get_or_create(&labels).0.inc_by(amount as u64);
        }
    }
}

fn series(site: Option<&Site>) -> impl Iterator<Item = Labels> {
    let name = site.and_then(|site| site.name.as_deref());
    [Labels::new()].into_iter().chain(name.map(|name| vec![("site", name.to_owned())]))
}
