//! Envoy with a whole configuration of its own: markgate among other filters and routes, and changed while it runs.

use std::net::SocketAddr;
use std::sync::LazyLock;
use std::{fs, io};

use flate2::read::GzDecoder;
use serde_json::{Value, json};
use yaml_rust2::{Yaml, YamlLoader};

use crate::harness::{Origin, Process, Reply, Request, Response, envoy_binary, module_path};
use crate::pages::{DEMO, article, reference_tokens};

pub const CONNECTION_MANAGER: &str = "/static_resources/listeners/0/filter_chains/0/filters/0/typed_config";
pub const LISTENER: &str = "/static_resources/listeners/0";
const ENDPOINT: &str = "/static_resources/clusters/0/load_assignment/endpoints/0/lb_endpoints/0/endpoint";

static FILTER_ORDER: LazyLock<Gateway> = LazyLock::new(|| {
    let mut bootstrap = read(include_str!("../../envoy/filter-order.yaml"));
    filters(&mut bootstrap)[1] = with_module(filters(&mut bootstrap)[1].clone());
    let manager = bootstrap.pointer_mut(CONNECTION_MANAGER).unwrap();
    let routes = manager["route_config"]["virtual_hosts"][0]["routes"].as_array_mut().unwrap();
    for kind in ["exact", "contains"] {
        let accept = json!({ "name": "accept", "string_match": { kind: "text/markdown" } });
        let route = json!({
            "match": { "path": format!("/{kind}"), "headers": [accept] },
            "route": { "cluster": "origin" },
            "response_headers_to_add": [{ "header": { "key": "x-route", "value": "matched" } }],
        });
        routes.insert(0, route);
    }
    Gateway::start(bootstrap)
});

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
    address: SocketAddr,
    process: Process,
}

impl Gateway {
    pub fn start(mut bootstrap: Value) -> Self {
        let origin = Origin::start();
        let loopback = |port| json!({ "socket_address": { "address": "127.0.0.1", "port_value": port } });
        bootstrap.pointer_mut(LISTENER).unwrap()["address"] = loopback(0);
        bootstrap.pointer_mut(ENDPOINT).unwrap()["address"] = loopback(origin.address().port());
        bootstrap["admin"] = json!({ "address": loopback(0) });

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
        Self { origin, address: address.unwrap_or_else(|log| panic!("Envoy did not start:\n{log}")), process }
    }

    pub fn send(&self, request: Request) -> Response {
        request.open(self.address).and_then(|exchange| exchange.finish()).expect("the response was cut off")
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
fn a_large_page_passes_the_other_filters() {
    let path = FILTER_ORDER.origin.serve(Reply::html(article(2_000_000)));
    for request in [Request::agent(&path), Request::agent(&path).http2()] {
        assert!(FILTER_ORDER.send(request).markdown().ends_with("The last word.\n"));
    }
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

#[test]
fn a_route_that_matches_on_accept_sees_the_filters_value() {
    let gateway = &*FILTER_ORDER;
    for (path, route) in [("/exact", None), ("/contains", Some("matched"))] {
        gateway.origin.serve_at(path, Reply::html(DEMO));
        // The cache leaves a request with credentials to the router, which adds the route's header.
        let request = Request::agent(path).header("authorization", "Bearer a");
        assert_eq!(gateway.send(request.clone().method("POST")).header("x-route"), Some("matched"));
        let response = gateway.send(request);
        assert!(response.markdown().contains("Trawler"));
        assert_eq!(response.header("x-route"), route, "{path}");
    }
    assert_eq!(gateway.origin.last_request("/exact").headers.get("accept"), Some("text/markdown, text/html;q=0.9"));
}

#[test]
fn a_watched_file_rolls_hosts_out_and_back_without_a_restart() {
    let mut bootstrap = read(include_str!("../../envoy/envoy.yaml"));
    let folder = tempfile::tempdir().unwrap();
    let (draft, watched) = (folder.path().join("draft"), folder.path().join("markgate.json"));
    let mut resource = with_module(filters(&mut bootstrap)[0].clone());
    resource["@type"] = json!("type.googleapis.com/envoy.config.core.v3.TypedExtensionConfig");
    let source = json!({ "path_config_source": { "path": watched } });
    let discovery = json!({ "config_source": source, "type_urls": [resource["typed_config"]["@type"]] });
    filters(&mut bootstrap)[0] = json!({ "name": "markgate", "config_discovery": discovery });
    bootstrap["node"] = json!({ "id": "gateway", "cluster": "gateway" });
    let mut publish = |sites: Value| {
        let plugin = json!({ "mode": "hold", "enabled": false, "sites": sites });
        resource["typed_config"]["config"]["configuration"]["value"] = json!(plugin.to_string());
        fs::write(&draft, json!({ "resources": [resource] }).to_string()).unwrap();
        fs::rename(&draft, &watched).unwrap();
    };
    let on = |host| json!({ "host": host, "enabled": true });

    publish(json!([on("a.test")]));
    let gateway = Gateway::start(bootstrap);
    let path = gateway.origin.serve(Reply::html(DEMO));
    let converts = |host| {
        gateway.send(Request::browser(&path).host(host)).assert_untouched(DEMO, None);
        gateway.send(Request::agent(&path).host(host)).header("x-markdown-tokens").is_some()
    };
    let wait_for = |hosts| gateway.process.wait_for(|_| (["a.test", "b.test"].map(converts) == hosts).then_some(()));
    wait_for([true, false]).unwrap();
    let (reply, resume) = Reply::html(DEMO).stall_after(100);
    let download = Request::browser(&gateway.origin.serve(reply)).open(gateway.address).unwrap();

    publish(json!([on("a.test"), on("b.test")]));
    wait_for([true, true]).unwrap();
    publish(json!([{ "host": "a.test", "enabeld": false }]));
    gateway.process.wait_for(|log| log.contains("rejected").then_some(())).unwrap();
    assert!(converts("a.test") && converts("b.test"));
    publish(json!([on("a.test")]));
    wait_for([true, false]).unwrap();
    resume.wait();
    assert!(download.carries(DEMO.as_bytes()));
}
