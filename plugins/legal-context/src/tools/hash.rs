use packhost_plugin_api::{Call, Error, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mirrored;
use super::terms::{Base64Terms, Hashed, TextTerms};
use crate::LegalContext;
use crate::reference::{Reference, ReferenceType};

/// Compute the SHA-256 hash (atrHash) that identifies a seller's legal terms, and the reference to
/// put in offers. Give one argument.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// The text, hashed as UTF-8.
    #[schemars(with = "Option<String>")]
    terms: Option<TextTerms>,
    /// An https URL to fetch.
    terms_url: Option<String>,
    /// Any bytes.
    #[schemars(with = "Option<String>")]
    terms_base64: Option<Base64Terms>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    atr_hash: &'a str,
    bytes: usize,
    reference: &'a str,
}

pub fn tool() -> Tool<LegalContext, Arguments> {
    Tool::new("lcp_compute_atrhash", run)
        .title("Compute LCP ATR hash")
        .read_only()
        .open_world()
        .output::<Output>()
        .quick_if(|arguments| arguments.terms_url.is_none())
}

fn run(state: &LegalContext, arguments: Arguments, call: &Call) -> Result<Reply> {
    let Hashed { hash, bytes } =
        match (arguments.terms, arguments.terms_base64, arguments.terms_url) {
            (Some(TextTerms(terms)), None, None) | (None, Some(Base64Terms(terms)), None) => terms,
            (None, None, Some(url)) => {
                Hashed::of(&state.web.visit(&|| call.is_cancelled()).get(url.trim())?.body)
            }
            _ => {
                return Err(Error::arguments(
                    "Give exactly one of terms, termsUrl and termsBase64.",
                ));
            }
        };
    let atr_hash = &hash.to_string();
    Ok(mirrored(
        "",
        &Output {
            atr_hash,
            bytes,
            reference: &Reference { kind: ReferenceType::Sha256, value: atr_hash }.to_string(),
        },
    ))
}
