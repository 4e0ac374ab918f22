//! What the targets in `fuzz/` need of the private modules.

use std::collections::BTreeMap;

use crate::Converter;
use crate::base::meter::probe;
use crate::gateway::config::Config;
use crate::gateway::http::{self, HeaderList, Negotiation, Verdict};
use crate::gateway::pipeline::Input;

/// The shares of its meter and of its cap that this thread's last conversion used, given its Markdown.
pub fn shares_used(markdown: &crate::Markdown) -> [f64; 2] {
    [probe::share_used(), markdown.as_str().len() as f64 / probe::cap() as f64]
}

/// A request's headers, with one value under each name.
pub type Request = BTreeMap<String, Vec<u8>>;

/// A configuration that the filter accepts.
pub struct Gateway(Config);

impl Gateway {
    /// Reads the JSON. The error is the message that an operator would see.
    pub fn new(json: &[u8]) -> Result<Self, String> {
        Config::parse(json).map(Self).map_err(|error| error.to_string())
    }

    /// If the request is for Markdown, rewrites it for the origin and gives its site's converter.
    pub fn negotiate(&self, request: &mut Request) -> Option<Converter> {
        match negotiate(&self.0, request) {
            Negotiation::Markdown(request) => Some(request.site.converter.clone()),
            _ => None,
        }
    }

    /// The body that a client gets when the origin answers with this one. `None` if that is not converted.
    pub fn answer(&self, request: &mut Request, content_type: &str, body: &[u8]) -> Option<Vec<u8>> {
        let Negotiation::Markdown(request) = negotiate(&self.0, request) else { return None };
        let response = HeaderList::new(&[(":status", "200"), ("content-type", content_type)]);
        let Verdict::Use(found) = request.judge(&response) else { return None };
        let url = request.url.as_ref();
        let input = Input { format: found.format, content_type, head: &found.head, url, purpose: &request.purpose() };
        let answer = input.read(&request.site.converter, body).answer((&*request).into(), request.own_url().as_ref());
        Some(answer.map_or_else(|refusal| refusal.body().into_bytes(), |answer| answer.body.to_vec()))
    }
}

fn negotiate(config: &Config, request: &mut Request) -> Negotiation {
    let mut headers: HeaderList = request.iter().map(|(name, value)| (name.as_str(), &value[..])).collect();
    let negotiation = http::negotiate(config, &mut headers);
    *request = headers.iter().map(|(name, value)| (name.into(), value.into())).collect();
    negotiation
}
