//! Removes `$ref` from a server's schemas, since clients mishandle it.

use serde_json::{Map, Value};

/// A few nested references can expand to millions, so later ones keep only their type.
const MAX_EXPANSIONS: usize = 500;
const MAX_NESTED_REFERENCES: usize = 16;

/// Keywords whose value is data or a table of names, where `$ref` or `$defs` would be no keyword.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
const TABLES: [&str; 2] = ["properties", "patternProperties"];
const UNNEEDED: [&str; 4] = ["$schema", "$id", "$defs", "definitions"];

/// Puts each reference's target in its place. One that is recursive, or leads outside the schema,
/// keeps only its type.
pub fn inline_references(schema: &Map<String, Value>) -> Map<String, Value> {
    let root = Value::Object(schema.clone());
    Inliner { root: &root, open: vec!["#"], expansions: 0 }.object(schema)
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references that are being expanded.
    open: Vec<&'a str>,
    expansions: usize,
}

impl<'a> Inliner<'a> {
    fn value(&mut self, value: &'a Value) -> Value {
        match value {
            Value::Object(schema) => self.object(schema).into(),
            Value::Array(schemas) => schemas.iter().map(|schema| self.value(schema)).collect(),
            other => other.clone(),
        }
    }

    /// A schema's own keywords, such as its description, win over those of what it refers to.
    fn object(&mut self, schema: &'a Map<String, Value>) -> Map<String, Value> {
        let (mut inherited, mut own) = (Map::new(), Map::new());
        for (keyword, value) in schema.iter().filter(|(key, _)| !UNNEEDED.contains(&&***key)) {
            match (&**keyword, value) {
                ("$ref", Value::String(reference)) => inherited.extend(self.target(reference)),
                // Older generators wrap a reference in this to give it a description.
                ("allOf", Value::Array(parts)) if let [Value::Object(only)] = &parts[..] => {
                    inherited.extend(self.object(only));
                }
                (name, Value::Object(table)) if TABLES.contains(&name) => {
                    let table =
                        table.iter().map(|(name, member)| (name.clone(), self.value(member)));
                    own.insert(name.into(), table.collect::<Map<_, _>>().into());
                }
                (name, _) => {
                    let value =
                        if DATA.contains(&name) { value.clone() } else { self.value(value) };
                    own.insert(name.into(), value);
                }
            }
        }
        inherited.extend(own);
        inherited
    }

    fn target(&mut self, reference: &'a str) -> Map<String, Value> {
        let target = reference.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let may_expand = !self.open.contains(&reference)
            && self.open.len() <= MAX_NESTED_REFERENCES
            && self.expansions < MAX_EXPANSIONS;
        match target {
            Some(Value::Object(target)) if may_expand => {
                self.expansions += 1;
                self.open.push(reference);
                let inlined = self.object(target);
                self.open.pop();
                inlined
            }
            // Its type is all that can be said of it. With none, it is published as any JSON.
            _ => {
                let kind = target.and_then(|target| target.get("type"));
                kind.map(|kind| ("type".to_string(), kind.clone())).into_iter().collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use packhost_plugin_api::host::portable_input;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    /// Objects of real keywords, with values that may or may not suit them.
    fn schemas() -> impl Strategy<Value = Map<String, Value>> {
        let words = ["string", "object", "array", "null", "#", "#/$defs/items", "#/properties"];
        let leaf = prop_oneof![select(words.to_vec()).prop_map(Value::from), Just(json!(true))];
        let object = |values: BoxedStrategy<Value>| {
            let keywords =
                "type items properties additionalProperties required anyOf oneOf allOf $defs $ref";
            let keyword = select(keywords.split(' ').map(String::from).collect::<Vec<_>>());
            prop::collection::vec((keyword, values), 0..4).prop_map(Map::from_iter)
        };
        let values = leaf.prop_recursive(4, 40, 3, move |inner| {
            let list = prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from);
            prop_oneof![list, object(inner).prop_map(Value::from)]
        });
        object(values.boxed())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 1000,
            ..Default::default()
        })]

        #[test]
        fn any_schema_gets_a_root_that_model_apis_take(schema in schemas()) {
            let portable = portable_input(inline_references(&schema).into());
            prop_assert!(portable["properties"].is_object());
            prop_assert!(!portable.contains_key("anyOf") && !portable.contains_key("oneOf"));
        }
    }

    #[test]
    fn references_that_double_at_each_level_stay_small() {
        let level = |n: usize| {
            let next = json!({"$ref": format!("#/$defs/{}", n + 1)});
            (n.to_string(), json!({"type": "object", "properties": {"a": next, "b": next}}))
        };
        let schema =
            json!({"$ref": "#/$defs/0", "$defs": (0..40).map(level).collect::<Map<_, _>>()});
        let inlined = json!(inline_references(schema.as_object().unwrap())).to_string();
        assert!(inlined.len() < 100_000 && !inlined.contains("$ref"));
    }
}
