//! The cache in real Redis: alone, with a password, over TLS, as a replica and as a cluster.

use std::fs;
use std::net::TcpListener;
use std::thread;

use redis::cmd;
use serde_json::json;
use tempfile::TempDir;

use crate::server::{Counting, Server, signal, spawn_with_id};
use crate::support::{Process, Reply, Request, Response};

/// It always listens on a socket in its folder, through which the cases look at it.
pub struct Redis {
    process: Process,
    folder: TempDir,
}

impl Redis {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_in(tempfile::tempdir().unwrap(), arguments).unwrap()
    }

    fn start_in(folder: TempDir, arguments: &[&str]) -> Result<Self, String> {
        let process = spawn_with_id("redis-server", |command| {
            let usual = ["--port", "0", "--bind", "127.0.0.1", "--save", "", "--unixsocket", "redis"];
            command.current_dir(&folder).args(usual).args(arguments)
        });
        process.wait_for(|log| log.to_lowercase().contains("ready to accept").then_some(()))?;
        Ok(Self { process, folder })
    }

    /// Each `PORT` among the arguments becomes a free one, and those are returned.
    fn on_ports(arguments: &[&str]) -> (Self, Vec<String>) {
        loop {
            let mut ports = Vec::new();
            let mut free = || {
                ports.push(TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string());
                ports[ports.len() - 1].clone()
            };
            let filled: Vec<_> = arguments.iter().map(|&it| if it == "PORT" { free() } else { it.into() }).collect();
            match Self::start_in(tempfile::tempdir().unwrap(), &Vec::from_iter(filled.iter().map(String::as_str))) {
                Ok(redis) => return (redis, ports),
                Err(log) => assert!(log.contains("already in use"), "{log}"),
            }
        }
    }

    pub fn url(&self) -> String {
        format!("redis+unix://{}/redis", self.folder.path().display())
    }

    fn run<T: redis::FromRedisValue>(&self, command: &mut redis::Cmd) -> T {
        command.query(&mut redis::Client::open(self.url()).unwrap().get_connection().unwrap()).unwrap()
    }
}

fn headers(response: &Response) -> Vec<(&str, &str)> {
    response.headers.iter().filter(|(name, _)| !["date", "age"].contains(name)).collect()
}

/// How often the origin is asked for a page that is requested twice.
fn fetches(server: &Server) -> usize {
    let origin = Counting::of_demo();
    assert_eq!([(); 2].map(|()| server.get(&origin.route("/")).status), [200; 2]);
    origin.count()
}

#[track_caller]
fn assert_fault(server: &Server, words: &str) {
    let health = server.health();
    assert!(health["redis"] == false && health["redis_error"].as_str().unwrap().contains(words), "{health}");
    assert_eq!((fetches(server), server.metric("redis_up")), (2, 0));
    server.wait_for_log(words);
    assert_eq!(server.log().matches(words).count(), 1, "{}", server.log());
}

fn assert_well(server: &Server) {
    let well = json!({"status": "ok", "playwright": false, "redis": true});
    server.process.wait_for(|_| (server.health() == well).then_some(())).unwrap();
    assert_eq!((fetches(server), server.metric("redis_up")), (1, 1));
}

#[test]
fn replicas_share_redis_and_an_unreadable_value_is_a_miss() {
    let origin = Counting::of_demo();
    let redis = Redis::start(&[]);
    let [first, second] = [(); 2].map(|()| Server::start(&[("REDIS_URL", &redis.url()), ("CACHE_TTL", "500")]));
    let (miss, hit) = (first.get(&origin.route("/")), second.get(&origin.route("/")));
    assert_eq!((headers(&hit), hit.markdown(), origin.count()), (headers(&miss), miss.markdown(), 1));

    let [key] = redis.run::<Vec<String>>(cmd("KEYS").arg("*")).try_into().unwrap();
    assert!(key.strip_prefix("mdproxy:").is_some_and(|hash| hash.len() == 64));
    assert!((400..=500).contains(&redis.run::<u32>(cmd("TTL").arg(&key))));
    let value: String = redis.run(cmd("GET").arg(&key));
    assert!(value.starts_with("markgate 2\n"));
    for (index, damaged) in
        [&value.replace("markgate 2", "markgate 3"), &value[..value.len() - 1], "{}"].into_iter().enumerate()
    {
        redis.run::<()>(cmd("SET").arg(&key).arg(damaged));
        assert_eq!((second.get(&origin.route("/")).markdown(), origin.count()), (miss.markdown(), index + 2));
    }
}

#[test]
fn a_stale_page_outlives_the_ttl_only_with_a_validator_and_goes_when_the_origin_disowns_it() {
    let redis = Redis::start(&[]);
    let server = Server::start(&[("REDIS_URL", &redis.url()), ("CACHE_TTL", "500")]);
    let lifetimes = || {
        let keys: Vec<String> = redis.run(cmd("KEYS").arg("*"));
        keys.iter().map(|key| redis.run::<u32>(cmd("TTL").arg(key)).div_ceil(100)).collect::<Vec<_>>()
    };
    let path = server.origin.serve(Reply::html(""));
    let page = || Reply::html("Kale").header("cache-control", "max-age=200");
    let answers = [
        (page(), vec![2]),
        (page().header("etag", "\"1\""), vec![41]),
        (page().status(503), vec![41]),
        (page().header("etag", "\"1\"").header("cache-control", "private"), vec![]),
        (page(), vec![2]),
        (page().status(404), vec![]),
    ];
    for (reply, hundreds) in answers {
        server.origin.serve_at(&path, reply);
        server.send(&Request::get(&server.route(&path)).header("cache-control", "no-cache"));
        assert_eq!(lifetimes(), hundreds);
    }
}

