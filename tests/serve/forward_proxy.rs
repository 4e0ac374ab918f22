//! `FETCH_PROXY`, with a forward proxy on loopback that asks for a password.

use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::server::{Counting, Server, assert_error};
use crate::support::pages::single_page_app;
use crate::support::{Reply, read_head};

/// The first line of each request that had the password.
type Requests = Arc<Mutex<Vec<String>>>;

/// Starts a server behind a proxy, which leads to the server's own origin whatever it is asked for.
fn start(variables: &[(&str, &str)]) -> (Server, Requests) {
    let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Requests::default());
    let url = format!("http://agent:open%20sesame@{}", listener.local_addr().unwrap());
    let server = Server::start(&[variables, &[("FETCH_PROXY", &url)]].concat());
    let (origin, seen) = (server.origin.address(), Arc::clone(&requests));
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let seen = Arc::clone(&seen);
            thread::spawn(move || forward(client, origin, &seen));
        }
    });
    (server, requests)
}

fn forward(mut client: TcpStream, origin: SocketAddr, seen: &Requests) -> io::Result<()> {
    let (line, headers) = read_head(&mut BufReader::new(&client))?;
    if headers.get("proxy-authorization") != Some("Basic YWdlbnQ6b3BlbiBzZXNhbWU=") {
        return client.write_all(b"HTTP/1.1 407 Who\r\ncontent-length: 0\r\n\r\n");
    }
    seen.lock().unwrap().push(line.trim_end_matches(" HTTP/1.1").to_owned());
    let mut server = TcpStream::connect(origin)?;
    match line.splitn(4, '/').nth(3) {
        Some(rest) => write!(server, "GET /{rest}\r\n\r\n")?,
        None => {
            client.write_all(b"HTTP/1.1 200 Open\r\n\r\n")?;
            let (line, _) = read_head(&mut BufReader::new(&client))?;
            write!(server, "{line}\r\n\r\n")?;
        }
    }
    io::copy(&mut server, &mut client).map(drop)
}

#[test]
fn fetches_go_through_the_proxy_once_the_policy_allows_them() {
    let ((server, requests), private) = (start(&[("ALLOW_HOSTS", "localhost")]), Counting::start("127.0.0.1", |_| {}));
    let site = format!("localhost:{}", server.origin.address().port());
    server.origin.serve_at("/page", Reply::html("<p>Kale"));
    server.origin.serve_at("/away", Reply::html("").status(302).header("location", &private.route("/")[1..]));
    assert_eq!(server.get(&format!("/http://{site}/page")).content(), "Kale\n");
    assert_error(&server.get(&format!("/http://{site}/away")), 403, "not allowed");
    let expected = [format!("GET http://{site}/page"), format!("GET http://{site}/away")];
    assert_eq!(*requests.lock().unwrap(), expected);

    let (server, requests) = start(&[("ALLOW_HOSTS", "")]);
    assert_error(&server.get(&format!("/http://localhost:{}/", private.address.port())), 403, "not allowed");
    assert_eq!((requests.lock().unwrap().len(), private.count()), (0, 0));
}

#[test]
fn the_browser_goes_through_the_proxy_too() {
    let variables = [("ALLOW_HOSTS", "localhost"), ("ENABLE_PLAYWRIGHT", "true"), ("PLAYWRIGHT_TIMEOUT", "90")];
    let (server, requests) = start(&variables);
    let (private, site) = (server.origin.address(), format!("localhost:{}", server.origin.address().port()));
    server.origin.serve_at("/data", Reply::new("text/plain", "Kale"));
    server.origin.serve_at("/socket", Reply::new("text/plain", ""));
    let script = format!(
        "await fetch('http://{private}/private').catch(() => 0);\
         await new Promise(done => new WebSocket('ws://{site}/socket').onerror = done);\
         note = await (await fetch('/data')).text()"
    );
    server.origin.serve_at("/app", Reply::html(single_page_app(&script)));
    assert!(server.get(&format!("/http://{site}/app")).markdown().ends_with("Kale\n"), "{}", server.log());
    let mut seen = requests.lock().unwrap().clone();
    seen.retain(|line| !line.ends_with("favicon.ico"));
    let get = |path| format!("GET http://{site}/{path}");
    assert_eq!(seen, [get("app"), get("app"), format!("CONNECT {site}"), get("data")]);
    assert_eq!(server.origin.times_asked("/socket"), 1);
}

#[test]
fn a_bad_proxy_stops_the_start_without_showing_its_password() {
    let log = Server::try_start(&[("FETCH_PROXY", "ftp://agent:hunter2@127.0.0.1")]).err().unwrap();
    assert!(log.contains("FETCH_PROXY: not like") && !log.contains("hunter2"), "{log}");
}
