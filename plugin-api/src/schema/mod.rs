//! JSON Schemas in the subset that every client and model API accepts.

pub mod conform;
pub mod lint;
mod portable;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use portable::Role;

type Object = Map<String, Value>;

/// The schema of what deserialises into `T`.
pub(crate) fn for_input<T: JsonSchema>() -> Object {
    generate::<T>(SchemaSettings::draft2020_12().for_deserialize(), Role::Input)
}

/// The doc comment of `T`, and the rest of its input schema.
pub(crate) fn described<T: JsonSchema>() -> (String, Object) {
    let mut schema = for_input::<T>();
    match schema.shift_remove("description") {
        Some(Value::String(description)) => (description, schema),
        _ => (String::new(), schema),
    }
}

/// Rewrites an input schema from elsewhere, which has no `$ref`, as a pack's own would be.
pub fn portable_input(schema: Value) -> Object {
    portable::root(schema, Role::Input)
}

/// The schema of what `T` serialises to.
pub(crate) fn for_output<T: JsonSchema>() -> Object {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize(), Role::Output)
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings, role: Role) -> Object {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    portable::root(settings.into_generator().into_root_schema_for::<T>().to_value(), role)
}

pub(crate) fn properties(schema: &Object) -> Option<&Object> {
    schema.get("properties")?.as_object()
}

pub(crate) fn is_required(schema: &Object, name: &str) -> bool {
    required(schema).any(|required| required == name)
}

fn required(schema: &Object) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

fn list<'a>(schema: &'a Object, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
