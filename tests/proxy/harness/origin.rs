//! An origin on a bare socket: it replies as each case scripts it, and records what it was asked.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::Duration;

use super::Request;
use super::message::{Headers, read_head, write_head};

#[derive(Clone)]
enum Interruption {
    Close,
    Stall(Arc<Barrier>),
}

/// One response. By default the body has a Content-Length and goes in one write.
#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Headers,
    body: Vec<u8>,
    chunked: bool,
    piece: usize,
    trailer: &'static str,
    interruption: Option<(usize, Interruption)>,
}

impl Reply {
    pub fn new(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        let (headers, body) = (Headers::default(), body.as_ref().to_vec());
        Self { status: 200, headers, body, chunked: false, piece: usize::MAX, trailer: "", interruption: None }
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

    pub fn with_trailer(self) -> Self {
        Self { trailer: "x-checksum: 1\r\n", ..self.chunked() }
    }

    /// Closes the connection after this much of the body.
    pub fn close_after(self, bytes: usize) -> Self {
        Self { interruption: Some((bytes, Interruption::Close)), ..self }
    }

    /// Stops after this much of the body, until the case waits on the barrier too.
    pub fn stall_after(self, bytes: usize) -> (Self, Arc<Barrier>) {
        let barrier = Arc::new(Barrier::new(2));
        (Self { interruption: Some((bytes, Interruption::Stall(Arc::clone(&barrier)))), ..self }, barrier)
    }

    fn write(mut self, request: &Request, socket: &mut TcpStream) -> io::Result<()> {
        let etag = self.headers.get("etag");
        if etag.is_some_and(|etag| request.headers.get("if-none-match").is_some_and(|sent| sent.contains(etag))) {
            self.status = 304;
        }
        let bodiless = matches!(self.status, 204 | 304);
        match (bodiless, self.chunked) {
            (true, _) => {}
            (false, true) => self.headers.set("transfer-encoding", "chunked"),
            (false, false) => self.headers.set("content-length", &self.body.len().to_string()),
        }
        self.headers.set("connection", "close");
        socket.write_all(&write_head(&format!("HTTP/1.1 {} Scripted", self.status), &self.headers))?;
        if bodiless || request.method == "HEAD" {
            return Ok(());
        }

        let (before, after) = self.body.split_at(self.interruption.as_ref().map_or(0, |(bytes, _)| *bytes));
        self.write_pieces(before, socket)?;
        match &self.interruption {
            Some((_, Interruption::Close)) => return Ok(()),
            Some((_, Interruption::Stall(barrier))) => drop(barrier.wait()),
            None => {}
        }
        self.write_pieces(after, socket)?;
        if self.chunked {
            socket.write_all(format!("0\r\n{}\r\n", self.trailer).as_bytes())?;
        }
        Ok(())
    }

    fn write_pieces(&self, bytes: &[u8], socket: &mut TcpStream) -> io::Result<()> {
        for piece in bytes.chunks(self.piece) {
            if self.chunked {
                socket.write_all(&[format!("{:x}\r\n", piece.len()).as_bytes(), piece, b"\r\n"].concat())?;
            } else {
                socket.write_all(piece)?;
            }
            // A proxy joins whatever it finds in one read, so give it time to see each piece alone.
            thread::sleep(Duration::from_micros(100));
        }
        Ok(())
    }
}

type Routes = Mutex<HashMap<String, (Reply, Option<Request>)>>;

/// Cases run at once against one origin, so each keeps to paths of its own.
pub struct Origin {
    address: SocketAddr,
    routes: Arc<Routes>,
    paths: AtomicUsize,
}

impl Origin {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = Self { address: listener.local_addr().unwrap(), routes: Arc::default(), paths: 0.into() };
        let routes = Arc::clone(&origin.routes);
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let routes = Arc::clone(&routes);
                // An error is the proxy hanging up, which some cases make it do.
                thread::spawn(move || answer(socket, &routes));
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
        self.routes.lock().unwrap().insert(path.into(), (reply, None));
    }

    pub fn last_request(&self, path: &str) -> Request {
        let request = self.routes.lock().unwrap()[path].1.clone();
        request.expect("the origin was not asked")
    }
}

fn answer(mut socket: TcpStream, routes: &Routes) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let (request_line, headers) = read_head(&mut BufReader::new(&socket))?;
    let mut words = request_line.split(' ').map(str::to_owned);
    let request = Request { method: words.next().unwrap(), target: words.next().unwrap(), headers };

    let reply = match routes.lock().unwrap().get_mut(request.target.split('?').next().unwrap()) {
        Some((reply, last_request)) => {
            *last_request = Some(request.clone());
            reply.clone()
        }
        None => Reply::new("text/plain", "no such path").status(404),
    };
    reply.write(&request, &mut socket)
}
