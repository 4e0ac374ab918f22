//! Envoy with a whole configuration that a case has built.

use std::collections::HashMap;
use std::fs;
use std::net::SocketAddr;

use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::support::{Origin, Process, Request, Response, envoy_binary, module_path};

pub const CONNECTION_MANAGER: &str = "/static_resources/listeners/0/filter_chains/0/filters/0/typed_config";
pub const LISTENER: &str = "/static_resources/listeners/0";
const ENDPOINT: &str = "/static_resources/clusters/0/load_assignment/endpoints/0/lb_endpoints/0/endpoint";

pub fn read(yaml: &str) -> Value {
    fn to_json(yaml: &Yaml) -> Value {
        match yaml {
            Yaml::Hash(map) => map.iter().map(|(key, value)| (key.as_str().unwrap(), to_json(value))).collect(),
            Yaml::Array(items) => items.iter().map(to_json).collect(),
            Yaml::String(text) => json!(text),
            Yaml::Integer(number) => json!(number),
            Yaml::Real(_) => json!(yaml.as_f64()),
            Yaml::Boolean(flag) => json!(flag),
            other => panic!("unexpected {other:?}"),
        }
    }
    to_json(&YamlLoader::load_from_str(yaml).unwrap()[0])
}

pub fn filters(bootstrap: &mut Value) -> &mut Vec<Value> {
    bootstrap.pointer_mut(CONNECTION_MANAGER).unwrap()["http_filters"].as_array_mut().unwrap()
}

pub fn with_module(mut filter: Value) -> Value {
    filter["typed_config"]["config"]["vm_config"]["code"] = json!({ "local": { "filename": module_path() } });
    filter
}

pub struct Gateway {
    pub origin: Origin,
    pub process: Process,
    listeners: HashMap<String, SocketAddr>,
}

impl Gateway {
    pub fn start(mut bootstrap: Value) -> Self {
        let origin = Origin::start();
        let loopback = |port| json!({ "socket_address": { "address": "127.0.0.1", "port_value": port } });
        for listener in bootstrap["static_resources"]["listeners"].as_array_mut().unwrap() {
            listener["address"] = loopback(0);
        }
        bootstrap.pointer_mut(ENDPOINT).unwrap()["address"] = loopback(origin.address().port());
        bootstrap["admin"] = json!({ "address": loopback(0) });

        let admin_file = tempfile::NamedTempFile::new().unwrap();
        let process = Process::spawn(envoy_binary(), |command| {
            command.args(["--concurrency", "1", "--disable-hot-restart", "--config-yaml"]);
            command.arg(bootstrap.to_string()).arg("--admin-address-path").arg(admin_file.path())
        });
        let listeners = process.wait_for(|log| {
            log.contains("starting workers").then_some(())?;
            let admin = fs::read_to_string(&admin_file).ok()?.trim().parse().ok()?;
            Request::get("/ready").open(admin)?.finish().filter(|ready| ready.status == 200)?;
            let page = Request::get("/listeners").open(admin)?.finish()?;
            let lines = page.text().lines().map(|line| line.split_once("::").unwrap());
            Some(lines.map(|(name, address)| (name.to_owned(), address.parse().unwrap())).collect())
        });
        Self { origin, listeners: listeners.unwrap_or_else(|log| panic!("Envoy did not start:\n{log}")), process }
    }

    pub fn listener(&self, name: &str) -> SocketAddr {
        self.listeners[name]
    }

    /// Sends a request to the shipped file's listener.
    pub fn send(&self, request: Request) -> Response {
        let exchange = request.open(self.listener("markgate"));
        exchange.and_then(|exchange| exchange.finish()).expect("the response was cut off")
    }

    pub fn wait_for_log(&self, text: &str) {
        self.process.wait_for(|log| log.contains(text).then_some(())).unwrap();
    }
}
