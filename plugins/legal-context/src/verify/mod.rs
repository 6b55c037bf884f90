//! Decides whether an agent may pay: gather the terms and every hash claimed for them, then rule.
//! Only a match of all of them passes; any other path is a halt with a code.

mod format;
mod gather;
mod ruling;

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

pub use format::served_otherwise;

use crate::discovery::Cache;
use crate::fetch::Visit;
use crate::json::Json;
use crate::placement::{Placement, Refusal, TermsUrl};
use crate::reference::{AtrHash, Reference};
use crate::spec::HALT_CLASS;
use gather::Gatherer;

/// What is to be verified.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The discovery file of the seller's standing terms.
    pub discovery_url: Option<&'a str>,
    pub offer: Option<Offer<'a>>,
    pub wants_evidence: bool,
}

/// The terms that one transaction names.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    hash: AtrHash,
    /// The terms file or a discovery file: publishers use the slot both ways.
    pub url: Option<&'a str>,
    /// The protocol's general link to the terms. It may lead to a web page about them, so it is
    /// followed only where nothing else gives terms with the hash.
    link: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Verified,
    Mismatch,
    Unverifiable,
}

/// The answer. It has no `verdict` when there was nothing to rule on.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    pub would_halt: bool,
    /// True only when verified.
    atr_hash_match: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    legal_context_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    terms_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dispute_resolution_declared: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acceptance_required: Option<bool>,
    /// The discovery file's hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    declared_atr_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    computed_atr_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    terms_bytes: Option<usize>,
    detail: String,
    /// Why it halts.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    halt_class: Option<&'static str>,
    /// The transaction's own hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    offered_atr_hash: Option<String>,
    /// The bare comparison, whatever the format of the terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    hashes_match: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_type: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// The bytes that were hashed.
    #[serde(skip_serializing_if = "Option::is_none")]
    terms_base64: Option<String>,
}

/// Why an agent must not pay.
#[derive(Debug)]
pub struct Halt {
    verdict: Option<Verdict>,
    code: String,
    detail: String,
}

impl Halt {
    /// A failure that left nothing to rule on.
    pub fn new(code: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { verdict: None, code: code.into(), detail: detail.into() }
    }

    fn ruled(verdict: Verdict, code: &str, detail: impl Into<String>) -> Self {
        Self { verdict: Some(verdict), ..Self::new(code, detail) }
    }
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.code, refusal.detail)
    }
}

impl From<Halt> for Report {
    fn from(Halt { verdict, code, detail }: Halt) -> Self {
        Self {
            verdict,
            would_halt: true,
            detail,
            code: Some(code),
            halt_class: Some(HALT_CLASS),
            ..Self::default()
        }
    }
}

impl<'a> Offer<'a> {
    pub fn from_reference(reference: Reference) -> Result<Self, Halt> {
        let hash = reference.hash().ok_or_else(|| {
            let detail = format!(
                "The reference is of type {}, and only a sha256 can be compared with the terms. Ask \
                 the seller for one; serviceUrl alone checks just their standing terms.",
                reference.kind.name()
            );
            Halt::ruled(Verdict::Unverifiable, "reference-not-a-hash", detail)
        })?;
        Ok(Self { hash, url: None, link: None })
    }

    pub fn from_messages(
        placement: &'a Placement,
        messages: &'a [Cow<Json>],
    ) -> Result<Self, Halt> {
        let found = placement.extract(messages)?;
        // Extracting only warns of this. Paying needs one answer.
        if !found.conflicts.is_empty() {
            let detail = format!(
                "{} If each way to pay has its own terms, verify yours by reference and termsUrl.",
                found.conflicts.join(" ")
            );
            return Err(Halt::ruled(Verdict::Unverifiable, "offer-ambiguous", detail));
        }
        let url = if let TermsUrl::Read { url } = found.terms_url { Some(url) } else { None };
        let (url, link) = if found.is_linked { (None, url) } else { (url, None) };
        Ok(Self { url, link, ..Self::from_reference(found.reference)? })
    }
}

pub fn verify(question: &Question, visit: &Visit, cache: &Cache) -> Report {
    let report = gather_and_rule(question, visit, cache);
    let lacks_terms = matches!(report.code.as_deref(), Some("terms-unlocated" | "offer-mismatch"));
    match question.offer {
        Some(offer @ Offer { url: None, link: Some(_), .. }) if lacks_terms => {
            let offer = Some(Offer { url: offer.link, ..offer });
            gather_and_rule(&Question { offer, ..*question }, visit, cache)
        }
        _ => report,
    }
}

fn gather_and_rule(question: &Question, visit: &Visit, cache: &Cache) -> Report {
    let mut gatherer = Gatherer::new(visit, cache);
    loop {
        let report = match gatherer.gather(question) {
            Ok(evidence) => ruling::rule(question, evidence),
            Err(halt) => halt.into(),
        };
        // A cached file may predate new terms, so it is never the reason for a halt.
        if !report.would_halt || visit.is_over() || !gatherer.stop_using_cache() {
            return report;
        }
    }
}
