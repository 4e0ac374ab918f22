//! `markgate audit`, on files and on an origin on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use flate2::Compression;
use flate2::bufread::GzEncoder;
use serde_json::json;

use super::{Folder, PAGE};

pub(super) fn origin() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(thread::spawn(|| answer(stream)))));
    address
}

fn answer(stream: TcpStream) -> io::Result<()> {
    const HTML: &str = "200 OK\r\ncontent-type: text/html";
    let head: Vec<_> = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let send = |head: &str, body: &[u8]| {
        (&stream).write_all(&[format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n").as_bytes(), body].concat())
    };
    let gzip = |text: &str| {
        let mut body = Vec::new();
        GzEncoder::new(text.as_bytes(), Compression::default()).read_to_end(&mut body)?;
        send(&format!("{HTML}\r\ncontent-encoding: gzip"), &body)
    };
    let repeat = |bytes: &[u8], pause| -> io::Result<()> {
        send(HTML, b"")?;
        loop {
            (&stream).write_all(bytes)?;
            thread::sleep(Duration::from_millis(pause));
        }
    };
    match head[0].split(' ').nth(1).unwrap() {
        "/hop/0" => send(HTML, PAGE.as_bytes()),
        "/gzip" => gzip(PAGE),
        "/inflates" => gzip(&"a".repeat(20_000)),
        "/latin" => send(&format!("{HTML}; charset=iso-8859-1"), b"<p>Caf\xE9"),
        "/latin.md" => send("200 OK\r\ncontent-type: text/markdown; charset=iso-8859-1", b"Caf\xE9"),
        "/notes.md" | "/notes.txt" => send("200 OK\r\ncontent-type: text/plain", b"#  *Notes*"),
        "/corrupt" => send(&format!("{HTML}\r\ncontent-encoding: gzip"), b"<p>"),
        "/compress" => send(&format!("{HTML}\r\ncontent-encoding: compress"), b"<p>"),
        "/short" => send(&format!("{HTML}\r\ncontent-length: 99"), b"<p>"),
        "/to-file" => send("302 Found\r\nlocation: file:///page.html", b""),
        "/endless" => repeat(&[b'a'; 4096], 0),
        "/drip" => repeat(b"a", 20),
        path => match path.strip_prefix("/hop/") {
            Some(left) => send(&format!("302 Found\r\nlocation: {}", left.parse::<u8>().unwrap() - 1), b""),
            None => send("404 Not Found", b""),
        },
    }
}

#[test]
fn the_figures_are_those_of_the_page_and_its_markdown() {
    let folder = Folder::new("audit");
    let markdown = Folder::new("convert").stdout("page.html");
    let tokens = |text: &str| tiktoken_rs::cl100k_base_singleton().encode_ordinary(text).len();
    let report = folder.json("page.html --print --output out.md");
    assert_eq!(report["before"], json!({ "bytes": PAGE.len(), "tokens": tokens(PAGE) }));
    assert_eq!(report["after"], json!({ "bytes": markdown.len(), "tokens": tokens(&markdown) }));
    assert_eq!(report["markdown"], markdown);
    assert_eq!(std::fs::read_to_string(folder.0.path().join("out.md")).unwrap(), markdown);
    assert_eq!(folder.json("page.html --no-extract")["source"], "converted");
}

#[test]
fn the_table_comes_before_the_markdown() {
    let folder = Folder::new("audit")
        .with("a.html", "<p>Sow it now</p>")
        .with("a.json", r#"{"convert":{"tokenizer":"estimate"}}"#);
    let table = "a.html\n\n           Before      After    Saved\nBytes          17         11    35.3%\n\
                 Tokens          5          3    40.0%\n\nSource: fallback. Quality: low.\n";
    assert_eq!(folder.stdout("a.html --config a.json"), table);
    assert_eq!(folder.stdout("a.html --config a.json --print"), format!("{table}\nSow it now\n"));
}

#[test]
fn a_fetched_page_is_read_as_its_headers_say() {
    let (folder, origin) = (Folder::new("audit"), origin());
    let audit = |path: &str| folder.json(&format!("{origin}{path} --print"));
    let redirected = audit("/hop/5");
    assert_eq!(redirected["target"], format!("{origin}/hop/0"));
    assert!(redirected["markdown"].as_str().unwrap().contains(&format!("({origin}/errors)")));
    assert_eq!(audit("/latin.md")["markdown"], "Caf\u{e9}");
    assert_eq!(audit("/gzip")["before"], folder.json("page.html")["before"]);
    assert_eq!(audit("/latin")["markdown"], "Café\n");
    assert_eq!(audit("/notes.md")["markdown"], "#  *Notes*");
}

#[test]
fn a_failure_is_one_line_that_names_its_cause() {
    let (folder, origin) = (Folder::new("audit").with("small.json", r#"{"max_html_bytes": 10000}"#), origin());
    for (path, named) in [
        ("/hop/6", "more than 5 redirects"),
        ("/to-file", "scheme `file`"),
        ("/missing", "404 Not Found"),
        ("/notes.txt", "\"text/plain\" is neither"),
        ("/corrupt", "not valid in its Content-Encoding"),
        ("/compress", "\"compress\" is not supported"),
        ("/short", "end of file"),
        ("/endless --config small.json", "limit of 10000 bytes"),
        ("/inflates --config small.json", "limit of 10000 bytes"),
        ("/drip --timeout 0.3", "timed out after 300ms"),
    ] {
        folder.fails(&format!("{origin}{path}"), named);
    }
    folder.fails("http://", "is not a URL");
    folder.fails("page.html --output no/out.md", "cannot write no/out.md");
}
