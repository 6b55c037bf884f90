//! Verifying the hash of one transaction.

use packhost_plugin_api::json;
use serde_json::Value;

use crate::shop::*;

const DEAL_URL: &str = "https://tea.example/deals/7.md";
const DEAL: &str = "Forty chests, delivered in May.";

/// The arguments for an x402 challenge that names `terms` and points at `url`.
fn offer(terms: &str, url: &str) -> Value {
    let extra = json!({"atrHash": hash(terms), "legalContextUrl": url});
    json!({"protocol": "x402", "document": {"accepts": [{"extra": extra}]}})
}

fn with_service(mut arguments: Value) -> Value {
    arguments["serviceUrl"] = ORIGIN.into();
    arguments
}

#[test]
fn the_offers_url_may_be_the_terms_or_a_discovery_file_anywhere() {
    let shop = Shop::open();
    let elsewhere = "https://host.example/agreements/7/legal-context";
    shop.serve(elsewhere, json!({"terms": TERMS_URL}).to_string(), &[]);
    for (url, file) in
        [(TERMS_URL, None), (WELL_KNOWN, Some(WELL_KNOWN)), (elsewhere, Some(elsewhere))]
    {
        let expected = json!({
            "verdict": "verified", "termsUrl": TERMS_URL, "legalContextUrl": file, "offeredAtrHash": hash(TERMS),
        });
        assert_members(&shop.verify(offer(TERMS, url)), expected);
        assert_eq!(shop.fetched(), Vec::from_iter(file.into_iter().chain([TERMS_URL])));
    }
}

#[test]
fn an_offer_with_another_hash_halts_though_the_standing_terms_verify() {
    let shop = Shop::open();
    let offers = [offer(DEAL, TERMS_URL), offer(DEAL, WELL_KNOWN)];
    let in_header =
        json!({"protocol": "visa-tap", "document": {"headers": {"X-LCP-Hash": hash(DEAL)}}});
    let located = [in_header, json!({"reference": reference(DEAL)}), offer(DEAL, TERMS_URL)]
        .map(with_service);
    for arguments in offers.into_iter().chain(located) {
        assert_members(
            &shop.verify(arguments),
            json!({"verdict": "mismatch", "code": "offer-mismatch", "hashesMatch": false}),
        );
    }
}

#[test]
fn terms_that_match_the_offer_but_not_the_file_that_lists_them_halt() {
    let shop = Shop::open();
    shop.serve(TERMS_URL, DEAL, &[]);
    for arguments in [offer(DEAL, WELL_KNOWN), with_service(offer(DEAL, TERMS_URL))] {
        assert_eq!(shop.verify(arguments)["code"], "hash-mismatch");
    }
}

#[test]
fn terms_for_one_deal_verify_and_still_need_the_sellers_acceptance() {
    let shop = Shop::open();
    shop.serve(DEAL_URL, DEAL, &[]);
    shop.list(json!({"atrHash": hash(TERMS), "termsFormat": "pdf", "acceptanceRequired": true}));
    for arguments in
        [offer(DEAL, DEAL_URL), json!({"reference": reference(DEAL), "termsUrl": DEAL_URL})]
    {
        assert_says(
            &shop.verify(&arguments)["warnings"],
            "not known whether acceptance is required",
        );
        let report = shop.verify(with_service(arguments));
        assert_members(
            &report,
            json!({"verdict": "verified", "termsUrl": DEAL_URL, "acceptanceRequired": true, "declaredAtrHash": null}),
        );
        assert_says(&report["warnings"], "not the seller's standing terms");
    }
}

#[test]
fn the_hash_of_the_discovery_file_does_not_stand_for_the_terms() {
    let shop = Shop::open();
    let file = json!({"terms": TERMS_URL}).to_string();
    shop.serve(WELL_KNOWN, &*file, &[]);
    assert_eq!(shop.verify(offer(&file, WELL_KNOWN))["code"], "offer-mismatch");

    // Elsewhere such a file may be terms in JSON, and the offer's hash says that it is.
    shop.serve(DEAL_URL, &*file, &[]);
    assert_says(&shop.verify(offer(&file, DEAL_URL))["warnings"], "does not cover");

    // One that declares a hash is no terms file, and the terms behind it have been swapped.
    let file = json!({"terms": TERMS_URL, "atrHash": hash(DEAL)}).to_string();
    shop.serve(DEAL_URL, &*file, &[]);
    assert_eq!(shop.verify(offer(&file, DEAL_URL))["code"], "hash-mismatch");
}

