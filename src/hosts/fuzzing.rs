//! What the targets in `fuzz/` need of the private modules.

use std::collections::BTreeMap;

use crate::Converter;
use crate::base::meter::probe;
use crate::gateway::config::Config;
use crate::gateway::http::{HeaderList, Headers, Negotiation, Verdict, negotiate};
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

impl Headers for Request {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        BTreeMap::get(self, name).cloned()
    }

    fn list(&self, name: &str) -> Vec<u8> {
        Headers::get(self, name).unwrap_or_default()
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        self.insert(name.into(), value.into());
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        self.entry(name.into()).and_modify(|list| list.push(b',')).or_default().extend(value);
    }

    fn remove(&mut self, name: &str) {
        BTreeMap::remove(self, name);
    }

    fn to_list(&self) -> HeaderList {
        self.iter().map(|(name, value)| (name.as_str(), &value[..])).collect()
    }
}
