//! Passing one of the browser's connections on through `FETCH_PROXY`.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use url::Url;

/// Far more than the head of a browser's request, or of a proxy's answer.
const MAX_HEAD_BYTES: u64 = 256 << 10;
const MAX_FIELDS: usize = 256;

/// Carries what the browser sends for `authority`. Many proxies open tunnels only for TLS, so a plain request is given
/// to the proxy as a request.
pub(super) async fn relay(browser: TcpStream, proxy: &Url, authority: &str) -> io::Result<()> {
    let host = proxy.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let mut server = BufReader::new(TcpStream::connect((host, proxy.port_or_known_default().unwrap_or(80))).await?);
    let mut browser = BufReader::new(browser);
    let login = login(proxy);
    let is_plain = browser.fill_buf().await?.first().is_some_and(u8::is_ascii_uppercase);
    let mut head = if is_plain { read_head(&mut browser).await? } else { Vec::new() };
    if let Some(request) = for_proxy(&head, authority, &login) {
        head = request;
    } else {
        let connect = format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{login}\r\n");
        server.write_all(connect.as_bytes()).await?;
        let answer = read_head(&mut server).await?;
        let mut fields = [httparse::EMPTY_HEADER; MAX_FIELDS];
        let mut response = httparse::Response::new(&mut fields);
        if response.parse(&answer).is_err() || !matches!(response.code, Some(200..300)) {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
    }
    server.write_all(&head).await?;
    tokio::io::copy_bidirectional(&mut browser, &mut server).await.map(drop)
}

/// The head of a plain request, as a proxy is given it. `None` for what needs a tunnel, as a WebSocket does.
fn for_proxy(head: &[u8], authority: &str, login: &str) -> Option<Vec<u8>> {
    let mut fields = [httparse::EMPTY_HEADER; MAX_FIELDS];
    let mut request = httparse::Request::new(&mut fields);
    request.parse(head).ok()?;
    // Only a connection's first request is rewritten, so it must be the last.
    let start = format!("{} http://{authority}{} HTTP/1.1\r\nConnection: close\r\n", request.method?, request.path?);
    let mut head = (start + login).into_bytes();
    for field in request.headers.iter().filter(|field| !field.name.eq_ignore_ascii_case("connection")) {
        if field.name.eq_ignore_ascii_case("upgrade") {
            return None;
        }
        head.extend([field.name.as_bytes(), b": ", field.value, b"\r\n"].concat());
    }
    Some([&head[..], b"\r\n"].concat())
}

/// The header line with the credentials in the proxy's URL, if it has any.
fn login(proxy: &Url) -> String {
    if proxy.username().is_empty() && proxy.password().is_none() {
        return String::new();
    }
    let pair = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
    format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>()))
}

/// A message's head, and none of what follows it.
async fn read_head(stream: impl AsyncBufRead + Unpin) -> io::Result<Vec<u8>> {
    let mut stream = stream.take(MAX_HEAD_BYTES);
    let mut head = Vec::new();
    while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
        if stream.read_until(b'\n', &mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(head)
}
