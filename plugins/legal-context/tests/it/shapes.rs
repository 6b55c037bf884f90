//! The forms of offers and receipts that the protocols and the specification's appendix allow.

use base64::prelude::{BASE64_STANDARD, Engine};
use packhost_plugin_api::json;
use serde_json::Value;

use crate::placing::{extract, object_for, place};
use crate::shop::*;

fn challenge(terms: &str) -> Value {
    let extra = json!({"atrHash": hash(terms), "legalContextUrl": TERMS_URL});
    json!({"x402Version": 2, "accepts": [{"scheme": "exact", "network": "eip155:1", "extra": extra}]})
}

fn encoded(terms: &str) -> String {
    BASE64_STANDARD.encode(challenge(terms).to_string())
}

fn verify(shop: &Shop, protocol: &str, document: &Value) -> Value {
    shop.verify(json!({"protocol": protocol, "document": document}))
}

#[test]
fn an_x402_challenge_is_read_from_its_header() {
    let shop = Shop::open();
    for document in [
        json!({"headers": {"PAYMENT-REQUIRED": encoded(TERMS)}}),
        json!({"status": 402, "headers": {"payment-required": encoded(TERMS)}, "body": {}}),
        json!({"Payment-Required": encoded(TERMS).trim_end_matches('=')}),
    ] {
        assert_eq!(extract("x402", &document)["reference"], reference(TERMS));
        assert_eq!(verify(&shop, "x402", &document)["verdict"], "verified");
    }
    // The schema asks for an object, but a caller who has only the value is understood.
    for value in [encoded(TERMS), format!("PAYMENT-REQUIRED: {}\r\n", encoded(TERMS))] {
        let reply =
            shop.pack.call_unchecked(VERIFY, json!({"protocol": "x402", "document": value}));
        assert_eq!(report(&reply)["verdict"], "verified");
    }
    assert_says(place("x402", json!(encoded(TERMS))).first_text(), "decode");
}

#[test]
fn a_header_that_is_broken_or_contradicted_halts() {
    let shop = Shop::open();
    let headers = json!({"PAYMENT-REQUIRED": encoded(TERMS)});
    let mut beside = challenge("other");
    beside["headers"] = headers.clone();
    for (document, code) in [
        (
            json!({"headers": {"PAYMENT-REQUIRED": &encoded(TERMS)[..40]}}),
            "x402/document-malformed",
        ),
        (json!({"headers": {"PAYMENT-REQUIRED": null}}), "x402/document-malformed"),
        (json!({"headers": {"PAYMENT-REQUIRED": "e30="}}), "x402/reference-absent"),
        (json!({"headers": headers, "body": challenge("other")}), "offer-ambiguous"),
        (json!({"headers": headers, "body": challenge("other").to_string()}), "offer-ambiguous"),
        (json!({"headers": headers, "payment-required": encoded("other")}), "offer-ambiguous"),
        (beside, "offer-ambiguous"),
    ] {
        assert_eq!(verify(&shop, "x402", &document)["code"], code, "{document}");
    }
    assert!(shop.fetched().is_empty());
}

#[test]
fn a_reference_is_placed_where_each_message_has_room() {
    let receipt =
        json!({"success": true, "transaction": "0x1", "network": "eip155:1", "extensions": null});
    let offer =
        json!({"accepts": [{"scheme": "exact", "network": "eip155:1"}], "extensions": null});
    for (protocol, document, slot) in [
        ("x402", offer, "extensions.legalContext.info"),
        ("x402", receipt, "extensions.legalContext.info"),
        ("a2a", json!({"task": {"id": "1"}}), "task.metadata.legalContext"),
    ] {
        let placed = &place(protocol, &document).value()["document"];
        assert!(placed.as_object().unwrap().keys().eq(document.as_object().unwrap().keys()));
        assert_members(&extract(protocol, placed), json!({"value": hash(TERMS), "slot": slot}));
    }
}

#[test]
fn an_x402_payment_is_read_from_the_offer_that_it_accepted() {
    let shop = Shop::open();
    let mut payment = json!({"accepted": challenge(TERMS)["accepts"][0], "payload": {}});
    assert_eq!(verify(&shop, "x402", &payment)["verdict"], "verified");
    payment["extensions"] = json!({"legalContext": {"info": object_for("other")}});
    assert_eq!(verify(&shop, "x402", &payment)["code"], "offer-ambiguous");
}

fn linked(protocol: &str, terms: &str, url: &str) -> Value {
    let privacy = json!({"type": "privacy_policy", "url": "https://tea.example/privacy"});
    match protocol {
        "acp" => json!({
            "links": [privacy, {"type": "terms_of_use", "url": url}],
            "metadata": {"legalContext": object_for(terms)},
        }),
        _ => json!({
            "links": [privacy, {"type": "terms_of_service", "url": url}],
            "extensions": {"org.seller.legal-context": object_for(terms)},
        }),
    }
}

#[test]
fn a_checkouts_link_locates_the_terms_and_the_hash_still_decides() {
    const PAGE: &str = "https://tea.example/about-our-terms";
    let shop = Shop::open();
    shop.serve(PAGE, "A deal.", &[]);
    for protocol in ["acp", "ucp"] {
        let checkout = linked(protocol, TERMS, TERMS_URL);
        let expected =
            json!({"value": hash(TERMS), "termsUrl": {"kind": "read", "url": TERMS_URL}});
        assert_members(&extract(protocol, &checkout), expected);
        assert_eq!(verify(&shop, protocol, &checkout)["verdict"], "verified");
        assert_eq!(
            verify(&shop, protocol, &linked(protocol, TERMS, PAGE))["code"],
            "offer-mismatch"
        );
        let insecure = linked(protocol, TERMS, "http://tea.example/terms");
        assert_eq!(verify(&shop, protocol, &insecure)["code"], "terms-unlocated");

        for (terms, url) in [(TERMS, Some(TERMS_URL)), ("A deal.", Some(PAGE)), ("other", None)] {
            let document = linked(protocol, terms, PAGE);
            let report = shop
                .verify(json!({"serviceUrl": ORIGIN, "protocol": protocol, "document": document}));
            assert_eq!(
                (report["wouldHalt"] == false).then(|| report["termsUrl"].clone()),
                url.map(Value::from)
            );
        }
    }
}

#[test]
fn two_ucp_extensions_with_different_hashes_halt() {
    let mut checkout = linked("ucp", TERMS, TERMS_URL);
    checkout["extensions"]["org.other.legal-context"] = object_for("other");
    assert_eq!(verify(&Shop::open(), "ucp", &checkout)["code"], "offer-ambiguous");
}

#[test]
fn the_mastercard_constraint_is_read_in_both_spellings() {
    let constraint =
        |name, terms| json!({"type": format!("example.tea.{name}"), "value": hash(terms)});
    let hyphens = json!({"constraints": [constraint("lcp-terms-hash", TERMS)]});
    assert_members(
        &extract("mastercard-vi", hyphens),
        json!({"value": hash(TERMS), "warnings": null}),
    );
    let both = json!({"constraints": [constraint("lcp-terms-hash", "other"), constraint("lcp_terms_hash", TERMS)]});
    assert_says(&extract("mastercard-vi", both)["warnings"], "a different reference");
}
