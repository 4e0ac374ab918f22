//! For how long a stored page may be served without asking its origin, by RFC 9111.

use std::time::{Duration, SystemTime};

use axum::http::{self, HeaderMap, header};
use http_cache_semantics::{CacheOptions, CachePolicy};
use serde::{Deserialize, Serialize};

use super::headers;
use crate::http::{HeaderList, Headers, has_member, members};

/// How long a stale page is kept beyond `CACHE_TTL` if it has a validator, with which a 304 can renew it.
const GRACE: Duration = Duration::from_secs(3600);
/// What a 304 updates of a stored response. Its other headers still describe the stored body.
const RENEWED: [&str; 5] = ["age", "cache-control", "expires", "pragma", "set-cookie"];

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
    /// For a response that has just come. `date` is its `Date` header, from which `Expires` is counted.
    pub(super) fn new(response: &HeaderList, date: Option<&http::HeaderValue>) -> Self {
        // The library reads only lower case, and takes `proxy-revalidate` for `no-cache`.
        let control = response.list("cache-control").to_ascii_lowercase();
        let directives: Vec<_> = members(&control).filter(|it| *it != b"proxy-revalidate").collect();
        let mut said: HeaderList = response.iter().filter(|(name, _)| ["age", "expires"].contains(name)).collect();
        said.set(
            "cache-control",
            if forbids_reuse(response) { b"no-cache".to_vec() } else { directives.join(&b',') }.as_slice(),
        );
        let names_lifetime =
            |it: &[u8]| ["max-age", "s-maxage", "no-cache"].iter().any(|name| it.starts_with(name.as_bytes()));
        let has_lifetime = said.get("expires").is_some() || members(&said.list("cache-control")).any(names_lifetime);

        let (at, mut response) = (SystemTime::now(), http::Response::new(()));
        *response.headers_mut() = headers::to_map(&said);
        response.headers_mut().extend(date.map(|date| (header::DATE, date.clone())));
        let options = CacheOptions { immutable_min_time_to_live: Duration::ZERO, ..CacheOptions::default() };
        let policy = CachePolicy::new_options(&http::Request::new(()), &response, at, options);
        Self { at, age: policy.age(at), fresh_for: has_lifetime.then(|| policy.time_to_live(at)) }
    }

    /// A clock that is behind another replica's sees no time pass.
    fn elapsed(&self) -> Duration {
        self.at.elapsed().unwrap_or_default()
    }

    /// The value of an `Age` header now.
    pub(super) fn age(&self) -> u64 {
        self.age.saturating_add(self.elapsed()).as_secs()
    }
}

/// Whether a request or a response says `no-cache`. `Pragma` counts only without `Cache-Control`.
pub(super) fn forbids_reuse(message: &HeaderList) -> bool {
    let name = if message.get("cache-control").is_some() { "cache-control" } else { "pragma" };
    has_member(&message.list(name), "no-cache")
}

/// The headers that ask the origin whether a stored response still holds. Empty if it has no validator.
pub(super) fn conditions(stored: &HeaderList) -> HeaderMap {
    let pairs = [("etag", header::IF_NONE_MATCH), ("last-modified", header::IF_MODIFIED_SINCE)].into_iter();
    pairs.filter_map(|(own, asking)| Some((asking, stored.get(own)?.try_into().ok()?))).collect()
}

/// The headers of a stored response, after a 304 with the headers `latest`.
pub(super) fn renewed(stored: &HeaderList, latest: &HeaderList) -> HeaderList {
    let is_replaced = |name: &str| name == "age" || (RENEWED.contains(&name) && latest.get(name).is_some());
    let kept = stored.iter().filter(|(name, _)| !is_replaced(name));
    kept.chain(latest.iter().filter(|(name, _)| is_replaced(name))).collect()
}

/// This server's settings.
#[derive(Clone, Copy)]
pub(super) struct Lifetimes {
    pub(super) policy: Policy,
    pub(super) ttl: Duration,
}

impl Lifetimes {
    fn of(self, receipt: &Receipt) -> Duration {
        receipt.fresh_for.filter(|_| self.policy == Policy::Origin).map_or(self.ttl, |said| said.min(self.ttl))
    }

    pub(super) fn is_fresh(self, receipt: &Receipt) -> bool {
        receipt.elapsed() < self.of(receipt)
    }

    /// How long a page is worth storing.
    pub(super) fn retention(self, receipt: &Receipt, has_validator: bool) -> Duration {
        if has_validator && self.policy == Policy::Origin { self.ttl + GRACE } else { self.of(receipt) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lifetime_is_the_origins_up_to_the_ttl() {
        let date = http::HeaderValue::from_static("Tue, 01 Sep 2020 10:00:00 GMT");
        let cases: [(&[(&str, &str)], u64); 14] = [
            (&[], 3600),
            (&[("cache-control", "public"), ("age", "9999"), ("last-modified", "Tue, 01 Sep 2020 09:00:00 GMT")], 3600),
            (&[("cache-control", "Max-Age=60")], 60),
            (&[("cache-control", "max-age=86400, immutable")], 3600),
            (&[("cache-control", "max-age=60"), ("cache-control", "s-maxage=\"90\"")], 90),
            (&[("cache-control", "max-age=60, proxy-revalidate")], 60),
            (&[("cache-control", "max-age=60"), ("age", "45")], 15),
            (&[("cache-control", "max-age=60"), ("age", "18446744073709551615")], 0),
            (&[("cache-control", "max-age=soon")], 0),
            (&[("cache-control", "max-age=60, No-Cache")], 0),
            (&[("pragma", "no-cache")], 0),
            (&[("expires", "Tue, 01 Sep 2020 10:02:00 GMT")], 120),
            (&[("expires", "0")], 0),
            (&[("expires", "0"), ("cache-control", "max-age=5")], 5),
        ];
        for (headers, seconds) in cases {
            let receipt = Receipt::new(&HeaderList::new(headers), Some(&date));
            let lifetime = |policy| Lifetimes { policy, ttl: Duration::from_secs(3600) }.of(&receipt).as_secs();
            assert_eq!([Policy::Origin, Policy::Ttl].map(lifetime), [seconds, 3600], "{headers:?}");
        }
    }
}
