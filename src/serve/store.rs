//! Where cached pages are kept: Redis, or bounded memory. Losing Redis costs only speed.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use redis::aio::MultiplexedConnection;
use redis::{Client, Cmd, FromRedisValue};

const MAX_MEMORY_BYTES: u64 = 128 << 20;
/// A Redis that takes longer than this saves no time.
const REDIS_TIMEOUT: Duration = Duration::from_millis(500);
/// How long Redis is left alone after a failure, so that a stalled one does not slow every request.
const REDIS_REST: Duration = Duration::from_secs(1);

pub(super) enum Store {
    Memory(moka::future::Cache<String, Arc<[u8]>>),
    Redis(Box<Redis>),
}

pub(super) struct Redis {
    client: Client,
    ttl: Duration,
    link: Mutex<Link>,
}

#[derive(Clone)]
enum Link {
    Untried,
    Up(MultiplexedConnection),
    Down { since: Instant },
}

impl Store {
    pub(super) fn new(redis: Option<Client>, ttl: Duration) -> Self {
        let weigh = |key: &String, value: &Arc<[u8]>| u32::try_from(key.len() + value.len()).unwrap_or(u32::MAX);
        match redis {
            Some(client) => Self::Redis(Box::new(Redis { client, ttl, link: Mutex::new(Link::Untried) })),
            None => Self::Memory(
                moka::future::Cache::builder().weigher(weigh).max_capacity(MAX_MEMORY_BYTES).time_to_live(ttl).build(),
            ),
        }
    }

    pub(super) async fn get(&self, key: &str) -> Option<Arc<[u8]>> {
        match self {
            Self::Memory(cache) => cache.get(key).await,
            Self::Redis(redis) => redis.run::<Option<Vec<u8>>>(redis::cmd("GET").arg(key)).await?.map(Arc::from),
        }
    }

    pub(super) async fn put(&self, key: &str, value: Vec<u8>) {
        match self {
            Self::Memory(cache) => cache.insert(key.to_owned(), value.into()).await,
            Self::Redis(redis) => {
                redis.run::<()>(redis::cmd("SET").arg(key).arg(value).arg("EX").arg(redis.ttl.as_secs())).await;
            }
        }
    }

    pub(super) async fn redis_answers(&self) -> bool {
        matches!(self, Self::Redis(redis) if redis.run::<String>(&redis::cmd("PING")).await.is_some())
    }
}

impl Redis {
    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        let link = || self.link.lock().unwrap_or_else(PoisonError::into_inner);
        let before = link().clone();
        let attempt = async {
            let mut connection = match &before {
                Link::Up(connection) => connection.clone(),
                _ => self.client.get_multiplexed_async_connection().await?,
            };
            match command.query_async(&mut connection).await {
                // An error that Redis itself gave, such as a key of another type, shows that it is up.
                Err(error) if error.code().is_none() => Err(error),
                answer => Ok((connection, answer.ok())),
            }
        };
        if matches!(before, Link::Down { since } if since.elapsed() < REDIS_REST) {
            return None;
        }
        let (after, answer) = match tokio::time::timeout(REDIS_TIMEOUT, attempt).await {
            Ok(Ok((connection, answer))) => (Link::Up(connection), answer),
            _ => (Link::Down { since: Instant::now() }, None),
        };
        let is_up = matches!(after, Link::Up(_));
        let replaced = std::mem::replace(&mut *link(), after);
        match (replaced, is_up) {
            (Link::Down { .. }, true) => log::info!("Redis answers again"),
            (Link::Up(_) | Link::Untried, false) => {
                log::warn!("Redis does not answer: pages are not cached until it does")
            }
            _ => {}
        }
        answer
    }
}
