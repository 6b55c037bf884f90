//! Sends one request on a thread that the caller can walk away from.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Body, http};
use url::Url;

use crate::connect::{Connected, Destination};
use crate::variables::Variables;
use crate::{Error, ErrorKind, Guard, Request, Response, proxy, roots};

const CANCELLATION_POLL: Duration = Duration::from_millis(20);

/// An HTTP client. It holds no connection and costs nothing to make.
#[derive(Clone, Debug, Default)]
pub struct Client {
    guard: Option<Guard>,
    roots: Option<RootCerts>,
    /// The operator's network settings. A guarded client has none.
    variables: Option<Variables>,
}

impl Client {
    /// Makes a client that reaches any address directly, and trusts the bundled web roots.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a client that reaches any address, and follows the proxy and certificate
    /// [variables](crate::VARIABLES) in `env`. Without the latter it trusts what the system does.
    pub fn from_env<'a>(env: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self { variables: Some(Variables::new(env)), ..Self::default() }
    }

    /// Makes a client that speaks HTTPS only, refuses credentials in URLs, and connects only to
    /// addresses that `guard` has just checked.
    pub fn guarded(guard: Guard) -> Self {
        Self { guard: Some(guard), ..Self::default() }
    }

    /// Trusts this certificate (in DER) in place of the bundled web roots.
    pub fn trusting_only(mut self, certificate: &[u8]) -> Self {
        self.roots =
            Some(RootCerts::new_with_certs(&[Certificate::from_der(certificate).to_owned()]));
        self
    }

    /// Sends `request` once and waits for the whole answer, the deadline or `cancelled`.
    pub fn send(&self, request: Request, cancelled: &dyn Fn() -> bool) -> Result<Response, Error> {
        let unsent = |kind| Error { kind, sent: false };
        let (url, destination) = self.locate(&request.url).map_err(unsent)?;
        if cancelled() {
            return Err(unsent(ErrorKind::Cancelled));
        }
        let timeout = request.timeout;
        let connected = Connected::new(&destination);
        let roots = self.roots_for(&url).map_err(unsent)?;
        let agent = agent(destination, roots, connected.clone(), timeout);

        // A name look-up or a TCP connect cannot be interrupted, only abandoned.
        let (answer, answered) = mpsc::channel();
        let worker = agent.clone();
        thread::Builder::new()
            .name("http-request".into())
            .spawn(move || answer.send(exchange(&worker, &url, request)).ok())
            .map_err(|error| unsent(ErrorKind::Connection(error.to_string())))?;

        let started = Instant::now();
        let outcome = loop {
            match answered.recv_timeout(CANCELLATION_POLL) {
                Ok(outcome) => break outcome,
                Err(RecvTimeoutError::Disconnected) => {
                    break Err(ErrorKind::Connection("the HTTP library panicked".into()));
                }
                Err(_) if cancelled() => break Err(ErrorKind::Cancelled),
                Err(_) if started.elapsed() >= timeout => break Err(ErrorKind::TimedOut(timeout)),
                Err(_) => {}
            }
        };
        // Comes first, so that an abandoned worker cannot send after we have said that it did not.
        agent.shutdown();
        outcome.map_err(|kind| Error { kind: self.with_advice(kind), sent: connected.get() })
    }

    fn roots_for(&self, url: &Url) -> Result<RootCerts, ErrorKind> {
        match (&self.roots, &self.variables) {
            (Some(only), _) => Ok(only.clone()),
            (None, Some(variables)) if url.scheme() == "https" => roots::of_operator(variables),
            _ => Ok(RootCerts::WebPki),
        }
    }

    fn with_advice(&self, kind: ErrorKind) -> ErrorKind {
        match kind {
            ErrorKind::Tls(reason)
                if self.variables.is_some() && reason.contains("UnknownIssuer") =>
            {
                ErrorKind::Tls(format!(
                    "{reason}; add its authority to the system's certificates, or set SSL_CERT_FILE"
                ))
            }
            kind => kind,
        }
    }

    fn locate(&self, url: &str) -> Result<(Url, Destination), ErrorKind> {
        let refuse = |why: &str| ErrorKind::BadRequest(format!("the URL {why}"));
        let mut url = Url::parse(url).map_err(|error| refuse(&format!("is not valid: {error}")))?;
        url.set_fragment(None);
        if self.guard.is_some() {
            if url.scheme() != "https" {
                return Err(refuse("must start with https://"));
            }
            if !url.username().is_empty() || url.password().is_some() {
                return Err(refuse("must not hold a user name or password"));
            }
        }
        let ("http" | "https", Some(host), Some(port)) =
            (url.scheme(), url.host(), url.port_or_known_default())
        else {
            return Err(refuse("must start with http:// or https://"));
        };
        let guard = self.guard.clone().unwrap_or_else(Guard::open);
        let proxy = self.variables.as_ref().map_or(Ok(None), |env| proxy::choose(&url, env))?;
        let destination = Destination { guard, host: host.to_owned(), port, proxy };
        Ok((url, destination))
    }
}

/// An agent serves one request: a pooled socket would go to an address checked earlier, and
/// shutting an agent down is for good.
fn agent(
    destination: Destination,
    roots: RootCerts,
    connected: Connected,
    timeout: Duration,
) -> Agent {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but aws-lc is a far larger C build, \
                      linked into each pack that uses HTTP"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls =
        TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build();
    let config = Agent::config_builder()
        // Also when there is none: ureq would read the process's variables, even under a guard.
        .proxy(destination.proxy.clone())
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .user_agent(concat!("packhost/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls)
        .build();
    Agent::with_parts(config, DefaultConnector::default().chain(connected), destination)
}

fn exchange(agent: &Agent, url: &Url, request: Request) -> Result<Response, ErrorKind> {
    let mut head = http::Request::builder().method(request.method).uri(url.as_str());
    for (name, value) in request.headers {
        head = head.header(name, value);
    }
    let head = head.body(()).map_err(|error| {
        ErrorKind::BadRequest(format!("the URL or a header is not valid: {error}"))
    })?;
    let answer = match request.body {
        Some(body) => agent.run(head.map(|()| body)),
        None => agent.run(head),
    };
    let mut answer = answer.map_err(|error| ErrorKind::from_ureq(error, request.timeout))?;

    let body = match read_body(&mut answer, request.max_bytes, request.timeout) {
        Err(_) if !answer.status().is_success() => Vec::new(),
        body => body?,
    };
    let headers = (answer.headers().iter())
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
        .collect();
    Ok(Response { status: answer.status().as_u16(), headers, body })
}

fn read_body(
    answer: &mut http::Response<Body>,
    max_bytes: u64,
    timeout: Duration,
) -> Result<Vec<u8>, ErrorKind> {
    // ureq removes this header when it decodes, and passes any other coding through as it came.
    let codings = answer.headers().get_all(http::header::CONTENT_ENCODING);
    let is_plain = |coding: &[u8]| coding.is_empty() || coding.eq_ignore_ascii_case(b"identity");
    if !codings.iter().all(|coding| is_plain(coding.as_bytes())) {
        return Err(ErrorKind::Undecodable);
    }
    let body = answer.body_mut();
    if body.content_length().is_some_and(|length| length > max_bytes) {
        return Err(ErrorKind::TooLarge(max_bytes));
    }
    let bytes = body.with_config().limit(max_bytes).read_to_vec();
    bytes.map_err(|error| ErrorKind::from_ureq(error, timeout))
}
