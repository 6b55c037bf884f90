//! The workspace's HTTP client. Every request has a deadline and a cap on its answer, and can be
//! cancelled. Nothing is ever sent twice, and no redirect or cookie is used.
//!
//! ```
//! use http_client::{Client, Request};
//! # let server = http_test_server::Server::start(|_| http_test_server::Reply::ok("green"));
//! # let url = server.url("/tea");
//!
//! let response = Client::new().send(Request::get(&url).max_bytes(1024), &|| false)?;
//! assert_eq!((response.status, &response.body[..]), (200, &b"green"[..]));
//! # Ok::<(), http_client::Error>(())
//! ```
//!
//! [`Client::from_env`] is for URLs that the operator configured, and [`Client::guarded`] for URLs
//! that somebody else chose.

mod address;
mod client;
mod connect;
mod error;
mod message;
mod proxy;
mod roots;
mod variables;

pub use address::is_public;
pub use client::Client;
pub use connect::Guard;
pub use error::{Error, ErrorKind};
pub use message::{Request, Response};
pub use variables::VARIABLES;
