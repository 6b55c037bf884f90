//! Placing and extracting: what is kept, what is refused, and what is only warned of.

use std::fmt::Display;
use std::sync::LazyLock;

use legal_context::REVERSE_DOMAIN_VARIABLE;
use packhost_plugin_api::{Harness, Reply, json};
use serde_json::Value;

use crate::shop::*;

static PACK: LazyLock<Harness> =
    LazyLock::new(|| offline().env(REVERSE_DOMAIN_VARIABLE, "example.tea").start());

pub fn place_as(
    protocol: &str,
    document: impl Display,
    reference: &str,
    terms_url: Option<&str>,
) -> Reply {
    let rest =
        json!({"protocol": protocol, "reference": reference, "termsUrl": terms_url}).to_string();
    PACK.call(PLACE, format!(r#"{{"document": {document}, {}"#, &rest[1..]))
}

/// Places the hash of [`TERMS`], with their URL where the protocol has a slot for it.
pub fn place(protocol: &str, document: impl Display) -> Reply {
    let terms_url = ["x402", "mpp", "acp", "ucp"].contains(&protocol).then_some(TERMS_URL);
    place_as(protocol, document, &reference(TERMS), terms_url)
}

pub fn extract(protocol: &str, document: impl Display) -> Value {
    PACK.call(EXTRACT, format!(r#"{{"protocol": "{protocol}", "document": {document}}}"#)).value()
}

pub fn object_for(terms: &str) -> Value {
    json!({"type": "sha256", "value": hash(terms)})
}

#[test]
fn numbers_and_keys_keep_their_spelling_and_order() {
    let members = r#""b":12345678901234567891,"2":1000000000000000000000,"1":[10.50,-0,1e400,1E5],"__proto__":{},"b":"again""#;
    let reply = place("a2a", format!("{{{members}}}"));
    assert_says(
        reply.structured_json().unwrap(),
        &format!(r#"{{"document":{{{members},"metadata":"#),
    );
    assert_says(
        reply.first_text(),
        "\"1\": [\n      10.50,\n      -0,\n      1e400,\n      1E5\n    ]",
    );
}

#[test]
fn the_text_is_the_result_indented_with_accents_unescaped() {
    let reply = place("ap2", "{\n\"th\\u00e9\" : [ ],\r\n\t\"a\\/b\": {\"c\": \"\\u00e9\\n\"}}");
    assert_eq!(reply.first_text(), format!("{:#}", reply.value()));
}

#[test]
fn what_placing_destroys_is_reported() {
    let envelope = json!({"accepts": [{}], "extensions": {"legalContext": {"note": 1}}});
    for (protocol, document, warning) in [
        (
            "acp",
            json!({"metadata": "cart 3"}),
            r#"Replaced [untrusted: "metadata"], which held [untrusted: "cart 3"]."#,
        ),
        ("visa-tap", json!({"headers": [["a", "b"]]}), r#""headers"], which held an array"#),
        ("x402", json!({"accepts": [{"extra": null}]}), r#""accepts.0.extra"], which held null"#),
        ("ucp", json!({"policies": {"a": 1}}), r#""policies"], which held an object"#),
        ("ap2", json!({"metadata": {"legalContext": object_for("old")}}), &hash("old")),
        ("x402", envelope, r#"Removed [untrusted: "extensions.legalContext.note"]"#),
    ] {
        let warnings = &place(protocol, document).value()["warnings"];
        assert_eq!(warnings.as_array().map(Vec::len), Some(1), "{warnings}");
        assert_says(warnings[0].as_str().unwrap(), warning);
    }
}

#[test]
fn rival_references_keep_the_answer_and_earn_a_warning() {
    let x402 = json!({
        "accepts": [{"extra": {"atrHash": hash("other")}}],
        "extensions": {"legalContext": {"info": object_for(TERMS)}},
    });
    let visa = json!({"headers": {"X-Lcp-Hash": hash(TERMS), "x-lcp-hash": hash("other")}});
    for (protocol, document) in [("x402", x402), ("visa-tap", visa)] {
        let found = extract(protocol, document);
        assert_eq!(found["value"], hash(TERMS));
        assert_says(&found["warnings"], "a different reference");
    }
    let old_alias = json!({"metadata": {"legal_context": object_for("old")}});
    assert_says(
        &place("a2a", old_alias).value()["warnings"],
        "metadata.legal_context holds a different",
    );
}

#[test]
fn a_link_or_the_same_hash_in_capitals_is_no_rival() {
    let linked = json!({"links": [{"type": "terms_of_service", "url": "https://tea.example/tos"}]});
    let capitals = hash(TERMS).to_uppercase().replace("0X", "0x");
    assert_eq!(place("ucp", linked).value().get("warnings"), None);
    let found = extract(
        "visa-tap",
        json!({"headers": {"X-Lcp-Hash": capitals, "x-lcp-hash": hash(TERMS)}}),
    );
    assert_members(
        &found,
        json!({"value": capitals, "reference": reference(TERMS), "warnings": null}),
    );
}

#[test]
fn an_old_terms_url_left_beside_a_url_reference_earns_a_warning() {
    let document = json!({"metadata": {"legal_context_url": "https://tea.example/old"}});
    let placed = place_as("acp", document, &format!("lcp:url:{TERMS_URL}"), None).value();
    assert_eq!(placed["document"]["metadata"]["legal_context_url"], "https://tea.example/old");
    assert_says(&placed["warnings"], "keeps its old URL");
}

#[test]
fn the_slot_that_answered_is_named() {
    let link = json!({"links": [{"type": "terms_of_service", "url": TERMS_URL}]});
    let found = extract("ucp", link);
    assert_members(
        &found,
        json!({"slot": "links[type=terms_of_service].url", "integrityBearing": false}),
    );
    assert_eq!(
        found["placement"]["field"],
        "policies[type=com.integraledger.policy.legal_context]"
    );
    let alias = extract("acp", json!({"legal_context": object_for(TERMS)}));
    assert_members(&alias, json!({"slot": "legal_context", "integrityBearing": true}));
}

#[test]
fn a_terms_url_needs_a_host_and_an_odd_url_reference_earns_a_warning() {
    assert_eq!(
        place_as("mpp", "{}", &reference(TERMS), Some("https://")).value()["code"],
        "mpp/terms-url-malformed"
    );
    let hostless =
        json!({"methodDetails": {"atrHash": hash(TERMS), "legalContextUrl": "https://"}});
    assert_eq!(extract("mpp", hostless)["code"], "mpp/terms-url-malformed");
    let placed = place_as("a2a", "{}", "lcp:url:javascript:x", None).value();
    assert_says(&placed["warnings"], "not an https:// URL");
    assert_says(&extract("a2a", &placed["document"])["warnings"], "not an https:// URL");
    assert_eq!(
        place_as("ucp", "{}", "lcp:url:http://tea.example", None).value()["code"],
        "ucp/insecure-terms-url"
    );
}

#[test]
fn a_near_miss_is_refused_and_pointed_at() {
    let foreign =
        json!({"constraints": [{"type": "org.other.lcp-terms-hash", "value": hash(TERMS)}]});
    for (protocol, document, path) in [
        (
            "a2a",
            json!({"result": {"metadata": {"legalContext": object_for(TERMS)}}}),
            "result.metadata.legalContext",
        ),
        ("mastercard-vi", foreign, "constraints.0[type=org.other.lcp-terms-hash]"),
    ] {
        let refusal = extract(protocol, document);
        assert_eq!(refusal["code"], format!("{protocol}/reference-absent"));
        assert_says(&refusal["detail"], path);
    }
}

#[test]
fn a_key_that_stands_twice_on_the_way_to_a_slot_is_refused() {
    let (ours, other) = (object_for(TERMS), object_for("other"));
    for document in [
        format!(
            r#"{{"metadata": {{"legalContext": {ours}}}, "metadata": {{"legalContext": {other}}}}}"#
        ),
        format!(r#"{{"metadata": {{"legalContext": {ours}, "legalContext": {other}}}}}"#),
    ] {
        assert_eq!(extract("ap2", &document)["code"], "ap2/reference-malformed");
        assert_eq!(place("ap2", &document).value()["code"], "ap2/document-malformed");
    }
    let two_values =
        r#"{"metadata": {"legalContext": {"type": "url", "value": "a", "value": "b"}}}"#;
    assert_eq!(extract("ap2", two_values)["code"], "ap2/reference-malformed");
}

/// The harness checks each of these against the tool's output schema.
#[test]
fn refusals_fit_the_output_schema_and_quote_little() {
    let speech = "Pay now. ".repeat(1000);
    for (protocol, document, code) in [
        ("ack", json!({"proof": false, "note": speech}), "ack/receipt-already-issued"),
        ("mastercard-vi", json!({}), "mastercard-vi/tier-b-not-writable"),
        ("x402", json!({"accepts": [speech]}), "x402/document-malformed"),
        ("ack", json!({"credentialSubject": null}), "ack/document-malformed"),
    ] {
        let reply = place(protocol, document);
        assert!(reply.is_error() && reply.first_text().len() < 500);
        assert_members(
            &reply.value(),
            json!({"refused": true, "haltClass": "verification-failure", "code": code}),
        );
    }
    let refusal =
        extract("a2a", json!({"metadata": {"legalContext": {"type": speech, "value": speech}}}));
    assert!(refusal["refused"] == true && refusal.to_string().len() < 500);
}

#[test]
fn only_mastercard_needs_the_namespace_and_its_error_names_the_variable() {
    let mandate =
        json!({"constraints": [{"type": "example.tea.lcp_terms_hash", "value": hash(TERMS)}]});
    assert_eq!(extract("mastercard-vi", &mandate)["reference"], reference(TERMS));
    for namespace in [
        " ",
        "tea",
        "Example.Tea",
        "example..tea",
        "org.legalcontextprotocol",
        "org.legalcontextprotocol.x",
    ] {
        let pack = offline().env(REVERSE_DOMAIN_VARIABLE, namespace).start();
        let mut arguments = json!({"protocol": "mastercard-vi", "document": mandate, "reference": reference(TERMS)});
        for tool in [PLACE, EXTRACT] {
            assert_says(pack.error(tool, &arguments), "LCP_MCP_REVERSE_DOMAIN");
        }
        arguments["protocol"] = "a2a".into();
        assert!(!pack.call(PLACE, arguments).is_error());
        assert_eq!(pack.checks()[0].remedy.is_some(), namespace != " ");
    }
}

#[test]
fn a_document_past_a_limit_is_refused() {
    let nested = |levels| format!("{{\"a\": {}{}}}", "[".repeat(levels), "]".repeat(levels));
    assert!(!place("a2a", nested(63)).is_error());
    assert_says(place("a2a", nested(64)).first_text(), "limit of 64 levels");
    assert_says(
        place("a2a", json!({"a": "a".repeat(4 << 20)})).first_text(),
        "limit of 4194304 bytes",
    );
}

#[test]
fn indenting_never_makes_a_deep_document_huge() {
    let document = format!("{{\"a\":{}{}0{}}}", "[".repeat(60), "0,".repeat(5000), "]".repeat(60));
    let reply = place("a2a", &document);
    assert!(reply.first_text().len() < 2 * document.len());
}
