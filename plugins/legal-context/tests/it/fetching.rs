//! The real fetcher, against TLS servers on loopback. Resolvers and address policies are injected,
//! and give loopback addresses only.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use flate2::{Compression, write::GzEncoder};
use http_test_server::{Identity, Reply, Request, Server};
use legal_context::{Guard, HttpsFetcher};
use packhost_plugin_api::{Harness, json};
use serde_json::Value;

use crate::shop::*;

const ALLOWED: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const FORBIDDEN: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
const MIB: usize = 1 << 20;

/// Serves a discovery file for [`TERMS`], and answers for the terms as it is told.
struct Seller {
    identity: Identity,
    server: Server,
    terms: Arc<Mutex<Reply>>,
}

impl Seller {
    fn new(terms: Reply) -> Self {
        let (identity, terms) = (Identity::new("tea.test"), Arc::new(Mutex::new(terms)));
        let answer = terms.clone();
        let server = Server::start_tls(&identity, move |request: &Request| {
            if request.path == "/terms" {
                return answer.lock().unwrap().clone();
            }
            let url = format!("https://{}/terms", request.header("host").unwrap());
            Reply::ok(json!({"terms": url, "atrHash": hash(TERMS)}).to_string())
        });
        Self { identity, server, terms }
    }

    fn buyer_with(&self, guard: Guard, config: Value) -> Harness {
        let fetcher = HttpsFetcher::new(guard).trusting_only(self.identity.certificate());
        pack_on(Arc::new(fetcher)).config(config).start()
    }

    fn buyer(&self) -> Harness {
        self.buyer_with(loopback(), json!({}))
    }

    fn verified_by(&self, buyer: &Harness) -> Value {
        report(&buyer.call(VERIFY, json!({"serviceUrl": self.server.url("")})))
    }
}

fn loopback() -> Guard {
    Guard::new(|_| Ok(vec![ALLOWED]), |address| address == ALLOWED)
}

/// Returns the code of the halt that this answer for the terms leads to.
fn halt_for(terms: Reply) -> Value {
    let seller = Seller::new(terms);
    let code = seller.verified_by(&seller.buyer())["code"].take();
    assert_eq!(seller.server.requests().len(), 2, "one for the file, one for the terms");
    code
}

fn gzipped(bytes: &[u8], times: usize) -> Reply {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    Reply::ok(encoder.finish().unwrap().repeat(times)).header("content-encoding", "gzip")
}

#[test]
fn terms_verify_until_they_are_swapped_behind_the_same_validators() {
    let cacheable =
        |terms| Reply::ok(terms).header("etag", "\"1\"").header("cache-control", "max-age=86400");
    let seller = Seller::new(cacheable(TERMS).header("set-cookie", "seen=1"));
    let buyer = seller.buyer();
    assert_eq!(seller.verified_by(&buyer)["verdict"], "verified");
    *seller.terms.lock().unwrap() = cacheable("No returns.");
    assert_eq!(seller.verified_by(&buyer)["verdict"], "mismatch");
    for request in seller.server.requests() {
        assert_eq!(
            (request.header("cache-control"), request.header("cookie")),
            (Some("no-cache"), None)
        );
    }
}

#[test]
fn a_redirect_is_not_followed() {
    assert_eq!(halt_for(Reply::status(302).header("location", "/moved")), "terms-redirect");
}

#[test]
fn only_status_200_counts() {
    for reply in
        [Reply::status(204), Reply::status(206).body(TERMS), Reply::status(203).body(TERMS)]
    {
        assert_eq!(halt_for(reply), "terms-bad-status");
    }
}

#[test]
fn a_mebibyte_passes_and_one_byte_more_does_not() {
    assert_eq!(halt_for(Reply::ok("a".repeat(MIB))), "hash-mismatch");
    assert_eq!(halt_for(Reply::ok("a".repeat(MIB + 1))), "terms-too-large");
    let endless = format!("HTTP/1.1 200 OK\r\n\r\n{}", "a".repeat(MIB + 1));
    assert_eq!(halt_for(Reply::raw(endless).then_stall()), "terms-too-large");
}