#[test]
fn a_wrong_or_missing_password_is_named() {
    let (_redis, ports) = Redis::on_ports(&["--port", "PORT", "--requirepass", "open/sesame"]);
    let start = |login: &str| Server::start(&[("REDIS_URL", &format!("redis://{login}127.0.0.1:{}", ports[0]))]);
    assert_well(&start(":open%2Fsesame@"));
    for login in [":hunter2@", ""] {
        let server = start(login);
        assert_fault(&server, "password");
        assert!(!server.log().contains("hunter2"));
    }
}

#[test]
fn tls_is_spoken_and_the_certificate_is_checked() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, text: String| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    };
    let [own, other] =
        ["127.0.0.1", "other.test"].map(|name| rcgen::generate_simple_self_signed([name.into()]).unwrap());
    let (certificate, key) = (save("own", own.cert.pem()), save("key", own.signing_key.serialize_pem()));
    let files = ["--tls-cert-file", &certificate, "--tls-key-file", &key];
    let (_redis, ports) = Redis::on_ports(&[&["--tls-port", "PORT", "--tls-auth-clients", "no"], &files[..]].concat());
    let url = format!("rediss://127.0.0.1:{}", ports[0]);
    assert_well(&Server::start(&[("REDIS_URL", &url), ("SSL_CERT_FILE", &certificate)]));
    assert_fault(
        &Server::start(&[("REDIS_URL", &url), ("SSL_CERT_FILE", &save("other", other.cert.pem()))]),
        "certificate",
    );
}

#[test]
fn a_read_only_replica_is_named_until_it_is_promoted() {
    let (_primary, ports) = Redis::on_ports(&["--port", "PORT"]);
    let replica = Redis::start(&["--replicaof", "127.0.0.1", &ports[0]]);
    let server = Server::start(&[("REDIS_URL", &replica.url())]);
    assert_fault(&server, "read-only replica");
    replica.run::<()>(cmd("REPLICAOF").arg("NO").arg("ONE"));
    assert_well(&server);
}

#[test]
fn a_cluster_of_three_holds_pages_on_every_node() {
    let nodes =
        [(); 3].map(|()| Redis::on_ports(&["--port", "PORT", "--cluster-port", "PORT", "--cluster-enabled", "yes"]));
    for (index, ((node, _), slots)) in nodes.iter().zip([[0, 5000], [5001, 11000], [11001, 16383]]).enumerate() {
        node.run::<()>(cmd("CLUSTER").arg("ADDSLOTSRANGE").arg(&slots));
        node.run::<()>(cmd("CLUSTER").arg("MEET").arg("127.0.0.1").arg(&nodes[(index + 1) % 3].1));
    }
    let is_joined = |node: &Redis| node.run::<String>(cmd("CLUSTER").arg("INFO")).contains("cluster_state:ok");
    nodes.iter().for_each(|(node, _)| node.process.wait_for(|_| is_joined(node).then_some(())).unwrap());

    let origin = Counting::of_demo();
    for (_, ports) in &nodes[..2] {
        let server = Server::start(&[("REDIS_URL", &format!("redis://127.0.0.1:{}", ports[0]))]);
        assert_well(&server);
        (0..50).for_each(|page| assert_eq!(server.get(&origin.route(&format!("/{page}"))).status, 200));
    }
    assert_eq!(origin.count(), 50);
    assert!(nodes.iter().all(|(node, _)| node.run::<usize>(&mut cmd("DBSIZE")) > 0));
}

#[test]
fn losing_redis_under_load_fails_no_request() {
    let origin = Counting::of_demo();
    let mut redis = Redis::start(&[]);
    let server = Server::start(&[("REDIS_URL", &redis.url())]);
    let wait_for_health =
        |is_up: bool| server.process.wait_for(|_| (server.health()["redis"] == is_up).then_some(())).unwrap();
    for fault in ["STOP", "KILL"] {
        wait_for_health(true);
        thread::scope(|scope| {
            for client in 0..4 {
                let (server, origin) = (&server, &origin);
                scope.spawn(move || {
                    (0..25).for_each(|turn| {
                        assert_eq!(server.get(&origin.route(&format!("/{client}/{}", turn % 5))).status, 200)
                    })
                });
            }
            signal(&redis.process, fault);
        });
        wait_for_health(false);
        if fault == "STOP" {
            signal(&redis.process, "CONT")
        } else {
            redis = Redis::start_in(redis.folder, &[]).unwrap()
        }
        wait_for_health(true);
        let (before, route) = (origin.count(), origin.route(&format!("/{fault}")));
        assert_eq!(([(); 2].map(|()| server.get(&route).status), origin.count()), ([200; 2], before + 1));
    }
}
