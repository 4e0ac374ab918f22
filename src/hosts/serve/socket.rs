//! A client's socket, which counts what the client makes the server hold, and how long it keeps the server waiting.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::Instant;

/// What a connection takes with an ordinary request: its buffers, its task, and an answer too small to be counted by
/// itself.
pub(super) const CONNECTION_BYTES: usize = 64 << 10;
/// How long a client may take to send a request's head or body, be idle, or read nothing of its answer.
pub(super) const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// The same, while others need the memory that it holds.
pub(super) const CROWDED_TIMEOUT: Duration = Duration::from_secs(2);
/// A request's URL and headers are held this many times over: as read, as parsed, in the `PageRequest`, and as sent on.
const COPIES: usize = 12;

/// What a connection's socket and its requests share.
pub(super) struct Account {
    /// It never shrinks, since buffers keep their size.
    share: Mutex<OwnedSemaphorePermit>,
    turn: Mutex<Turn>,
    /// A target had a `#`. The parser cuts it there without a word, so that it could not be sent on as it came.
    has_fragment: AtomicBool,
}

/// Who must act next, and since when.
#[derive(Clone, Copy)]
enum Turn {
    /// The server is making an answer.
    Server,
    /// Nothing has been written since: the client has not sent its next request, or a relayed body has paused.
    Quiet(Instant),
    /// The client does not read.
    Unread(Instant),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Account {
    pub(super) fn new(share: OwnedSemaphorePermit) -> Self {
        Self { share: Mutex::new(share), turn: Mutex::new(Turn::Quiet(Instant::now())), has_fragment: false.into() }
    }

    /// Whether there is room for a message of this size.
    pub(super) fn cover(&self, bytes: usize) -> bool {
        let mut share = lock(&self.share);
        // Half of the first share is for an ordinary request.
        let lacking = (CONNECTION_BYTES / 2 + bytes * COPIES).saturating_sub(share.num_permits());
        let more = Arc::clone(share.semaphore()).try_acquire_many_owned(u32::try_from(lacking).unwrap_or(u32::MAX));
        more.map(|more| share.merge(more)).is_ok()
    }

    pub(super) fn has_fragment(&self) -> bool {
        self.has_fragment.load(Ordering::Relaxed)
    }

    pub(super) fn start_answering(&self) {
        *lock(&self.turn) = Turn::Server;
    }

    /// For how long the connection has been of no use to anyone.
    pub(super) fn idle_for(&self) -> Duration {
        match *lock(&self.turn) {
            Turn::Server => Duration::ZERO,
            Turn::Quiet(since) | Turn::Unread(since) => since.elapsed(),
        }
    }

    /// For how long the client has read nothing of its answer.
    pub(super) fn unread_for(&self) -> Duration {
        if let Turn::Unread(since) = *lock(&self.turn) { since.elapsed() } else { Duration::ZERO }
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

pub(super) struct Socket {
    stream: TcpStream,
    account: Arc<Account>,
    /// The bytes that the client has sent since it last got any.
    unanswered: usize,
    line: Line,
}

impl Socket {
    pub(super) fn new(stream: TcpStream, account: Arc<Account>) -> Self {
        Self { stream, account, unanswered: 0, line: Line::default() }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        for &byte in &buffer.filled()[start..] {
            if self.line.ends_with_fragment(byte) {
                self.account.has_fragment.store(true, Ordering::Relaxed);
            }
        }
        self.unanswered += buffer.filled().len() - start;
        Poll::Ready(if self.account.cover(self.unanswered) { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) })
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let outcome = Pin::new(&mut self.stream).poll_write_vectored(context, pieces);
        self.unanswered = 0;
        let mut turn = lock(&self.account.turn);
        *turn = match (&outcome, *turn) {
            (Poll::Ready(_), _) => Turn::Quiet(Instant::now()),
            (Poll::Pending, Turn::Unread(since)) => Turn::Unread(since),
            (Poll::Pending, _) => Turn::Unread(Instant::now()),
        };
        outcome
    }

    /// Without this, the library would copy each answer into a buffer of its own, which nothing counts.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
