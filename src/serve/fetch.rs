//! Fetching one page within a time, a size and a number of redirects.
//!
//! Redirects are followed here and not by the client, so that each hop meets the address policy and
//! credentials stay with the origin that they were meant for.

use std::error::Error;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Client, Response, StatusCode, redirect};
use url::{Host, Url};

use crate::http::{Coding, DecodeError, Format, Head};

const MAX_REDIRECTS: usize = 5;

/// Whether the host of this name may be reached at this address.
type Policy = Arc<dyn Fn(&str, IpAddr) -> bool + Send + Sync>;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For the whole fetch: every hop and the body.
    pub(crate) timeout: Duration,
    /// For the body, both as sent and decompressed.
    pub(crate) max_bytes: usize,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum FetchError {
    #[error("the scheme `{0}` is not http or https")]
    Scheme(String),
    #[error("the address {0} is not allowed")]
    Forbidden(IpAddr),
    #[error("timed out after {0:?}")]
    Timeout(Duration),
    #[error("the page is larger than the limit of {0} bytes (max_html_bytes)")]
    TooLarge(usize),
    #[error("more than {MAX_REDIRECTS} redirects")]
    Redirects,
    #[error("a redirect to {0:?}, which is not a URL")]
    Location(String),
    #[error("the origin answered {0}")]
    Status(StatusCode),
    #[error("the Content-Type {0:?} is neither HTML nor Markdown")]
    MediaType(String),
    #[error("the Content-Encoding {0:?} is not supported")]
    Coding(String),
    #[error("the body is not valid in its Content-Encoding")]
    Corrupt,
    #[error("{0}")]
    Transport(String),
}

impl From<reqwest::Error> for FetchError {
    /// The client's own message says only that the request failed; the last cause says why.
    fn from(error: reqwest::Error) -> Self {
        let mut cause: &(dyn Error + 'static) = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        cause.downcast_ref::<Self>().cloned().unwrap_or_else(|| Self::Transport(cause.to_string()))
    }
}

/// A page, decompressed.
pub(crate) struct Fetched {
    /// After any redirects.
    pub(crate) url: Url,
    pub(crate) content_type: String,
    pub(crate) head: Head,
    pub(crate) format: Format,
    pub(crate) body: Vec<u8>,
}

/// A pool of connections under one address policy.
pub(crate) struct Fetcher {
    client: Client,
    policy: Policy,
}

impl Fetcher {
    pub(crate) fn new(
        user_agent: &str,
        allows: impl Fn(&str, IpAddr) -> bool + Send + Sync + 'static,
    ) -> Result<Self, FetchError> {
        let policy: Policy = Arc::new(allows);
        let client = Client::builder()
            .user_agent(user_agent)
            .redirect(redirect::Policy::none())
            // A proxy would resolve names itself, out of the policy's sight.
            .no_proxy()
            .dns_resolver(Arc::new(Resolver(policy.clone())))
            .build()?;
        Ok(Self { client, policy })
    }

    /// Gets a page whose status is one of `statuses`. The `forwarded` headers go only to the origin of `url`.
    pub(crate) async fn get(
        &self,
        url: Url,
        forwarded: HeaderMap,
        statuses: &[u16],
        limits: Limits,
    ) -> Result<Fetched, FetchError> {
        let fetch = async {
            let response = self.follow(url, forwarded).await?;
            if !statuses.contains(&response.status().as_u16()) {
                return Err(FetchError::Status(response.status()));
            }
            read(response, limits.max_bytes, false).await
        };
        within(limits.timeout, fetch).await
    }

    /// One request, whatever its answer.
    pub(super) async fn send(&self, url: Url, headers: HeaderMap) -> Result<Response, FetchError> {
        self.admit(&url)?;
        Ok(self.client.get(url).headers(headers).send().await?)
    }

    pub(super) async fn follow(&self, mut url: Url, mut forwarded: HeaderMap) -> Result<Response, FetchError> {
        for _ in 0..=MAX_REDIRECTS {
            let mut headers = forwarded.clone();
            let accept = "text/html, application/xhtml+xml, text/markdown;q=0.9, */*;q=0.1";
            headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static(accept));
            headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, deflate, br, zstd"));
            let response = self.send(url.clone(), headers).await?;

            let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
            let Some(location) = response.headers().get(header::LOCATION).filter(|_| is_redirect).map(text) else {
                return Ok(response);
            };
            let next = url.join(&location).map_err(|_| FetchError::Location(location))?;
            if next.origin() != url.origin() {
                forwarded.clear();
            }
            url = next;
        }
        Err(FetchError::Redirects)
    }

    /// Checks what the resolver never sees: the scheme, and a host that is an address already.
    fn admit(&self, url: &Url) -> Result<(), FetchError> {
        if !matches!(url.scheme(), "http" | "https") {
            return Err(FetchError::Scheme(url.scheme().into()));
        }
        let address = match url.host() {
            Some(Host::Ipv4(address)) => IpAddr::from(address),
            Some(Host::Ipv6(address)) => IpAddr::from(address),
            _ => return Ok(()),
        };
        (self.policy)(url.host_str().unwrap_or_default(), address).then_some(()).ok_or(FetchError::Forbidden(address))
    }
}

