//! Envoy with a whole configuration of its own: markgate among other filters and routes, and changed while it runs.

use std::sync::LazyLock;
use std::{fs, io};

use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::gateway::{CONNECTION_MANAGER, Gateway, filters, read, with_module};
use crate::support::pages::{DEMO, article, reference_tokens};
use crate::support::{Reply, Request};

static AMONG_FILTERS: LazyLock<Gateway> = LazyLock::new(|| {
    let mut bootstrap = read(include_str!("../../envoy/envoy.yaml"));
    let kind = |name: &str| format!("type.googleapis.com/envoy.extensions.{name}");
    let compressor = json!({
        "@type": kind("filters.http.compressor.v3.Compressor"),
        "response_direction_config": { "common_config": { "content_type": ["text/markdown"] } },
        "compressor_library": { "name": "gzip", "typed_config": { "@type": kind("compression.gzip.compressor.v3.Gzip") } },
    });
    let cache = json!({
        "@type": kind("filters.http.cache.v3.CacheConfig"),
        "typed_config": { "@type": kind("http.cache.simple_http_cache.v3.SimpleHttpCacheConfig") },
    });
    let filters = filters(&mut bootstrap);
    filters[0] = with_module(filters[0].take());
    filters.insert(1, json!({ "name": "cache", "typed_config": cache }));
    filters.insert(0, json!({ "name": "compressor", "typed_config": compressor }));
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

#[test]
fn compressed_markdown_keeps_its_token_count() {
    let gateway = &*AMONG_FILTERS;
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
    let path = AMONG_FILTERS.origin.serve(Reply::html(article(2_000_000)));
    for request in [Request::agent(&path), Request::agent(&path).http2()] {
        assert!(AMONG_FILTERS.send(request).markdown().ends_with("The last word.\n"));
    }
}

#[test]
fn one_cached_page_serves_browsers_and_agents_in_either_order() {
    let gateway = &*AMONG_FILTERS;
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
    let gateway = &*AMONG_FILTERS;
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
        let plugin = json!({ "enabled": false, "sites": sites });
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
    let download = Request::browser(&gateway.origin.serve(reply)).open(gateway.listener("markgate")).unwrap();

    publish(json!([on("a.test"), on("b.test")]));
    wait_for([true, true]).unwrap();
    publish(json!([{ "host": "a.test", "enabeld": false }]));
    gateway.wait_for_log("rejected");
    assert!(converts("a.test") && converts("b.test"));
    publish(json!([on("a.test")]));
    wait_for([true, false]).unwrap();
    resume.wait();
    assert!(download.carries(DEMO.as_bytes()));
}
