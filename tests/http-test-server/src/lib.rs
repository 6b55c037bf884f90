//! A scripted HTTP/1.1 server on loopback, for tests. It can also misbehave: stall, hang up, or
//! send any bytes at all.
//!
//! ```
//! use http_test_server::{Reply, Server};
//!
//! let server = Server::start(|request| match request.path.as_str() {
//!     "/tea" => Reply::ok("green").header("content-type", "text/plain"),
//!     _ => Reply::status(404),
//! });
//! assert!(server.url("/tea").starts_with("http://127.0.0.1:"));
//! assert!(server.requests().is_empty());
//! ```

mod message;
#[cfg(feature = "tls")]
mod tls;

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

pub use message::{Reply, Request};
#[cfg(feature = "tls")]
pub use tls::Identity;

/// Answers one request on each connection, until it is dropped.
pub struct Server {
    address: SocketAddr,
    origin: String,
    script: Arc<Script>,
}

struct Script {
    answer: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

impl Server {
    /// Serves plain HTTP on a free port of 127.0.0.1.
    pub fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen("http://127.0.0.1", Ok, answer)
    }

    /// Returns the URL of `path`, which is empty or starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns the requests received so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.script.requests.lock().unwrap().clone()
    }

    fn listen<S: Read + Write + Send + 'static>(
        scheme_and_host: &str,
        wrap: impl Fn(TcpStream) -> io::Result<S> + Send + 'static,
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let address = listener.local_addr().expect("a bound socket");
        let script = Arc::new(Script {
            answer: Box::new(answer),
            requests: Mutex::default(),
            stopped: AtomicBool::new(false),
        });
        let server = Self {
            address,
            origin: format!("{scheme_and_host}:{}", address.port()),
            script: script.clone(),
        };
        thread::spawn(move || {
            for socket in listener.incoming() {
                if script.stopped.load(Ordering::SeqCst) {
                    break;
                }
                if let Ok(stream) = socket.and_then(&wrap) {
                    let script = script.clone();
                    // A client that leaves early is often the point of the test.
                    thread::spawn(move || script.serve(stream).ok());
                }
            }
        });
        server
    }
}

impl Script {
    fn serve(&self, mut stream: impl Read + Write) -> io::Result<()> {
        let request = Request::read(&mut stream)?;
        self.requests.lock().unwrap().push(request.clone());
        (self.answer)(&request).send(&mut stream)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.script.stopped.store(true, Ordering::SeqCst);
        // Wakes the accepting thread, so that it sees the flag.
        TcpStream::connect(self.address).ok();
    }
}
