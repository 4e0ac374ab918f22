//! An origin, on a bare socket or over HTTP/2: it replies as each case scripts it, and records what it was asked.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use bytes::Bytes;

use super::message::{Headers, read_head, write_head};
use super::{Protocol, Request, http2};

/// Runs midway through a body. An error ends the reply there.
type Interruption = Arc<dyn Fn() -> io::Result<()> + Send + Sync>;

/// One response. By default the body has a Content-Length and goes in one write.
#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Headers,
    body: Bytes,
    chunked: bool,
    piece: usize,
    pause: Duration,
    trailers: Headers,
    interruption: Option<(usize, Interruption)>,
}

impl Reply {
    pub fn new(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        let (headers, body) = (Headers::default(), Bytes::copy_from_slice(body.as_ref()));
        Self {
            status: 200,
            headers,
            body,
            chunked: false,
            piece: usize::MAX,
            pause: Duration::ZERO,
            trailers: Headers::default(),
            interruption: None,
        }
        .header("content-type", content_type)
    }

    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::new("text/html; charset=utf-8", body)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header, beside any of the same name.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.add(name, value);
        self
    }

    /// Declares no length.
    pub fn chunked(self) -> Self {
        Self { chunked: true, ..self }
    }

    /// Writes the body this many bytes at a time.
    pub fn in_pieces(self, piece: usize) -> Self {
        Self { piece, ..self }
    }

    /// Waits this long after each piece.
    pub fn pausing(self, pause: Duration) -> Self {
        Self { pause, ..self }
    }

    pub fn with_trailer(self) -> Self {
        self.chunked().trailer("x-checksum", "1")
    }

    /// Only HTTP/2 can send a trailer after a body of declared length.
    pub fn trailer(mut self, name: &str, value: &str) -> Self {
        self.trailers.add(name, value);
        self
    }

    /// Calls `wait` after this much of the body, and goes on unless it fails.
    pub fn wait_after(self, bytes: usize, wait: impl Fn() -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { interruption: Some((bytes, Arc::new(wait))), ..self }
    }

    /// Closes the connection, or resets the HTTP/2 stream, after this much of the body.
    pub fn close_after(self, bytes: usize) -> Self {
        self.wait_after(bytes, || Err(io::ErrorKind::ConnectionAborted.into()))
    }

    /// Stops after this much of the body, until the case waits on the barrier too.
    pub fn stall_after(self, bytes: usize) -> (Self, Arc<Barrier>) {
        let barrier = Arc::new(Barrier::new(2));
        (self.stall_on(bytes, Arc::clone(&barrier)), barrier)
    }

    /// Stops after this much of the body, and keeps the connection open.
    pub fn stall_for_good_after(self, bytes: usize) -> Self {
        self.stall_on(bytes, Arc::new(Barrier::new(usize::MAX)))
    }

    fn stall_on(self, bytes: usize, barrier: Arc<Barrier>) -> Self {
        self.wait_after(bytes, move || {
            barrier.wait();
            Ok(())
        })
    }

    pub(super) fn write(mut self, request: &Request, wire: &mut impl Wire) -> io::Result<()> {
        let etag = self.headers.get("etag");
        if etag.is_some_and(|etag| request.headers.get("if-none-match").is_some_and(|sent| sent.contains(etag))) {
            self.status = 304;
        }
        let bodiless = matches!(self.status, 204 | 304);
        if !bodiless && !self.chunked {
            self.headers.set("content-length", &self.body.len().to_string());
        }
        let is_all = bodiless || request.method == "HEAD";
        wire.head(self.status, self.headers.clone(), is_all)?;
        if is_all {
            return Ok(());
        }

        let (before, after) = self.body.split_at(self.interruption.as_ref().map_or(0, |(bytes, _)| *bytes));
        self.write_pieces(before, false, wire)?;
        if self.interruption.as_ref().is_some_and(|(_, wait)| wait().is_err()) {
            return Ok(());
        }
        let ends_with_data = !self.chunked && !after.is_empty() && self.trailers.iter().next().is_none();
        self.write_pieces(after, ends_with_data, wire)?;
        if ends_with_data { Ok(()) } else { wire.end(&self.trailers) }
    }

    fn write_pieces(&self, bytes: &[u8], is_all: bool, wire: &mut impl Wire) -> io::Result<()> {
        let mut pieces = bytes.chunks(self.piece).peekable();
        while let Some(piece) = pieces.next() {
            wire.piece(self.body.slice_ref(piece), is_all && pieces.peek().is_none())?;
            // A proxy joins whatever it finds in one read, so give it time to see each piece alone.
            thread::sleep(self.pause.max(Duration::from_micros(100)));
        }
        Ok(())
    }
}

