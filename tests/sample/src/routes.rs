//! What each path answers.

use std::io::{self, BufRead, Write};
use std::time::Duration;
use std::{fs, thread};

use crate::http::{Request, Response};
use crate::websocket;

pub enum Reply {
    Whole(Response),
    Events { count: u64, interval: Duration },
    Duplex,
    Socket { handshake: String },
}

impl Reply {
    pub fn status(&self) -> u16 {
        match self {
            Self::Whole(response) => response.status,
            Self::Events { .. } | Self::Duplex => 200,
            Self::Socket { .. } => 101,
        }
    }
}

/// Reads the request's body, except for [`Reply::Duplex`], which begins before it.
pub fn reply(request: &Request, input: &mut impl BufRead) -> io::Result<Reply> {
    let path = request.path.strip_prefix('/').unwrap_or(&request.path);
    let route = path.split_once('/').unwrap_or((path, ""));
    let head_only = request.method == "HEAD";
    if route == ("duplex", "") && !head_only {
        return Ok(Reply::Duplex);
    }
    let mut body = Vec::new();
    request.read_body(input, &mut body)?;

    Ok(Reply::Whole(match route {
        ("", "") => Response::text(200, format_args!("Hello from {}", hostname())),
        ("echo", _) => Response { status: 200, body: [&request.head[..], &body].concat() },
        ("www", name) if !name.contains('/') => match fs::read(format!("/www/{name}")) {
            Ok(body) => Response { status: 200, body },
            Err(error) => Response::text(404, error),
        },
        ("status", status) => match status.parse() {
            Ok(status @ 200..=999) => Response::text(status, status),
            _ => Response::text(400, "expected a final status, from 200 to 999"),
        },
        ("sleep", millis) => match millis.parse() {
            Ok(millis) => {
                thread::sleep(Duration::from_millis(millis));
                Response::text(200, format_args!("Slept {millis} ms"))
            }
            Err(_) => Response::text(400, "expected a number of milliseconds"),
        },
        ("events", _) | ("duplex", "") if head_only => Response::text(400, "a stream has a body"),
        ("events", schedule) => match events(schedule) {
            Some(events) => return Ok(events),
            None => Response::text(400, "expected /events/COUNT/MILLISECONDS"),
        },
        ("socket", "") => match websocket::handshake(request) {
            Some(handshake) => return Ok(Reply::Socket { handshake }),
            None => Response::text(400, "expected a WebSocket handshake, version 13"),
        },
        _ => Response::text(404, "Not found"),
    }))
}

fn events(schedule: &str) -> Option<Reply> {
    let (count, millis) = schedule.split_once('/')?;
    let interval = Duration::from_millis(millis.parse().ok()?);
    Some(Reply::Events { count: count.parse().ok()?, interval })
}

pub fn send_events(body: &mut impl Write, count: u64, interval: Duration) -> io::Result<()> {
    for index in 0..count {
        if index > 0 {
            thread::sleep(interval);
        }
        // Not `write!`, which would send an event in pieces.
        body.write_all(format!("data: {index}\n\n").as_bytes())?;
    }
    Ok(())
}

fn hostname() -> String {
    fs::read_to_string("/proc/sys/kernel/hostname")
        .map_or_else(|_| "an unknown host".to_owned(), |name| name.trim().to_owned())
}
