//! Seeded properties of the reader and the writer. Documents are made as text, so that nothing
//! between the generator and the pack can respell them.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::placing::{extract, place, place_as};
use crate::shop::*;

/// For each writable protocol, a document with `@` wherever other members may stand, and the same
/// document once placed, with `$` for whatever the placement adds.
const SHAPES: &[(&str, &str, &str)] = &[
    (
        "x402",
        r#"{@,"accepts":[{@,"extra":{@},@},{@}],"extensions":{@},@}"#,
        r#"{@,"accepts":[{@,"extra":{@,$},@},{@}],"extensions":{@,$},@}"#,
    ),
    ("mpp", r#"{@,"methodDetails":{@},@}"#, r#"{@,"methodDetails":{@,$},@}"#),
    ("ap2", r#"{@}"#, r#"{@,"metadata":{$}}"#),
    (
        "ack",
        r#"{"credentialSubject":{@,"metadata":{@},@},@}"#,
        r#"{"credentialSubject":{@,"metadata":{@,$},@},@}"#,
    ),
    (
        "acp",
        r#"{@,"metadata":{@,"legal_context":7,@},@}"#,
        r#"{@,"metadata":{@,"legal_context":$,@,$},@}"#,
    ),
    ("ucp", r#"{@,"policies":[{@},{@}],@}"#, r#"{@,"policies":[{@},{@},$],@}"#),
    ("visa-tap", r#"{"headers":{@,"X-LCP-Hash":0,@},@}"#, r#"{"headers":{@,"X-LCP-Hash":$,@},@}"#),
    ("a2a", r#"{@,"metadata":{@},@}"#, r#"{@,"metadata":{@,$},@}"#),
];

const PLAIN_KEYS: &[&str] = &["2", "10", "1", "a", "Z", "", "__proto__", "thé", "a.b", r"\n"];
const SLOT_KEYS: &[&str] = &[
    "metadata",
    "legalContext",
    "legal_context",
    "accepts",
    "extra",
    "extensions",
    "info",
    "policies",
    "links",
    "type",
    "value",
    "url",
    "headers",
    "x-lcp-hash",
    "methodDetails",
    "atrHash",
    "credentialSubject",
    "proof",
];

fn number() -> impl Strategy<Value = String> {
    let parts = (
        select(&["", "-"][..]),
        prop_oneof![Just(0), any::<u128>()],
        select(&["", ".0", ".50", "e400", "E-07", ".10E+2"][..]),
    );
    parts.prop_map(|(sign, whole, rest)| format!("{sign}{whole}{rest}"))
}

/// One to three members, without their braces. Keys may repeat.
fn members_of(
    keys: &'static [&str],
    value: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    let member = (select(keys), value).prop_map(|(key, value)| format!("\"{key}\":{value}"));
    prop::collection::vec(member, 1..4).prop_map(|members| members.join(","))
}

fn members(keys: &'static [&str]) -> impl Strategy<Value = String> {
    let string = prop::collection::vec(any::<char>(), 0..4)
        .prop_map(|chars| json!(String::from_iter(chars)).to_string());
    let word =
        select(&["null", "true", "{}", "[]", "\"com.integraledger.policy.legal_context\""][..])
            .prop_map(String::from);
    let value = prop_oneof![number(), string, word].prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 1..3)
                .prop_map(|items| format!("[{}]", items.join(","))),
            members_of(keys, inner).prop_map(|members| format!("{{{members}}}")),
        ]
    });
    members_of(keys, value)
}

fn fill(shape: &str, fillers: &mut impl Iterator<Item = String>) -> String {
    shape.chars().map(|c| if c == '@' { fillers.next().unwrap() } else { c.into() }).collect()
}

fn placed_text(reply: &packhost_plugin_api::Reply) -> Option<&str> {
    #[derive(Deserialize)]
    struct Placed<'a> {
        #[serde(borrow)]
        document: &'a RawValue,
    }
    serde_json::from_str(reply.structured_json()?).ok().map(|Placed { document }| document.get())
}

proptest! {
    #![proptest_config(Config { cases: 160, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn everything_outside_the_slots_keeps_its_digits_and_order(
        (protocol, before, after) in select(SHAPES),
        fillers in prop::collection::vec(members(PLAIN_KEYS), 7),
    ) {
        let reply = place(protocol, fill(before, &mut fillers.iter().cloned()));
        let placed = placed_text(&reply).unwrap();
        let mut fillers = fillers.into_iter();
        let kept: Vec<_> = after.split('$').map(|part| fill(part, &mut fillers)).collect();
        prop_assert!(placed.starts_with(&kept[0]) && placed.ends_with(kept.last().unwrap()), "{}", placed);
        let mut rest = placed;
        for part in &kept {
            rest = rest.split_once(part).expect(placed).1;
        }
        prop_assert_eq!(&extract(protocol, placed)["reference"], &reference(TERMS));
    }

    #[test]
    fn any_document_is_refused_or_round_trips_and_placing_again_changes_nothing(
        members in members(SLOT_KEYS),
        payable in any::<bool>(),
    ) {
        let document = format!("{{{}{members}}}", if payable { r#""accepts":[{}],"# } else { "" });
        for (protocol, ..) in SHAPES {
            prop_assert!(extract(protocol, &document).is_object(), "a ruling, not a panic");
            let reply = place(protocol, &document);
            let Some(placed) = placed_text(&reply) else {
                prop_assert_eq!(&reply.value()["refused"], true);
                continue;
            };
            let found = extract(protocol, placed);
            prop_assert_eq!(&found["reference"], &reference(TERMS), "{}", found);
            prop_assert!(found["termsUrl"]["url"] == TERMS_URL || found["termsUrl"]["kind"] == "no-field-declared");
            let again = place(protocol, placed);
            prop_assert_eq!(placed_text(&again), Some(placed));
            prop_assert!(!again.first_text().contains("Replaced") && !again.first_text().contains("Removed"));
        }
    }

    #[test]
    fn a_reference_of_any_value_round_trips(
        kind in select(&["url", "ipfs", "ar"][..]),
        value in prop::collection::vec(prop_oneof![Just(':'), any::<char>()], 1..12),
    ) {
        let reference = format!("lcp:{kind}:{}", String::from_iter(value));
        let placed = place_as("a2a", "{}", &reference, None).value();
        prop_assert_eq!(&extract("a2a", &placed["document"])["reference"], &reference);
    }
}