/// How a protocol frames a reply. `is_last` means that nothing follows, not even `end`.
pub(super) trait Wire {
    fn head(&mut self, status: u16, headers: Headers, is_last: bool) -> io::Result<()>;
    fn piece(&mut self, piece: Bytes, is_last: bool) -> io::Result<()>;
    fn end(&mut self, trailers: &Headers) -> io::Result<()>;
}

struct Http1 {
    socket: TcpStream,
    chunked: bool,
}

impl Wire for Http1 {
    fn head(&mut self, status: u16, mut headers: Headers, _: bool) -> io::Result<()> {
        self.chunked = !matches!(status, 204 | 304) && headers.get("content-length").is_none();
        if self.chunked {
            headers.set("transfer-encoding", "chunked");
        }
        headers.set("connection", "close");
        self.socket.write_all(&write_head(&format!("HTTP/1.1 {status} Scripted"), &headers))
    }

    fn piece(&mut self, piece: Bytes, _: bool) -> io::Result<()> {
        if self.chunked {
            self.socket.write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), &piece, b"\r\n"].concat())
        } else {
            self.socket.write_all(&piece)
        }
    }

    fn end(&mut self, trailers: &Headers) -> io::Result<()> {
        if self.chunked { self.socket.write_all(&write_head("0", trailers)) } else { Ok(()) }
    }
}

type Routes = Mutex<HashMap<String, (Reply, Option<Request>, usize)>>;

/// Cases run at once against one origin, so each keeps to paths of its own.
pub struct Origin {
    address: SocketAddr,
    routes: Arc<Routes>,
    paths: AtomicUsize,
}

impl Origin {
    pub fn start() -> Self {
        let listener = listen();
        let origin = Self { address: listener.local_addr().unwrap(), routes: Arc::default(), paths: 0.into() };
        let routes = Arc::clone(&origin.routes);
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let routes = Arc::clone(&routes);
                // An error is the proxy hanging up, which some cases make it do.
                thread::spawn(move || answer(socket, routes));
            }
        });
        origin
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves a reply at a new path, and returns that.
    pub fn serve(&self, reply: Reply) -> String {
        let path = format!("/pages/{}", self.paths.fetch_add(1, Ordering::Relaxed));
        self.serve_at(&path, reply);
        path
    }

    pub fn serve_at(&self, path: &str, reply: Reply) {
        self.routes.lock().unwrap().insert(path.into(), (reply, None, 0));
    }

    pub fn times_asked(&self, path: &str) -> usize {
        self.routes.lock().unwrap()[path].2
    }

    pub fn last_request(&self, path: &str) -> Request {
        let request = self.routes.lock().unwrap()[path].1.clone();
        request.expect("the origin was not asked")
    }
}

/// The standard library's backlog of 128 would drop connections in a burst, which are retried only a second later.
fn listen() -> TcpListener {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let _context = runtime.enter();
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(4096).unwrap().into_std().unwrap();
    listener.set_nonblocking(false).unwrap();
    listener
}

fn answer(socket: TcpStream, routes: Arc<Routes>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    if http2::is_spoken_on(&socket)? {
        return http2::serve(socket, move |request| reply_to(request, &routes));
    }
    let (request_line, headers) = read_head(&mut BufReader::new(&socket))?;
    let mut words = request_line.split(' ').map(str::to_owned);
    let (method, target) = (words.next().unwrap(), words.next().unwrap());
    let request = Request { protocol: Protocol::Http1, method, target, headers };
    reply_to(&request, &routes).write(&request, &mut Http1 { socket, chunked: false })
}

fn reply_to(request: &Request, routes: &Routes) -> Reply {
    match routes.lock().unwrap().get_mut(request.target.split('?').next().unwrap()) {
        Some((reply, last_request, count)) => {
            *count += 1;
            *last_request = Some(request.clone());
            reply.clone()
        }
        None => Reply::new("text/plain", "no such path").status(404),
    }
}
