//! Rewrites what schemars emits into forms that travel well. One bad schema can sink a client's
//! whole tool list, or every prompt.

use serde_json::{Value, json};

use super::keywords::{Object, is_required, list, properties, required};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Input,
    Output,
}

/// Model APIs demand an object with `properties`, and no combinator, at the root.
pub(super) fn root(schema: Value, role: Role) -> Object {
    let mut schema = if let Value::Object(schema) = schema { schema } else { Object::new() };
    schema.entry("type").or_insert("object".into());
    let mut schema = rewrite(schema.into(), role, false);
    if let Some(Value::Array(variants)) = schema.shift_remove("anyOf") {
        merge_variants(&mut schema, variants.iter().filter_map(Value::as_object).collect());
    }
    schema.entry("properties").or_insert(json!({}));
    schema
}

/// `keep_null` is for an output that is really written as `null`. Elsewhere an option is just
/// not required, since Gemini answers 400 to nullable types.
fn rewrite(schema: Value, role: Role, keep_null: bool) -> Object {
    let Value::Object(mut schema) = schema else {
        return rewrite(json!({}), role, keep_null);
    };
    let nullable = take_null(&mut schema);
    if let Some(Value::Array(kinds)) = schema.get("type").filter(|kind| kind.is_array()).cloned() {
        schema.shift_remove("type");
        let items = schema.shift_remove("items");
        let variant = |kind: &Value| match (kind.as_str(), &items) {
            (Some("array"), Some(items)) => json!({"type": kind, "items": items}),
            _ => json!({"type": kind}),
        };
        if !kinds.is_empty() {
            schema.entry("anyOf").or_insert(kinds.iter().map(variant).collect());
        }
    }
    // What is left of an `Option` is the type itself, under the field's own description.
    if let [Value::Object(inner)] = list(&schema, "anyOf") {
        let mut unwrapped = inner.clone();
        unwrapped.extend(schema.into_iter().filter(|(keyword, _)| keyword != "anyOf"));
        schema = unwrapped;
    }
    if let Some(variants) = schema.shift_remove("oneOf").or(schema.shift_remove("anyOf")) {
        let variants = if let Value::Array(variants) = variants { variants } else { Vec::new() };
        let keep_null = keep_null && !nullable;
        let variants = variants.into_iter().map(|variant| rewrite(variant, role, keep_null));
        put_variants(&mut schema, variants.collect(), role);
    } else {
        rewrite_children(&mut schema, role);
    }
    tidy_keywords(&mut schema, role);
    if nullable && keep_null && !schema.is_empty() {
        let mut variants = match schema.shift_remove("anyOf") {
            Some(Value::Array(variants)) => variants,
            _ => vec![std::mem::take(&mut schema).into()],
        };
        variants.push(json!({"type": "null"}));
        schema.insert("anyOf".into(), variants.into());
    }
    schema
}

/// Removes `null` from the allowed values, and says whether it was one.
fn take_null(schema: &mut Object) -> bool {
    let mut nullable = false;
    for keyword in ["type", "enum", "anyOf", "oneOf"] {
        if let Some(Value::Array(options)) = schema.get_mut(keyword) {
            let before = options.len();
            options.retain(|option| match keyword {
                "type" => option != "null",
                "enum" => !option.is_null(),
                _ => option["type"] != "null",
            });
            nullable |= options.len() < before;
        }
    }
    if let [only] = list(schema, "type") {
        schema["type"] = only.clone();
    }
    nullable
}

fn rewrite_children(schema: &mut Object, role: Role) {
    let output = role == Role::Output;
    if let Some(members) = schema.get_mut("properties").map(Value::take) {
        let members = if let Value::Object(members) = members { members } else { Object::new() };
        let mut rewritten = Object::new();
        for (name, member) in members {
            let member = rewrite(member, role, output && is_required(schema, &name));
            // An output member of any type is best described by saying nothing about it.
            if !member.is_empty() {
                rewritten.insert(name, member.into());
            } else {
                schema.shift_remove("additionalProperties");
                if let Some(Value::Array(required)) = schema.get_mut("required") {
                    required.retain(|required| *required != name);
                }
            }
        }
        schema["properties"] = rewritten.into();
    }
    match schema.get_mut("additionalProperties") {
        Some(values) if *values == true || *values == json!({}) => {
            schema.shift_remove("additionalProperties");
        }
        Some(values @ Value::Object(_)) => *values = rewrite(values.take(), role, output).into(),
        _ => {}
    }
    if schema.get("type").is_some_and(|kind| kind == "array") {
        let items = match schema.shift_remove("prefixItems") {
            Some(tuple) => json!({"anyOf": tuple}),
            None => schema.shift_remove("items").unwrap_or_default(),
        };
        schema.insert("items".into(), rewrite(items, role, output).into());
    }
    schema.retain(|keyword, value| {
        !matches!(&**keyword, "items" | "additionalProperties") || *value != json!({})
    });
}

