//! For how long a stored page may be served without asking its origin, by RFC 9111. Nothing here reads a clock.

use std::time::{Duration, SystemTime};

use http_cache_semantics::{CacheOptions, CachePolicy};
use serde::{Deserialize, Serialize};

use super::sharing::forbids_storing;
use crate::gateway::http::{HeaderList, Headers, has_member, members};

/// How long a stale page is kept beyond `CACHE_TTL` if the origin can confirm it, which spares a conversion.
const GRACE: Duration = Duration::from_secs(3600);
/// What a 304 does not update: these describe the body that was converted.
const ABOUT_THE_BODY: [&str; 5] = [":status", "content-encoding", "content-length", "content-range", "content-type"];

/// Who decides how long a page is served.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Policy {
    /// The origin's headers, up to CACHE_TTL
    Origin,
    /// CACHE_TTL alone
    Ttl,
}

/// When a response came, and what it said of its lifetime. Each replica applies its own settings to this.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Receipt {
    at: SystemTime,
    /// How old it was by then.
    age: Duration,
    /// How much longer it was fresh, if the origin said.
    fresh_for: Option<Duration>,
}

impl Receipt {
    /// For a response that came at the time `at`. `date` is its `Date` header, from which `Expires` is counted.
    pub(super) fn new(response: &HeaderList, date: Option<&[u8]>, at: SystemTime) -> Self {
        // The library reads only lower case, and takes `proxy-revalidate` for `no-cache`.
        let control = response.list("cache-control").to_ascii_lowercase();
        let directives: Vec<_> = members(&control).filter(|it| *it != b"proxy-revalidate").collect();
        let control = if forbids_reuse(response) { b"no-cache".to_vec() } else { directives.join(&b',') };
        let has_lifetime = response.get("expires").is_some()
            || forbids_reuse(response)
            || ["max-age", "s-maxage", "no-cache"].iter().any(|name| has_directive(response, name));

        let mut said = http::Response::new(());
        let times = response.iter().filter(|(name, _)| ["age", "expires"].contains(name));
        for (name, value) in times.chain([("cache-control", &control[..])]).chain(date.map(|date| ("date", date))) {
            if let (Ok(name), Ok(value)) = (http::HeaderName::try_from(name), http::HeaderValue::from_bytes(value)) {
                said.headers_mut().append(name, value);
            }
        }
        let options = CacheOptions { immutable_min_time_to_live: Duration::ZERO, ..CacheOptions::default() };
        let policy = CachePolicy::new_options(&http::Request::new(()), &said, at, options);
        Self { at, age: policy.age(at), fresh_for: has_lifetime.then(|| policy.time_to_live(at)) }
    }

    /// A clock that is behind another replica's sees no time pass.
    fn elapsed(&self, now: SystemTime) -> Duration {
        now.duration_since(self.at).unwrap_or_default()
    }

    pub(super) fn age(&self, now: SystemTime) -> Duration {
        self.age.saturating_add(self.elapsed(now))
    }
}

/// What follows the name of a directive in `Cache-Control`.
fn directive(message: &HeaderList, name: &str) -> Option<String> {
    let control = message.list("cache-control").to_ascii_lowercase();
    let rest = members(&control).find_map(|directive| directive.strip_prefix(name.as_bytes()))?;
    Some(String::from_utf8_lossy(rest).trim_matches(['=', '"', ' ']).to_owned())
}

/// A word anywhere in the header counts, since origins also join directives with spaces and semicolons.
pub(super) fn has_directive(message: &HeaderList, name: &str) -> bool {
    memchr::memmem::find(&message.list("cache-control").to_ascii_lowercase(), name.as_bytes()).is_some()
}

/// Whether a request or a response says `no-cache`. `Pragma` counts only without `Cache-Control`.
fn forbids_reuse(message: &HeaderList) -> bool {
    let name = if message.get("cache-control").is_some() { "cache-control" } else { "pragma" };
    has_member(&message.list(name), "no-cache")
}

/// What a request's `Cache-Control` asks of the cache.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct Demand {
    /// A stored page must be younger than this, or else be confirmed by its origin.
    max_age: Duration,
    pub(super) may_store: bool,
}

impl Demand {
    pub(super) fn of(request: &HeaderList, policy: Policy) -> Self {
        let may_store = !has_directive(request, "no-store");
        let max_age = match directive(request, "max-age") {
            // This policy shields an origin from its clients too.
            _ if policy == Policy::Ttl => Duration::MAX,
            _ if !may_store || forbids_reuse(request) => Duration::ZERO,
            Some(seconds) => Duration::from_secs(seconds.parse().unwrap_or(0)),
            None => Duration::MAX,
        };
        Self { max_age, may_store }
    }
}

/// The headers that ask the origin whether a stored response still holds. Empty if it has no validator.
pub(super) fn conditions(stored: &HeaderList) -> HeaderList {
    let mut asking = HeaderList::default();
    for (own, name) in [("etag", "if-none-match"), ("last-modified", "if-modified-since")] {
        if let Some(value) = stored.get(own) {
            asking.set(name, &value);
        }
    }
    asking
}

/// The headers of a stored response, after a 304 with the headers `latest`.
pub(super) fn renewed(stored: &HeaderList, latest: &HeaderList) -> HeaderList {
    let is_replaced = |name: &str| name == "age" || (!ABOUT_THE_BODY.contains(&name) && latest.get(name).is_some());
    let kept = stored.iter().filter(|(name, _)| !is_replaced(name));
    kept.chain(latest.iter().filter(|(name, _)| is_replaced(name))).collect()
}

