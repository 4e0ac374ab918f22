//! The module and the configuration that a proxy is started with.

use std::env;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Mode;

pub fn module_path() -> PathBuf {
    let path = env::var_os("MARKGATE_WASM").unwrap_or_else(|| "dist/markgate.wasm".into());
    Path::new(&path).canonicalize().unwrap_or_else(|error| panic!("{path:?}: {error}; `make test` builds it"))
}

/// What differs from the shipped file.
pub struct Setup {
    pub(super) mode: Mode,
    pub(super) plugin: Value,
    pub(super) module: PathBuf,
    pub(super) clusters: String,
    pub(super) edits: Vec<(&'static str, String)>,
}

impl Setup {
    pub fn new(mode: Mode) -> Self {
        let plugin = match mode {
            Mode::Hold => json!({}),
            Mode::Stream => json!({ "mode": "stream" }),
            Mode::Fetch => json!({ "mode": "fetch", "fetch_from": "unix:/run/markgate/origin.sock" }),
        };
        Self { mode, plugin, module: module_path(), clusters: String::new(), edits: Vec::new() }
    }

    /// Sets a top-level key of the plugin's configuration.
    pub fn key(mut self, key: &str, value: Value) -> Self {
        self.plugin[key] = value;
        self
    }

    pub fn module(self, module: &Path) -> Self {
        Self { module: module.into(), ..self }
    }

    /// Replaces text that `envoy.yaml` holds once.
    pub fn edit(mut self, old: &'static str, new: &str) -> Self {
        self.edits.push((old, new.into()));
        self
    }

    /// Gives Envoy one more cluster.
    pub fn cluster(mut self, name: &str, address: SocketAddr) -> Self {
        let endpoint =
            json!({ "address": { "socket_address": { "address": "127.0.0.1", "port_value": address.port() } } });
        let assignment = json!({ "cluster_name": name, "endpoints": [{ "lb_endpoints": [{ "endpoint": endpoint }] }] });
        self.clusters += &format!("    - {}\n", json!({ "name": name, "load_assignment": assignment }));
        self
    }
}
