//! The other files in `envoy/`: markgate among other filters, and the manifests for Istio and Envoy Gateway.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::{fs, io};

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::harness::{Origin, Process, Reply, Request, Response, envoy_binary, module_path};
use crate::pages::{DEMO, article, field, reference_tokens, split_front_matter};

const CONNECTION_MANAGER: &str = "/static_resources/listeners/0/filter_chains/0/filters/0/typed_config";
const LISTENER: &str = "/static_resources/listeners/0";
const ENDPOINT: &str = "/static_resources/clusters/0/load_assignment/endpoints/0/lb_endpoints/0/endpoint";

static FILTER_ORDER: LazyLock<Gateway> =
    LazyLock::new(|| Gateway::start(read(include_str!("../../envoy/filter-order.yaml"))));

fn read(yaml: &str) -> Value {
    fn to_json(yaml: &Yaml) -> Value {
        match yaml {
            Yaml::Hash(map) => map.iter().map(|(key, value)| (key.as_str().unwrap(), to_json(value))).collect(),
            Yaml::Array(items) => items.iter().map(to_json).collect(),
            Yaml::String(text) => json!(text),
            Yaml::Integer(number) => json!(number),
            Yaml::Boolean(flag) => json!(flag),
            other => panic!("unexpected {other:?}"),
        }
    }
    to_json(&YamlLoader::load_from_str(yaml).unwrap()[0])
}

fn plugin(bootstrap: &mut Value) -> &mut Value {
    let filters = bootstrap.pointer_mut(CONNECTION_MANAGER).unwrap()["http_filters"].as_array_mut().unwrap();
    &mut filters.iter_mut().find(|filter| filter["name"] == "markgate").unwrap()["typed_config"]["config"]
}

/// Envoy with a whole configuration of its own.
struct Gateway {
    origin: Origin,
    address: SocketAddr,
    _process: Process,
}

impl Gateway {
    fn start(mut bootstrap: Value) -> Self {
        let origin = Origin::start();
        let loopback = |port| json!({ "socket_address": { "address": "127.0.0.1", "port_value": port } });
        bootstrap.pointer_mut(LISTENER).unwrap()["address"] = loopback(0);
        bootstrap.pointer_mut(ENDPOINT).unwrap()["address"] = loopback(origin.address().port());
        bootstrap["admin"] = json!({ "address": loopback(0) });
        plugin(&mut bootstrap)["vm_config"]["code"]["local"]["filename"] = json!(module_path());

        let admin_file = tempfile::NamedTempFile::new().unwrap();
        let process = Process::spawn(envoy_binary(), |command| {
            command.args(["--concurrency", "1", "--disable-hot-restart", "--config-yaml"]);
            command.arg(bootstrap.to_string()).arg("--admin-address-path").arg(admin_file.path())
        });
        let address = process.wait_for(|log| {
            log.contains("starting workers").then_some(())?;
            let admin = fs::read_to_string(&admin_file).ok()?.trim().parse().ok()?;
            let listeners = Request::get("/listeners").open(admin)?.finish()?;
            listeners.text().trim().strip_prefix("markgate::")?.parse().ok()
        });
        Self { origin, address: address.unwrap_or_else(|log| panic!("Envoy did not start:\n{log}")), _process: process }
    }

    fn send(&self, request: Request) -> Response {
        request.open(self.address).and_then(|exchange| exchange.finish()).expect("the response was cut off")
    }
}

#[test]
fn authorization_and_routes_see_the_real_path() {
    let gateway = &*FILTER_ORDER;
    for path in ["/staff", "/drafts", "/public"] {
        gateway.origin.serve_at(path, Reply::html(DEMO));
    }
    assert!(gateway.send(Request::get("/public.md")).markdown().contains("\n# "));
    for target in ["/staff", "/staff.md", "/staff.md?a=b", "//staff.md", "/a/../staff.md", "/drafts", "/drafts.md"] {
        assert_eq!(gateway.send(Request::agent(target)).status, 403, "{target}");
    }
}

#[test]
fn compressed_markdown_keeps_its_token_count() {
    let gateway = &*FILTER_ORDER;
    let path = gateway.origin.serve(Reply::html(article(50_000)).header("etag", "\"v1\""));
    let request = Request::agent(&path).header("accept-encoding", "gzip");
    let response = gateway.send(request.clone());

    assert_eq!(response.header("content-encoding"), Some("gzip"));
    let markdown = io::read_to_string(GzDecoder::new(&response.body[..])).unwrap();
    assert_eq!(markdown, gateway.send(Request::agent(&path)).markdown());
    assert_eq!(response.header("x-markdown-tokens"), Some(&*reference_tokens(&markdown)));
    assert_eq!(response.headers.list("vary"), ["accept", "accept-encoding", "x-token-budget"]);
    assert_eq!(gateway.send(request.header("if-none-match", response.header("etag").unwrap())).status, 304);
}

#[test]
fn one_cached_page_serves_browsers_and_agents_in_either_order() {
    let gateway = &*FILTER_ORDER;
    // Envoy takes a response's age from its Date, so this one is always fresh.
    let page =
        Reply::html(DEMO).header("cache-control", "max-age=3600").header("date", "Fri, 01 Jan 2100 00:00:00 GMT");
    for first in [Request::browser, Request::agent] {
        let path = gateway.origin.serve(page.clone());
        gateway.send(first(&path));
        gateway.origin.serve_at(&path, Reply::html("").status(500));

        let response = gateway.send(Request::agent(&path));
        assert_eq!(response.header("x-markdown-tokens"), Some(&*reference_tokens(response.markdown())));
        gateway.send(Request::browser(&path)).assert_untouched(DEMO, None);
    }
}

/// Runs a manifest's configuration as its product would: without hold mode's flag, and under its buffer limit.
fn converts_one_host(configuration: &Value, buffer_limit: usize) {
    let mut bootstrap = read(include_str!("../../envoy/envoy.yaml"));
    bootstrap.pointer_mut(LISTENER).unwrap()["per_connection_buffer_limit_bytes"] = json!(buffer_limit);
    plugin(&mut bootstrap)["allow_on_headers_stop_iteration"] = json!(false);
    plugin(&mut bootstrap)["configuration"]["value"] = json!(configuration.to_string());
    let gateway = Gateway::start(bootstrap);

    let html = article(3_000_000);
    for reply in [Reply::html(&html), Reply::html(&html).chunked()] {
        let path = gateway.origin.serve(reply);
        let response = gateway.send(Request::agent(&path).host("docs.example.com"));
        let body = split_front_matter(response.markdown()).1;
        assert!(body.len() > buffer_limit && body.ends_with("The last word.\n"));
        assert_eq!(field(response.markdown(), "tokens"), Some(&*reference_tokens(body)));

        gateway.send(Request::browser(&path).host("docs.example.com")).assert_untouched(&html, None);
        gateway.send(Request::agent(&path).host("shop.example.com")).assert_untouched(&html, Some("disabled"));
    }
}

#[test]
fn the_istio_manifest_converts_one_host() {
    let spec = &read(include_str!("../../envoy/istio.yaml"))["spec"];
    assert_eq!(spec["failStrategy"], "FAIL_OPEN");
    converts_one_host(&spec["pluginConfig"], 1 << 20);
}

#[test]
fn the_envoy_gateway_manifest_converts_one_host() {
    let wasm = &read(include_str!("../../envoy/envoy-gateway.yaml"))["spec"]["wasm"][0];
    assert_eq!(wasm["failOpen"], true);
    converts_one_host(&wasm["config"], 32 << 10);
}
