//! As much HTTP/1.1 as the sample needs.

use std::fmt::Display;
use std::io::{self, BufRead, Read, Write};

const MAX_LINE_BYTES: u64 = 128 * 1024;

pub struct Request {
    pub method: String,
    /// The target without its query.
    pub path: String,
    /// The request line, the header lines and the blank line, byte for byte.
    pub head: Vec<u8>,
    /// The content, without chunk framing.
    pub body: Vec<u8>,
    pub keep_alive: bool,
}

impl Request {
    /// Reads one request. `output` gets the go-ahead that a client may wait for before its body.
    pub fn read(input: &mut impl BufRead, output: &mut impl Write) -> io::Result<Self> {
        let head = read_through_blank_line(input)?;
        let text = String::from_utf8_lossy(&head).into_owned();
        let request_line: Vec<_> = text.lines().next().unwrap_or_default().split(' ').collect();
        let [method, target, version @ ("HTTP/1.0" | "HTTP/1.1")] = request_line[..] else {
            return Err(io::Error::other("malformed request line"));
        };
        let says = |name, token: &str| values(&text, name).any(|v| v.eq_ignore_ascii_case(token));

        if says("expect", "100-continue") {
            output.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let mut body = Vec::new();
        if says("transfer-encoding", "chunked") {
            read_chunks(input, &mut body)?;
        } else if let Some(length) = values(&text, "content-length").next() {
            read_exactly(input, length.parse().map_err(io::Error::other)?, &mut body)?;
        }

        Ok(Self {
            method: method.to_owned(),
            path: target.split('?').next().unwrap_or_default().to_owned(),
            head,
            body,
            keep_alive: version == "HTTP/1.1" && !says("connection", "close"),
        })
    }
}

/// The comma-separated values of every header called `name`.
fn values<'a>(head: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    head.lines()
        .skip(1)
        .filter_map(|line| line.split_once(':'))
        .filter(move |(found, _)| found.eq_ignore_ascii_case(name))
        .flat_map(|(_, list)| list.split(',').map(str::trim))
}

fn read_line(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    if line.ends_with(b"\n") { Ok(line) } else { Err(io::Error::other("unfinished line")) }
}

fn read_through_blank_line(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    loop {
        let line = read_line(input)?;
        lines.extend(&line);
        if line.trim_ascii().is_empty() {
            return Ok(lines);
        }
    }
}

fn read_exactly(input: &mut impl BufRead, length: u64, body: &mut Vec<u8>) -> io::Result<()> {
    let copied = io::copy(&mut input.take(length), body)?;
    if copied == length { Ok(()) } else { Err(io::Error::other("unfinished body")) }
}

fn read_chunks(input: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<()> {
    loop {
        let line = String::from_utf8(read_line(input)?).map_err(io::Error::other)?;
        let size = line.split(';').next().unwrap_or_default().trim();
        match u64::from_str_radix(size, 16).map_err(io::Error::other)? {
            0 => return read_through_blank_line(input).map(|_trailers| ()),
            size => read_exactly(input, size, body)?,
        }
        read_line(input)?;
    }
}

pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
}

impl Response {
    pub fn text(status: u16, line: impl Display) -> Self {
        Self { status, body: format!("{line}\n").into_bytes() }
    }

    /// One buffer, so that a small response is one packet.
    pub fn encode(&self, head_only: bool, keep_alive: bool) -> Vec<u8> {
        let has_content = !matches!(self.status, 204 | 304);
        let reason = if self.status == 200 { "OK" } else { "" };
        let mut head = format!("HTTP/1.1 {} {reason}\r\n", self.status);
        if has_content {
            head += &format!("Content-Type: text/plain\r\nContent-Length: {}\r\n", self.body.len());
        }
        if !keep_alive {
            head += "Connection: close\r\n";
        }
        let body = if has_content && !head_only { &self.body[..] } else { &[] };
        [head.as_bytes(), b"\r\n", body].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(input: &mut &[u8]) -> io::Result<Request> {
        Request::read(input, &mut io::sink())
    }

    #[test]
    fn a_body_ends_where_the_next_request_begins() {
        let mut input = &b"POST /a?q HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n\
            2;x=y\r\nab\r\n1\r\nc\r\n0\r\nTrailer: t\r\n\r\n\
            PUT /b HTTP/1.1\r\ncontent-length: 2\r\nConnection: te, close\r\n\r\nde"[..];
        let (first, second) = (read(&mut input).unwrap(), read(&mut input).unwrap());
        assert_eq!((&*first.path, &*first.body, first.keep_alive), ("/a", &b"abc"[..], true));
        assert_eq!((&*second.path, &*second.body, second.keep_alive), ("/b", &b"de"[..], false));
    }

    #[test]
    fn broken_requests_are_errors() {
        for text in [
            "hello\r\n\r\n",
            "GET / HTTP/1.1\r\n",
            "PUT / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab",
            "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        ] {
            assert!(read(&mut text.as_bytes()).is_err(), "{text:?}");
        }
    }

    #[test]
    fn no_content_has_neither_length_nor_body() {
        assert_eq!(Response::text(204, "x").encode(false, true), b"HTTP/1.1 204 \r\n\r\n");
    }
}