/// Writes alternatives as one type or one `enum` where that is possible.
fn put_variants(schema: &mut Object, mut variants: Vec<Object>, role: Role) {
    if schema.contains_key("properties") {
        rewrite_children(schema, role);
    }
    variants.dedup();
    if variants.len() <= 1 {
        for (keyword, value) in variants.pop().unwrap_or_default() {
            schema.entry(keyword).or_insert(value);
        }
    } else if variants.iter().all(|variant| list(variant, "enum").iter().any(Value::is_string)) {
        let values: Vec<_> = variants.iter().flat_map(|variant| list(variant, "enum")).collect();
        let meaning = |variant: &Object| {
            let (value, text) = (list(variant, "enum").first()?, variant.get("description")?);
            Some(format!("{}: {}", value.as_str()?, text.as_str()?))
        };
        let own = schema.get("description").and_then(Value::as_str).map(String::from);
        let text: Vec<_> = own.into_iter().chain(variants.iter().filter_map(meaning)).collect();
        schema.extend([("type".into(), "string".into()), ("enum".into(), json!(values))]);
        if role == Role::Input && !text.is_empty() {
            schema.insert("description".into(), text.join(" ").into());
        }
    } else {
        schema.insert("anyOf".into(), json!(variants));
    }
}

/// One flat object that admits every variant: it requires what all of them require.
fn merge_variants(schema: &mut Object, variants: Vec<&Object>) {
    let mut members = properties(schema).cloned().unwrap_or_default();
    for (name, member) in variants.iter().filter_map(|variant| properties(variant)).flatten() {
        match members.get_mut(name) {
            None => drop(members.insert(name.clone(), member.clone())),
            Some(earlier) if earlier != member => {
                let both = json!({"anyOf": [earlier.take(), member]});
                *earlier = rewrite(both, Role::Output, true).into();
            }
            Some(_) => {}
        }
    }
    let everywhere = |name: &&String| {
        is_required(schema, name) || variants.iter().all(|variant| is_required(variant, name))
    };
    let needed = json!(members.keys().filter(everywhere).collect::<Vec<_>>());
    schema.extend([("properties".into(), members.into()), ("required".into(), needed)]);
}

/// Every type, spelt out: Gemini rejects a value with no type, and other clients send one as a
/// string. VS Code refuses an array without `items`, and those need a type too, so the schema can
/// offer only so many `arrays` directly inside each other. A pack still accepts more.
fn any_json(arrays: u8) -> Value {
    let plain = ["string", "number", "boolean", "object"].map(|kind| json!({"type": kind}));
    let array =
        (arrays > 0).then(|| json!({"type": "array", "items": {"anyOf": any_json(arrays - 1)}}));
    plain.into_iter().chain(array).collect()
}

fn tidy_keywords(schema: &mut Object, role: Role) {
    schema.shift_remove("title");
    if let Some(only) = schema.shift_remove("const") {
        schema.insert("enum".into(), json!([only]));
    }
    // Ajv warns about each numeric format, and an unsigned minimum costs tokens to say little.
    if schema.get("type").is_some_and(|kind| kind == "integer" || kind == "number") {
        schema.shift_remove("format");
        if schema.get("minimum").is_some_and(|minimum| minimum == 0) {
            schema.shift_remove("minimum");
        }
    }
    if required(schema).next().is_none() {
        schema.shift_remove("required");
    }
    let obvious = [json!(null), json!(false), json!(""), json!([]), json!({})];
    if role == Role::Output || schema.get("default").is_some_and(|value| obvious.contains(value)) {
        schema.shift_remove("default");
    }
    if !list(schema, "enum").is_empty() && list(schema, "enum").iter().all(Value::is_string) {
        schema.entry("type").or_insert("string".into());
    }
    if schema.contains_key("properties") {
        schema.entry("type").or_insert("object".into());
    }
    let typed = ["type", "anyOf", "allOf", "enum", "$ref"]
        .iter()
        .any(|keyword| schema.contains_key(*keyword));
    match role {
        Role::Input if !typed => drop(schema.insert("anyOf".into(), any_json(2))),
        Role::Output if !typed => schema.clear(),
        _ => {}
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        // Doc comments are wrapped for the source file, not for the reader.
        let paragraphs: Vec<_> = text.split("\n\n").map(|lines| lines.replace('\n', " ")).collect();
        *text = paragraphs.join("\n");
    }
}
