//! The cache, in memory and in real Redis.

use std::io::Write;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use crate::harness::{Process, Reply, Response};
use crate::pages::{DEMO, reference_tokens};
use crate::server::{Counting, Server, signal, spawn_with_id};

struct Redis {
    process: Process,
    socket: PathBuf,
}

impl Redis {
    fn start(socket: PathBuf) -> Self {
        let process = spawn_with_id("redis-server", |command| {
            command.args(["--port", "0", "--save", "", "--unixsocket"]).arg(&socket)
        });
        process.wait_for(|log| log.to_lowercase().contains("ready to accept").then_some(())).unwrap();
        Self { process, socket }
    }

    fn url(&self) -> String {
        format!("redis+unix://{}", self.socket.display())
    }

    fn run<T: redis::FromRedisValue>(&self, command: &mut redis::Cmd) -> T {
        command.query(&mut redis::Client::open(self.url()).unwrap().get_connection().unwrap()).unwrap()
    }
}

fn demo_origin() -> Counting {
    Counting::start("127.0.0.1", |socket| drop(socket.write_all(DEMO.as_bytes())))
}

fn headers(response: &Response) -> Vec<(&str, &str)> {
    response.headers.iter().filter(|(name, _)| *name != "date").collect()
}

#[test]
fn what_is_cached_and_what_is_not() {
    let server = Server::start(&[]);
    let is_cached = |first: Reply, route: &dyn Fn(&str) -> String| {
        let path = server.origin.serve(first);
        assert_eq!(server.get(&route(&path)).content(), "Old\n");
        server.origin.serve_at(&path, Reply::html("New"));
        server.get(&route(&path)).content() == "Old\n"
    };
    let (old, plain) = (|| Reply::html("Old"), |path: &str| server.route(path));
    assert!(is_cached(old(), &plain));
    assert!(!is_cached(old().header("cache-control", "max-age=9, Private"), &plain));
    assert!(!is_cached(old().header("cache-control", "no-store"), &plain));
    assert!(!is_cached(old(), &|path| plain(path).replace("//", "//user:secret@")));
    assert!(!is_cached(old(), &|path| plain(path) + "?a=1&nocache=true"));
    assert_eq!(server.origin.last_request("/pages/4").target, "/pages/4?a=1");
    assert_eq!(server.get(&plain("/pages/0?other")).content(), "New\n");

    let (off, origin) = (Server::start(&[("CACHE_TTL", "0")]), demo_origin());
    assert_eq!(([(); 2].map(|()| off.get(&origin.route("/")).status), origin.count()), ([200; 2], 2));
}

#[test]
fn concurrent_misses_make_one_fetch() {
    let server = Server::start(&[]);
    let origin = Counting::start("127.0.0.1", |socket| {
        thread::sleep(Duration::from_millis(300));
        socket.write_all(DEMO.as_bytes()).unwrap();
    });
    thread::scope(|scope| {
        (0..100)
            .for_each(|_| drop(scope.spawn(|| assert!(server.get(&origin.route("/")).markdown().contains("Trawler")))))
    });
    assert_eq!(origin.count(), 1);
}

#[test]
fn replicas_share_redis_and_an_unreadable_value_is_a_miss() {
    let (folder, origin) = (tempfile::tempdir().unwrap(), demo_origin());
    let redis = Redis::start(folder.path().join("redis"));
    let [first, second] = [(); 2].map(|()| Server::start(&[("REDIS_URL", &redis.url()), ("CACHE_TTL", "500")]));
    let (miss, hit) = (first.get(&origin.route("/")), second.get(&origin.route("/")));
    assert_eq!((headers(&hit), hit.markdown(), origin.count()), (headers(&miss), miss.markdown(), 1));

    let [key] = redis.run::<Vec<String>>(redis::cmd("KEYS").arg("*")).try_into().unwrap();
    assert!(key.strip_prefix("mdproxy:").is_some_and(|hash| hash.len() == 64));
    assert!((400..=500).contains(&redis.run::<u32>(redis::cmd("TTL").arg(&key))));
    let value: String = redis.run(redis::cmd("GET").arg(&key));
    assert!(value.starts_with("markgate 1\n"));
    for (index, damaged) in
        [&value.replace("markgate 1", "markgate 2"), &value[..value.len() - 1], "{}"].into_iter().enumerate()
    {
        redis.run::<()>(redis::cmd("SET").arg(&key).arg(damaged));
        assert_eq!((second.get(&origin.route("/")).markdown(), origin.count()), (miss.markdown(), index + 2));
    }
}

#[test]
fn a_value_from_a_release_without_views_still_opens() {
    let (folder, origin) = (tempfile::tempdir().unwrap(), demo_origin());
    let redis = Redis::start(folder.path().join("redis"));
    let server = Server::start(&[("REDIS_URL", &redis.url())]);
    let get = |query: &str| server.get(&origin.route(&format!("/{query}")));
    let (page, section) = (get(""), get("?md_section=plans"));
    let [key] = redis.run::<Vec<String>>(redis::cmd("KEYS").arg("*")).try_into().unwrap();
    let value: String = redis.run(redis::cmd("GET").arg(&key));
    let (head, markdown) = value.strip_prefix("markgate 1\n").unwrap().split_once('\n').unwrap();
    let mut head: serde_json::Map<String, serde_json::Value> = serde_json::from_str(head).unwrap();
    // Each of these was added to format 1, the later one first.
    for added in ["views", "blocks"] {
        head.remove(added).unwrap();
        let older = format!("markgate 1\n{}\n{markdown}", serde_json::to_string(&head).unwrap());
        redis.run::<()>(redis::cmd("SET").arg(&key).arg(older));
        let (fetches, hit) = (origin.count(), get(""));
        assert_eq!((hit.content(), hit.header("x-markdown-source")), (page.content(), Some("extracted")));
        assert_eq!(hit.header("x-markdown-tokens"), Some(&*reference_tokens(hit.markdown())));
        assert!(get("?md_budget=150").markdown().contains("[Next part]"));
        assert_eq!(origin.count(), fetches);
        // It does not know the page's ids, so a view must not be made from it.
        assert_eq!((get("?md_section=plans").markdown(), origin.count()), (section.markdown(), fetches + 1));
    }
}

#[test]
fn losing_redis_under_load_fails_no_request() {
    let (folder, origin) = (tempfile::tempdir().unwrap(), demo_origin());
    let mut redis = Redis::start(folder.path().join("redis"));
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
            redis = Redis::start(redis.socket.clone())
        }
        wait_for_health(true);
        let (before, route) = (origin.count(), origin.route(&format!("/{fault}")));
        assert_eq!(([(); 2].map(|()| server.get(&route).status), origin.count()), ([200; 2], before + 1));
    }
}
