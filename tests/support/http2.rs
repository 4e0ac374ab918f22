//! Cleartext HTTP/2 for the client and the origin, behind blocking calls.

use std::io::{self, ErrorKind};
use std::net::TcpStream;
use std::sync::LazyLock;
use std::thread;

use bytes::Bytes;
use h2::server::SendResponse;
use h2::{RecvStream, SendStream};
use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::runtime::{Builder, Runtime};

use super::message::{Headers, from_latin1, to_latin1};
use super::origin::Wire;
use super::process::PATIENCE;
use super::{Protocol, Reply, Request, Response};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

fn wait<T>(step: impl Future<Output = Result<T, h2::Error>>) -> io::Result<T> {
    let result = RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, step).await });
    result.map_err(|_| ErrorKind::TimedOut)?.map_err(io::Error::other)
}

fn register(socket: TcpStream) -> io::Result<tokio::net::TcpStream> {
    let _runtime = RUNTIME.enter();
    socket.set_nodelay(true)?;
    socket.set_nonblocking(true)?;
    tokio::net::TcpStream::from_std(socket)
}

fn to_map(headers: &Headers) -> HeaderMap {
    let field = |(name, value): (&str, &str)| {
        (HeaderName::try_from(name).unwrap(), HeaderValue::try_from(to_latin1(value)).unwrap())
    };
    headers.iter().map(field).collect()
}

fn from_map(map: &HeaderMap) -> Headers {
    let mut headers = Headers::default();
    map.iter().for_each(|(name, value)| headers.add(name.as_str(), &from_latin1(value.as_bytes())));
    headers
}

/// Sends a request on a connection of its own, and reads the response's head.
pub(super) fn request(request: &Request, socket: TcpStream) -> io::Result<(Response, Download)> {
    let uri = format!("http://{}{}", request.headers.get("host").unwrap(), request.target);
    let mut message = http::Request::builder().method(&*request.method).uri(uri).body(()).unwrap();
    *message.headers_mut() = to_map(&request.headers);
    message.headers_mut().remove("host");
    let socket = register(socket)?;
    let (head, body) = wait(async {
        let (sender, connection) = h2::client::handshake(socket).await?;
        tokio::spawn(connection);
        let (response, _) = sender.ready().await?.send_request(message, true)?;
        Ok(response.await?.into_parts())
    })?;
    Ok((Response::new(head.status.as_u16(), from_map(&head.headers)), Download(body)))
}

pub(super) struct Download(RecvStream);

impl Download {
    /// Adds the next frame that holds any data or, at the end, the trailers.
    pub(super) fn read_into(&mut self, response: &mut Response) -> io::Result<()> {
        wait(async {
            while let Some(frame) = self.0.data().await.transpose()? {
                if !frame.is_empty() {
                    response.body.extend_from_slice(&frame);
                    return self.0.flow_control().release_capacity(frame.len());
                }
            }
            response.trailers = from_map(&self.0.trailers().await?.unwrap_or_default());
            Ok(())
        })
    }
}

/// Whether a connection opens with the preface, which is written at once and which no method resembles.
pub(super) fn is_spoken_on(socket: &TcpStream) -> io::Result<bool> {
    let mut start = [0; 4];
    socket.peek(&mut start)?;
    Ok(&start == b"PRI ")
}

/// Answers a connection's streams, each on a thread of its own since a reply may stall.
pub(super) fn serve(socket: TcpStream, reply_to: impl Fn(&Request) -> Reply) -> io::Result<()> {
    let mut connection = wait(h2::server::handshake(register(socket)?))?;
    while let Some(stream) = RUNTIME.block_on(connection.accept()) {
        let (message, head) = stream.map_err(io::Error::other)?;
        let mut headers = from_map(message.headers());
        headers.set("host", message.uri().authority().unwrap().as_str());
        let (method, target) = (message.method().to_string(), message.uri().path_and_query().unwrap().to_string());
        let request = Request { protocol: Protocol::Http2, method, target, headers };
        let reply = reply_to(&request);
        // A stream that is dropped before its end is reset.
        thread::spawn(move || reply.write(&request, &mut Upload { head, body: None }));
    }
    Ok(())
}

struct Upload {
    head: SendResponse<Bytes>,
    body: Option<SendStream<Bytes>>,
}

impl Wire for Upload {
    fn head(&mut self, status: u16, headers: Headers, is_last: bool) -> io::Result<()> {
        let mut message = http::Response::builder().status(status).body(()).unwrap();
        *message.headers_mut() = to_map(&headers);
        self.body = Some(self.head.send_response(message, is_last).map_err(io::Error::other)?);
        Ok(())
    }

    fn piece(&mut self, piece: Bytes, is_last: bool) -> io::Result<()> {
        self.body.as_mut().unwrap().send_data(piece, is_last).map_err(io::Error::other)
    }

    fn end(&mut self, trailers: &Headers) -> io::Result<()> {
        let trailers = to_map(trailers);
        if trailers.is_empty() {
            return self.piece(Bytes::new(), true);
        }
        self.body.as_mut().unwrap().send_trailers(trailers).map_err(io::Error::other)
    }
}
