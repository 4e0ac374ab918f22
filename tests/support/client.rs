//! A client, on a bare socket or over HTTP/2, which tells a whole response from one that was cut off.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};

use super::http2;
use super::message::{Headers, read_head, read_line, write_head};
use super::process::PATIENCE;

/// The most that is read at once of a body with a declared length.
const PIECE: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Http1,
    Http2,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub protocol: Protocol,
    pub method: String,
    pub target: String,
    pub headers: Headers,
}

impl Request {
    /// A request for `http://site.test` with no Accept header.
    pub fn get(target: &str) -> Self {
        Self { protocol: Protocol::Http1, method: "GET".into(), target: target.into(), headers: Headers::default() }
            .host("site.test")
    }

    pub fn agent(target: &str) -> Self {
        Self::get(target).header("accept", "text/markdown")
    }

    pub fn browser(target: &str) -> Self {
        Self::get(target).header("accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8")
    }

    pub fn method(self, method: &str) -> Self {
        Self { method: method.into(), ..self }
    }

    /// Envoy then speaks HTTP/2 to the origin as well.
    pub fn http2(self) -> Self {
        Self { protocol: Protocol::Http2, ..self }
    }

    pub fn host(self, host: &str) -> Self {
        self.header("host", host)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.set(name, value);
        self
    }

    /// Sends the request and reads the response's head; `None` if the connection ends before it.
    pub fn open(&self, address: SocketAddr) -> Option<Exchange> {
        unless_cut(self.exchange(address))
    }

    /// Sends the request over HTTP/1.1 and reads nothing. Dropping the socket is a client that leaves.
    pub fn send_only(&self, address: SocketAddr) -> TcpStream {
        let mut socket = TcpStream::connect(address).unwrap();
        socket.write_all(&self.head()).unwrap();
        socket
    }

    fn head(&self) -> Vec<u8> {
        write_head(&format!("{} {} HTTP/1.1", self.method, self.target), &self.headers)
    }

    fn exchange(&self, address: SocketAddr) -> io::Result<Exchange> {
        let mut socket = TcpStream::connect(address)?;
        if self.protocol == Protocol::Http2 {
            let (response, download) = http2::request(self, socket)?;
            return Ok(Exchange { response, rest: Rest::Frames(download) });
        }
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(&self.head())?;

        let mut reader = BufReader::new(socket);
        let (status_line, headers) = read_head(&mut reader)?;
        let status = status_line.split(' ').nth(1).unwrap().parse().unwrap();
        let rest = match headers.get("content-length") {
            _ if self.method == "HEAD" || matches!(status, 204 | 304) => Rest::Nothing,
            Some(length) => Rest::Bytes(reader, length.parse().unwrap()),
            None => Rest::Chunks(reader),
        };
        Ok(Exchange { response: Response::new(status, headers), rest })
    }
}

enum Rest {
    Nothing,
    Bytes(BufReader<TcpStream>, usize),
    Chunks(BufReader<TcpStream>),
    Frames(http2::Download),
}

/// A response that is still arriving. Dropping it is a client that leaves.
pub struct Exchange {
    response: Response,
    rest: Rest,
}

impl Exchange {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.response.header(name)
    }

    /// Waits for the next piece of the body, which is empty at the end.
    pub fn next_piece(&mut self) -> io::Result<&[u8]> {
        let start = self.response.body.len();
        let mut read = |reader: &mut BufReader<TcpStream>, length: usize| {
            self.response.body.resize(start + length, 0);
            reader.read_exact(&mut self.response.body[start..]).map(|()| length)
        };
        match &mut self.rest {
            Rest::Nothing => {}
            Rest::Bytes(reader, left) => *left -= read(reader, PIECE.min(*left))?,
            Rest::Chunks(reader) => {
                let length = usize::from_str_radix(&read_line(reader)?, 16).unwrap();
                if read(reader, length)? > 0 {
                    assert_eq!(read_line(reader)?, "");
                }
            }
            Rest::Frames(download) => download.read_into(&mut self.response)?,
        }
        if self.response.body.len() == start {
            self.rest = Rest::Nothing;
        }
        Ok(&self.response.body[start..])
    }

    /// Whether the rest is exactly these bytes. It keeps none of them, so that hundreds can run at once.
    pub fn carries(mut self, mut expected: &[u8]) -> bool {
        loop {
            self.response.body.clear();
            match unless_cut(self.next_piece()) {
                Some([]) => return expected.is_empty(),
                Some(piece) if expected.starts_with(piece) => expected = &expected[piece.len()..],
                _ => return false,
            }
        }
    }

    /// Reads the rest; `None` if the connection ends before the body does.
    pub fn finish(mut self) -> Option<Response> {
        while !unless_cut(self.next_piece())?.is_empty() {}
        Some(self.response)
    }
}

fn unless_cut<T>(result: io::Result<T>) -> Option<T> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => panic!("the proxy hangs"),
        other => other.ok(),
    }
}

pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub body: Vec<u8>,
    /// Read over HTTP/2 only.
    pub trailers: Headers,
}

impl Response {
    pub(super) fn new(status: u16, headers: Headers) -> Self {
        Self { status, headers, body: Vec::new(), trailers: Headers::default() }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    /// The body, which must be Markdown with status 200.
    #[track_caller]
    pub fn markdown(&self) -> &str {
        let seen = (self.status, self.header("content-type"), self.header("x-markdown-skipped"));
        assert_eq!(seen, (200, Some("text/markdown; charset=utf-8"), None));
        self.text()
    }

    /// The same, after its front matter.
    #[track_caller]
    pub fn content(&self) -> &str {
        super::pages::split_front_matter(self.markdown()).1
    }

    /// Checks that the body is the origin's, and the reason given for that.
    #[track_caller]
    pub fn assert_untouched(&self, body: impl AsRef<[u8]>, skipped: Option<&str>) {
        assert_eq!(self.header("x-markdown-skipped"), skipped, "{} {:?}", self.status, self.headers);
        assert!(
            self.body == body.as_ref(),
            "{} bytes differ from the origin's {}",
            self.body.len(),
            body.as_ref().len()
        );
        assert_eq!(self.header("x-markdown-tokens"), None);
    }
}
