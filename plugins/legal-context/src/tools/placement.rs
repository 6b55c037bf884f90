use packhost_plugin_api::{Call, Error, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{AnyObject, envelope, mirrored, object};
use crate::LegalContext;
use crate::json::Json;
use crate::placement::{Extracted, Refusal, Summary, TermsUrl, protocols};
use crate::reference::Reference;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlaceArguments {
    protocol: String,
    /// lcp:sha256:0x…, or of type url, ipfs or ar.
    reference: String,
    /// The protocol's own message, not yet signed.
    #[schemars(with = "AnyObject")]
    document: Box<RawValue>,
    /// Where the terms are. Only for x402, mpp, acp and ucp, which need it with a hash.
    terms_url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ExtractArguments {
    protocol: String,
    /// The protocol's own message. For x402 also {"headers": {"PAYMENT-REQUIRED": base64}}.
    #[schemars(with = "AnyObject")]
    document: Box<RawValue>,
}

#[derive(Serialize, JsonSchema)]
struct PlaceOutput<'a> {
    #[schemars(with = "AnyObject")]
    document: Json<'a>,
    placement: Summary<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ExtractOutput<'a> {
    reference: String,
    r#type: &'a str,
    value: &'a str,
    terms_url: TermsUrl<'a>,
    placement: Summary<'a>,
    /// The slot that answered, which may be an alias of the placement's field.
    slot: &'a str,
    integrity_bearing: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

// Some clients check errors against the output schema too, so it has to admit a refusal.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Ruling<T> {
    Done(T),
    Refused(Refusal),
}

pub fn place_tool() -> Tool<LegalContext, PlaceArguments> {
    Tool::new("lcp_place_reference", place)
        .description(format!(
            "Add a reference to a seller's legal terms to a payment offer, and return the offer. \
             Use it before signing: those terms will govern the sale. Nothing is sent. Protocols: {}.",
            protocols()
        ))
        .title("Place an LCP reference")
        .read_only()
        .output::<Ruling<PlaceOutput>>()
        .quick_if(|_| true)
}

pub fn extract_tool() -> Tool<LegalContext, ExtractArguments> {
    Tool::new("lcp_extract_reference", extract)
        .description(format!(
            "Read which legal terms a payment offer or receipt refers to, offline. \
             It verifies nothing. Protocols: {}.",
            protocols()
        ))
        .title("Extract an LCP reference")
        .read_only()
        .output::<Ruling<ExtractOutput>>()
        .quick_if(|_| true)
}

pub fn reference(text: &str) -> Result<Reference<'_>> {
    Reference::parse(text).map_err(|error| {
        Error::arguments(format!("`reference` {error}. lcp_compute_atrhash gives a valid one."))
    })
}

fn place(state: &LegalContext, arguments: PlaceArguments, _: &Call) -> Result<Reply> {
    let document = object("document", &arguments.document)?;
    let placement = state.placements.get(&arguments.protocol)?;
    let placed = placement.place(
        &document,
        reference(&arguments.reference)?,
        arguments.terms_url.as_deref(),
    );
    Ok(reply(placed.map(|placed| PlaceOutput {
        document: placed.document,
        placement: placement.summary(),
        warnings: placed.warnings,
    })))
}

fn extract(state: &LegalContext, arguments: ExtractArguments, _: &Call) -> Result<Reply> {
    let placement = state.placements.get(&arguments.protocol)?;
    let envelope = envelope(placement, &arguments.document)?;
    let envelope = envelope.map_err(|refusal| reply::<()>(Err(refusal)))?;
    Ok(reply(placement.extract(&envelope.messages()).map(
        |Extracted { reference, slot, terms_url, conflicts, warning, .. }| ExtractOutput {
            reference: reference.to_string(),
            r#type: reference.kind.name(),
            value: reference.value,
            terms_url,
            placement: placement.summary(),
            slot,
            integrity_bearing: reference.kind.bears_integrity(),
            warnings: conflicts.into_iter().chain(warning).collect(),
        },
    )))
}

fn reply<T: Serialize>(outcome: Result<T, Refusal>) -> Reply {
    match outcome {
        Ok(output) => mirrored("", &Ruling::Done(output)),
        Err(refusal) => mirrored("", &Ruling::<T>::Refused(refusal)).into_error(),
    }
}
