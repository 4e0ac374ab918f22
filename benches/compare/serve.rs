//! What a hit, a revalidation and a miss cost `markgate serve`, beside stock nginx that passes the HTML on.

use std::cell::Cell;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::envoy::cpu_time;
use crate::loopback::{self, Client};
use crate::rounds::{Pass, cost_ratio, median, race};

/// A server that stops when this is dropped.
struct Running(Child, SocketAddr);

impl Running {
    fn start(command: impl FnOnce(SocketAddr) -> Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let child = command(address).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let mut running = Self(child.expect("run `make bench`, which finds the servers"), address);
        while TcpStream::connect(address).is_err() {
            assert!(running.0.try_wait().unwrap().is_none(), "a server did not start");
            thread::sleep(Duration::from_millis(50));
        }
        running
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub fn compare(pages: &[Vec<u8>]) {
    let (origin, folder) = (loopback::origin(pages), tempfile::tempdir().unwrap());
    let redis = Running::start(|address| {
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &address.port().to_string()]);
        command
    });
    let serve = |redis_url: &str| {
        Running::start(|address| {
            let mut command = Command::new(env::var_os("MARKGATE").unwrap_or_else(|| "markgate".into()));
            command.args(["serve", "--enable-playwright", "false", "--bind-port", &address.port().to_string()]);
            command.args(["--upstream", &format!("http://{origin}"), "--redis-url", redis_url]);
            command
        })
    };
    // The misses get servers of their own, so that they evict nothing from the hits' memory.
    let (memory, missing, shared) = (serve(""), serve(""), serve(&format!("redis://{}", redis.1)));
    let nginx = Running::start(|address| {
        let paths =
            ["client_body", "proxy", "fastcgi", "scgi", "uwsgi"].map(|it| format!("{it}_temp_path {it};")).concat();
        let location = "proxy_pass http://origin; proxy_http_version 1.1; proxy_set_header Connection '';";
        let site = format!(
            "upstream origin {{ server {origin}; keepalive 4; }} server {{ listen {address}; location / {{ {location} }} }}"
        );
        let config =
            format!("daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {site} }}");
        fs::write(folder.path().join("nginx.conf"), config).unwrap();
        let mut command = Command::new("nginx");
        // Only root's nginx reads `user`. Its built-in default may name a group that this system lacks.
        command.args(["-c", "nginx.conf", "-e", "stderr", "-g", "user root;", "-p"]).arg(folder.path());
        command
    });

    let contenders = [
        ("miss", &missing, "new"),
        ("revalidation", &memory, loopback::ALWAYS_STALE),
        ("hit", &memory, ""),
        ("miss, Redis", &shared, "new"),
        ("revalidation, Redis", &shared, loopback::ALWAYS_STALE),
        ("hit, Redis", &shared, ""),
        ("nginx, the HTML", &nginx, ""),
    ];
    let turn = Cell::new(0);
    let passes = race(&contenders, &Vec::from_iter(0..pages.len()), 20, |&(_, server, query), indices| {
        turn.set(turn.get() + 1);
        let query = if query == "new" { turn.get().to_string() } else { query.into() };
        let spent = || cpu_time(&server.0) + cpu_time(&redis.0);
        let (mut client, before) = (Client::connect(server.1), spent());
        let time = |index| {
            let start = Instant::now();
            client.get(format!("{index}?{query}"), "text/markdown").unwrap();
            start.elapsed()
        };
        Pass { each_page: indices.iter().map(time).collect(), cost: spent().saturating_sub(before) }
    });
    println!(
        "\n{:<24}{:>22}{:>22}{:>16}",
        "markgate serve", "requests/CPU-second", "requests/s, 1 client", "CPU of a miss"
    );
    for (index, ((name, ..), own)) in contenders.iter().zip(&passes).enumerate() {
        let rate =
            |spent: fn(&Pass) -> Duration| median(own.iter().map(|it| pages.len() as f64 / spent(it).as_secs_f64()));
        let (per_core, alone) = (rate(|pass| pass.cost), rate(|pass| pass.each_page.iter().sum()));
        println!("  {name:<22}{per_core:>22.0}{alone:>22.0}{:>16.3}", cost_ratio(own, &passes[index / 3 % 2 * 3]));
    }
}
