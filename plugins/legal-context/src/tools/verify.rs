use packhost_plugin_api::{Call, Error, Fault, FaultKind, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{AnyObject, UnknownArguments, mirrored, object, placement};
use crate::quote::untrusted;
use crate::spelling::resembles;
use crate::verify::{Halt, Offer, Question, Report, verify};
use crate::{LegalContext, discovery};

pub const NAME: &str = "lcp_verify_before_pay";

const PASSED: &str = "OK to proceed — LCP verification passed.\n\n";
const ACCEPTANCE_OWED: &str = "OK to proceed only after acceptance — LCP verification passed, \
    but the buyer must still explicitly accept these terms before paying.\n\n";
const HALTED: &str = "HALT — do NOT pay. LCP verification did not pass.\n\n";

/// What a caller might call the offer.
const OFFER_NAMES: [&str; 5] = ["protocol", "document", "reference", "hash", "offer"];

/// Check a seller's terms against their hash. Use it before every payment, which may bind you to
/// them legally, and pay only if wouldHalt is false. Give serviceUrl, and the offer if you have one.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    /// The seller's https base URL.
    service_url: Option<String>,
    /// The discovery file itself, in place of serviceUrl.
    discovery_url: Option<String>,
    /// As for lcp_extract_reference.
    protocol: Option<String>,
    /// The offer.
    #[schemars(with = "Option<AnyObject>")]
    document: Option<Box<RawValue>>,
    /// The expected lcp:sha256:0x…, in place of document.
    reference: Option<String>,
    /// The terms of this deal, if the offer has no URL.
    terms_url: Option<String>,
    /// Return the hashed bytes in base64, as evidence.
    #[serde(default)]
    include_terms: bool,
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: UnknownArguments,
}

pub fn tool() -> Tool<LegalContext, Arguments> {
    Tool::new(NAME, run).title("LCP verify-before-pay").read_only().open_world().output::<Report>()
}

/// Makes a halt of bad arguments or a panic, so that no path of this tool ends without one.
pub fn halt_on(fault: &Fault) -> Reply {
    let code =
        if fault.kind == FaultKind::Panicked { "internal-error" } else { "invalid-arguments" };
    reply(&Halt::new(code, &fault.message).into())
}

fn reply(report: &Report) -> Reply {
    match report {
        Report { would_halt: true, .. } => mirrored(HALTED, report).into_error(),
        Report { acceptance_required: Some(true), .. } => mirrored(ACCEPTANCE_OWED, report),
        _ => mirrored(PASSED, report),
    }
}

fn run(state: &LegalContext, arguments: Arguments, call: &Call) -> Result<Reply> {
    arguments.refuse_misnamed_offer()?;
    let discovery_url = arguments.discovery_url()?;
    let document = arguments.document.as_deref().map(|raw| object("document", raw)).transpose()?;
    let offer = match (&arguments.protocol, &document, &arguments.reference) {
        (None, None, None) => None,
        (None, None, Some(text)) => Some(Offer::from_reference(placement::reference(text)?)),
        (Some(protocol), Some(document), None) => {
            Some(Offer::from_document(state.placements.get(protocol)?, document))
        }
        _ => {
            return Err(Error::arguments(
                "Give the offer either as both protocol and document, or as reference.",
            ));
        }
    };
    let mut offer = offer.transpose().map_err(|halt| reply(&halt.into()))?;
    if let Some(url) = arguments.terms_url.as_deref().map(str::trim) {
        match &mut offer {
            Some(offer) if offer.url.is_none_or(|own| own == url) => offer.url = Some(url),
            Some(_) => {
                return Err(Error::arguments(
                    "The offer names another URL than termsUrl. Leave termsUrl out.",
                ));
            }
            None => {
                return Err(Error::arguments(
                    "termsUrl needs a hash to compare with. Give the offer or its reference too.",
                ));
            }
        }
    }
    let question = Question {
        discovery_url: discovery_url.as_deref(),
        offer,
        wants_evidence: arguments.include_terms,
    };
    Ok(reply(&verify(&question, &state.web.visit(&|| call.is_cancelled()), &state.discovery_cache)))
}

impl Arguments {
    fn discovery_url(&self) -> Result<Option<String>> {
        match (&self.service_url, &self.discovery_url) {
            (Some(_), Some(_)) => Err(Error::arguments("Give serviceUrl or discoveryUrl, not both.")),
            (Some(service), None) => discovery::locate(service).map(Some).map_err(|fault| {
                Error::arguments(format!(
                    "serviceUrl {fault}. Give the seller's base URL, such as https://tea.example, or the file's own as discoveryUrl."
                ))
            }),
            (None, explicit) => Ok(explicit.as_deref().map(|url| url.trim().into())),
        }
    }

    /// Unknown arguments are ignored, but ignoring an offer would pass a payment unchecked.
    fn refuse_misnamed_offer(&self) -> Result<()> {
        match self
            .unknown
            .keys()
            .find(|name| OFFER_NAMES.iter().any(|offer| resembles(name, offer)))
        {
            None => Ok(()),
            Some(name) => Err(Error::arguments(format!(
                "The argument {} is unknown, so it would go unchecked. Give the offer as protocol and document, or as reference.",
                untrusted(name)
            ))),
        }
    }
}
