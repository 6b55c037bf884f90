//! MCP over Streamable HTTP. rmcp speaks the protocol and checks `Host` and `Origin`; this adds the
//! listener and the token.

mod body;
mod sessions;
mod token;

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HeaderValue, WWW_AUTHENTICATE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use packhost_plugin_api::Env;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use sessions::Sessions;
use token::Token;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::handler::{Handler, Server};
use super::request::{MAX_BYTES, SessionName};
use crate::system::process::{self, memory};

const PATH: &str = "/mcp";
const MAX_CONNECTIONS: usize = 512;
/// Container runtimes kill ten seconds after SIGTERM.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);

type Reply = Response<BoxBody<Bytes, Infallible>>;

/// `PORT` and `:PORT` mean loopback, so only an address that names another interface reaches one.
pub fn parse_address(typed: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = typed.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    // Of the two addresses of `localhost`, more clients try IPv4.
    let found = typed.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or_else(|| "give PORT or HOST:PORT, such as 8080 or 127.0.0.1:8080".into())
}

/// The names that a request's `Host` and `Origin` may have. Any other may be a web page's, which
/// has made its own name resolve to this machine.
fn allowed_hosts(bound: IpAddr, named: &[String]) -> Vec<String> {
    let own = match bound {
        _ if bound.is_unspecified() => None,
        IpAddr::V4(address) => Some(address.to_string()),
        IpAddr::V6(address) => Some(format!("[{address}]")),
    };
    let loopback = ["localhost", "127.0.0.1", "[::1]"].map(String::from);
    loopback.into_iter().chain(own).chain(named.iter().cloned()).collect()
}

/// Serves until the process is told to stop, then shuts the packs down. `hosts` are further names
/// by which clients reach this machine.
pub async fn serve(server: Server, address: SocketAddr, hosts: &[String], env: &Env) -> Result<()> {
    let stop = process::stop_signal()?;
    let token = Token::find(env)?;
    let listener = TcpListener::bind(address).await;
    let listener = listener.with_context(|| format!("choose another address than {address}"))?;
    let address = listener.local_addr()?;
    tracing::info!("listening on http://{address}{PATH} with the token in {}", token.place());
    if !address.ip().is_loopback() {
        tracing::warn!(
            "other machines can connect, and nothing is encrypted; put a TLS proxy in front, and \
             give --allow-host the name that clients use"
        );
    }
    let endpoint = Arc::new(Endpoint::new(&server, token, allowed_hosts(address.ip(), hosts)));
    tokio::select! {
        outcome = accept(listener, endpoint) => outcome?,
        () = stop => {}
    }
    server.shutdown(SHUTDOWN_GRACE).await;
    Ok(())
}

async fn accept(listener: TcpListener, endpoint: Arc<Endpoint>) -> Result<()> {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let place = places.clone().acquire_owned().await?;
        match listener.accept().await {
            Ok((stream, _)) => {
                let endpoint = endpoint.clone();
                tokio::spawn(async move {
                    endpoint.serve_connection(stream).await;
                    drop(place);
                });
            }
            // Most likely it is out of descriptors, which a closing connection will fix.
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

struct Endpoint {
    token: Token,
    sessions: Sessions,
    mcp: StreamableHttpService<Handler, LocalSessionManager>,
}

impl Endpoint {
    fn new(server: &Server, token: Token, hosts: Vec<String>) -> Self {
        let origins = hosts.iter().flat_map(|host| {
            let has_port = host.rsplit_once(':').is_some_and(|(_, end)| end.parse::<u16>().is_ok());
            let port = if has_port { "" } else { ":*" };
            ["http", "https"].map(|scheme| format!("{scheme}://{host}{port}"))
        });
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(origins)
            .with_allowed_hosts(hosts)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BYTES);
        let sessions = Sessions::new();
        let server = server.clone();
        // rmcp calls this for each session, and for each request of the stateless revision.
        let connect = move || Ok(server.connect("http"));
        let mcp = StreamableHttpService::new(connect, sessions.manager.clone(), config);
        Self { token, sessions, mcp }
    }

    async fn serve_connection(&self, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let service =
            service_fn(|request| async { Ok::<_, Infallible>(self.answer(request).await) });
        // With a timer, hyper closes a connection that sends no request for 30 s.
        let serving = http1::Builder::new()
            .timer(TokioTimer::new())
            .serve_connection(TokioIo::new(stream), service);
        if let Err(error) = serving.await {
            tracing::debug!("a connection ended: {error}");
        }
    }

    async fn answer(&self, request: Request<Incoming>) -> Reply {
        if request.uri().path().trim_end_matches('/') != PATH {
            return refusal(StatusCode::NOT_FOUND, "Not Found: MCP is at /mcp\n");
        }
        if !self.token.admits(request.headers()) {
            let text = "Unauthorized: send the header `Authorization: Bearer TOKEN`\n";
            let mut reply = refusal(StatusCode::UNAUTHORIZED, text);
            reply.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return reply;
        }
        let (mut head, incoming) = request.into_parts();
        let mut query = head.uri.query().unwrap_or_default().split('&');
        // An empty name is a variable that was not set, and must not join all such clients.
        if let Some(name) = query.find_map(|pair| pair.strip_prefix("session="))
            && !name.is_empty()
        {
            head.extensions.insert(SessionName(name.into()));
        }
        memory::note_activity();
        // Any other failure means that the client has gone, and reads no answer.
        let Ok(mut bytes) =
            Limited::new(incoming, MAX_BYTES).collect().await.map(|all| all.to_bytes())
        else {
            let text = format!("the message is over {} MiB; send less at once\n", MAX_BYTES >> 20);
            return refusal(StatusCode::PAYLOAD_TOO_LARGE, text);
        };
        if let Some((arguments, rest)) = body::split_arguments(&bytes) {
            head.extensions.insert(arguments);
            bytes = rest;
        }
        let is_delete = head.method == Method::DELETE;
        let session = head.headers.get(sessions::HEADER).cloned();
        let mut reply = self.mcp.handle(Request::from_parts(head, Full::new(bytes))).await;
        // A header's bytes are part of its connection's buffer, which must not be kept with it.
        let session = session.as_ref().or(reply.headers().get(sessions::HEADER));
        match session.and_then(|id| HeaderValue::from_bytes(id.as_bytes()).ok()) {
            Some(id) if reply.status().is_success() && is_delete => self.sessions.ended(&id),
            Some(id) if reply.status().is_success() => self.sessions.used(id).await,
            _ => {}
        }
        // The Python client reports rmcp's 202 as a failure to end the session.
        if is_delete && reply.status() == StatusCode::ACCEPTED {
            *reply.status_mut() = StatusCode::NO_CONTENT;
        }
        reply
    }
}

fn refusal(status: StatusCode, text: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(text.into()).boxed());
    *reply.status_mut() = status;
    reply
}
