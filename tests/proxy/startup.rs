//! Envoys of their own: a bad configuration, and the statistics.

use serde_json::json;

use crate::support::pages::{DEMO, reference_tokens};
use crate::support::{Envoy, Mode, Reply, Setup};

#[test]
fn a_bad_configuration_stops_envoy_and_names_the_key() {
    for (key, value, named) in [
        ("max_htm_bytes", json!(1), "max_htm_bytes"),
        ("sites", json!([{ "host": "a.test", "convert": { "bullet_char": "x" } }]), "bullet_char"),
    ] {
        let log = Envoy::start(Setup::new(Mode::Hold).key(key, value)).err().expect("Envoy started");
        // Envoy may quote the whole configuration, which proves nothing.
        assert!(log.lines().any(|line| line.contains("wasm log") && line.contains(named)), "{log}");
    }
}

#[test]
fn fetch_mode_passes_traffic_and_says_why() {
    let envoy = Envoy::start(Setup::new(Mode::Fetch)).unwrap();
    envoy.proxy.ask(Reply::html(DEMO)).assert_untouched(DEMO, None);
    envoy.proxy.wait_for_log("fetch mode is for nginx");
}

#[test]
fn metrics_reach_envoys_statistics() {
    let envoy = Envoy::start(Setup::new(Mode::Hold)).unwrap();
    let response = envoy.proxy.ask(Reply::html(DEMO));
    envoy.proxy.ask(Reply::new("application/json", "{}")).assert_untouched("{}", Some("not-html"));

    assert_eq!(envoy.stat("markgate.*extracted"), 1);
    assert_eq!(envoy.stat("markgate.*not.html"), 1);
    assert_eq!(envoy.stat("markgate.*bytes_in"), DEMO.len() as u64);
    assert_eq!(envoy.stat("markgate.*bytes_out"), response.body.len() as u64);
    assert_eq!(envoy.stat("markgate.*tokens_out").to_string(), reference_tokens(response.markdown()));
}
