//! The operator's proxies and certificates. Every server here is on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

use http_client::{Client, Error, ErrorKind, Request};
use http_test_server::{Identity, Reply, Server};

fn get(url: &str, env: &[(&str, &str)]) -> Result<String, Error> {
    let response = Client::from_env(env.iter().copied()).send(Request::get(url), &|| false)?;
    Ok(String::from_utf8(response.body).unwrap())
}

/// A proxy that answers one CONNECT with a tunnel to `target`, whatever host is asked for.
fn tunnel_to(target: SocketAddr) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || -> io::Result<u64> {
        let (mut client, _) = listener.accept()?;
        let head = BufReader::new(&client).lines().map_while(Result::ok);
        assert!(head.take_while(|line| !line.is_empty()).count() > 0);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let mut server = TcpStream::connect(target)?;
        let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
        thread::spawn(move || io::copy(&mut from, &mut to));
        io::copy(&mut server, &mut client)
    });
    format!("http://{address}")
}

#[test]
fn plain_http_goes_to_the_proxy_with_its_password() {
    let proxy = Server::start(|request| Reply::ok(request.path.clone()));
    let address = proxy.url("").replace("//", "//me:pw@");
    for name in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        let env = [(name, &*address), ("HTTPS_PROXY", "not an address")];
        assert_eq!(get("http://model.test/v1", &env).unwrap(), "http://model.test/v1");
    }
    assert_eq!(proxy.requests()[0].header("proxy-authorization"), Some("Basic bWU6cHc="));
}

#[test]
fn https_is_tunnelled_and_checked_against_the_named_certificates() {
    let (identity, folder) = (Identity::new("model.test"), tempfile::tempdir().unwrap());
    let server = Server::start_tls(&identity, |_| Reply::ok("inside"));
    let file = folder.path().join("ca.pem");
    std::fs::write(&file, identity.pem()).unwrap();
    let through_proxy = |name, value: &std::path::Path| {
        let proxy = tunnel_to(server.address());
        get(&server.url("/"), &[("HTTPS_PROXY", &proxy), (name, value.to_str().unwrap())])
    };
    assert_eq!(through_proxy("SSL_CERT_FILE", &file).unwrap(), "inside");
    assert_eq!(through_proxy("SSL_CERT_DIR", folder.path()).unwrap(), "inside");

    let unknown = through_proxy("UNRELATED", &file).unwrap_err();
    assert!(unknown.to_string().contains("SSL_CERT_FILE") && !unknown.sent, "{unknown:?}");
    let missing = through_proxy("SSL_CERT_FILE", &folder.path().join("gone.pem")).unwrap_err();
    assert!(missing.to_string().contains("no readable PEM"), "{missing}");
}

#[test]
fn a_refusing_proxy_is_named_and_nothing_was_sent() {
    let proxy = Server::start(|_| Reply::status(403));
    let error = get("https://model.test/", &[("HTTPS_PROXY", &proxy.url(""))]).unwrap_err();
    assert!(error.to_string().contains("at the proxy") && !error.sent, "{error:?}");
}

/// The request is cancelled before it connects. A proxy that is chosen shows by its bad address.
#[test]
fn loopback_and_the_entries_of_no_proxy_go_direct() {
    for (url, no_proxy, is_direct) in [
        ("http://127.0.0.1:1/", "", true),
        ("http://localhost:1/", "", true),
        ("http://[::1]:1/", "", true),
        ("http://a.test/", "", false),
        ("http://a.test/", "*", true),
        ("http://api.corp.test/", "other.test, Corp.test", true),
        ("http://api.corp.test/", ".corp.test", true),
        ("http://api.corp.test/", "*.corp.test", true),
        ("http://notcorp.test/", "corp.test", false),
        ("http://corp.test:81/", "corp.test:81", true),
        ("http://corp.test/", "corp.test:81", false),
        ("http://192.0.2.7/", "192.0.2.0/24", true),
        ("http://192.0.2.7/", "192.0.2.8", false),
        ("http://[2001:db8::1]/", "2001:db8::1", true),
    ] {
        let client = Client::from_env([("ALL_PROXY", "not an address"), ("no_proxy", no_proxy)]);
        let error = client.send(Request::get(url), &|| true).unwrap_err();
        assert_eq!(error.kind == ErrorKind::Cancelled, is_direct, "{url} {no_proxy}: {error}");
    }
}
