//! A loopback server that stands in for the hub, a data set's host or a static site.

use std::net::TcpStream;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tiny_http::{Header, Request, Response};

pub struct Server {
    server: Arc<tiny_http::Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests: Vec<String>,
    sent_bytes: usize,
    headers: Vec<Header>,
    is_down: bool,
    /// While it is silent, the requests that get no answer.
    unanswered: Option<Vec<Request>>,
}

impl State {
    fn respond(&mut self, request: Request, path: &str, body: Option<Vec<u8>>) {
        if let Some(unanswered) = &mut self.unanswered {
            return unanswered.push(request);
        }
        if self.is_down {
            // Chromium takes this for a network error. With "HTTP" in it, it would wait for a body.
            let mut writer = request.into_writer();
            return drop(writer.write_all(b"the server is down\r\n\r\n").and_then(|()| writer.flush()));
        }
        let etag = header("ETag", &format!("\"{}\"", body.as_ref().map_or(0, Vec::len)));
        let matches_etag =
            |header: &Header| header.field.equiv("If-None-Match") && header.value == etag.value;
        let mut response = match body {
            Some(_) if request.headers().iter().any(matches_etag) => {
                Response::from_data([]).with_status_code(304)
            }
            Some(body) => Response::from_data(body).with_header(content_type(path)).with_header(etag),
            None => Response::from_data([]).with_status_code(404),
        };
        self.headers.iter().for_each(|header| response.add_header(header.clone()));
        self.sent_bytes += response.data_length().unwrap_or(0);
        // A client that reads slowly, or never, must not hold up the others.
        std::thread::spawn(|| request.respond(response.with_chunked_threshold(usize::MAX)));
    }
}

impl Server {
    /// `answer` gives the body for a path, or `None` for 404.
    pub fn start(answer: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State::default()));
        let incoming = server.clone();
        let shared = state.clone();
        std::thread::spawn(move || {
            for request in incoming.incoming_requests() {
                let path = request.url().split('?').next().unwrap().to_owned();
                let body = answer(&path);
                let mut state = shared.lock().unwrap();
                state.respond(request, &path, body);
                state.requests.push(path);
            }
        });
        keep_serving(&server);
        Self { server, state }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The paths asked for so far.
    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }

    pub fn sent_bytes(&self) -> usize {
        self.state.lock().unwrap().sent_bytes
    }

    /// Adds a header to every later response.
    pub fn add_header(&self, name: &str, value: &str) {
        self.state.lock().unwrap().headers.push(header(name, value));
    }

    /// Leaves every later request waiting, as a dead connection does.
    pub fn fall_silent(&self) {
        self.state.lock().unwrap().unanswered = Some(Vec::new());
    }

    /// Makes every later request fail with a network error.
    pub fn go_down(&self) {
        self.state.lock().unwrap().is_down = true;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// When connections arrive together, tiny_http's pool can leave one unread until another closes. So one closes now and then.
fn keep_serving(server: &Arc<tiny_http::Server>) {
    let (address, server) = (server.server_addr().to_string(), Arc::downgrade(server));
    std::thread::spawn(move || {
        while let Some(open) = server.upgrade() {
            drop((TcpStream::connect(&address), open));
            std::thread::sleep(Duration::from_millis(200));
        }
    });
}

fn content_type(path: &str) -> Header {
    let kind = match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        None | Some("html") => "text/html",
        Some("css") => "text/css",
        Some("js" | "mjs") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        Some(_) => "application/octet-stream",
    };
    header("Content-Type", kind)
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).unwrap()
}
