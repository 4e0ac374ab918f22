//! One Envoy with one worker, and a listener for each filter. Linux only.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Filter {
    pub name: &'static str,
    /// The variable that names the module's file.
    pub module: &'static str,
    pub configuration: &'static str,
}

pub struct Envoy {
    process: Child,
    folder: TempDir,
    /// For each filter.
    pub addresses: Vec<SocketAddr>,
}

impl Envoy {
    pub fn start(filters: &[Filter], origin: SocketAddr) -> Self {
        let free: Vec<_> = filters.iter().map(|_| TcpListener::bind("127.0.0.1:0").unwrap()).collect();
        let addresses: Vec<_> = free.into_iter().map(|port| port.local_addr().unwrap()).collect();
        let listeners: Vec<_> = filters.iter().zip(&addresses).map(|(filter, &at)| listener(filter, at)).collect();
        let endpoints = json!([{"lb_endpoints": [{"endpoint": {"address": address(origin)}}]}]);
        let cluster = json!({"name": "origin", "load_assignment": {"cluster_name": "origin", "endpoints": endpoints}});
        let config = json!({"static_resources": {"listeners": listeners, "clusters": [cluster]}});

        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(env::var_os("ENVOY").unwrap_or_else(|| "envoy".into()));
        command.args(["--config-yaml", &config.to_string(), "--concurrency", "1", "--disable-hot-restart"]);
        command.stdout(Stdio::null()).stderr(fs::File::create(folder.path().join("log")).unwrap());
        let mut envoy = Self { process: command.spawn().expect("ENVOY names no program"), folder, addresses };
        while !envoy.log().contains("starting main dispatch loop") {
            assert!(envoy.process.try_wait().unwrap().is_none(), "Envoy did not start:\n{}", envoy.log());
            thread::sleep(Duration::from_millis(100));
        }
        envoy
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    pub fn cpu_time(&self) -> Duration {
        cpu_time(&self.process)
    }
}

/// The processor time of all its threads, the kernel's work for them included.
pub fn cpu_time(process: &Child) -> Duration {
    // The kernel adds a thread's time when it goes to sleep.
    thread::sleep(Duration::from_millis(2));
    let threads = fs::read_dir(format!("/proc/{}/task", process.id())).unwrap().flatten();
    let stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

impl Drop for Envoy {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn address(socket: SocketAddr) -> Value {
    json!({"socket_address": {"address": socket.ip(), "port_value": socket.port()}})
}

fn extension(kind: &str, mut config: Value) -> Value {
    config["@type"] = format!("type.googleapis.com/envoy.extensions.filters.{kind}").into();
    json!({"name": kind, "typed_config": config})
}

fn listener(filter: &Filter, at: SocketAddr) -> Value {
    let module = env::var(filter.module).unwrap_or_else(|_| panic!("{} is unset; run `make bench`", filter.module));
    let plugin = json!({
        "name": filter.name,
        "allow_on_headers_stop_iteration": true,
        "configuration": {"@type": "type.googleapis.com/google.protobuf.StringValue", "value": filter.configuration},
        "vm_config": {"runtime": "envoy.wasm.runtime.v8", "code": {"local": {"filename": module}}},
    });
    let routes = json!([{"match": {"prefix": "/"}, "route": {"cluster": "origin"}}]);
    let manager = json!({
        "stat_prefix": "bench",
        "route_config": {"virtual_hosts": [{"name": "site", "domains": ["*"], "routes": routes}]},
        "http_filters": [
            extension("http.wasm.v3.Wasm", json!({"config": plugin})),
            extension("http.router.v3.Router", json!({})),
        ],
    });
    json!({
        "address": address(at),
        "per_connection_buffer_limit_bytes": 16 << 20,
        "filter_chains": [{"filters": [extension("network.http_connection_manager.v3.HttpConnectionManager", manager)]}],
    })
}
