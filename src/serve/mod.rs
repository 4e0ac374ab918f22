//! `markgate serve`: what a wasm module cannot do. It fetches any URL, runs a browser and shares a cache.

mod address;
mod browser;
mod cache;
mod entry;
mod failure;
mod fetch;
mod headers;
mod orders;
mod pages;
mod pipeline;
mod reply;
mod routes;
mod settings;
mod store;
mod target;

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use url::{Position, Url};

pub(crate) use fetch::{FetchError, Fetched, Fetcher, Limits, is_markdown};
pub(crate) use settings::Settings;

use crate::config::Config;
use address::Policy;
use browser::Browser;
use cache::Cache;
use pipeline::Pipeline;

/// The most pages being fetched, converted or rendered at once. Each may hold its body twice while that is decompressed.
const MAX_PAGES_IN_FLIGHT: usize = 64;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    #[error("cannot listen on {0}: {1}")]
    Listen(String, io::Error),
    #[error("REDIS_URL: {0}")]
    Redis(#[from] redis::RedisError),
    #[error("cannot set up fetching; check USER_AGENT: {0}")]
    Client(#[from] FetchError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

struct Server {
    settings: Settings,
    config: Config,
    fetcher: Fetcher,
    pipeline: Pipeline,
    cache: Cache,
    places: Semaphore,
}

/// Serves until SIGTERM or SIGINT, then finishes the requests under way.
pub(crate) async fn run(settings: Settings, config: Config) -> Result<(), ServeError> {
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (host, port) = (settings.bind_host.as_str(), settings.bind_port);
    let listener = tokio::net::TcpListener::bind((host, port))
        .await
        .map_err(|cause| ServeError::Listen(format!("{host}:{port}"), cause))?;
    let patience = settings.request_timeout + settings.playwright_timeout;
    let server = Server::new(settings, config)?;
    if settings::set(&server.settings.redis_url).is_some() {
        server.cache.store.redis_answers().await;
    }
    log::info!("listening on http://{}", listener.local_addr()?);

    let (stop, mut stopping) = tokio::sync::watch::channel(false);
    let signalled = async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        log::info!("stopping once the requests under way are answered");
        stop.send_replace(true);
    };
    let routes = axum::Router::new().fallback(routes::handle).with_state(Arc::new(server));
    // A client that never reads its response must not keep the server up.
    let overdue = async {
        let _ = stopping.changed().await;
        tokio::time::sleep(patience).await;
    };
    tokio::select! {
        outcome = axum::serve(listener, routes).with_graceful_shutdown(signalled) => Ok(outcome?),
        () = overdue => Ok(()),
    }
}

impl Server {
    fn new(settings: Settings, config: Config) -> Result<Self, ServeError> {
        let upstream =
            settings.upstream().and_then(|url| Some((url.host_str()?.to_owned(), url.port_or_known_default()?)));
        let policy = Arc::new(Policy { exemptions: settings.allow_hosts.clone(), upstream });
        let program = settings.chromium().filter(|_| settings.enable_playwright);
        if program.is_none() && settings.enable_playwright {
            log::warn!("no Chromium was found (see CHROMIUM): thin pages are not rendered");
        }
        let browser = program.map(|program| Browser::new(program, settings.user_agent.clone(), Arc::clone(&policy)));
        let redis = settings::set(&settings.redis_url).map(redis::Client::open).transpose()?;
        if redis.is_none() {
            log::info!("no REDIS_URL is set: pages are cached in memory");
        }
        // With an upstream, the fetcher is given no other address and follows no redirect.
        let fetcher = Fetcher::new(&settings.user_agent, move |host, address| {
            policy.upstream.is_some() || policy.allows(host, address)
        })?;
        let cache = Cache::new(redis, Duration::from_secs(settings.cache_ttl.into()));
        Ok(Self {
            settings,
            config,
            fetcher,
            pipeline: Pipeline::new(browser),
            cache,
            places: Semaphore::new(MAX_PAGES_IN_FLIGHT),
        })
    }
}

/// A URL without its credentials and query.
fn loggable(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPath]
}

struct Stderr;

impl log::Log for Stderr {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("markgate")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            // With standard error closed, there is nobody to tell.
            let _ = io::stderr().write_all(format!("markgate: {}\n", record.args()).as_bytes());
        }
    }

    fn flush(&self) {}
}