#[test]
fn compressed_terms_are_hashed_and_capped_after_decoding() {
    assert_eq!(halt_for(gzipped(TERMS.as_bytes(), 1)), Value::Null);
    // Half a gibibyte, in half a mebibyte.
    assert_eq!(halt_for(gzipped(&vec![0; MIB], 500)), "terms-too-large");
    assert_eq!(halt_for(Reply::ok(TERMS).header("content-encoding", "br")), "terms-undecodable");
}

#[test]
fn the_cap_can_be_configured_within_bounds() {
    let seller = Seller::new(Reply::ok("a".repeat(MIB + 1)));
    let buyer = seller.buyer_with(loopback(), json!({"max_fetch_bytes": 2 * MIB}));
    assert_eq!(buyer.ok(HASH, json!({"termsUrl": seller.server.url("/terms")}))["bytes"], MIB + 1);
    for config in [json!({"max_fetch_bytes": 17 * MIB}), json!({"fetch_timeout_s": 0})] {
        assert_says(offline().config(config).try_start().err().unwrap(), "between");
    }
}

#[test]
fn a_stalled_body_ends_at_the_deadline() {
    let seller =
        Seller::new(Reply::raw("HTTP/1.1 200 OK\r\ncontent-length: 30\r\n\r\nRet").then_stall());
    let buyer = seller.buyer_with(loopback(), json!({"fetch_timeout_s": 1}));
    assert_says(&seller.verified_by(&buyer)["code"], "timed-out");
}

#[test]
fn cancelling_the_call_ends_a_stalled_fetch() {
    let seller = Seller::new(Reply::stall());
    let buyer = seller.buyer_with(loopback(), json!({"fetch_timeout_s": 60}));
    thread::scope(|scope| {
        let call = scope.spawn(|| seller.verified_by(&buyer));
        while seller.server.requests().len() < 2 && !call.is_finished() {
            thread::sleep(std::time::Duration::from_millis(2));
        }
        buyer.set_cancelled(true);
        assert_eq!(call.join().unwrap()["code"], "terms-cancelled");
    });
}

#[test]
fn an_untrusted_or_misnamed_certificate_halts() {
    let seller = Seller::new(Reply::ok(TERMS));
    let with_web_roots = pack_on(Arc::new(HttpsFetcher::new(loopback()))).start();
    assert_eq!(seller.verified_by(&with_web_roots)["code"], "discovery-tls-failed");
    let other_name = seller.server.url("").replace("tea.test", "coffee.test");
    let reply = seller.buyer().call(VERIFY, json!({"serviceUrl": other_name}));
    assert_eq!(report(&reply)["code"], "discovery-tls-failed");
    assert!(seller.server.requests().is_empty());
}

#[test]
fn each_fetch_looks_up_once_and_uses_the_answer_that_it_checked() {
    let look_ups = Arc::new(AtomicUsize::new(0));
    let count = look_ups.clone();
    let changing = move |_: &str| {
        Ok(vec![if count.fetch_add(1, Ordering::SeqCst) == 0 { ALLOWED } else { FORBIDDEN }])
    };
    let seller = Seller::new(Reply::ok(TERMS));
    let buyer = seller.buyer_with(Guard::new(changing, |address| address == ALLOWED), json!({}));
    assert_eq!(seller.verified_by(&buyer)["code"], "terms-address-refused");
    assert_eq!((look_ups.load(Ordering::SeqCst), seller.server.requests().len()), (2, 1));
}

#[test]
fn the_shipped_pack_refuses_our_loopback_server() {
    let seller = Seller::new(Reply::ok(TERMS));
    let url = format!("https://{}/terms?token=secret", seller.server.address());
    let error = Harness::start(legal_context::pack()).error(HASH, json!({"termsUrl": url}));
    assert_says(&error, "127.0.0.1, which is not public");
    assert!(!error.contains("secret"));
}

#[test]
fn terms_that_break_off_are_never_hashed() {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(TERMS.as_bytes()).unwrap();
    let whole = encoder.finish().unwrap();
    for cut in [whole.len() - 4, whole.len() - 8, 20] {
        let reply = Reply::ok(&whole[..cut]).header("content-encoding", "gzip");
        assert_eq!(halt_for(reply), "terms-undecodable", "{cut}");
    }
    let short = format!("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{TERMS}");
    assert_eq!(halt_for(Reply::raw(short)), "terms-unreachable");
}
