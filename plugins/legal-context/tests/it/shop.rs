//! A seller whose files live in memory, and a pack that fetches from it.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex};

use legal_context::{Fetch, FetchError, Fetcher, Ports, REVERSE_DOMAIN_VARIABLE, Response};
use packhost_plugin_api::{Harness, HarnessBuilder, Reply, json};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const HASH: &str = "lcp_compute_atrhash";
pub const GENERATE: &str = "lcp_generate_legal_context";
pub const VERIFY: &str = "lcp_verify_before_pay";
pub const PLACE: &str = "lcp_place_reference";
pub const EXTRACT: &str = "lcp_extract_reference";
pub const LINT: &str = "lcp_lint_legal_context";

pub const ORIGIN: &str = "https://tea.example";
pub const WELL_KNOWN: &str = "https://tea.example/.well-known/legal-context.json";
pub const TERMS_URL: &str = "https://tea.example/terms/1.md";
pub const TERMS: &str = "Returns are free for 30 days.\n";

#[derive(Default)]
struct Files {
    served: Mutex<HashMap<String, Response>>,
    fetched: Mutex<Vec<String>>,
}

impl Fetcher for Files {
    fn get(&self, fetch: &Fetch) -> Result<Response, FetchError> {
        self.fetched.lock().unwrap().push(fetch.url.into());
        let served = self.served.lock().unwrap().get(fetch.url).cloned();
        Ok(served.unwrap_or(Response { status: 404, ..Response::default() }))
    }
}

pub struct Shop {
    pub pack: Harness,
    files: Arc<Files>,
}

impl Shop {
    /// Serves [`TERMS`], and a discovery file with their hash.
    pub fn open() -> Self {
        let files = Arc::<Files>::default();
        let shop = Self { pack: pack_on(files.clone()).start(), files };
        shop.serve(TERMS_URL, TERMS, &[]);
        shop.list(json!({"atrHash": hash(TERMS)}));
        shop
    }

    pub fn serve(&self, url: &str, body: impl Into<Vec<u8>>, headers: &[(&str, &str)]) {
        let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let response = Response { status: 200, headers, body: body.into() };
        self.files.served.lock().unwrap().insert(url.into(), response);
    }

    /// Publishes a discovery file with these members besides `terms`.
    pub fn list(&self, mut members: Value) {
        members["terms"] = TERMS_URL.into();
        self.serve(WELL_KNOWN, members.to_string(), &[]);
    }

    /// Returns the URLs fetched since the last time of asking.
    pub fn fetched(&self) -> Vec<String> {
        std::mem::take(&mut self.files.fetched.lock().unwrap())
    }

    #[track_caller]
    pub fn verify(&self, arguments: impl Display) -> Value {
        report(&self.pack.call(VERIFY, arguments))
    }

    #[track_caller]
    pub fn verify_standing_terms(&self) -> Value {
        self.verify(json!({"serviceUrl": ORIGIN}))
    }
}

pub fn pack_on(fetcher: Arc<dyn Fetcher>) -> HarnessBuilder {
    Harness::with(legal_context::pack_with(move |setup| Ports {
        fetcher: fetcher.clone(),
        reverse_domain: setup.env.get(REVERSE_DOMAIN_VARIABLE).map(String::from),
    }))
}

/// A pack to which every URL is a 404.
pub fn offline() -> HarnessBuilder {
    pack_on(Arc::<Files>::default())
}

/// Returns verify's report, having checked that every signal in the reply agrees with it.
#[track_caller]
pub fn report(reply: &Reply) -> Value {
    let report = reply.value();
    let halts = report["verdict"] != "verified";
    let (banner, json) = reply.first_text().split_once("\n\n").unwrap();
    assert_eq!(serde_json::from_str::<Value>(json).unwrap(), report);
    assert_eq!(report["wouldHalt"], halts, "{report:#}");
    assert_eq!(report["atrHashMatch"], !halts, "{report:#}");
    assert_eq!((reply.is_error(), report["code"].is_string()), (halts, halts), "{report:#}");
    assert!(banner.starts_with(if halts { "HALT — do NOT pay." } else { "OK to proceed" }));
    report
}

pub fn hash(terms: impl AsRef<[u8]>) -> String {
    format!("0x{}", hex::encode(Sha256::digest(terms)))
}

pub fn reference(terms: &str) -> String {
    format!("lcp:sha256:{}", hash(terms))
}

/// Asserts that `value` has the members of `expected`, in which `null` means absent.
#[track_caller]
pub fn assert_members(value: &Value, expected: Value) {
    for (key, wanted) in expected.as_object().unwrap() {
        assert_eq!(&value[key], wanted, "{key} of {value:#}");
    }
}

#[track_caller]
pub fn assert_says(text: impl Display, part: &str) {
    assert!(text.to_string().contains(part), "expected {part:?} in {text}");
}
