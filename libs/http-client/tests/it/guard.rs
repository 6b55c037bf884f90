//! The guard, with injected resolvers. Every address here is loopback.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::process::Command;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use http_client::{Client, ErrorKind, Guard, Request, is_public};
use http_test_server::{Identity, Reply, Server};

const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);

fn get(
    addresses: &'static [IpAddr],
    allows: fn(IpAddr) -> bool,
    url: fn(&Server) -> String,
) -> Result<u16, ErrorKind> {
    let identity = Identity::new("shop.test");
    let server = Server::start_tls(&identity, |_| Reply::ok(""));
    let guard = Guard::new(move |_| Ok(addresses.to_vec()), allows);
    let client = Client::guarded(guard).trusting_only(identity.certificate());
    let outcome = client.send(Request::get(url(&server)), &|| false);
    assert_eq!(server.requests().len(), usize::from(outcome.is_ok()));
    outcome.map(|response| response.status).map_err(|error| error.kind)
}

#[test]
fn an_allowed_address_is_reached() {
    assert_eq!(get(&[V4], |address| address == V4, |server| server.url("/")), Ok(200));
}

#[test]
fn one_refused_address_refuses_the_host_however_late_it_comes() {
    const MANY: [IpAddr; 21] = {
        let mut addresses = [V4; 21];
        addresses[20] = V6;
        addresses
    };
    let outcome = get(&MANY, |address| address == V4, |server| server.url("/"));
    assert_eq!(outcome, Err(ErrorKind::AddressRefused(V6)));
}

#[test]
fn a_name_without_addresses_is_not_found() {
    assert_eq!(get(&[], |_| true, |server| server.url("/")), Err(ErrorKind::HostNotFound));
}

#[test]
fn a_literal_is_checked_in_any_spelling() {
    let urls: [fn(&Server) -> String; 3] = [
        |server| server.url("/").replace("shop.test", "127.0.0.1"),
        |server| server.url("/").replace("shop.test", "0x7f.1"),
        |server| server.url("/").replace("shop.test", "[::ffff:127.0.0.1]"),
    ];
    for url in urls {
        assert!(matches!(get(&[], is_public, url), Err(ErrorKind::AddressRefused(_))));
    }
}

#[test]
fn plain_http_and_credentials_are_refused() {
    let urls: [fn(&Server) -> String; 2] = [
        |server| server.url("/").replace("https:", "http:"),
        |server| server.url("/").replace("//", "//me:secret@"),
    ];
    for url in urls {
        assert!(matches!(get(&[V4], |_| true, url), Err(ErrorKind::BadRequest(_))));
    }
}

#[test]
fn the_deadline_covers_a_look_up_that_never_returns() {
    let (_release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let look_up = move |_: &str| {
        released.lock().unwrap().recv().map(|()| Vec::new()).map_err(std::io::Error::other)
    };
    let timeout = Duration::from_millis(50);
    let request = Request::get("https://shop.test/").timeout(timeout);
    let error =
        Client::guarded(Guard::new(look_up, is_public)).send(request, &|| false).unwrap_err();
    assert_eq!((error.kind, error.sent), (ErrorKind::TimedOut(timeout), false));
}

/// Runs another test in a child process, whose environment can be set.
#[test]
fn proxy_variables_are_ignored() {
    let proxy = Server::start(|_| Reply::status(502));
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "guard::an_allowed_address_is_reached"])
        .env_remove("NO_PROXY")
        .env_remove("no_proxy")
        .envs(["ALL_PROXY", "HTTPS_PROXY", "https_proxy"].map(|name| (name, proxy.url(""))))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&child.stdout).contains("1 passed"));
    assert!(proxy.requests().is_empty());
}
