//! JSON Schema, with each of its errors put in the words and place that a repair needs.

use std::sync::OnceLock;

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{ValidationError, Validator};
use packhost_plugin_api::text::{clip, is_slip};
use serde_json::{Map, Value};

use super::meter;
use crate::json::{child, quote, sample, strings};
use crate::verification::{Violation, rule};

/// A schema that is compiled when first used.
pub struct Schema {
    document: Value,
    validator: OnceLock<Result<Validator, ValidationError<'static>>>,
}

impl Schema {
    pub fn new(document: Value) -> Self {
        Self { document, validator: OnceLock::new() }
    }

    pub fn document(&self) -> &Value {
        &self.document
    }

    fn validator(&self) -> &Result<Validator, ValidationError<'static>> {
        self.validator.get_or_init(|| meter::compile(&self.document))
    }

    /// Returns what makes this no schema, as pointers into it with messages.
    pub fn faults(&self) -> Vec<(String, String)> {
        let Err(first) = self.validator() else { return Vec::new() };
        let describe = |error: &ValidationError| {
            let advice = match error.kind() {
                Kind::Referencing(_) => "; a $ref may point only inside its own schema",
                _ => "",
            };
            let message =
                format!("is not valid JSON Schema: {}{advice}", clip(&error.to_string(), 200));
            (error.instance_path().to_string(), message)
        };
        // Compiling stops at the first fault, while the meta-schema finds them all.
        let meta = jsonschema::meta::validator_for(&self.document);
        let all = meta.iter().flat_map(|meta| meta.iter_errors(&self.document));
        let mut faults: Vec<_> = all.map(|error| describe(&error)).collect();
        if faults.is_empty() {
            faults.push(describe(first));
        }
        faults.sort();
        faults.dedup_by(|a, b| a.0 == b.0);
        faults
    }

    /// Adds every violation in `value`, whose pointer is `at`.
    pub fn check(&self, value: &Value, at: &str, violations: &mut Vec<Violation>) {
        let unchecked = |why: String| Violation::new(at, "schema", why);
        let validator = match self.validator() {
            Ok(validator) => validator,
            Err(fault) => return violations.push(unchecked(format!("cannot be checked: {fault}"))),
        };
        let is_valid = meter::within_budget(value, || validator.is_valid(value));
        if is_valid == Some(true) {
            return;
        }
        match meter::within_budget(value, || validator.iter_errors(value)) {
            Some(errors) => errors.for_each(|error| self.explain(&error, value, at, violations)),
            None => {
                let verdict = if is_valid.is_some() {
                    "does not fit its schema"
                } else {
                    "cannot be checked"
                };
                violations.push(unchecked(format!(
                    "{verdict}, and the schema has too many nested alternatives to say more"
                )));
            }
        }
    }

    fn explain(
        &self,
        error: &ValidationError,
        root: &Value,
        at: &str,
        violations: &mut Vec<Violation>,
    ) {
        let pointer = format!("{at}{}", error.instance_path());
        let keyword = error.kind().keyword();
        let actual = root.pointer(error.instance_path().as_str()).unwrap_or(&Value::Null);
        let (holder, _) = error.schema_path().as_str().rsplit_once('/').unwrap_or_default();
        let schema = self.document.pointer(holder).unwrap_or(&Value::Null);
        let forbidden = |key: &str, keyword| {
            let rename_to = actual.as_object().and_then(|object| meant_key(key, object, schema));
            let hint =
                rename_to.as_ref().map(|key| format!(" (did you mean {key}?)")).unwrap_or_default();
            Violation {
                rename_to,
                ..Violation::new(
                    child(&pointer, key),
                    keyword,
                    format!("this key is not allowed{hint}"),
                )
            }
        };
        let violation = match error.kind() {
            Kind::Required { property } => {
                let key = property.as_str().unwrap_or_default();
                let wanted = self.type_of(&schema["properties"][key]);
                let message =
                    format!("required {} is missing", wanted.as_deref().unwrap_or("value"));
                Violation {
                    expected: wanted.map(Value::from),
                    ..Violation::new(child(&pointer, key), keyword, message)
                }
            }
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => {
                return violations.extend(unexpected.iter().map(|key| forbidden(key, keyword)));
            }
            // With no `properties` beside it, the library reports this once, for the whole object.
            Kind::FalseSchema
                if *schema.get("additionalProperties").unwrap_or(&Value::Null) == false
                    && error.schema_path().as_str().ends_with("/additionalProperties") =>
            {
                let keys = actual.as_object().into_iter().flat_map(Map::keys);
                return violations.extend(keys.map(|key| forbidden(key, "additionalProperties")));
            }
            Kind::FalseSchema
                if holder.ends_with("/properties") || holder.ends_with("/patternProperties") =>
            {
                Violation::new(pointer, rule::FORBIDDEN_KEY, "this key is not allowed")
            }
            Kind::PropertyNames { error } => {
                let key = error.instance().as_str().unwrap_or_default();
                Violation::new(
                    child(&pointer, key),
                    keyword,
                    format!("bad key: {}", clip(&error.to_string(), 200)),
                )
            }
            Kind::Type { kind } => {
                let wanted = match kind {
                    TypeKind::Single(kind) => kind.to_string(),
                    TypeKind::Multiple(kinds) => {
                        kinds.iter().map(|kind| kind.to_string()).collect::<Vec<_>>().join(" or ")
                    }
                };
                let message = format!("expected {wanted}, got {}", quote(actual));
                Violation::new(pointer, keyword, message).expected(wanted).actual(actual)
            }
            Kind::Enum { options } => {
                Violation::not_one_of(&pointer, keyword, actual, crate::json::items(options).iter())
            }
            _ => {
                let message = clip(&error.masked_with(quote(actual)).to_string(), 300);
                Violation {
                    expected: schema.get(keyword).map(sample),
                    ..Violation::new(pointer, keyword, message).actual(actual)
                }
            }
        };
        violations.push(violation);
    }

    fn type_of(&self, schema: &Value) -> Option<String> {
        let target =
            schema["$ref"].as_str().and_then(|link| self.document.pointer(link.strip_prefix('#')?));
        let schema = target.filter(|_| schema.get("type").is_none()).unwrap_or(schema);
        match &schema["type"] {
            Value::String(name) => Some(name.clone()),
            names @ Value::Array(_) => Some(strings(names).collect::<Vec<_>>().join(" or ")),
            _ => schema.get("enum").map(|options| format!("one of {}", quote(options))),
        }
    }
}

/// Returns the one absent key that `key` differs from by case, separators or a slip of the hand.
/// A repair renames without asking, so this is stricter than a hint would be.
fn meant_key(key: &str, object: &Map<String, Value>, schema: &Value) -> Option<String> {
    let known = schema["properties"].as_object()?.keys();
    let mut close = known.filter(|name| !object.contains_key(*name) && is_slip(key, name));
    close.next().filter(|_| close.next().is_none()).cloned()
}