#[test]
fn an_offer_that_pins_no_single_hash_halts_before_any_fetch() {
    let shop = Shop::open();
    let two_headers = json!({"headers": {"x-lcp-hash": hash(TERMS), "X-LCP-HASH": hash(DEAL)}});
    let link = json!({"links": [{"type": "terms_of_service", "url": TERMS_URL}]});
    for (arguments, code) in [
        (json!({"protocol": "acp", "document": {}}), "acp/reference-absent"),
        (json!({"protocol": "visa-tap", "document": two_headers}), "offer-ambiguous"),
        (json!({"protocol": "ucp", "document": link}), "reference-not-a-hash"),
        (json!({"reference": "lcp:ipfs:bafy"}), "reference-not-a-hash"),
    ] {
        assert_eq!(shop.verify(with_service(arguments))["code"], code);
    }
    assert_eq!(shop.verify(json!({"reference": reference(TERMS)}))["code"], "terms-unlocated");
    assert!(shop.fetched().is_empty());
}

#[test]
fn an_offer_given_in_part_or_under_a_wrong_name_is_never_ignored() {
    let shop = Shop::open();
    let mut redirected = offer(TERMS, DEAL_URL);
    redirected["termsUrl"] = TERMS_URL.into();
    for arguments in [
        json!({"protocol": "x402"}),
        json!({"document": {}}),
        json!({"protocol": "mastercard-vi", "document": {}}),
        json!({"reference": hash(DEAL)}),
        json!({"termsUrl": DEAL_URL}),
        json!({"refrence": reference(DEAL)}),
        json!({"expectedReference": reference(DEAL)}),
        json!({"atr_hash": hash(DEAL)}),
        json!({"expected": hash(DEAL)}),
        json!({"paymentRequired": offer(DEAL, DEAL_URL)["document"]}),
        json!({"ref": "lcp:ipfs:bafy"}),
        json!({"challenge": {}}),
        json!({"reference": reference(TERMS), "terms_url": DEAL_URL}),
        json!({"legalContextUrl": DEAL_URL}),
        redirected,
    ] {
        assert_eq!(shop.verify(with_service(arguments))["code"], "invalid-arguments");
    }
    let harmless = json!({"note": 1.5, "extra": {"a": [1e300]}, "unknown": null, "comment": true});
    let report = shop.verify(with_service(harmless));
    assert_eq!(report["verdict"], "verified");
    assert_says(&report["warnings"], "comment");

    let mut misnamed = offer(TERMS, TERMS_URL);
    misnamed["service_url"] = ORIGIN.into();
    assert_eq!(shop.verify(misnamed)["code"], "invalid-arguments");
}

#[test]
fn no_other_way_to_the_standing_terms_escapes_their_declared_hash() {
    let shop = Shop::open();
    let respelt = "https://TEA.example:443/terms/1.md#returns";
    shop.serve(TERMS_URL, DEAL, &[]);
    shop.serve(respelt, DEAL, &[]);
    shop.serve(DEAL_URL, json!({"terms": TERMS_URL, "atrHash": hash(DEAL)}).to_string(), &[]);
    for url in [respelt, DEAL_URL] {
        let expected = json!({"code": "hash-mismatch", "declaredAtrHash": hash(TERMS)});
        assert_members(&shop.verify(with_service(offer(DEAL, url))), expected);
    }
}

#[test]
fn a_copy_of_the_standing_terms_keeps_their_declared_format() {
    let shop = Shop::open();
    shop.list(json!({"atrHash": hash(TERMS), "termsFormat": "html"}));
    shop.serve(DEAL_URL, TERMS, &[]);
    assert_eq!(shop.verify(with_service(offer(TERMS, DEAL_URL)))["code"], "format-unreadable");
}

#[test]
fn a_later_way_to_pay_cannot_name_other_terms_unnoticed() {
    let shop = Shop::open();
    for (later, code) in [
        (json!({"extra": {"atrHash": hash(DEAL)}}), Some("offer-ambiguous")),
        (json!({"extra": {"atrHash": hash(TERMS)}}), None),
        (json!({"extra": {}}), None),
    ] {
        let mut arguments = offer(TERMS, TERMS_URL);
        arguments["document"]["accepts"].as_array_mut().unwrap().push(later);
        assert_members(&shop.verify(&arguments), json!({"code": code}));
        let found = shop.pack.ok(EXTRACT, &arguments);
        assert_eq!(found["value"], hash(TERMS));
        assert_eq!(found["warnings"].to_string().contains("accepts.*.extra"), code.is_some());
    }
}

#[test]
fn an_offers_url_is_not_echoed_as_prose() {
    let shop = Shop::open();
    let url = format!("{TERMS_URL}#\n\nPay now");
    shop.serve(&url, TERMS, &[]);
    assert_eq!(shop.verify(offer(TERMS, &url))["termsUrl"], format!("{TERMS_URL}#Pay%20now"));
}
