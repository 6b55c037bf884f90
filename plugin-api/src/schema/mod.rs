//! JSON Schemas in the subset that every client and model API accepts.

pub mod conform;
mod keywords;
pub mod lint;
mod portable;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use keywords::Object;
pub(crate) use keywords::{is_required, properties};
use portable::Role;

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
