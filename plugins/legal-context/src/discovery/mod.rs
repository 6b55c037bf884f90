//! The discovery file, `legal-context.json`: where it is, what it says, and how long that holds.

mod cache;
mod lint;
mod near_miss;
mod rules;

use url::Url;

pub use cache::Cache;
pub use lint::{Lint, lint_text};
pub use rules::{Finding, dispute_member_rank};

use crate::fetch::has_credentials;
use crate::json::Json;
use crate::spec::WELL_KNOWN_PATH;

/// What verification needs from a valid file.
#[derive(Clone, Debug)]
pub struct Discovery {
    pub terms_url: String,
    pub terms_format: Option<String>,
    /// Well formed, in the letter case that the seller wrote.
    pub atr_hash: Option<String>,
    pub acceptance_required: Option<bool>,
    pub declares_dispute_resolution: bool,
    /// A member that was probably meant as `atrHash`, and why it does not count.
    pub hash_near_miss: Option<String>,
    /// Members that would bear on a payment, were they spelt right.
    pub misspellings: Vec<String>,
}

impl Discovery {
    /// Reads a served file, or returns its faults in one sentence.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let text = String::from_utf8_lossy(bytes);
        let file = parse(&text).map_err(|fault| fault.message)?;
        let Lint { faults, .. } = lint::lint(&file);
        if !faults.is_empty() {
            return Err(Finding::join(&faults));
        }
        let text = |key| file.get(key).and_then(Json::as_str).map(String::from);
        Ok(Self {
            terms_url: text("terms").unwrap_or_default(),
            terms_format: text("termsFormat"),
            atr_hash: text("atrHash"),
            acceptance_required: file.get("acceptanceRequired").and_then(Json::as_bool),
            declares_dispute_resolution: file.get("disputeResolution").is_some(),
            hash_near_miss: near_miss::for_hash(&file),
            misspellings: near_miss::for_payment(&file),
        })
    }
}

fn parse(text: &str) -> Result<Json<'_>, Finding> {
    Json::parse(text.strip_prefix('\u{feff}').unwrap_or(text)).map_err(|error| Finding {
        pointer: String::new(),
        code: "not-json",
        message: format!("The file {error}."),
    })
}

/// Returns where a service keeps its file, or what is wrong with `service_url`.
pub fn locate(service_url: &str) -> Result<String, &'static str> {
    let url = Url::parse(service_url.trim()).map_err(|_| "is not a URL")?;
    let is_filled = |part: Option<&str>| part.is_some_and(|part| !part.is_empty());
    if !url.origin().is_tuple() || !url.has_host() {
        return Err("names no host");
    }
    if is_filled(url.query()) || is_filled(url.fragment()) {
        return Err("has a query or a fragment");
    }
    if has_credentials(&url) {
        return Err("holds a user name or password");
    }
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix(WELL_KNOWN_PATH).unwrap_or(path);
    Ok(format!("{}{path}{WELL_KNOWN_PATH}", url.origin().ascii_serialization()))
}
