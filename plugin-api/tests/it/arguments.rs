use std::collections::BTreeMap;

use packhost_plugin_api::{ConfigPath, Harness, Pack, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::echoing;

/// Echoes.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Order {
    note: String,
    #[serde(default)]
    max_count: u32,
    #[serde(default)]
    rush: bool,
    #[serde(default)]
    lines: Vec<Line>,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Line {
    amount: i64,
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn stringified_values_mean_the_same(note in ".*", count: u32, rush: bool, amounts: Vec<i64>) {
        let pack = Harness::start(echoing::<Order>());
        let lines: Vec<_> = amounts.iter().map(|amount| json!({"amount": amount})).collect();
        let clean = json!({"note": note, "max_count": count, "rush": rush, "lines": lines});
        let quoted: Vec<_> = amounts.iter().map(|n| json!({"amount": n.to_string()})).collect();
        let sloppy = json!({
            "note": note, "max_count": count.to_string(), "rush": rush.to_string(),
            "lines": json!(quoted).to_string(),
        });
        prop_assert_eq!(pack.ok("echo", &clean), clean.clone());
        prop_assert_eq!(pack.ok("echo", sloppy), clean);
    }

    #[test]
    fn any_text_gets_an_error_and_no_panic(text in r#"\{("(note|lines|rush)":)?[\[\]{}":,a-z0-9\\. ]{0,20}"#) {
        let reply = Harness::start(echoing::<Order>()).call("echo", &text);
        prop_assert!(!reply.is_error() || reply.first_text().starts_with("Invalid arguments"));
    }
}

#[test]
fn a_string_is_parsed_only_where_the_schema_rules_strings_out() {
    let pack = Harness::start(echoing::<Order>());
    let reply =
        pack.ok("echo", r#"{"note": "[1]", "max_count": 5.0, "rush": "True", "lines": null}"#);
    assert_eq!(reply, json!({"note": "[1]", "max_count": 5, "rush": true, "lines": []}));
}

#[test]
fn errors_name_the_field() {
    let pack = Harness::start(echoing::<Order>());
    for (arguments, expected) in [
        (json!({}), "missing field `note`"),
        (json!({"note": null}), "`note`: invalid type: null"),
        (json!({"note": "", "max_count": -1}), "`max_count`: invalid value: integer `-1`"),
        (json!({"note": "", "lines": [{"amount": "x"}]}), "`lines[0].amount`"),
        (json!({"note": "", "maxCount": 1}), "did you mean `max_count`?"),
        (json!([1]), "expected a JSON object"),
    ] {
        let error = pack.error("echo", arguments);
        assert!(error.contains(expected) && error.contains("note (required)"), "{error}");
    }
}

#[test]
fn an_error_does_not_repeat_a_huge_value() {
    let arguments = json!({"note": "", "rush": "x".repeat(100_000)});
    assert!(Harness::start(echoing::<Order>()).error("echo", arguments).len() < 400);
}

#[test]
fn a_pack_can_ignore_unknown_arguments() {
    let pack = Harness::start(echoing::<Order>().ignore_unknown_arguments());
    assert_eq!(pack.ok("echo", json!({"note": "a", "extra": 1}))["note"], "a");
}

#[test]
fn a_maps_values_are_forgiven_too() {
    /// Echoes.
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Maps {
        counts: BTreeMap<String, u32>,
        any: BTreeMap<String, serde_json::Value>,
    }
    let sent = json!({"counts": {"a": "5"}, "any": {"a": "{}"}});
    let reply = Harness::start(echoing::<Maps>()).ok("echo", sent);
    assert_eq!(reply, json!({"counts": {"a": 5}, "any": {"a": "{}"}}));
}

#[test]
fn a_config_path_in_a_map_arrives_absolute() {
    #[derive(Deserialize, JsonSchema)]
    struct Config {
        roots: BTreeMap<String, ConfigPath>,
    }
    let pack = Pack::new("paths", "1.0.0", |config: Config, setup| {
        assert_eq!(*config.roots["a"], setup.config_dir.join("b"));
        Ok(())
    });
    Harness::with(pack).config_dir("/conf").config(json!({"roots": {"a": "b"}})).start();
}

#[test]
fn a_free_form_value_keeps_its_strings_and_may_be_a_scalar() {
    /// Echoes.
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Query {
        params: Vec<serde_json::Value>,
        one: serde_json::Value,
    }
    let pack = Harness::start(echoing::<Query>());
    pack.assert_portable();
    let sent = json!({"params": [r#"{ "b": 1.0 }"#, "5", 2, true, [[1]], {"a": 1}], "one": "[]"});
    assert_eq!(pack.ok("echo", &sent), sent);
}

#[test]
#[should_panic(expected = "arguments.id must be of type string")]
fn the_harness_holds_accepted_arguments_to_the_published_schema() {
    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Narrow {
        #[schemars(with = "String")]
        id: serde_json::Value,
    }
    let pack = Harness::start(echoing::<Narrow>());
    assert!(!pack.call_unchecked("echo", json!({"id": 2})).is_error());
    pack.call("echo", json!({"id": 2}));
}
