//! Fetching URLs that a counterparty chose.
//!
//! A [`Fetcher`] moves the bytes and guards the addresses. The rules that need no socket (HTTPS,
//! status 200, size, one deadline for the call) are applied here, around whichever one is mounted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http_client::{Client, Request};
use url::Url;

use crate::quote::untrusted;
use crate::{FetchError, Guard, Response};

/// A longer URL is a message, not an address, and results repeat it.
pub const MAX_URL_BYTES: usize = 2048;

/// One GET of an `https://` URL.
#[non_exhaustive]
pub struct Fetch<'a> {
    pub url: &'a str,
    pub max_bytes: u64,
    pub time_left: Duration,
    pub cancelled: &'a dyn Fn() -> bool,
}

/// The pack's only way to the network.
pub trait Fetcher: Send + Sync {
    /// Returns the origin's present answer, of any status. It must not follow a redirect, send
    /// credentials or answer from a cache.
    fn get(&self, fetch: &Fetch) -> Result<Response, FetchError>;
}

/// The real fetcher: HTTPS to the addresses that a [`Guard`] allows.
pub struct HttpsFetcher(Client);

impl HttpsFetcher {
    pub fn new(guard: Guard) -> Self {
        Self(Client::guarded(guard))
    }

    /// Trusts this certificate (in DER) in place of the bundled web roots.
    pub fn trusting_only(self, certificate: &[u8]) -> Self {
        Self(self.0.trusting_only(certificate))
    }
}

impl Fetcher for HttpsFetcher {
    fn get(&self, fetch: &Fetch) -> Result<Response, FetchError> {
        let request = Request::get(fetch.url)
            // Asks caches on the way for what the origin serves now.
            .header("cache-control", "no-cache")
            .max_bytes(fetch.max_bytes)
            .timeout(fetch.time_left);
        self.0.send(request, fetch.cancelled).map_err(|error| error.kind)
    }
}

/// Parses a URL that starts with `https://`, in lower case, and names a host.
pub fn https_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|_| text.starts_with("https://"))
}

/// Says whether two spellings make the same request.
pub fn is_same_file(one: &str, other: &str) -> bool {
    let request = |text| https_url(text).map(|url| url[..url::Position::AfterQuery].to_owned());
    one == other || request(one).is_some_and(|one| Some(one) == request(other))
}

/// A fetcher with the pack's limits.
pub struct Web {
    fetcher: Arc<dyn Fetcher>,
    max_bytes: u64,
    timeout: Duration,
}

/// The fetches of one call, which share a deadline.
pub struct Visit<'a> {
    web: &'a Web,
    deadline: Instant,
    cancelled: &'a dyn Fn() -> bool,
}

#[derive(Debug, thiserror::Error)]
#[error("Fetching {url} failed: {cause}. {remedy}")]
pub struct FetchFailure {
    pub code: &'static str,
    url: String,
    cause: String,
    remedy: &'static str,
}

impl Web {
    pub fn new(fetcher: Arc<dyn Fetcher>, max_bytes: u64, timeout: Duration) -> Self {
        Self { fetcher, max_bytes, timeout }
    }

    pub fn visit<'a>(&'a self, cancelled: &'a dyn Fn() -> bool) -> Visit<'a> {
        Visit { web: self, deadline: Instant::now() + self.timeout, cancelled }
    }
}

impl Visit<'_> {
    pub fn is_over(&self) -> bool {
        Instant::now() >= self.deadline || (self.cancelled)()
    }

    /// Returns a whole 200 answer, fresh from the network.
    pub fn get(&self, url: &str) -> Result<Response, FetchFailure> {
        let (code, cause, remedy) = match self.exchange(url) {
            Ok(response) if response.status == 200 => return Ok(response),
            Ok(Response { status: status @ 300..400, .. }) => (
                "redirect",
                format!("the answer is a redirect (HTTP {status}), and none is followed"),
                "The file must be served at the very URL that is published.",
            ),
            Ok(Response { status, .. }) => (
                "bad-status",
                format!("the status is HTTP {status}, not 200"),
                "Check the URL, or ask the seller to serve the whole file there.",
            ),
            Err(error) => explain(error),
        };
        Err(FetchFailure { code, url: show_url(url), cause, remedy })
    }

    fn exchange(&self, url: &str) -> Result<Response, FetchError> {
        let Web { ref fetcher, max_bytes, timeout } = *self.web;
        let refuse = |why: &str| Err(FetchError::BadRequest(format!("the URL {why}")));
        if url.len() > MAX_URL_BYTES {
            return refuse(&format!("is longer than the limit of {MAX_URL_BYTES} bytes"));
        }
        match https_url(url) {
            None => return refuse("must start with https:// and name a host"),
            Some(url) if has_credentials(&url) => return refuse("holds a user name or password"),
            Some(_) => {}
        }
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        match fetcher.get(&Fetch { url, max_bytes, time_left, cancelled: self.cancelled }) {
            Ok(response) if response.body.len() as u64 > max_bytes => {
                Err(FetchError::TooLarge(max_bytes))
            }
            Err(FetchError::TimedOut(_)) => Err(FetchError::TimedOut(timeout)),
            outcome => outcome,
        }
    }
}

pub fn has_credentials(url: &Url) -> bool {
    !url.username().is_empty() || url.password().is_some()
}

/// Errors are logged, so what may be secret in a URL is left out.
fn show_url(text: &str) -> String {
    match Url::parse(text) {
        Ok(url) => {
            let (scheme, rest) =
                (url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath]);
            untrusted(&format!("{scheme}://{rest}"))
        }
        Err(_) => untrusted(text),
    }
}

fn explain(error: FetchError) -> (&'static str, String, &'static str) {
    const TRY_AGAIN: &str = "Check the URL, or try again later.";
    let (code, remedy) = match error {
        FetchError::BadRequest(_) => ("url-refused", "Use a plain https:// URL."),
        FetchError::AddressRefused(_) => ("address-refused", "Only public hosts are fetched."),
        FetchError::HostNotFound | FetchError::Connection(_) => ("unreachable", TRY_AGAIN),
        FetchError::Tls(_) => {
            ("tls-failed", "The host needs a valid, publicly trusted certificate.")
        }
        FetchError::TimedOut(_) => ("timed-out", "Try again later, or raise fetch_timeout_s."),
        FetchError::Cancelled => ("cancelled", "Call again for an answer."),
        FetchError::TooLarge(_) => {
            ("too-large", "If that size is expected, raise max_fetch_bytes.")
        }
        FetchError::Undecodable => ("undecodable", "The seller must serve it plain or as gzip."),
    };
    let cause = match error {
        // These may repeat what the server sent, such as the names in its certificate.
        FetchError::Tls(_) | FetchError::Connection(_) => untrusted(&error.to_string()),
        _ => error.to_string(),
    };
    (code, cause, remedy)
}
