//! `markgate serve`: what a wasm module cannot do. It fetches any URL, runs a browser and shares a cache.

mod address;
mod body;
mod browser;
mod cache;
mod connection;
mod entry;
mod failure;
mod fetch;
mod flights;
mod freshness;
mod headers;
mod loading;
mod metrics;
mod outbox;
mod pages;
mod pipeline;
mod queue;
mod redis;
mod reply;
mod requests;
mod routes;
mod settings;
mod sharing;
mod socket;
mod target;
mod verbatim;

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use url::{Position, Url};

pub(crate) use body::{Fetched, is_markdown};
pub(crate) use fetch::{FetchError, Fetcher, Limits};
pub(crate) use settings::Settings;

use crate::gateway::config::Config;
use address::Policy;
use browser::Browser;
use cache::Cache;
use freshness::Lifetimes;
use loading::Conversions;
use metrics::Metrics;
use outbox::Outbox;
use pages::Loads;
use pipeline::Pipeline;
use queue::Queue;
use redis::Redis;
use verbatim::Verbatim;

/// The connections that may wait to be accepted. The usual 128 would drop some of a burst for a second or more.
const BACKLOG: u32 = 4096;
/// What the kernel holds of an answer that is not read. Left to itself, it takes up to 4 MB for each connection.
const SEND_BUFFER_BYTES: u32 = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    #[error("REDIS_URL: {0}")]
    Redis(#[from] ::redis::RedisError),
    #[error("FETCH_PROXY: not like http://proxy.internal:3128 (http, a host, and at most a port and credentials)")]
    Proxy,
    #[error("RENDER_FROM needs UPSTREAM, and must name the proxy in front of this server, not UPSTREAM itself")]
    RenderFrom,
    #[error("UPSTREAM: {0}")]
    Upstream(io::Error),
    #[error("cannot set up fetching; check USER_AGENT: {0}")]
    Client(#[from] FetchError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

struct Server {
    settings: Settings,
    config: Config,
    fetcher: Fetcher,
    /// The way to `UPSTREAM`. With it, the fetcher only reads bodies.
    upstream: Option<Verbatim>,
    pipeline: Pipeline,
    cache: Cache,
    loads: Loads,
    conversions: Conversions,
    outbox: Outbox,
    places: Queue,
    /// Unbounded; it only counts them.
    requests: Queue,
}

/// Serves until SIGTERM or SIGINT, then finishes the requests under way.
pub(crate) async fn run(settings: Settings, config: Config) -> Result<(), ServeError> {
    let mut logger = env_logger::Builder::new();
    logger.filter_module("markgate", log::LevelFilter::Info).format(|out, it| writeln!(out, "markgate: {}", it.args()));
    let _ = logger.try_init();
    // Each page in flight takes two sockets, and the usual soft limit is 1,024. If it cannot be raised, it stays.
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });

    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let listener = listen(&settings.bind_host, settings.bind_port).await?;
    let patience = settings.request_timeout + settings.playwright_timeout;
    let server = Arc::new(Server::new(settings, config).await?);
    if let Some(port) = server.settings.metrics_port {
        let listener = listen(&server.settings.bind_host, port).await?;
        log::info!("metrics at http://{}/metrics", listener.local_addr()?);
        let routes = axum::Router::new().route("/metrics", axum::routing::get(metrics::scrape));
        tokio::spawn(axum::serve(listener, routes.with_state(Arc::clone(&server))).into_future());
    }
    log::info!("listening on http://{}", listener.local_addr()?);

    let (stop, mut stopping) = tokio::sync::watch::channel(false);
    let signalled = async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        log::info!("stopping once the requests under way are answered");
        stop.send_replace(true);
    };
    // A client that never reads its response must not keep the server up.
    let overdue = async {
        let _ = stopping.changed().await;
        tokio::time::sleep(patience).await;
    };
    tokio::select! {
        () = connection::accept(listener, server, signalled) => Ok(()),
        () = overdue => Ok(()),
    }
}

async fn listen(host: &str, port: u16) -> Result<TcpListener, ServeError> {
    let bind = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let first = async {
        let none = Err(io::ErrorKind::AddrNotAvailable.into());
        tokio::net::lookup_host((host, port)).await?.fold(none, |bound, address| bound.or_else(|_| bind(address)))
    };
    first.await.map_err(|cause| ServeError::Listen(format!("{host}:{port}"), cause))
}

impl Server {
    async fn new(settings: Settings, config: Config) -> Result<Self, ServeError> {
        let origin = settings.upstream().cloned();
        if settings.render_from.is_some() && (origin.is_none() || settings.render_from == origin) {
            return Err(ServeError::RenderFrom);
        }
        let policy = Arc::new(Policy {
            exemptions: settings.allow_hosts.clone(),
            barred: Vec::new(),
            proxy: settings.fetch_proxy()?,
        });
        let mut program = settings.chromium().filter(|_| settings.enable_playwright);
        if settings.enable_playwright && origin.is_some() && settings.render_from.is_none() {
            log::info!("no RENDER_FROM is set: thin pages are not rendered");
            program = None;
        } else if settings.enable_playwright && program.is_none() {
            log::warn!("no Chromium was found (see CHROMIUM): thin pages are not rendered");
        }
        let browser = program
            .map(|program| Browser::new(program, settings.user_agent.clone(), Arc::clone(&policy), origin.clone()));
        let redis = match settings::set(&settings.redis_url) {
            Some(url) => Some(Redis::start(url).await?),
            None => {
                log::info!("no REDIS_URL is set: pages are cached in memory");
                None
            }
        };
        let proxy = policy.proxy.clone();
        let fetcher =
            Fetcher::new(&settings.user_agent, proxy.as_ref(), move |host, address| policy.allows(host, address))?;
        let upstream = origin.as_ref().map(|url| Verbatim::new(url.clone(), url.host_str().unwrap_or_default(), None));
        let lifetimes = Lifetimes {
            policy: settings.cache_policy,
            ttl: Duration::from_secs(settings.cache_ttl.into()),
            is_before_site: origin.is_some(),
        };
        Ok(Self {
            upstream: upstream.transpose().map_err(ServeError::Upstream)?,
            pipeline: Pipeline::new(browser, Metrics::new(&config)),
            settings,
            config,
            fetcher,
            cache: Cache::new(redis, lifetimes),
            loads: Loads::new(),
            conversions: Conversions::new(),
            outbox: Outbox::new(),
            places: Queue::new(loading::MAX_PAGES_IN_FLIGHT),
            requests: Queue::new(Semaphore::MAX_PERMITS),
        })
    }
}

/// A URL without its credentials and query.
fn loggable(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPath]
}
