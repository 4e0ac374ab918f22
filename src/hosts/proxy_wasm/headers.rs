//! The proxy's header maps, with few calls into it.

use std::cell::{Cell, OnceCell};

use proxy_wasm::types::MapType;

use super::refusable;
use crate::gateway::http::{HeaderList, Headers};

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
        (self.uses.get() > Self::DIRECT_USES)
            .then(|| self.copy.get_or_init(|| refusable::headers(self.map)).as_ref())?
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
