//! The server in the sample image: something real for workloads and tests to talk to.
//!
//! It serves until its standard input closes, then finishes the requests it has and exits.
//! `entry.sh` turns SIGTERM into that. With `ABRUPT=1` it does not finish them.

mod base64;
mod chunked;
mod http;
mod routes;
mod sha1;
mod websocket;

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{self, ExitCode};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{env, thread};

use http::{Request, Response};
use routes::Reply;

static DRAINING: AtomicBool = AtomicBool::new(false);
static REQUESTS_IN_FLIGHT: AtomicUsize = AtomicUsize::new(0);

/// Holds off the exit for as long as it lives.
struct InFlight;

impl InFlight {
    fn begin() -> Self {
        REQUESTS_IN_FLIGHT.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        REQUESTS_IN_FLIGHT.fetch_sub(1, SeqCst);
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("sample: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> io::Result<()> {
    let port = setting("PORT", 8080)?;
    let delay = Duration::try_from_secs_f64(setting("START_DELAY_SECONDS", 0.0)?)
        .map_err(|error| io::Error::other(format!("START_DELAY_SECONDS: {error}")))?;
    let abrupt = setting("ABRUPT", 0_u8)? != 0;
    let drain = thread::spawn(move || drain_when_input_closes(port, abrupt));

    thread::sleep(delay);
    let listener = TcpListener::bind((Ipv4Addr::UNSPECIFIED, port))?;
    log(&format!("listening on port {port}"));
    while !DRAINING.load(SeqCst) {
        // A failure here concerns one connection only.
        if let Ok((stream, _)) = listener.accept() {
            let _ = thread::Builder::new().spawn(move || serve(&stream));
        }
    }
    drop(listener);
    drain.join().map_err(|_| io::Error::other("could not drain"))
}

fn setting<T: FromStr>(name: &str, default: T) -> io::Result<T> {
    let Ok(text) = env::var(name) else { return Ok(default) };
    text.parse().map_err(|_| io::Error::other(format!("{name} cannot be {text:?}")))
}

fn drain_when_input_closes(port: u16, abrupt: bool) {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    if abrupt {
        process::exit(0);
    }
    DRAINING.store(true, SeqCst);
    log("draining");
    // Wakes the accept loop, which then closes the port.
    let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, port));
    loop {
        // Sleeping first lets a request that has just arrived be counted.
        thread::sleep(Duration::from_millis(20));
        if REQUESTS_IN_FLIGHT.load(SeqCst) == 0 {
            process::exit(0);
        }
    }
}

fn serve(stream: &TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (mut input, mut output) = (BufReader::new(stream), stream);
    // An idle connection is not in flight: a request begins with its first byte.
    while !input.fill_buf()?.is_empty() {
        let _in_flight = InFlight::begin();
        let answered = Request::read(&mut input, &mut output)
            .and_then(|request| Ok((routes::reply(&request, &mut input)?, request)));
        let (reply, request) = match answered {
            Ok(answered) => answered,
            Err(error) => {
                return output.write_all(&Response::text(400, error).encode(false, false));
            }
        };
        log(&format!("{} {} {}", request.method, request.path, reply.status()));
        let head_only = request.method == "HEAD";
        let keep_alive = request.keep_alive && !DRAINING.load(SeqCst);
        match reply {
            Reply::Whole(response) => output.write_all(&response.encode(head_only, keep_alive))?,
            Reply::Events { count, interval } => {
                chunked::respond(output, "text/event-stream", keep_alive, |body| {
                    routes::send_events(body, count, interval)
                })?;
            }
            Reply::Duplex => chunked::respond(output, "text/plain", keep_alive, |body| {
                request.read_body(&mut input, body)
            })?,
            Reply::Socket { handshake } => {
                output.write_all(handshake.as_bytes())?;
                return websocket::echo(&mut input, &mut output);
            }
        }
        if !keep_alive {
            break;
        }
    }
    Ok(())
}

/// Unlike `println!`, survives a closed standard output.
fn log(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
