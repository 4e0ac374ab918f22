//! Envoys of their own: a bad configuration, a module that traps, and the statistics.

use serde_json::json;

use crate::harness::{Envoy, Mode, Reply, Request, Setup};
use crate::pages::{DEMO, reference_tokens};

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

#[test]
fn a_trap_does_not_cost_browsers_their_traffic() {
    let module = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&module, module_that_traps()).unwrap();
    let envoy = Envoy::start(Setup::new(Mode::Hold).module(module.path())).unwrap();

    let request = Request::browser(&envoy.proxy.origin.serve(Reply::html(DEMO)));
    // Envoy fails the request that met the trap under every policy.
    envoy.proxy.try_send(&request);
    envoy.proxy.wait_for_log("proxy_on_request_headers failed");
    for _ in 0..3 {
        envoy.proxy.send(&request).assert_untouched(DEMO, None);
    }
}

/// The least that Envoy takes for a plugin, with a request callback that traps.
fn module_that_traps() -> Vec<u8> {
    const I32: u8 = 0x7F;
    const UNREACHABLE: u8 = 0x00;
    const END: u8 = 0x0B;
    fn sized(bytes: &[u8]) -> Vec<u8> {
        [&[u8::try_from(bytes.len()).unwrap()], bytes].concat()
    }
    let section = |id: u8, entries: &[&[u8]]| {
        let count = u8::try_from(entries.len()).unwrap();
        [vec![id], sized(&[vec![count], entries.concat()].concat())].concat()
    };
    let export = |name: &str, kind: u8, index: u8| [sized(name.as_bytes()), vec![kind, index]].concat();
    let traps = sized(&[0, UNREACHABLE, END]);

    let types = section(1, &[&[0x60, 0, 0], &[0x60, 1, I32, 1, I32], &[0x60, 3, I32, I32, I32, 1, I32]]);
    let functions = section(3, &[&[0], &[1], &[2]]);
    let memory = section(5, &[&[0, 1]]);
    let exports = [
        export("memory", 2, 0),
        export("proxy_abi_version_0_2_1", 0, 0),
        export("malloc", 0, 1),
        export("proxy_on_request_headers", 0, 2),
    ];
    let exports = section(7, &exports.each_ref().map(Vec::as_slice));
    [b"\0asm\x01\0\0\0".to_vec(), types, functions, memory, exports, section(10, &[&traps, &traps, &traps])].concat()
}
