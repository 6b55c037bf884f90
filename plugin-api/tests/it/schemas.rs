use std::collections::BTreeMap;

use packhost_plugin_api::{Harness, NoConfig, Reply, Tool, json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{echoing, empty};

/// Does a thing,
/// at length.
#[derive(Deserialize, Serialize, JsonSchema)]
struct Awkward {
    count: Option<usize>,
    /// How hard.
    effort: Option<Effort>,
    anything: Value,
    pairs: Option<Vec<(String, String)>>,
    nested: Option<Nested>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Effort {
    /// Quick.
    Low,
    /// Thorough.
    High,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Nested {
    title: BTreeMap<String, Value>,
}

#[test]
fn input_schemas_avoid_what_clients_refuse() {
    let pack = Harness::start(echoing::<Awkward>());
    pack.assert_portable();
    let tool = &pack.manifest().tools[0];
    assert_eq!(tool.description, "Does a thing, at length.");
    let pair = json!({"type": "array", "minItems": 2, "maxItems": 2, "items": {"type": "string"}});
    let expected = json!({"type": "object", "required": ["anything"], "properties": {
        "count": {"type": "integer"},
        "effort": {"type": "string", "enum": ["low", "high"],
                   "description": "How hard. low: Quick. high: Thorough."},
        "anything": {"anyOf": [
            {"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "object"},
            {"type": "array", "items": {"anyOf": [
                {"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "object"},
                {"type": "array", "items": {"anyOf": [
                    {"type": "string"}, {"type": "number"}, {"type": "boolean"}, {"type": "object"},
                ]}},
            ]}},
        ]},
        "pairs": {"type": "array", "items": pair},
        "nested": {"type": "object", "properties": {"title": {"type": "object"}}, "required": ["title"]},
    }});
    assert_eq!(json!(tool.input_schema), expected);
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Outcome {
    Found { place: Option<String>, extras: Vec<Value> },
    Missing { reason: String },
}

#[test]
fn an_enum_output_is_one_flat_object_that_admits_each_variant() {
    let found =
        |_: &(), _: NoConfig, _: &_| Ok(Outcome::Found { place: None, extras: vec![json!(1)] });
    let missing = |_: &(), _: NoConfig, _: &_| Ok(Outcome::Missing { reason: "gone".into() });
    let pack = Harness::start(
        empty()
            .tool(Tool::new("found", found).output::<Outcome>())
            .tool(Tool::new("missing", missing).output::<Outcome>()),
    );
    assert_eq!(pack.ok("found", json!({})), json!({"kind": "found", "place": null, "extras": [1]}));
    assert_eq!(pack.ok("missing", json!({}))["reason"], "gone");
    let schema = json!(pack.manifest().tools[0].output_schema);
    assert_eq!((&schema["type"], &schema["required"]), (&json!("object"), &json!(["kind"])));
    assert_eq!(schema["properties"]["kind"]["enum"], json!(["found", "missing"]));
}

#[test]
#[should_panic(expected = "result.title is missing")]
fn the_harness_holds_results_to_the_output_schema() {
    let tool = Tool::new("wrong", |_, _: NoConfig, _| Ok(Reply::structured(&json!({}))));
    Harness::start(empty().tool(tool.output::<Nested>())).call("wrong", json!({}));
}

#[derive(Deserialize, JsonSchema)]
#[expect(dead_code)]
struct Tree {
    children: Vec<Tree>,
}

#[test]
fn the_harness_names_each_unportable_thing() {
    let pack = Harness::start(empty().tool(Tool::new("Bad__Name", |_, _: Tree, _| Ok(()))));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| pack.assert_portable()));
    let message = *panic.unwrap_err().downcast::<String>().unwrap();
    for expected in ["a name must be", "doc comment", ".read_only()", "$ref"] {
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_schema_from_elsewhere_is_made_portable_too() {
    let foreign = json!({"properties": {
        "id": {"type": ["string", "integer", "null"], "title": "Id"},
        "mode": {"enum": ["a", "b"]},
        "place": {"properties": {"x": {"type": "number", "format": "double"}}},
        "tags": {"type": "array", "items": {"type": "string"}},
        "record": {"type": "object", "additionalProperties": {}},
    }});
    let expected = json!({"type": "object", "properties": {
        "id": {"anyOf": [{"type": "string"}, {"type": "integer"}]},
        "mode": {"type": "string", "enum": ["a", "b"]},
        "place": {"type": "object", "properties": {"x": {"type": "number"}}},
        "tags": {"type": "array", "items": {"type": "string"}},
        "record": {"type": "object"},
    }});
    assert_eq!(json!(packhost_plugin_api::host::portable_input(foreign)), expected);
}
