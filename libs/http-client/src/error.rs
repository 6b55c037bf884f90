//! Why a request brought no answer.

use std::net::IpAddr;
use std::time::Duration;

/// A request that brought no usable answer. The message omits the URL, which may hold a secret.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}")]
pub struct Error {
    pub kind: ErrorKind,
    /// False only when no byte of the request can have left, so the server surely did not act.
    pub sent: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ErrorKind {
    /// The URL, a header or a proxy variable cannot be used.
    #[error("{0}")]
    BadRequest(String),
    #[error("the host name does not resolve")]
    HostNotFound,
    #[error("the host has the address {0}, which is not public")]
    AddressRefused(IpAddr),
    #[error("TLS failed: {0}")]
    Tls(String),
    /// The connection could not be made or broke, or the answer was not HTTP.
    #[error("the connection failed: {0}")]
    Connection(String),
    #[error("no complete answer came within {0:?}")]
    TimedOut(Duration),
    #[error("the request was cancelled")]
    Cancelled,
    #[error("the answer is larger than the limit of {0} bytes")]
    TooLarge(u64),
    #[error("the answer's Content-Encoding is neither plain nor valid gzip")]
    Undecodable,
}

impl ErrorKind {
    pub(crate) fn from_ureq(error: ureq::Error, timeout: Duration) -> Self {
        use ureq::Error as Ureq;
        match error {
            Ureq::Timeout(_) => Self::TimedOut(timeout),
            Ureq::BodyExceedsLimit(limit) => Self::TooLarge(limit),
            Ureq::Decompress(..) => Self::Undecodable,
            Ureq::ConnectProxyFailed(reason) => Self::Connection(format!("at the proxy, {reason}")),
            Ureq::Rustls(error) => Self::Tls(error.to_string()),
            Ureq::Tls(reason) => Self::Tls(reason.into()),
            Ureq::Io(error) => match error.downcast::<rustls::Error>() {
                Ok(error) => Self::Tls(error.to_string()),
                Err(error) => Self::Connection(error.to_string()),
            },
            // Our resolver's refusals travel through ureq in this variant.
            Ureq::Other(error) => match error.downcast::<Self>() {
                Ok(kind) => *kind,
                Err(error) => Self::Connection(error.to_string()),
            },
            error => Self::Connection(error.to_string()),
        }
    }
}
