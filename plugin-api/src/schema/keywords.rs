//! Reads the common keywords of a schema.

use serde_json::{Map, Value};

pub(super) type Object = Map<String, Value>;

pub(crate) fn properties(schema: &Object) -> Option<&Object> {
    schema.get("properties")?.as_object()
}

pub(crate) fn is_required(schema: &Object, name: &str) -> bool {
    required(schema).any(|required| required == name)
}

pub(super) fn required(schema: &Object) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

pub(super) fn list<'a>(schema: &'a Object, keyword: &str) -> &'a [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
