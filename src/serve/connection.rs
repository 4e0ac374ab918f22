//! Clients' connections. Each counts against a fixed amount of memory, and none may stall for long.

use std::convert::Infallible;
use std::io::{self, IoSlice};
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderValue, Request, header};
use axum::response::IntoResponse;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::{Instant, Sleep, sleep};

use super::failure::Failure;
use super::{Server, routes};

/// What all connections may hold, with their requests and the heads of their responses.
const MAX_CONNECTION_BYTES: usize = 128 << 20;
/// What one takes with an ordinary request: its buffers, its task, and an answer too small to be counted by itself.
const CONNECTION_BYTES: usize = 64 << 10;
/// A request's URL and headers are held this many times over: as read, as parsed, in the order, and as sent on.
const COPIES: usize = 12;
/// The longest head of a request. A longer one gets a 431.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// How long a client may take to send a request's head or body, be idle, or read nothing of its answer.
pub(super) const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// How long it may read nothing while other answers need the room.
pub(super) const CROWDED_TIMEOUT: Duration = Duration::from_secs(2);

/// The address at which a request reached this server.
#[derive(Clone, Copy)]
pub(super) struct LocalAddress(pub(super) SocketAddr);

/// Serves until `signal` comes, and then until the requests under way are answered.
pub(super) async fn accept(listener: TcpListener, server: Arc<Server>, signal: impl Future<Output = ()>) {
    let memory = Arc::new(Semaphore::new(MAX_CONNECTION_BYTES));
    let stop = watch::Sender::new(());
    let accepting = async {
        while let Ok(share) = Arc::clone(&memory).acquire_many_owned(CONNECTION_BYTES as u32).await {
            match listener.accept().await {
                Ok((socket, _)) => drop(tokio::spawn(serve(socket, share, Arc::clone(&server), stop.subscribe()))),
                // The usual cause is the limit on open files, which lasts until a connection ends.
                Err(_) => sleep(Duration::from_millis(100)).await,
            }
        }
    };
    tokio::select! { () = accepting => {}, () = signal => {} }
    drop(listener);
    stop.send_replace(());
    stop.closed().await;
}

async fn serve(socket: TcpStream, share: OwnedSemaphorePermit, server: Arc<Server>, mut stopping: watch::Receiver<()>) {
    let Ok(local) = socket.local_addr() else { return };
    let _ = socket.set_nodelay(true);
    let account = Arc::new(Account { share: Mutex::new(share), has_fragment: false.into() });
    let client = Client {
        socket,
        account: Arc::clone(&account),
        server: Arc::clone(&server),
        unanswered: 0,
        line: Line::default(),
        stall: None,
    };
    let service = service_fn(move |request| {
        let (server, account) = (Arc::clone(&server), Arc::clone(&account));
        // Boxed, so that an idle connection does not hold the state of a request.
        Box::pin(async move {
            let mut request = Request::map(request, Body::new);
            request.extensions_mut().insert(LocalAddress(local));
            if account.has_fragment.load(Ordering::Relaxed) {
                let mut response = Failure::BadRequest("a request's target cannot have a #".into()).into_response();
                response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
                return Ok::<_, Infallible>(response);
            }
            let response = routes::handle(server, request).await;
            let head_bytes = response.headers().iter().map(|(name, value)| name.as_str().len() + value.len()).sum();
            Ok(if account.cover(head_bytes) { response } else { Failure::Overloaded.into_response() })
        })
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(CLIENT_TIMEOUT).max_buf_size(MAX_HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(client), service));
    // An error is the client's own: it left, stalled, or spoke no HTTP.
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}

/// What a connection's socket and its requests share.
struct Account {
    /// It never shrinks, since buffers keep their size.
    share: Mutex<OwnedSemaphorePermit>,
    /// A target had a `#`. The parser cuts it there without a word, so that it could not be sent on as it came.
    has_fragment: AtomicBool,
}

impl Account {
    /// Whether there is room for a message of this size.
    fn cover(&self, bytes: usize) -> bool {
        let mut share = self.share.lock().unwrap_or_else(PoisonError::into_inner);
        // Half of the first share is for an ordinary request.
        let lacking = (CONNECTION_BYTES / 2 + bytes * COPIES).saturating_sub(share.num_permits());
        let more = Arc::clone(share.semaphore()).try_acquire_many_owned(u32::try_from(lacking).unwrap_or(u32::MAX));
        more.map(|more| share.merge(more)).is_ok()
    }
}

/// The line that a client is sending.
#[derive(Default)]
struct Line {
    has_hash: bool,
    last_bytes: u64,
}

impl Line {
    /// Whether `byte` ends a request line that has a `#`.
    fn ends_with_fragment(&mut self, byte: u8) -> bool {
        match byte {
            b'\n' => {
                let line = std::mem::take(self);
                return line.has_hash && line.last_bytes.to_be_bytes().starts_with(b"HTTP/1.");
            }
            b'\r' => {}
            b'#' => self.has_hash = true,
            _ => self.last_bytes = self.last_bytes << 8 | u64::from(byte),
        }
        false
    }
}

struct Client {
    socket: TcpStream,
    account: Arc<Account>,
    server: Arc<Server>,
    /// The bytes that it has sent since it last got any.
    unanswered: usize,
    line: Line,
    /// Since when it has read nothing, and the next look at that.
    stall: Option<(Instant, Pin<Box<Sleep>>)>,
}

impl AsyncRead for Client {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.socket).poll_read(context, buffer))?;
        for &byte in &buffer.filled()[start..] {
            if self.line.ends_with_fragment(byte) {
                self.account.has_fragment.store(true, Ordering::Relaxed);
            }
        }
        self.unanswered += buffer.filled().len() - start;
        Poll::Ready(if self.account.cover(self.unanswered) { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) })
    }
}

impl AsyncWrite for Client {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let client = &mut *self;
        if let Poll::Ready(outcome) = Pin::new(&mut client.socket).poll_write_vectored(context, pieces) {
            client.stall = None;
            client.unanswered = 0;
            return Poll::Ready(outcome);
        }
        let (since, next_look) = client.stall.get_or_insert_with(|| (Instant::now(), Box::pin(sleep(CROWDED_TIMEOUT))));
        while since.elapsed() < CLIENT_TIMEOUT {
            ready!(next_look.as_mut().poll(context));
            if client.server.outbox.is_crowded() {
                break;
            }
            next_look.as_mut().reset(Instant::now() + CROWDED_TIMEOUT / 2);
        }
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }

    /// Without this, the library would copy each answer into a buffer of its own, which nothing counts.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
