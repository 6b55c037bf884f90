//! Rules on the evidence. Nothing here fetches.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::gather::{Evidence, Terms};
use super::{Halt, Question, Report, Verdict, format};
use crate::discovery::Discovery;
use crate::fetch::is_same_file;
use crate::quote;
use crate::reference::AtrHash;
use crate::spec::READABLE_FORMATS;

pub fn rule(question: &Question, evidence: Evidence) -> Report {
    let Evidence { listing, standing, terms_url, terms } = evidence;
    let files = || listing.iter().chain(&standing);
    let computed = terms.as_ref().ok().map(|terms| terms.hash);
    // However the offer led to these terms, what the standing file says of them still holds.
    let lists_these = |file: &&Discovery| {
        is_same_file(&file.terms_url, &terms_url)
            || declared_hash(file).is_some_and(|hash| Some(hash) == computed)
    };
    let listers: Vec<_> = files().map(|listing| &listing.file).filter(lists_these).collect();
    let file = listers.first().copied();
    let claims = Claims::new(&listers, question.offer.map(|offer| offer.hash), computed);

    let (outcome, terms, mut warnings) = match terms {
        Ok(terms) if claims.is_empty() => (Err(no_hash(file)), Some(terms), Vec::new()),
        Ok(terms) => (claims.judge(&terms), Some(terms), Vec::new()),
        // Without a hash the terms were only wanted as a copy to keep.
        Err(failure) if claims.is_empty() => (Err(no_hash(file)), None, vec![failure.detail]),
        Err(failure) => (Err(failure), None, Vec::new()),
    };
    if let Some(terms) = &terms {
        warnings.extend(claims.format.and_then(|it| format::served_otherwise(it, &terms.response)));
        if outcome.is_ok() {
            let standing = standing.as_ref().map(|standing| &standing.file);
            let are_other = standing.is_some_and(|file| !lists_these(&file));
            warnings.extend(cautions(terms, are_other, files().next().is_some()).map(String::from));
            warnings.extend(
                files().flat_map(|it| it.file.misspellings.clone()).collect::<BTreeSet<_>>(),
            );
        }
    }

    let terms = terms.as_ref();
    Report {
        legal_context_url: files().next().map(|listing| quote::url(&listing.url)),
        terms_url: Some(quote::url(&terms_url)),
        dispute_resolution_declared: Some(files().any(|it| it.file.declares_dispute_resolution)),
        acceptance_required: files().filter_map(|it| it.file.acceptance_required).max(),
        declared_atr_hash: claims.declared.map(String::from),
        computed_atr_hash: terms.map(|terms| terms.hash.to_string()),
        terms_bytes: terms.map(|terms| terms.response.body.len()),
        offered_atr_hash: claims.offered.map(|hash| hash.to_string()),
        hashes_match: terms
            .filter(|_| !claims.is_empty())
            .map(|terms| claims.broken_by(terms.hash).is_none()),
        content_type: terms.and_then(|terms| format::content_type(&terms.response)),
        warnings,
        terms_base64: terms
            .filter(|_| question.wants_evidence)
            .map(|terms| BASE64_STANDARD.encode(&terms.response.body)),
        ..outcome.map_or_else(Report::from, |detail| Report {
            verdict: Some(Verdict::Verified),
            atr_hash_match: true,
            detail: detail.into(),
            ..Report::default()
        })
    }
}

/// What the seller says of the terms.
struct Claims<'a> {
    /// As the seller wrote it.
    declared: Option<&'a str>,
    offered: Option<AtrHash>,
    format: Option<&'a str>,
}

impl<'a> Claims<'a> {
    /// Where two files list the terms and disagree, the claim that halts is the one that counts.
    fn new(files: &[&'a Discovery], offered: Option<AtrHash>, computed: Option<AtrHash>) -> Self {
        let hashes = files.iter().filter_map(|file| file.atr_hash.as_deref());
        let formats = files.iter().filter_map(|file| file.terms_format.as_deref());
        Self {
            declared: hashes.min_by_key(|hash| AtrHash::parse(hash) == computed),
            offered,
            format: formats.min_by_key(|format| READABLE_FORMATS.contains(format)),
        }
    }

    fn is_empty(&self) -> bool {
        self.declared.is_none() && self.offered.is_none()
    }

    /// Returns the code and the name of a claimed hash that is not `computed`.
    fn broken_by(&self, computed: AtrHash) -> Option<(&'static str, &'static str)> {
        if self.declared.is_some_and(|hash| AtrHash::parse(hash) != Some(computed)) {
            Some(("hash-mismatch", "the discovery file's atrHash"))
        } else if self.offered.is_some_and(|hash| hash != computed) {
            Some(("offer-mismatch", "the offer's hash"))
        } else {
            None
        }
    }

    fn judge(&self, terms: &Terms) -> Result<&'static str, Halt> {
        let unreadable = format::unreadable(self.format, &terms.response);
        match (self.broken_by(terms.hash), unreadable) {
            (None, None) if self.offered.is_some() => {
                Ok("The terms served now have the offer's hash.")
            }
            (None, None) => Ok(
                "The terms served now have the discovery file's atrHash; no offer was given to compare.",
            ),
            (None, Some(how)) => {
                let detail = format!(
                    "The hashes are equal, but the terms are {how}, which is not machine-readable: have a person read them."
                );
                Err(Halt::ruled(Verdict::Unverifiable, "format-unreadable", detail))
            }
            // Other verifiers call a declared unreadable format unverifiable whatever its hash.
            (Some((code, claim)), Some(how)) if self.format.is_some() => {
                let detail = format!(
                    "The terms served now do not have {claim}, and are {how}, which is not machine-readable: ask the seller why."
                );
                Err(Halt::ruled(Verdict::Unverifiable, code, detail))
            }
            (Some((code, claim)), _) => {
                let detail = format!(
                    "The terms served now do not have {claim}: ask the seller for terms that do."
                );
                Err(Halt::ruled(Verdict::Mismatch, code, detail))
            }
        }
    }
}

fn declared_hash(file: &Discovery) -> Option<AtrHash> {
    AtrHash::parse(file.atr_hash.as_deref()?)
}

fn no_hash(file: Option<&Discovery>) -> Halt {
    let near_miss = file.and_then(|file| file.hash_near_miss.as_deref());
    let detail = format!(
        "The discovery file has no atrHash (Level 1), so nothing proves which terms apply. {}",
        near_miss.unwrap_or("Ask the seller to declare one, or give an offer that carries one.")
    );
    Halt::ruled(Verdict::Unverifiable, "no-atr-hash", detail)
}

/// What a buyer should know of terms that did verify.
fn cautions(
    terms: &Terms,
    are_other: bool,
    read_a_file: bool,
) -> impl Iterator<Item = &'static str> {
    let cautions = [
        (terms.response.body.is_empty(), "The terms file is empty."),
        (are_other, "The offer's terms are not the seller's standing terms. Read them anew."),
        (
            !read_a_file,
            "No discovery file was read, so it is not known whether acceptance is required. Give serviceUrl too.",
        ),
        (
            Discovery::read(&terms.response.body).is_ok(),
            "The hashed file links to further terms, which its hash does not cover.",
        ),
    ];
    cautions.into_iter().filter_map(|(applies, caution)| applies.then_some(caution))
}