/// Applies the policy to the very addresses that the client then connects to.
struct Resolver(Policy);

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let policy = self.0.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let (allowed, refused): (Vec<_>, Vec<_>) = found.partition(|address| policy(name.as_str(), address.ip()));
            match refused.first() {
                Some(address) if allowed.is_empty() => Err(FetchError::Forbidden(address.ip()).into()),
                _ => Ok(Box::new(allowed.into_iter()) as Addrs),
            }
        })
    }
}

pub(super) async fn within<T>(
    timeout: Duration,
    fetch: impl Future<Output = Result<T, FetchError>>,
) -> Result<T, FetchError> {
    tokio::time::timeout(timeout, fetch).await.map_err(|_| FetchError::Timeout(timeout))?
}

pub(super) async fn read(mut response: Response, max_bytes: usize, is_for_index: bool) -> Result<Fetched, FetchError> {
    let (url, headers) = (response.url().clone(), response.headers());
    let content_type = headers.get(header::CONTENT_TYPE).map(text).unwrap_or_default();
    let head =
        Head { status: Some(response.status().as_u16()), last_modified: headers.get(header::LAST_MODIFIED).map(text) };
    let format = if is_for_index {
        Format::of_index(&content_type)
    } else {
        Format::of(&content_type, is_markdown(Path::new(url.path())))
    };
    let format = format.ok_or_else(|| FetchError::MediaType(content_type.clone()))?;
    let codings = headers.get_all(header::CONTENT_ENCODING).iter().map(text).collect::<Vec<_>>().join(", ");
    let coding = Coding::parse(codings.as_bytes()).ok_or(FetchError::Coding(codings))?;
    if response.content_length().is_some_and(|length| length > max_bytes as u64) {
        return Err(FetchError::TooLarge(max_bytes));
    }

    let mut sent = Vec::with_capacity(response.content_length().unwrap_or_default() as usize);
    while let Some(chunk) = response.chunk().await? {
        if chunk.len() > max_bytes - sent.len() {
            return Err(FetchError::TooLarge(max_bytes));
        }
        sent.extend_from_slice(&chunk);
    }
    if coding == Coding::Identity {
        return Ok(Fetched { url, content_type, head, format, body: sent });
    }
    let decoding = tokio::task::spawn_blocking(move || {
        let mut body = Vec::new();
        coding.decode(&sent, max_bytes, &mut body).map(|()| body)
    });
    match decoding.await.map_err(|error| FetchError::Transport(error.to_string()))? {
        Ok(body) => Ok(Fetched { url, content_type, head, format, body }),
        Err(DecodeError::TooLarge) => Err(FetchError::TooLarge(max_bytes)),
        Err(DecodeError::Corrupt) => Err(FetchError::Corrupt),
    }
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}

/// Whether a file's or a URL's path names a Markdown file.
pub(crate) fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["md", "markdown"].iter().any(|name| extension.eq_ignore_ascii_case(name)))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread::{self, JoinHandle};

    use super::*;

    /// Answers one request, and gives back its head.
    fn origin(head: String) -> (u16, JoinHandle<String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let answer = move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request = lines.take_while(|line| !line.is_empty()).collect();
            write!(stream, "HTTP/1.1 {head}\r\ncontent-length: 0\r\n\r\n").unwrap();
            request
        };
        (port, thread::spawn(answer))
    }

    fn get(port: u16, allows: fn(&str, IpAddr) -> bool) -> Option<FetchError> {
        let url = format!("http://127.0.0.1:{port}/").parse().unwrap();
        let forwarded = HeaderMap::from_iter([(header::COOKIE, HeaderValue::from_static("a=1"))]);
        let limits = Limits { timeout: Duration::from_secs(60), max_bytes: 100 };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(Fetcher::new("test", allows).unwrap().get(url, forwarded, &[200], limits)).err()
    }

    #[test]
    fn the_policy_sees_addresses_and_names_at_every_hop() {
        let (last, _) = origin("200 OK".into());
        assert_eq!(get(last, |_, _| false), Some(FetchError::Forbidden([127, 0, 0, 1].into())));
        let (first, _) = origin(format!("302 Found\r\nlocation: http://localhost:{last}/"));
        assert!(matches!(get(first, |host, _| host != "localhost"), Some(FetchError::Forbidden(_))));
    }

    #[test]
    fn forwarded_headers_stay_with_their_origin() {
        let (last, elsewhere) = origin("200 OK\r\ncontent-type: text/html".into());
        let (first, own) = origin(format!("302 Found\r\nlocation: http://127.0.0.1:{last}/"));
        assert_eq!(get(first, |_, _| true), None);
        assert_eq!([own, elsewhere].map(|origin| origin.join().unwrap().contains("cookie: a=1")), [true, false]);
    }
}
