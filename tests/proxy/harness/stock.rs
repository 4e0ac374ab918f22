//! `markgate serve` in header mode, alone or behind stock nginx with the shipped file.

use std::sync::LazyLock;

use tempfile::NamedTempFile;

use super::{Mode, Nginx, Origin, Process, Proxy};

pub fn serve() -> &'static Proxy {
    static PROXY: LazyLock<Proxy> = LazyLock::new(start);
    &PROXY
}

pub fn stock_nginx() -> &'static Proxy {
    static PROXY: LazyLock<(Proxy, Nginx)> = LazyLock::new(|| {
        let server = start();
        let shipped = include_str!("../../../nginx/stock.conf")
            .replace("127.0.0.1:3000", &server.origin.address().to_string())
            .replace("127.0.0.1:8090", &server.address.to_string());
        let nginx = Nginx::start(|address| shipped.replace("127.0.0.1:8080", &address.to_string())).unwrap();
        (Proxy { address: nginx.address, ..server }, nginx)
    });
    &PROXY.0
}

/// Its headers are those of hold mode.
fn start() -> Proxy {
    let (origin, config) = (Origin::start(), NamedTempFile::new().unwrap());
    std::fs::write(&config, format!(r#"{{"sites": {}}}"#, include_str!("../sites.json"))).unwrap();
    let process = Process::spawn(env!("CARGO_BIN_EXE_markgate"), |command| {
        command.arg("serve").envs([("BIND_PORT", "0"), ("ENABLE_PLAYWRIGHT", "false"), ("REDIS_URL", "")]);
        command.env("UPSTREAM", format!("http://{}", origin.address())).env("MARKGATE_CONFIG", config.path())
    });
    let address = process.wait_for(|log| log.split_once("listening on http://")?.1.lines().next()?.parse().ok());
    Proxy { mode: Mode::Hold, is_nginx: false, origin, address: address.unwrap(), process }
}
