//! The manifests for Istio and Envoy Gateway, each as the Envoy configuration that it stands for.

use serde_json::{Value, json};

use crate::harness::{Reply, Request};
use crate::pages::{article, field, reference_tokens, split_front_matter};
use crate::rollout::{CONNECTION_MANAGER, Gateway, LISTENER, filters, read, with_module};

/// What a manifest makes of Envoy's wasm filter, and what it adds to each virtual host.
struct Translation {
    filter: Value,
    host: Value,
}

fn specs(manifest: &str) -> Vec<Value> {
    manifest.split("\n---\n").map(|resource| read(resource)["spec"].take()).collect()
}

fn translation(plugin: &Value, (policy, value): (&str, &Value)) -> Translation {
    let text = json!({ "@type": "type.googleapis.com/google.protobuf.StringValue", "value": plugin.to_string() });
    let config = json!({ "configuration": text, "vm_config": { "runtime": "envoy.wasm.runtime.v8" }, policy: value });
    let wasm = json!({ "@type": "type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm", "config": config });
    Translation { filter: json!({ "name": "markgate", "typed_config": wasm }), host: json!({}) }
}

fn istio_plugin(wasm: &Value) -> Translation {
    translation(&wasm["pluginConfig"], ("failure_policy", &wasm["failStrategy"]))
}

fn istio_filter(spec: &Value) -> Translation {
    let patches = spec["configPatches"].as_array().unwrap();
    let value = |kind: &str| patches.iter().find(|patch| patch["applyTo"] == kind).unwrap()["patch"]["value"].clone();
    assert_eq!(value("HTTP_FILTER")["name"], value("EXTENSION_CONFIG")["name"]);
    Translation { filter: value("EXTENSION_CONFIG"), host: value("VIRTUAL_HOST") }
}

fn envoy_gateway(specs: &[Value]) -> Translation {
    let wasm = &specs[0]["wasm"][0];
    let mut result = translation(&wasm["config"], ("fail_open", &wasm["failOpen"]));
    for patch in specs[1]["jsonPatches"].as_array().unwrap() {
        let is_listener = patch["type"].as_str().unwrap().ends_with(".Listener");
        let target = if is_listener { &mut result.filter } else { &mut result.host };
        let (parent, key) = patch["operation"]["path"].as_str().unwrap().rsplit_once('/').unwrap();
        target.pointer_mut(parent).unwrap()[key] = patch["operation"]["value"].clone();
    }
    result
}

/// One Envoy runs them all, since it compiles the module once. As in Envoy Gateway, a virtual host enables its filter.
/// The buffer and the window are Envoy Gateway's, which are smaller than Istio's.
#[test]
fn each_converts_one_host_over_both_protocols() {
    let extension = &specs(include_str!("../../envoy/istio-traffic-extension.yaml"))[0];
    let manifests = [
        ("stream", istio_plugin(&specs(include_str!("../../envoy/istio.yaml"))[0])),
        ("stream", istio_plugin(&extension["wasm"])),
        ("hold", istio_filter(&specs(include_str!("../../envoy/istio-hold.yaml"))[0])),
        ("stream", envoy_gateway(&specs(include_str!("../../envoy/envoy-gateway.yaml")))),
        ("hold", envoy_gateway(&specs(include_str!("../../envoy/envoy-gateway-hold.yaml")))),
    ];
    let mut bootstrap = read(include_str!("../../envoy/envoy.yaml"));
    assert_eq!(bootstrap.pointer(LISTENER).unwrap()["per_connection_buffer_limit_bytes"], 32 << 10);
    filters(&mut bootstrap).remove(0);
    let mut hosts = Vec::new();
    for (port, (_, Translation { filter, host })) in (1..).zip(&manifests) {
        let config = &filter["typed_config"]["config"];
        assert!(config["failure_policy"] == "FAIL_RELOAD" && config["fail_open"] != true, "{config}");
        let (name, mut filter, mut host) = (format!("manifest{port}"), with_module(filter.clone()), host.clone());
        (filter["name"], filter["disabled"], host["name"]) = (json!(name), json!(true), json!(name));
        host["domains"] = json!([format!("*:{port}")]);
        host["routes"] = json!([{ "match": { "prefix": "/" }, "route": { "cluster": "origin", "timeout": "0s" } }]);
        host["typed_per_filter_config"] =
            json!({ name: { "@type": "type.googleapis.com/envoy.config.route.v3.FilterConfig", "config": {} } });
        filters(&mut bootstrap).insert(0, filter);
        hosts.push(host);
    }
    let manager = bootstrap.pointer_mut(CONNECTION_MANAGER).unwrap();
    assert_eq!(manager["http2_protocol_options"]["initial_stream_window_size"], 64 << 10);
    manager["route_config"]["virtual_hosts"] = json!(hosts);
    let gateway = Gateway::start(bootstrap);

    let html = article(2_000_000);
    let [sized, chunked] = [Reply::html(&html), Reply::html(&html).chunked()].map(|reply| gateway.origin.serve(reply));
    for (port, (mode, _)) in (1..).zip(manifests) {
        let (docs, shop) = (format!("docs.example.com:{port}"), format!("shop.example.com:{port}"));
        let response = gateway.send(Request::agent(&sized).host(&docs).http2());
        let (markdown, body) = (response.markdown(), split_front_matter(response.markdown()).1);
        assert!(body.len() > 1 << 20 && body.ends_with("The last word.\n"));
        match mode {
            "hold" => assert_eq!(response.header("x-markdown-tokens"), Some(&*reference_tokens(markdown))),
            _ => assert_eq!(field(markdown, "tokens"), Some(&*reference_tokens(body))),
        }
        assert!(gateway.send(Request::agent(&chunked).host(&docs)).markdown().ends_with(body));
        gateway.send(Request::browser(&sized).host(&docs)).assert_untouched(&html, None);
        gateway.send(Request::agent(&sized).host(&shop)).assert_untouched(&html, Some("disabled"));
    }
}
