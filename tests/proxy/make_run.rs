//! The script behind `make run`.

use std::net::{SocketAddr, TcpListener, TcpStream};

use crate::harness::{Origin, Process, Reply, Request, envoy_binary, module_path};
use crate::pages::article;

fn run(port: u16, upstream: &str) -> Process {
    Process::spawn("scripts/run.sh", |command| {
        command.env("ENVOY", envoy_binary()).env("MARKGATE_WASM", module_path());
        command.env("PORT", port.to_string()).env("UPSTREAM", upstream)
    })
}

/// Starts the script, fetches the address in its `curl` line, and stops it as Ctrl-C would.
fn first_markdown(upstream: &str) -> (SocketAddr, String) {
    // An address of this machine whose port was free a moment ago.
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut process = run(address.port(), upstream);
    let curl = format!("curl -i -H 'Accept: text/markdown' http://{address}/\n");
    process.wait_for(|output| output.contains(&curl).then_some(())).unwrap();
    std::fs::remove_file(format!("dist/envoy-{}.yaml", address.port())).unwrap();

    let response = Request::agent("/").host(&address.to_string()).open(address).unwrap().finish().unwrap();
    assert!(response.header("x-markdown-tokens").is_some());
    assert!(process.interrupt().success());
    assert!(TcpStream::connect(address).is_err());
    (address, response.markdown().to_owned())
}

#[test]
fn fronts_the_demo_site() {
    let (address, markdown) = first_markdown("");
    let link = format!("[error code](http://{address}/errors)");
    for kept in ["# Quick start\n", "```sh\ncurl https://", "| Trawler |", &link] {
        assert!(markdown.contains(kept), "{kept} is not in:\n{markdown}");
    }
    for dropped in ["cookies", "Back to top", "[Plans]"] {
        assert!(!markdown.contains(dropped), "{dropped} is in:\n{markdown}");
    }
}

#[test]
fn fronts_another_site() {
    let origin = Origin::start();
    origin.serve_at("/", Reply::html(article(1000)));
    let (address, markdown) = first_markdown(&format!("http://localhost:{}/", origin.address().port()));
    assert!(markdown.ends_with("The last word.\n"));
    assert_eq!(origin.last_request("/").headers.get("host"), Some(&*address.to_string()));
}

#[test]
fn refuses_a_taken_port_or_a_bad_upstream() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let refusal = |upstream: &str| run(port, upstream).wait_for(|_| None::<()>).unwrap_err();
    assert_eq!(refusal(""), format!("markgate: port {port} is in use; choose another with PORT=\n"));
    assert!(refusal("127.0.0.1:3000").contains("is not of the form http[s]://host[:port]"));
    assert!(refusal(&format!("http://localhost:{port}")).contains("UPSTREAM and PORT are both"));
}
