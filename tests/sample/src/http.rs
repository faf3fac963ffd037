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
    pub keep_alive: bool,
    /// `head`, for looking up headers.
    text: String,
}

impl Request {
    /// Reads up to the body. `output` gets the go-ahead that a client may wait for before that.
    pub fn read(input: &mut impl BufRead, output: &mut impl Write) -> io::Result<Self> {
        let head = read_through_blank_line(input)?;
        let text = String::from_utf8_lossy(&head).into_owned();
        let request_line: Vec<_> = text.lines().next().unwrap_or_default().split(' ').collect();
        let [method, target, version @ ("HTTP/1.0" | "HTTP/1.1")] = request_line[..] else {
            return Err(io::Error::other("malformed request line"));
        };
        let mut request = Self {
            method: method.to_owned(),
            path: target.split('?').next().unwrap_or_default().to_owned(),
            head,
            keep_alive: version == "HTTP/1.1",
            text,
        };
        request.keep_alive &= !request.says("connection", "close");
        if request.says("expect", "100-continue") {
            output.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        Ok(request)
    }

    /// Passes the content on as it arrives, without chunk framing.
    pub fn read_body(&self, input: &mut impl BufRead, body: &mut impl Write) -> io::Result<()> {
        if self.says("transfer-encoding", "chunked") {
            read_chunks(input, body)
        } else if let Some(length) = self.values("content-length").next() {
            read_exactly(input, length.parse().map_err(io::Error::other)?, body)
        } else {
            Ok(())
        }
    }

    /// The comma-separated values of every header called `name`.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let headers = self.text.lines().skip(1).filter_map(|line| line.split_once(':'));
        headers
            .filter(move |(found, _)| found.eq_ignore_ascii_case(name))
            .flat_map(|(_, list)| list.split(',').map(str::trim))
    }

    pub fn says(&self, name: &str, token: &str) -> bool {
        self.values(name).any(|value| value.eq_ignore_ascii_case(token))
    }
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

fn read_exactly(input: &mut impl BufRead, length: u64, body: &mut impl Write) -> io::Result<()> {
    let copied = io::copy(&mut input.take(length), body)?;
    if copied == length { Ok(()) } else { Err(io::Error::other("unfinished body")) }
}

fn read_chunks(input: &mut impl BufRead, body: &mut impl Write) -> io::Result<()> {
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

    fn read(input: &mut &[u8]) -> io::Result<(String, Vec<u8>, bool)> {
        let (request, mut body) = (Request::read(input, &mut io::sink())?, Vec::new());
        request.read_body(input, &mut body)?;
        Ok((request.path, body, request.keep_alive))
    }

    #[test]
    fn a_body_ends_where_the_next_request_begins() {
        let mut input = &b"POST /a?q HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\n\
            2;x=y\r\nab\r\n1\r\nc\r\n0\r\nTrailer: t\r\n\r\n\
            PUT /b HTTP/1.1\r\ncontent-length: 2\r\nConnection: te, close\r\n\r\nde"[..];
        assert_eq!(read(&mut input).unwrap(), ("/a".into(), b"abc".into(), true));
        assert_eq!(read(&mut input).unwrap(), ("/b".into(), b"de".into(), false));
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
