//! A loopback server that stands in for the hub, a data set's host or a static site.

use std::path::Path;
use std::sync::{Arc, Mutex};

use tiny_http::{Header, Response};

pub struct Server {
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// `answer` gives the body for a path, or `None` for 404.
    pub fn start(answer: impl Fn(&str) -> Option<Vec<u8>> + Send + 'static) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (incoming, log) = (server.clone(), requests.clone());
        std::thread::spawn(move || {
            for request in incoming.incoming_requests() {
                let path = request.url().split('?').next().unwrap().to_owned();
                let response = match answer(&path) {
                    Some(body) => Response::from_data(body).with_header(content_type(&path)),
                    None => Response::from_data([]).with_status_code(404),
                };
                log.lock().unwrap().push(path);
                // A client that reads slowly, or never, must not hold up the others.
                std::thread::spawn(|| request.respond(response.with_chunked_threshold(usize::MAX)));
            }
        });
        Self { server, requests }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    /// The paths asked for so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn content_type(path: &str) -> Header {
    let kind = match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        None | Some("html") => "text/html",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("svg") => "image/svg+xml",
        Some("wasm") => "application/wasm",
        Some(_) => "application/octet-stream",
    };
    Header::from_bytes("Content-Type", kind).unwrap()
}
