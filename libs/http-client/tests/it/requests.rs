//! What every request gets, guarded or not.

use std::io::Write;
use std::net::TcpListener;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use http_client::{Client, Error, ErrorKind, Request, Response};
use http_test_server::{Reply, Server};

fn get(reply: Reply, max_bytes: u64) -> Result<Response, Error> {
    let server = Server::start(move |_| reply.clone());
    Client::new().send(Request::get(server.url("/")).max_bytes(max_bytes), &|| false)
}

fn gzipped(bytes: &[u8]) -> Reply {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    Reply::ok(encoder.finish().unwrap()).header("content-encoding", "gzip")
}

#[test]
fn a_post_carries_its_length_and_token() {
    let server = Server::start(|_| Reply::status(201).header("X-Id", "7").body("made"));
    let request = Request::post_json(server.url("/jobs?a=b#local"), "{}").bearer("key");
    let response = Client::new().send(request, &|| false).unwrap();
    assert_eq!((response.status, response.header("x-ID")), (201, Some("7")));
    let seen = &server.requests()[0];
    assert_eq!((&*seen.method, &*seen.path, &*seen.body), ("POST", "/jobs?a=b", &b"{}"[..]));
    assert_eq!(seen.header("content-length"), Some("2"));
    assert_eq!(seen.header("authorization"), Some("Bearer key"));
}

#[test]
fn a_redirect_is_returned_and_not_followed() {
    let server = Server::start(|_| Reply::status(302).header("location", "/next"));
    let response = Client::new().send(Request::get(server.url("/")), &|| false).unwrap();
    assert_eq!((response.status, server.requests().len()), (302, 1));
}

#[test]
fn the_cap_is_exact_however_the_body_is_framed() {
    let body = "a".repeat(100);
    let chunked =
        format!("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n64\r\n{body}\r\n0\r\n\r\n");
    let unframed = format!("HTTP/1.1 200 OK\r\n\r\n{body}");
    for reply in
        [Reply::ok(&*body), gzipped(body.as_bytes()), Reply::raw(chunked), Reply::raw(unframed)]
    {
        assert_eq!(get(reply.clone(), 100).unwrap().body, body.as_bytes());
        assert_eq!(get(reply, 99).unwrap_err().kind, ErrorKind::TooLarge(99));
    }
}

#[test]
fn an_announced_oversize_body_is_not_awaited() {
    let reply = Reply::raw("HTTP/1.1 200 OK\r\ncontent-length: 11\r\n\r\n").then_stall();
    assert_eq!(get(reply, 10).unwrap_err().kind, ErrorKind::TooLarge(10));
}

#[test]
fn a_cut_body_is_an_error() {
    for cut in ["content-length: 9\r\n\r\nhalf", "transfer-encoding: chunked\r\n\r\n4\r\nhalf\r\n"]
    {
        let error = get(Reply::raw(format!("HTTP/1.1 200 OK\r\n{cut}")), 100).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::Connection(_)), "{error}");
    }
}

#[test]
fn bytes_are_decoded_or_refused_but_never_transcoded() {
    for coding in ["br", "gzip", "gzip, gzip"] {
        let reply = Reply::ok("not compressed at all").header("content-encoding", coding);
        assert_eq!(get(reply, 100).unwrap_err().kind, ErrorKind::Undecodable);
    }
    let latin = Reply::ok(b"th\xe9").header("content-type", "text/plain; charset=iso-8859-1");
    assert_eq!(get(latin, 100).unwrap().body, b"th\xe9");
}

#[test]
fn a_large_error_page_does_not_hide_its_status() {
    assert_eq!(get(Reply::status(404).body("a long page"), 3).unwrap().status, 404);
}

#[test]
fn a_lost_answer_is_told_from_a_request_that_never_left() {
    let server = Server::start(|_| Reply::hang_up());
    let post = |url: String| {
        let request = Request::post_json(url, "{}").timeout(Duration::from_millis(500));
        Client::new().send(request, &|| false).unwrap_err()
    };
    assert!(post(server.url("/")).sent);
    assert_eq!(server.requests().len(), 1);

    // It never accepts, so the TLS handshake cannot finish.
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    assert!(!post(format!("https://{}/", deaf.local_addr().unwrap())).sent);
}

#[test]
fn cancellation_ends_a_stalled_request() {
    let server = Server::start(|_| Reply::stall());
    let cancelled = || !server.requests().is_empty();
    let error = Client::new().send(Request::get(server.url("/")), &cancelled).unwrap_err();
    assert_eq!(error, Error { kind: ErrorKind::Cancelled, sent: true });
}

#[test]
fn a_header_cannot_smuggle_another_or_leak_into_the_error() {
    let server = Server::start(|_| Reply::ok(""));
    let request = Request::get(server.url("/")).bearer("secret\r\nx-other: 1");
    let error = Client::new().send(request, &|| false).unwrap_err();
    assert!(matches!(&error.kind, ErrorKind::BadRequest(why) if !why.contains("secret")));
    assert!(!error.sent && server.requests().is_empty());
}
