//! An HTTP/1.1 client on a bare socket, which tells a whole response from one that was cut off.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};

use super::message::{Headers, read_head, read_line, write_head};
use super::process::PATIENCE;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    pub headers: Headers,
}

impl Request {
    /// A request for `http://site.test` with no Accept header.
    pub fn get(target: &str) -> Self {
        Self { method: "GET".into(), target: target.into(), headers: Headers::default() }.host("site.test")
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

    fn exchange(&self, address: SocketAddr) -> io::Result<Exchange> {
        let mut socket = TcpStream::connect(address)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(&write_head(&format!("{} {} HTTP/1.1", self.method, self.target), &self.headers))?;

        let mut reader = BufReader::new(socket);
        let (status_line, headers) = read_head(&mut reader)?;
        let status = status_line.split(' ').nth(1).unwrap().parse().unwrap();
        let rest = match headers.get("content-length") {
            _ if self.method == "HEAD" || matches!(status, 204 | 304) => Rest::Bytes(0),
            Some(length) => Rest::Bytes(length.parse().unwrap()),
            None => Rest::Chunks,
        };
        Ok(Exchange { response: Response { status, headers, body: Vec::new() }, reader, rest })
    }
}

enum Rest {
    Bytes(usize),
    Chunks,
}

/// A response that is still arriving. Dropping it is a client that leaves.
pub struct Exchange {
    response: Response,
    reader: BufReader<TcpStream>,
    rest: Rest,
}

impl Exchange {
    /// Waits for the next piece of the body, which is empty at the end.
    pub fn next_piece(&mut self) -> io::Result<&[u8]> {
        let length = match self.rest {
            Rest::Bytes(length) => length,
            Rest::Chunks => usize::from_str_radix(&read_line(&mut self.reader)?, 16).unwrap(),
        };
        let body = &mut self.response.body;
        let start = body.len();
        body.resize(start + length, 0);
        self.reader.read_exact(&mut body[start..])?;
        match self.rest {
            Rest::Chunks if length > 0 => assert_eq!(read_line(&mut self.reader)?, ""),
            _ => self.rest = Rest::Bytes(0),
        }
        Ok(&body[start..])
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
}

impl Response {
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
