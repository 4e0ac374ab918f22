//! The shared store: one Redis or a cluster. Losing it costs only speed, and the log says why it was lost.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::{Client, Cmd, ErrorKind, FromRedisValue, RedisError, RedisResult, cmd};
use tokio::time::{sleep, timeout};

/// A Redis that takes longer than this saves no time.
const REDIS_TIMEOUT: Duration = Duration::from_millis(500);
/// No request waits for a new connection, so that may take longer.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How often a Redis with a fault is tried again.
const RETRY: Duration = Duration::from_secs(1);

/// Why pages are not being cached.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(super) enum Fault {
    #[error("Redis does not answer")]
    Silent,
    #[error("Redis refuses the password in REDIS_URL: it is wrong or missing")]
    Password,
    #[error("Redis is a read-only replica")]
    ReadOnly,
    #[error("Redis does not answer ({0})")]
    Unreachable(String),
    #[error("Redis refuses to store pages ({0})")]
    Refusal(String),
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        match error.code() {
            _ if error.kind() == ErrorKind::AuthenticationFailed => Self::Password,
            Some("NOAUTH" | "WRONGPASS") => Self::Password,
            Some("READONLY") => Self::ReadOnly,
            Some(code) => Self::Refusal(code.to_owned()),
            None if error.is_timeout() => Self::Silent,
            None => Self::Unreachable(error.to_string()),
        }
    }
}

pub(super) struct Redis {
    client: Client,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    link: Option<Link>,
    fault: Option<Fault>,
}

#[derive(Clone)]
enum Link {
    Single(ConnectionManager),
    Cluster(ClusterConnection),
}

impl Redis {
    /// Tries to connect, and from then on tries again whenever there is a fault. Only a bad URL is an error.
    pub(super) async fn start(url: &str) -> RedisResult<Arc<Self>> {
        let redis = Arc::new(Self { client: Client::open(url)?, state: Mutex::default() });
        redis.reconnect().await;
        let watched = Arc::clone(&redis);
        tokio::spawn(async move {
            loop {
                sleep(RETRY).await;
                if watched.state().fault.is_some() {
                    watched.reconnect().await;
                }
            }
        });
        Ok(redis)
    }

    pub(super) async fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.run(cmd("GET").arg(key)).await?
    }

    pub(super) async fn set(&self, key: &str, value: &[u8], lifetime: Duration) {
        self.run::<()>(cmd("SET").arg(key).arg(value).arg("EX").arg(lifetime.as_secs().max(1))).await;
    }

    pub(super) async fn remove(&self, key: &str) {
        self.run::<()>(cmd("DEL").arg(key)).await;
    }

    /// The fault that stands, after asking.
    pub(super) async fn check(&self) -> Option<Fault> {
        self.run::<()>(&trial_write()).await;
        self.state().fault.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run<T: FromRedisValue>(&self, command: &Cmd) -> Option<T> {
        // A stalled Redis is left alone, so that it does not slow every request. A replica can still be read.
        let link = Some(self.state()).filter(|state| state.fault != Some(Fault::Silent))?.link.clone()?;
        match link.query(command).await {
            // Some other program's key says nothing of Redis.
            Err(Fault::Refusal(code)) if code == "WRONGTYPE" => None,
            outcome => outcome.map_err(|fault| self.report(Some(fault))).ok(),
        }
    }

    /// A new connection also finds the new primary after a failover, where the old one would stay with a replica.
    async fn reconnect(&self) {
        let attempt = async {
            let link = timeout(CONNECT_TIMEOUT, Link::open(&self.client)).await.map_err(|_| Fault::Silent)??;
            self.state().link = Some(link.clone());
            link.query::<()>(&trial_write()).await
        };
        self.report(attempt.await.err());
    }

    /// Logs each change once.
    fn report(&self, fault: Option<Fault>) {
        let before = std::mem::replace(&mut self.state().fault, fault.clone());
        match fault {
            _ if fault == before => {}
            Some(fault) => log::warn!("{fault}: pages are not cached until that changes"),
            None => log::info!("Redis answers again"),
        }
    }
}

/// It is refused wherever a page would be, but leaves no key behind.
fn trial_write() -> Cmd {
    cmd("SET").arg("mdproxy:health").arg("").arg("XX").take()
}

impl Link {
    async fn open(client: &Client) -> RedisResult<Self> {
        let once =
            ConnectionManagerConfig::new().set_number_of_retries(0).set_connection_timeout(Some(CONNECT_TIMEOUT));
        let mut single = ConnectionManager::new_with_config(client.clone(), once).await?;
        match cmd("CLUSTER").arg("SLOTS").query_async::<()>(&mut single).await {
            Ok(()) => {
                let cluster = ClusterClient::builder([client.get_connection_info().clone()]).retries(2).build()?;
                Ok(Self::Cluster(cluster.get_async_connection().await?))
            }
            // A Redis that is no cluster refuses the question.
            Err(error) if error.code().is_some() => Ok(Self::Single(single)),
            Err(error) => Err(error),
        }
    }

    async fn query<T: FromRedisValue>(mut self, command: &Cmd) -> Result<T, Fault> {
        let answer = async {
            match &mut self {
                Self::Single(connection) => command.query_async(connection).await,
                Self::Cluster(connection) => command.query_async(connection).await,
            }
        };
        Ok(timeout(REDIS_TIMEOUT, answer).await.map_err(|_| Fault::Silent)??)
    }
}
