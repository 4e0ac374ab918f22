//! The head of an HTTP/1.1 message, as both the client and the origin read and write it.

use std::io::{self, BufRead};

/// Names in lower case, in order. Values are Latin-1, so that a case can send bytes that are not UTF-8.
#[derive(Clone, Debug, Default)]
pub struct Headers(Vec<(String, String)>);

impl Headers {
    pub fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(key, _)| key == name).map(|(_, value)| value.as_str()).collect()
    }

    /// The value of a header that may stand only once.
    pub fn get(&self, name: &str) -> Option<&str> {
        let values = self.all(name);
        assert!(values.len() <= 1, "{name} is repeated in {self:?}");
        values.first().copied()
    }

    /// The members of a comma-separated header, in lower case and sorted.
    pub fn list(&self, name: &str) -> Vec<String> {
        let joined = self.all(name).join(",").to_lowercase();
        let mut members: Vec<_> = joined.split_terminator(',').map(|member| member.trim().to_owned()).collect();
        members.sort();
        members
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn add(&mut self, name: &str, value: &str) {
        self.0.push((name.to_lowercase(), value.to_owned()));
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.0.retain(|(key, _)| key != name);
        self.add(name, value);
    }
}

pub fn write_head(first_line: &str, headers: &Headers) -> Vec<u8> {
    let fields: String = headers.0.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    to_latin1(&format!("{first_line}\r\n{fields}\r\n"))
}

pub fn to_latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()
}

pub fn from_latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// Reads a request's or a response's first line and headers.
pub fn read_head(reader: &mut impl BufRead) -> io::Result<(String, Headers)> {
    let first_line = read_line(reader)?;
    let mut headers = Headers::default();
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        headers.add(name, value.trim());
    }
    Ok((first_line, headers))
}

pub fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    let line = line.strip_suffix(b"\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(from_latin1(line))
}
