//! What clients get when the module traps. The modules here trap on any request that has a body.

use std::io::{Read, Write};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::pages::{DEMO, article};
use crate::support::{Envoy, Mode, Reply, Request, Setup, module_path};

fn start(setup: Setup, module: &[u8]) -> Envoy {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, module).unwrap();
    Envoy::start(setup.module(file.path())).unwrap()
}

fn trap(envoy: &Envoy) {
    let path = envoy.proxy.origin.serve(Reply::html(DEMO).stall_for_good_after(0));
    let request = Request::get(&path).method("POST").header("content-length", "1").header("connection", "close");
    let mut socket = request.send_only(envoy.proxy.address());
    socket.write_all(b"x").unwrap();
    // Envoy answers 503 or closes the connection, by how far the response has come.
    let _ = socket.read(&mut [0]);
    let _ = socket.read_to_end(&mut Vec::new());
}

/// Traps the module, and returns how many of a browser's requests fail before one succeeds.
fn refusals_after_a_trap(envoy: &Envoy) -> usize {
    let request = Request::browser(&envoy.proxy.origin.serve(Reply::html(DEMO)));
    trap(envoy);
    let start = Instant::now();
    let is_refused = |_: &usize| envoy.proxy.send(&request).status == 503;
    let refusals = (0..1000).take_while(is_refused).inspect(|_| thread::sleep(Duration::from_millis(10))).count();
    println!("{refusals} refusals, and a page after {:?}", start.elapsed());
    envoy.proxy.send(&request).assert_untouched(DEMO, None);
    refusals
}

#[test]
fn conversion_resumes_after_each_trap_and_nothing_in_flight_is_mislabelled() {
    // Stream mode is the one whose headers promise Markdown before there is any.
    let envoy = start(Setup::new(Mode::Stream), &markgate_that_traps());
    let proxy = &envoy.proxy;
    let html = article(20_000);
    let in_flight = [Request::agent, Request::browser].map(|client| {
        let (reply, resume) = Reply::html(&html).chunked().stall_after(1000);
        (proxy.open(&client(&proxy.origin.serve(reply))), resume)
    });
    for _ in 0..10 {
        assert_eq!(refusals_after_a_trap(&envoy), 0);
        assert!(proxy.ask(Reply::html(&html)).markdown().ends_with("The last word.\n"));
    }
    assert_eq!(envoy.stat("^wasm.markgate.vm_reload_success"), 10);
    for (exchange, resume) in in_flight {
        resume.wait();
        assert!(exchange.finish().is_none());
    }
}

#[test]
fn envoys_default_back_off_refuses_browsers() {
    let setup = Setup::new(Mode::Hold).edit("reload_config: { backoff: { base_interval: 0.002s } }", "");
    let envoy = start(setup, &module_that_traps());
    // The back-off counts from the last load, so it is a trap soon after another that meets it.
    assert!((0..3).any(|_| refusals_after_a_trap(&envoy) > 0));
    assert!(envoy.stat("^wasm.markgate.vm_reload_backoff") > 0);
}

/// The built module with two exports swapped. The SDK panics when it gets a TCP callback for an HTTP request.
fn markgate_that_traps() -> Vec<u8> {
    let mut module = fs::read(module_path()).unwrap();
    let mut names = ["proxy_on_request_body", "proxy_on_upstream_data"].map(|name| {
        let name = [&[u8::try_from(name.len()).unwrap()], name.as_bytes()].concat();
        (module.windows(name.len()).position(|bytes| bytes == name).unwrap(), name)
    });
    names.sort();
    let [(early, first), (late, second)] = names;
    module.splice(late..late + second.len(), first.clone());
    module.splice(early..early + first.len(), second);
    module
}

/// The least that Envoy takes for a plugin, with a callback for request bodies that traps.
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
        export("proxy_on_request_body", 0, 2),
    ];
    let exports = section(7, &exports.each_ref().map(Vec::as_slice));
    [b"\0asm\x01\0\0\0".to_vec(), types, functions, memory, exports, section(10, &[&traps, &traps, &traps])].concat()
}
