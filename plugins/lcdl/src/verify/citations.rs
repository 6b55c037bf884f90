//! `rag.citations`: each quote is in the text of the evidence that it cites.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::Findings;
use crate::contract::{is_quote, not_quoted};
use crate::json::{canonical, items};
use crate::verification::{Violation, rule};
use crate::words::with_lf;

pub(super) fn check(input: &Value, output: &Value, found: &mut Findings) {
    let evidence = items(&input["evidence"]);
    let text_of =
        |piece: &'_ Value| with_lf(piece["text"].as_str().unwrap_or_default()).into_owned();
    let texts: FxHashMap<_, _> = evidence
        .iter()
        .enumerate()
        .map(|(n, piece)| (canonical(&piece["id"]), (n, text_of(piece))))
        .collect();
    let citations = items(&output["citations"]);
    if citations.is_empty() {
        found.warnings.push("/output/citations: the answer cites no evidence".to_owned());
    }
    for (n, citation) in citations.iter().enumerate().filter(|(_, citation)| citation.is_object()) {
        let (id, quote) = (&citation["id"], &citation["quote"]);
        let violation = match texts.get(&canonical(id)) {
            None => {
                let ids = evidence.iter().map(|piece| &piece["id"]);
                Violation::not_one_of(
                    &format!("/output/citations/{n}/id"),
                    rule::MEMBER_OF,
                    id,
                    ids,
                )
            }
            Some((_, text)) if quote.as_str().is_some_and(|quote| is_quote(quote, text)) => {
                continue;
            }
            Some((piece, _)) => not_quoted(
                &format!("/output/citations/{n}/quote"),
                quote,
                &format!("/input/evidence/{piece}/text"),
            ),
        };
        found.violations.push(violation);
    }
}
