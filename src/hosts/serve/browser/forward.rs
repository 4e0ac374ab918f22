//! Passing one of the browser's connections on through `FETCH_PROXY`.

use std::io;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use url::Url;

/// Far more than the head of a browser's request, or of a proxy's answer.
const MAX_HEAD_BYTES: u64 = 256 << 10;

/// Carries what the browser sends for `authority`. Many proxies open tunnels only for TLS, so a plain request is given
/// to the proxy as a request.
pub(super) async fn relay(browser: TcpStream, proxy: &Url, authority: &str) -> io::Result<()> {
    let host = proxy.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let mut server = BufReader::new(TcpStream::connect((host, proxy.port_or_known_default().unwrap_or(80))).await?);
    let (mut browser, login) = (BufReader::new(browser), login(proxy));
    let is_plain = browser.fill_buf().await?.first().is_some_and(u8::is_ascii_uppercase);
    let mut head = if is_plain { read_head(&mut browser).await? } else { Vec::new() };
    let has =
        |line: &[u8], name: &str| line.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()));

    if let Some(slash) = head.first().and_then(|line| memchr::memchr(b'/', line))
        && !head.iter().any(|line| has(line, "upgrade:"))
    {
        head[0].splice(slash..slash, format!("http://{authority}").into_bytes());
        // Only a connection's first request is rewritten, so it must be the last.
        head.retain(|line| !has(line, "connection:"));
        head.insert(1, format!("Connection: close\r\n{login}").into_bytes());
    } else {
        server
            .write_all(format!("CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{login}\r\n").as_bytes())
            .await?;
        // The first digit of the status, as in `HTTP/1.1 200`.
        if read_head(&mut server).await?.first().and_then(|line| line.get(9)) != Some(&b'2') {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
    }
    server.write_all(&head.concat()).await?;
    tokio::io::copy_bidirectional(&mut browser, &mut server).await.map(drop)
}

/// The header line with the credentials in the proxy's URL, if it has any.
fn login(proxy: &Url) -> String {
    if proxy.username().is_empty() && proxy.password().is_none() {
        return String::new();
    }
    let pair = format!("{}:{}", proxy.username(), proxy.password().unwrap_or_default());
    format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>()))
}

/// The lines of a message's head, the empty last one included.
async fn read_head(stream: impl AsyncBufRead + Unpin) -> io::Result<Vec<Vec<u8>>> {
    let (mut stream, mut lines) = (stream.take(MAX_HEAD_BYTES), Vec::<Vec<u8>>::new());
    while lines.last().is_none_or(|line| !line.trim_ascii().is_empty()) {
        let mut line = Vec::new();
        if stream.read_until(b'\n', &mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        lines.push(line);
    }
    Ok(lines)
}
