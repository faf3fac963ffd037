//! The server in the sample image: something real for workloads and tests to talk to.
//!
//! It serves until its standard input closes, then finishes the requests it has and exits.
//! `entry.sh` turns SIGTERM into that.

mod http;

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{self, ExitCode};
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{env, fs, thread};

use http::{Request, Response};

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
    let drain = thread::spawn(move || drain_when_input_closes(port));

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

fn drain_when_input_closes(port: u16) {
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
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
        let request = match Request::read(&mut input, &mut output) {
            Ok(request) => request,
            Err(error) => {
                return output.write_all(&Response::text(400, error).encode(false, false));
            }
        };
        let response = respond(&request);
        log(&format!("{} {} {}", request.method, request.path, response.status));
        let keep_alive = request.keep_alive && !DRAINING.load(SeqCst);
        output.write_all(&response.encode(request.method == "HEAD", keep_alive))?;
        if !keep_alive {
            break;
        }
    }
    Ok(())
}

fn respond(request: &Request) -> Response {
    let path = request.path.strip_prefix('/').unwrap_or(&request.path);
    match path.split_once('/').unwrap_or((path, "")) {
        ("", "") => Response::text(200, format_args!("Hello from {}", hostname())),
        ("echo", _) => Response { status: 200, body: [&request.head[..], &request.body].concat() },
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
        _ => Response::text(404, "Not found"),
    }
}

fn hostname() -> String {
    fs::read_to_string("/proc/sys/kernel/hostname")
        .map_or_else(|_| "an unknown host".to_owned(), |name| name.trim().to_owned())
}

/// Unlike `println!`, survives a closed standard output.
fn log(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
