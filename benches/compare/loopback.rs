//! An origin and a client that keep their connections open, as real ones do.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

/// With this as its query, a page says `no-cache` and has a validator, which always holds.
pub const ALWAYS_STALE: &str = "stale";

/// Serves each page at its index, as in `/12`.
pub fn origin(pages: &[Vec<u8>]) -> SocketAddr {
    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/html; charset=utf-8\r\ncontent-length:";
    let response = |html: &Vec<u8>| [format!("{head} {}\r\n\r\n", html.len()).as_bytes(), html].concat();
    let responses: Arc<[_]> = pages.iter().map(response).collect();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let responses = Arc::clone(&responses);
            thread::spawn(move || answer(&socket, &responses));
        }
    });
    address
}

fn answer(mut socket: &TcpStream, responses: &[Vec<u8>]) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut reader = BufReader::new(socket);
    loop {
        let head = read_head(&mut reader)?;
        let mut words = head.split([' ', '/', '?']).skip(2);
        let response = &responses[words.next().unwrap().parse::<usize>().unwrap()];
        if head.contains("if-none-match") {
            socket.write_all(b"HTTP/1.1 304 Not Modified\r\n\r\n")?;
        } else if words.next() == Some(ALWAYS_STALE) {
            let (status, rest) = response.split_at("HTTP/1.1 200 OK\r\n".len());
            socket.write_all(&[status, b"cache-control: no-cache\r\netag: \"1\"\r\n", rest].concat())?;
        } else {
            socket.write_all(response)?;
        }
    }
}

fn read_head(reader: &mut impl BufRead) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}

pub struct Client(BufReader<TcpStream>);

impl Client {
    pub fn connect(address: SocketAddr) -> Self {
        Self(BufReader::with_capacity(1 << 20, TcpStream::connect(address).unwrap()))
    }

    /// Reads a whole response, and gives its Content-Type.
    pub fn get(&mut self, page: impl Display, accept: &str) -> io::Result<String> {
        let request = format!("GET /{page} HTTP/1.1\r\nhost: site.test\r\naccept: {accept}\r\n\r\n");
        self.0.get_mut().write_all(request.as_bytes())?;
        let head = read_head(&mut self.0)?;
        assert!(head.starts_with("HTTP/1.1 200"), "{head}");
        let head = head.to_ascii_lowercase();
        let header = |name| head.lines().find_map(|line| line.strip_prefix(name));
        match header("content-length: ") {
            Some(length) => self.skip(length.parse().unwrap())?,
            None => while self.skip_chunk()? > 0 {},
        }
        Ok(header("content-type: ").unwrap_or_default().to_owned())
    }

    fn skip_chunk(&mut self) -> io::Result<u64> {
        let mut line = String::new();
        self.0.read_line(&mut line)?;
        let size = u64::from_str_radix(line.trim(), 16).map_err(io::Error::other)?;
        self.skip(size + 2).map(|()| size)
    }

    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        io::copy(&mut self.0.by_ref().take(bytes), &mut io::sink()).map(drop)
    }
}
