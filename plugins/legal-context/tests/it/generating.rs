//! Hashing terms, and building the discovery file.

use packhost_plugin_api::json;

use crate::shop::*;

#[test]
fn terms_are_hashed_exactly_as_given() {
    let shop = Shop::open();
    for terms in ["", "\u{feff}The\u{301} 🍵\r\n ", "\0\"\\"] {
        shop.serve(TERMS_URL, terms, &[]);
        let expected =
            json!({"atrHash": hash(terms), "bytes": terms.len(), "reference": reference(terms)});
        assert_eq!(shop.pack.ok(HASH, json!({"terms": terms})), expected);
        assert_eq!(shop.pack.ok(HASH, json!({"termsUrl": format!(" {TERMS_URL}\n")})), expected);
    }
    assert_eq!(shop.pack.ok(HASH, r#"{"terms": "\ud83c\udf75"}"#)["atrHash"], hash("🍵"));
}

#[test]
fn a_lone_surrogate_is_refused_and_any_bytes_can_be_given() {
    let pack = offline().start();
    for text in [r"\ud83c", r"a\udf75b", r"\ud83c\n", r"\ud83c\ud83c"] {
        assert_says(pack.error(HASH, format!(r#"{{"terms": "{text}"}}"#)), "lone surrogate");
    }
    assert_eq!(
        pack.ok(HASH, json!({"termsBase64": "/wAN\r\nCg==\n"}))["atrHash"],
        hash(b"\xff\x00\r\n")
    );
    assert_says(pack.error(HASH, json!({"termsBase64": "?"})), "base64");
}

#[test]
fn hashing_needs_exactly_one_source() {
    let pack = offline().start();
    for arguments in [
        json!({}),
        json!({"terms": "", "termsUrl": TERMS_URL}),
        json!({"terms": "", "termsBase64": ""}),
    ] {
        assert_says(pack.error(HASH, arguments), "exactly one");
    }
    assert_says(pack.error(HASH, json!({"terms": [104, 105]})), "expected a string");
}

#[test]
fn a_file_is_built_offline_from_inline_terms_with_every_member_in_order() {
    let shop = Shop::open();
    let arguments = format!(
        r#"{{"api": "{ORIGIN}/api", "contact": {{"legal": "law@tea.example"}}, "returns": "{ORIGIN}/r",
            "disputeResolution": {{"fee": 10.50, "source": "s", "method": "m"}}, "acceptanceRequired": false,
            "terms": "Tea.", "termsFormat": "plain", "termsUrl": "{TERMS_URL}"}}"#
    );
    let reply = shop.pack.call(GENERATE, arguments);
    let expected = format!(
        r#"{{"terms":"{TERMS_URL}","termsFormat":"plain","atrHash":"{}","acceptanceRequired":false,"disputeResolution":{{"method":"m","source":"s","fee":10.50}},"returns":"{ORIGIN}/r","contact":{{"legal":"law@tea.example"}},"api":"{ORIGIN}/api"}}"#,
        hash("Tea.")
    );
    assert_eq!(reply.structured_json(), Some(&*expected));
    assert_eq!((reply.texts().len(), shop.fetched().len()), (1, 0));
}

#[test]
fn an_invalid_file_is_never_returned() {
    let pack = offline().start();
    for (name, value, cause) in [
        ("termsFormat", json!("text/plain"), "Use one of: markdown"),
        ("termsUrl", json!("http://tea.example/t"), "/terms must be"),
        ("termsUrl", json!("https://"), "`termsUrl` is not a URL"),
        ("api", json!("soon"), "`api` is not a URL"),
        ("contact", json!({"legal": " "}), "/contact/legal must be"),
        ("disputeResolution", json!(["court"]), "Give a JSON object"),
        ("termsBase64", json!(""), "not both"),
    ] {
        let mut arguments = json!({"termsUrl": TERMS_URL, "termsFormat": "plain", "terms": TERMS});
        arguments[name] = value;
        assert_says(pack.error(GENERATE, arguments), cause);
    }
}

#[test]
fn warnings_reach_every_client_and_stay_out_of_the_file() {
    let arguments =
        json!({"termsUrl": TERMS_URL, "termsFormat": "pdf", "acceptance_required": true});
    let reply = Shop::open().pack.call(GENERATE, arguments);
    let file = json!({"terms": TERMS_URL, "termsFormat": "pdf", "atrHash": hash(TERMS)});
    assert_eq!(reply.first_text(), format!("{file:#}"));
    assert_members(&reply.value(), file);
    for warnings in [&reply.texts()[1], &reply.value()["warnings"].to_string()] {
        assert_says(warnings, "buyers halt");
        assert_says(warnings, "acceptance_required");
    }
}

#[test]
fn a_format_that_buyers_refuse_leaves_the_result_exactly_the_file() {
    let reply =
        Shop::open().pack.call(GENERATE, json!({"termsUrl": TERMS_URL, "termsFormat": "pdf"}));
    assert_eq!(reply.first_text(), format!("{:#}", reply.value()));
    assert_says(&reply.texts()[1], "buyers halt");
}

#[test]
fn inline_terms_in_such_a_format_get_the_warning_in_the_result() {
    let arguments = json!({"termsUrl": TERMS_URL, "termsFormat": "html", "terms": TERMS});
    let reply = Shop::open().pack.call(GENERATE, arguments);
    assert_says(reply.value()["warnings"].to_string(), "buyers halt");
}