/// What the redirects on the way to a page allow.
#[derive(Clone, Copy, Default)]
pub(super) struct Redirects {
    /// The shortest of their lifetimes.
    fresh_for: Option<Duration>,
    forbid_storing: bool,
}

impl Redirects {
    pub(super) fn add(&mut self, redirect: &HeaderList, now: SystemTime) {
        let is_permanent = matches!(redirect.number(":status"), Some(301 | 308));
        let stated = Receipt::new(redirect, redirect.get("date").as_deref(), now).fresh_for;
        let own = stated.or((!is_permanent).then_some(Duration::ZERO));
        self.fresh_for = self.fresh_for.into_iter().chain(own).min();
        self.forbid_storing |= forbids_storing(redirect);
    }

    /// Writes their limits into the page's headers, so that the client's own cache keeps to them too. `lifetime` is
    /// the page's by itself.
    pub(super) fn limit(self, page: &mut HeaderList, lifetime: Duration) {
        if let Some(limit) = self.fresh_for.filter(|&limit| limit < lifetime) {
            let control = page.list("cache-control").to_ascii_lowercase();
            let max_age = format!("max-age={}", limit.as_secs());
            let others = members(&control).filter(|it| !it.starts_with(b"max-age") && !it.starts_with(b"s-maxage"));
            page.set("cache-control", &others.chain([max_age.as_bytes()]).collect::<Vec<_>>().join(&b", "[..]));
            page.remove("expires");
            page.remove("age");
        }
        if self.forbid_storing {
            page.add("cache-control", b"no-store");
        }
    }
}

/// This server's settings.
#[derive(Clone, Copy)]
pub(super) struct Lifetimes {
    pub(super) policy: Policy,
    pub(super) ttl: Duration,
    /// The origin gets each client's own headers, and may refuse the next one.
    pub(super) is_before_site: bool,
}

impl Lifetimes {
    /// Whether a page is fresh only for the clients that the origin gave it to, and only for as long as it said.
    pub(super) fn are_per_client(self) -> bool {
        self.is_before_site && self.policy == Policy::Origin
    }

    /// The lifetime that a page has by its own word, even past `CACHE_TTL`.
    pub(super) fn stated(self, receipt: &Receipt) -> Duration {
        receipt.fresh_for.unwrap_or(if self.is_before_site { Duration::ZERO } else { self.ttl })
    }

    pub(super) fn of(self, receipt: &Receipt) -> Duration {
        if self.policy == Policy::Origin { self.stated(receipt).min(self.ttl) } else { self.ttl }
    }

    pub(super) fn is_fresh(self, receipt: &Receipt, demand: Demand, now: SystemTime) -> bool {
        receipt.elapsed(now) < self.of(receipt)
            && (demand.max_age == Duration::MAX || receipt.age(now) < demand.max_age)
    }

    /// How long a page is worth storing.
    pub(super) fn retention(self, receipt: &Receipt, can_be_confirmed: bool) -> Duration {
        if can_be_confirmed && self.policy == Policy::Origin { self.ttl + GRACE } else { self.of(receipt) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: SystemTime = SystemTime::UNIX_EPOCH;
    const HOUR: Lifetimes = Lifetimes { policy: Policy::Origin, ttl: Duration::from_secs(3600), is_before_site: false };

    #[test]
    fn the_lifetime_is_the_origins_up_to_the_ttl() {
        let date = b"Tue, 01 Sep 2020 10:00:00 GMT";
        let cases: [(&[_], _); 14] = [
            (&[], None),
            (&[("cache-control", "public"), ("age", "9999"), ("last-modified", "Tue, 01 Sep 2020 09:00:00 GMT")], None),
            (&[("cache-control", "Max-Age=60")], Some(60)),
            (&[("cache-control", "max-age=86400, immutable")], Some(3600)),
            (&[("cache-control", "max-age=60"), ("cache-control", "s-maxage=\"90\"")], Some(90)),
            (&[("cache-control", "max-age=60, proxy-revalidate")], Some(60)),
            (&[("cache-control", "max-age=60"), ("age", "45")], Some(15)),
            (&[("cache-control", "max-age=60"), ("age", "18446744073709551615")], Some(0)),
            (&[("cache-control", "max-age=soon")], Some(0)),
            (&[("cache-control", "max-age=60, No-Cache")], Some(0)),
            (&[("pragma", "no-cache")], Some(0)),
            (&[("expires", "Tue, 01 Sep 2020 10:02:00 GMT")], Some(120)),
            (&[("expires", "0")], Some(0)),
            (&[("expires", "0"), ("cache-control", "max-age=5")], Some(5)),
        ];
        let before_site = Lifetimes { is_before_site: true, ..HOUR };
        for (headers, seconds) in cases {
            let receipt = Receipt::new(&HeaderList::new(headers), Some(date), NOW);
            let found = [HOUR, before_site, Lifetimes { policy: Policy::Ttl, ..before_site }]
                .map(|it| it.of(&receipt).as_secs());
            assert_eq!(found, [seconds.unwrap_or(3600), seconds.unwrap_or(0), 3600], "{headers:?}");
        }
    }

    #[test]
    fn a_request_may_ask_for_a_younger_page() {
        let receipt = Receipt::new(&HeaderList::new(&[("cache-control", "max-age=600"), ("age", "20")]), None, NOW);
        let cases =
            [("", true), ("max-age=31", true), ("Max-Age=\"29\"", false), ("max-age=x", false), ("no-store", false)];
        for (control, expected) in cases {
            let demand = Demand::of(&HeaderList::new(&[("cache-control", control)]), Policy::Origin);
            assert_eq!(HOUR.is_fresh(&receipt, demand, NOW + Duration::from_secs(10)), expected, "{control}");
        }
    }
}
