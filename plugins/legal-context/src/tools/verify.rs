use packhost_plugin_api::{Call, Error, Fault, FaultKind, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{AnyObject, UnknownArguments, envelope, left_out, mirrored, placement};
use crate::quote::untrusted;
use crate::spelling::resembles;
use crate::verify::{Halt, Offer, Question, Report, verify};
use crate::{LegalContext, discovery};

pub const NAME: &str = "lcp_verify_before_pay";

const PASSED: &str = "OK to proceed — LCP verification passed.\n\n";
const ACCEPTANCE_OWED: &str = "OK to proceed only after acceptance — LCP verification passed, \
    but the buyer must still explicitly accept these terms before paying.\n\n";
const HALTED: &str = "HALT — do NOT pay. LCP verification did not pass.\n\n";

/// What a caller might call something that has to be checked.
const CHECKED_NAMES: &[&str] = &[
    "serviceUrl",
    "discoveryUrl",
    "legalContextUrl",
    "termsUrl",
    "protocol",
    "document",
    "reference",
    "hash",
    "offer",
    "challenge",
    "checkout",
];

/// Check a seller's legal terms against their hash before you pay. Use it before every payment,
/// which may bind you to them, and pay only if wouldHalt is false. Give serviceUrl, and the offer
/// if you have one.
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
    arguments.refuse_misnamed()?;
    let discovery_url = arguments.discovery_url()?;
    let (unpacked, messages);
    let offer = match (&arguments.protocol, &arguments.document, &arguments.reference) {
        (None, None, None) => None,
        (None, None, Some(text)) => Some(Offer::from_reference(placement::reference(text)?)),
        (Some(protocol), Some(document), None) => {
            let placement = state.placements.get(protocol)?;
            unpacked = envelope(placement, document)?
                .map_err(|refusal| reply(&Halt::from(refusal).into()))?;
            messages = unpacked.messages();
            Some(Offer::from_messages(placement, &messages))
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
    let mut report =
        verify(&question, &state.web.visit(&|| call.is_cancelled()), &state.discovery_cache);
    report.warnings.extend(left_out(&arguments.unknown));
    Ok(reply(&report))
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

    /// Unknown arguments are ignored, but not one that was meant to be checked: that would pass a
    /// payment on less than the caller asked for.
    fn refuse_misnamed(&self) -> Result<()> {
        let is_meant = |(name, value): &(&String, &Value)| {
            CHECKED_NAMES.iter().any(|checked| resembles(name, checked)) || holds_reference(value)
        };
        match self.unknown.iter().find(is_meant) {
            None => Ok(()),
            Some((name, _)) => Err(Error::arguments(format!(
                "The argument {} is unknown, so it would go unchecked. Give the seller as serviceUrl or discoveryUrl, and the offer as protocol and document, or as reference and termsUrl.",
                untrusted(name)
            ))),
        }
    }
}

fn holds_reference(value: &Value) -> bool {
    let text = value.to_string();
    text.contains("\"lcp:")
        || text.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() == 64)
}
