//! Responses that are sent while they are being made.

use std::io::{self, Write};

/// Sends each write at once, as one chunk.
pub struct Body<W>(W);

impl<W: Write> Write for Body<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        // An empty chunk would end the body.
        if !data.is_empty() {
            let size = format!("{:x}\r\n", data.len());
            self.0.write_all(&[size.as_bytes(), data, b"\r\n"].concat())?;
        }
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Answers 200 with what `fill` writes. If that fails, the body is left visibly unfinished.
pub fn respond<W: Write>(
    mut output: W,
    content_type: &str,
    keep_alive: bool,
    fill: impl FnOnce(&mut Body<W>) -> io::Result<()>,
) -> io::Result<()> {
    let close = if keep_alive { "" } else { "Connection: close\r\n" };
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\
         Transfer-Encoding: chunked\r\n{close}\r\n"
    );
    output.write_all(head.as_bytes())?;
    let mut body = Body(output);
    fill(&mut body)?;
    body.0.write_all(b"0\r\n\r\n")
}
