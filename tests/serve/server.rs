//! The server under test, and an origin for what the scripted one cannot do.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Origin, Process, Reply, Request, Response};

pub struct Server {
    pub address: SocketAddr,
    pub origin: Origin,
    pub process: Process,
    /// Its `TMPDIR`.
    pub scratch: TempDir,
}

impl Server {
    /// Unless `variables` say otherwise, it has no browser and may reach 127.0.0.1. `{origin}` in a value is the origin's URL.
    pub fn start(variables: &[(&str, &str)]) -> Self {
        Self::try_start(variables).unwrap()
    }

    pub fn try_start(variables: &[(&str, &str)]) -> Result<Self, String> {
        let (origin, scratch) = (Origin::start(), tempfile::tempdir().unwrap());
        let defaults = [
            ("BIND_PORT", "0"),
            ("METRICS_PORT", "0"),
            ("ALLOW_HOSTS", "127.0.0.1"),
            ("ENABLE_PLAYWRIGHT", "false"),
            ("REDIS_URL", ""),
        ];
        let url = format!("http://{}", origin.address());
        let process = spawn_with_id(env!("CARGO_BIN_EXE_markgate"), |command| {
            let values = variables.iter().map(|(name, value)| (name, value.replace("{origin}", &url)));
            command.arg("serve").env("TMPDIR", scratch.path()).envs(defaults).envs(values)
        });
        let address = process.wait_for(|log| log.split_once("listening on http://")?.1.lines().next()?.parse().ok())?;
        Ok(Self { address, origin, process, scratch })
    }

    pub fn send(&self, request: &Request) -> Response {
        request.open(self.address).expect("no response").finish().expect("the response was cut off")
    }

    pub fn get(&self, target: &str) -> Response {
        self.send(&Request::get(target))
    }

    /// The server's route for a path of the origin.
    pub fn route(&self, path: &str) -> String {
        format!("/http://{}{path}", self.origin.address())
    }

    pub fn ask(&self, reply: Reply) -> Response {
        self.get(&self.route(&self.origin.serve(reply)))
    }

    /// The status and the JSON of `POST /convert`.
    pub fn post(&self, body: &str) -> (u16, Value) {
        let (mut socket, mut response) = (TcpStream::connect(self.address).unwrap(), String::new());
        write!(
            socket,
            "POST /convert HTTP/1.1\r\nhost: a\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        socket.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap())
    }

    pub fn health(&self) -> Value {
        serde_json::from_slice(&self.get("/health").body).unwrap()
    }

    /// What Prometheus would read.
    pub fn metrics(&self) -> String {
        let address =
            self.log().split_once("metrics at http://").unwrap().1.split('/').next().unwrap().parse().unwrap();
        Request::get("/metrics").open(address).unwrap().finish().unwrap().text().to_owned()
    }

    /// The value of a series, named without `markgate_`. The total needs no braces.
    pub fn metric(&self, series: &str) -> usize {
        let metrics = self.metrics();
        let mut rows = metrics.lines().filter_map(|line| line.strip_prefix("markgate_")?.rsplit_once(' '));
        let row = rows.find(|(name, _)| name.trim_end_matches("{}") == series);
        row.unwrap_or_else(|| panic!("no {series} in:\n{metrics}")).1.parse().unwrap()
    }

    pub fn wait_for_metric(&self, series: &str, value: usize) {
        self.process.wait_for(|_| (self.metric(series) == value).then_some(())).unwrap();
    }

    pub fn wait_for_log(&self, text: &str) {
        self.process.wait_for(|log| log.contains(text).then_some(())).unwrap();
    }

    pub fn log(&self) -> String {
        self.process.output()
    }
}

/// Starts a process that `signal` can reach.
pub fn spawn_with_id(program: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Process {
    Process::spawn("sh", |command| prepare(command.args(["-c", r#"echo "$$"; exec "$@""#, "sh", program])))
}

pub fn signal(process: &Process, name: &str) {
    let id = process.wait_for(|log| log.lines().next().map(str::to_owned)).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success());
}

#[track_caller]
pub fn assert_error(response: &Response, status: u16, words: &str) {
    let body: Value = serde_json::from_slice(&response.body).unwrap_or_else(|_| panic!("{}", response.text()));
    assert_eq!((response.status, response.header("content-type")), (status, Some("application/json")), "{body}");
    assert!(body["error"].as_str().unwrap().contains(words), "{body}");
}

/// An origin that counts its connections, and lets `write` send the HTML of each response.
pub struct Counting {
    pub address: SocketAddr,
    count: Arc<AtomicUsize>,
}

impl Counting {
    pub fn start(host: &str, write: impl Fn(&mut TcpStream) + Send + Sync + 'static) -> Self {
        let (listener, write) = (TcpListener::bind((host, 0)).unwrap(), Arc::new(write));
        let origin = Self { address: listener.local_addr().unwrap(), count: Arc::default() };
        let count = Arc::clone(&origin.count);
        thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                count.fetch_add(1, Ordering::SeqCst);
                let write = Arc::clone(&write);
                thread::spawn(move || {
                    BufReader::new(&socket).lines().map_while(Result::ok).find(String::is_empty);
                    let _ =
                        socket.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\nconnection: close\r\n\r\n");
                    write(&mut socket);
                });
            }
        });
        origin
    }

    pub fn of_demo() -> Self {
        Self::start("127.0.0.1", |socket| drop(socket.write_all(crate::support::pages::DEMO.as_bytes())))
    }

    pub fn count(&self) -> usize {
        self.count.load(Ordering::SeqCst)
    }

    pub fn route(&self, path: &str) -> String {
        format!("/http://{}{path}", self.address)
    }
}
