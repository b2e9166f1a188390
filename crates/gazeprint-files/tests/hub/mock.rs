//! A loopback hub with ranges, tokens, redirects and faults.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use gazeprint_files::sha256;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// One matrix, with every byte equal to `value`.
pub fn weights(value: u8) -> Vec<u8> {
    let data = vec![value; 100_000];
    let matrix = TensorView::new(Dtype::U8, vec![100, 1000], &data).unwrap();
    safetensors::serialize([("matrix", matrix)], None).unwrap()
}

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub range_start: Option<usize>,
    pub authorization: Option<String>,
}

/// What happens to the next download of the weights, halfway through.
pub enum Fault {
    Disconnect,
    Stall,
}

#[derive(Default)]
pub struct State {
    /// By file name, for any network and revision.
    pub files: HashMap<&'static str, Vec<u8>>,
    pub requests: Vec<Request>,
    pub fault: Option<Fault>,
    /// Sent in place of the true checksum and commit.
    pub etag: Option<String>,
    pub commit: Option<&'static str>,
    pub required_token: Option<&'static str>,
    /// Redirects every request that has not already been sent to this address.
    pub redirect: Option<String>,
    /// Sends none of the hub's headers, and ignores ranges.
    pub is_file_server: bool,
    /// Expects a SOCKS 5 handshake, and then answers as the hub itself.
    pub is_socks_proxy: bool,
}

pub struct Hub {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Hub {
    pub fn start() -> Self {
        let files = [("config.json", b"{}".to_vec()), ("model.safetensors", weights(1))].into();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { files, ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming() {
                // A client that hangs up is no fault of the hub's.
                answer(connection.unwrap(), &shared).ok();
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The file of each GET since the last call, with the start of its range if it has one.
    pub fn take_downloads(&self) -> Vec<String> {
        let describe = |request: Request| {
            let range = request.range_start.map(|start| format!(" from {start}")).unwrap_or_default();
            format!("{}{range}", request.path.rsplit('/').next().unwrap())
        };
        self.state().requests.drain(..).filter(|request| request.method == "GET").map(describe).collect()
    }
}

fn answer(mut connection: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    if state.lock().unwrap().is_socks_proxy {
        accept_socks(&mut connection)?;
    }
    let request = read_request(&connection)?;
    let mut state = state.lock().unwrap();
    state.requests.push(request.clone());
    let (status, headers, body) = response(&state, &request);
    let length = body.len();
    let head =
        format!("HTTP/1.1 {status} \r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n");
    connection.write_all(head.as_bytes())?;
    if request.method == "HEAD" {
        return Ok(());
    }
    let fault = state.fault.take_if(|_| request.path.ends_with(".safetensors"));
    drop(state);
    connection.write_all(&body[..if fault.is_some() { length / 2 } else { length }])?;
    if let Some(Fault::Stall) = fault {
        connection.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}

/// The status, the header lines and the body.
fn response(state: &State, request: &Request) -> (u16, String, Vec<u8>) {
    if state.required_token.is_some_and(|token| request.authorization != Some(format!("Bearer {token}"))) {
        return (401, String::new(), Vec::new());
    }
    let name = request.path.rsplit('/').next().unwrap();
    let Some(file) = state.files.get(name) else { return (404, String::new(), Vec::new()) };
    if state.is_file_server {
        return (200, String::new(), file.clone());
    }
    let commit = format!("X-Repo-Commit: {}\r\n", state.commit.unwrap_or(COMMIT));
    let etag = state.etag.clone().unwrap_or_else(|| sha256(file));
    let location = state.redirect.as_ref().map(|target| format!("{target}/{name}"));
    if let Some(location) = location.filter(|location| *location != request.path) {
        return (302, format!("{commit}X-Linked-Etag: \"{etag}\"\r\nLocation: {location}\r\n"), Vec::new());
    }
    match request.range_start {
        None => (200, format!("{commit}ETag: \"{etag}\"\r\n"), file.clone()),
        Some(start) if start >= file.len() => (416, String::new(), Vec::new()),
        Some(start) => {
            let range = format!("Content-Range: bytes {start}-{}/{}\r\n", file.len() - 1, file.len());
            (206, range, file[start..].to_vec())
        }
    }
}

fn read_request(connection: &TcpStream) -> io::Result<Request> {
    let lines = BufReader::new(connection).lines();
    let lines: Vec<String> =
        lines.take_while(|line| !line.as_ref().is_ok_and(String::is_empty)).collect::<Result<_, _>>()?;
    let header = |prefix: &str| lines.iter().find_map(|line| line.strip_prefix(prefix));
    let words = Vec::from_iter(lines[0].split(' '));
    Ok(Request {
        method: words[0].into(),
        path: words[1].into(),
        range_start: header("range: bytes=").map(|range| range.trim_end_matches('-').parse().unwrap()),
        authorization: header("authorization: ").map(String::from),
    })
}

/// Without authentication, for an IPv4 destination.
fn accept_socks(connection: &mut TcpStream) -> io::Result<()> {
    let mut greeting = [0; 2];
    connection.read_exact(&mut greeting)?;
    assert_eq!(greeting[0], 5);
    connection.read_exact(&mut vec![0; greeting[1].into()])?;
    connection.write_all(&[5, 0])?;
    connection.read_exact(&mut [0; 10])?;
    connection.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])
}
