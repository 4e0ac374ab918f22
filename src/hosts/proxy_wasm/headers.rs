//! The proxy's header maps, and their serialised form: a count, two lengths for each pair, then each name and
//! value with a NUL after it.

use std::cell::{Cell, OnceCell};

use proxy_wasm::types::MapType;

use super::refusable;
use crate::gateway::http::{HeaderList, Headers};

impl Headers for MapType {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        refusable::header(*self, name)
    }

    fn list(&self, name: &str) -> Vec<u8> {
        // Asked by name, a host gives only the first of several lines. The others need the whole map.
        let Some(first) = refusable::header(*self, name) else { return Vec::new() };
        let Some(map) = refusable::headers(*self) else { return first };
        let values = pairs(&map).filter(|(key, _)| key.eq_ignore_ascii_case(name.as_bytes())).map(|(_, value)| value);
        values.collect::<Vec<_>>().join(&b", "[..])
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        refusable::set_header(*self, name, value);
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        refusable::add_header(*self, name, value);
    }

    fn remove(&mut self, name: &str) {
        refusable::remove_header(*self, name);
    }

    fn to_list(&self) -> HeaderList {
        deserialise(&refusable::headers(*self).unwrap_or_default())
    }
}

/// A map for the length of one event. Every call into Envoy costs more than a microsecond, and a request for Markdown
/// asks after some fifty headers that are not there, so after the first few the whole map is copied.
pub(super) struct Cached {
    map: MapType,
    uses: Cell<u8>,
    copy: OnceCell<Option<HeaderList>>,
}

impl Cached {
    /// A browser's request needs no more than this.
    const DIRECT_USES: u8 = 5;

    pub(super) fn new(map: MapType) -> Self {
        Self { map, uses: Cell::new(0), copy: OnceCell::new() }
    }

    fn copy(&self) -> Option<&HeaderList> {
        self.uses.set(self.uses.get().saturating_add(1));
        let read = || refusable::headers(self.map).map(|map| deserialise(&map));
        (self.uses.get() > Self::DIRECT_USES).then(|| self.copy.get_or_init(read).as_ref())?
    }

    fn copy_if_made(&mut self) -> Option<&mut HeaderList> {
        self.copy.get_mut()?.as_mut()
    }
}

impl Headers for Cached {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        self.copy().map_or_else(|| self.map.get(name), |copy| copy.get(name))
    }

    fn list(&self, name: &str) -> Vec<u8> {
        self.copy().map_or_else(|| self.map.list(name), |copy| copy.list(name))
    }

    fn set(&mut self, name: &str, value: &[u8]) {
        self.map.set(name, value);
        if let Some(copy) = self.copy_if_made() {
            copy.set(name, value);
        }
    }

    fn add(&mut self, name: &str, value: &[u8]) {
        self.map.add(name, value);
        if let Some(copy) = self.copy_if_made() {
            copy.add(name, value);
        }
    }

    fn remove(&mut self, name: &str) {
        if self.copy().is_none_or(|copy| copy.get(name).is_some()) {
            self.map.remove(name);
        }
        if let Some(copy) = self.copy_if_made() {
            copy.remove(name);
        }
    }

    fn to_list(&self) -> HeaderList {
        self.map.to_list()
    }

    fn expect_many_reads(&self) {
        self.uses.set(Self::DIRECT_USES);
    }
}

fn deserialise(map: &[u8]) -> HeaderList {
    pairs(map).filter_map(|(name, value)| Some((str::from_utf8(name).ok()?, value))).collect()
}

pub(super) fn serialise(headers: &HeaderList) -> Vec<u8> {
    let fields = || headers.iter().flat_map(|(name, value)| [name.as_bytes(), value]);
    let numbers = [headers.iter().count()].into_iter().chain(fields().map(<[u8]>::len));
    let text = fields().flat_map(|field| field.iter().copied().chain([0]));
    numbers.flat_map(|number| (number as u32).to_le_bytes()).chain(text).collect()
}

/// Ends early if the map is malformed.
fn pairs(map: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let number = |bytes: &[u8; 4]| u32::from_le_bytes(*bytes) as usize;
    let parts = map.split_first_chunk().and_then(|(count, rest)| rest.split_at_checked(number(count).checked_mul(8)?));
    let (lengths, mut text) = parts.unwrap_or_default();
    let mut next = move |length| {
        let (field, rest) = text.split_at_checked(number(length))?;
        text = rest.get(1..)?;
        Some(field)
    };
    let lengths = lengths.as_chunks::<4>().0.as_chunks::<2>().0;
    lengths.iter().map_while(move |[name, value]| Some((next(name)?, next(value)?)))
}
