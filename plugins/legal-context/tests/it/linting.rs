use packhost_plugin_api::json;
use serde_json::Value;

use crate::shop::*;

fn lint(document: Value) -> Value {
    offline().start().ok(LINT, json!({"document": document}))
}

/// Lists findings as `pointer code`.
fn listed(findings: &Value) -> Vec<String> {
    let brief =
        |finding: &Value| format!("{} {}", finding["pointer"], finding["code"]).replace('"', "");
    findings.as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn each_level_follows_from_its_own_sign() {
    for (member, value, levels) in [
        ("acceptanceRequired", json!(false), json!([1])),
        ("atrHash", json!(hash(TERMS)), json!([1, 2])),
        ("acceptanceRequired", json!(true), json!([1, 3])),
        ("disputeResolution", json!({}), json!([1, 4])),
    ] {
        let expected =
            json!({"valid": true, "level": levels.as_array().unwrap().last(), "levels": levels});
        assert_members(&lint(json!({"terms": TERMS_URL, member: value})), expected);
    }
}

#[test]
fn every_fault_is_listed_with_its_pointer_and_fails_the_call() {
    let document = json!({
        "termsFormat": null, "atrHash": hash(TERMS).replace("0x", "0X"), "acceptanceRequired": "true",
        "disputeResolution": {"method": "\u{feff} ", "jurisdiction": "\u{85}", "clauseId": hash(TERMS)},
        "contact": {"legal": 7}, "api": [],
    });
    let reply = offline().start().call(LINT, json!({"document": document}));
    assert!(reply.is_failing() && !reply.is_error());
    assert_members(&reply.value(), json!({"valid": false, "level": null}));
    let expected = [
        "/termsFormat invalid",
        "/atrHash invalid",
        "/acceptanceRequired invalid",
        "/disputeResolution/method invalid",
        "/disputeResolution/clauseId invalid",
        "/contact/legal invalid",
        "/api invalid",
        "/terms missing",
    ];
    assert_eq!(listed(&reply.value()["faults"]), expected);
}

#[test]
fn text_shows_faults_that_an_object_cannot() {
    let pack = offline().start();
    let twice = format!(
        r#"{{"terms": "{TERMS_URL}", "contact": {{"legal": "a", "legal": "b"}}, "x": 1, "x": 2}}"#
    );
    for (content, fault) in [
        (&*twice, "/contact/legal duplicate"),
        ("{\"terms\": 1,}", " not-json"),
        ("[]", " invalid"),
    ] {
        assert_eq!(listed(&pack.ok(LINT, json!({"content": content}))["faults"]), [fault]);
    }
    let saved_on_windows = format!("\u{feff}{{\r\n  \"terms\": \"{TERMS_URL}\"\r\n}}\r\n");
    assert_eq!(
        pack.ok(LINT, json!({"content": saved_on_windows})),
        lint(json!({"terms": TERMS_URL}))
    );
}

#[test]
fn near_misses_leave_the_file_valid() {
    let result = lint(json!({
        "terms": TERMS_URL, "termsFormat": "text/markdown", "contentHash": hash(TERMS),
        "acceptance/required": true, "Terms": "x", "returns": "30 days",
        "disputeResolution": {"juristiction": "Kent"}, "x-vendor": 1, "version": 2, "remarks": "Tea",
    }));
    assert_eq!(result["valid"], true);
    let expected = [
        "/termsFormat unreadable-format",
        "/disputeResolution/juristiction misspelt-member",
        "/returns not-a-url",
        "/contentHash draft-member",
        "/acceptance~1required misspelt-member",
        "/Terms misspelt-member",
        "/atrHash no-atr-hash",
    ];
    assert_eq!(listed(&result["nearMisses"]), expected);
    assert_says(&result["nearMisses"][0]["message"], "did you mean markdown?");
}

#[test]
fn a_generated_file_is_clean() {
    let file =
        Shop::open().pack.ok(GENERATE, json!({"termsUrl": TERMS_URL, "termsFormat": "markdown"}));
    assert_members(&lint(file), json!({"level": 2, "faults": [], "nearMisses": []}));
}

#[test]
fn very_many_look_alikes_give_a_short_answer() {
    let members = (0..5000).map(|index| (format!("atrHash{index}"), Value::Null));
    assert!(lint(members.collect()).to_string().len() < 10_000);
}
