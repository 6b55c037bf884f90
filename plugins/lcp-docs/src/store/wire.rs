//! Signatures and semantics in the JSON shapes that manifests and `get_symbol` share.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::docstring::{Example, Item, Sections};
use crate::library::{self, DefaultValue, ParameterKind};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Semantics {
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub examples: Option<Vec<Example>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Signature {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    #[serde(rename = "async", skip_serializing_if = "Option::is_none")]
    pub is_async: Option<bool>,
    /// The same, as `get_symbol` spells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub async_: Option<bool>,
    pub params: Option<Vec<Parameter>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returns: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returns_description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raises: Option<Vec<Raise>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    #[serde(rename = "type", default)]
    pub annotation: Value,
    pub required: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// Set where `default` is Python source and not a string's value.
    #[serde(rename = "x-expression", skip_serializing_if = "Option::is_none")]
    pub is_expression: Option<bool>,
    pub variadic: Option<bool>,
    pub kind: Option<String>,
    /// `*` or `**`, which the kind `rest` does not tell apart.
    #[serde(rename = "x-stars", skip_serializing_if = "Option::is_none")]
    pub stars: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Raise {
    #[serde(rename = "type")]
    pub exception: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
}

fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

/// Writes a symbol's docs. What the docstring says of parameters and results goes on the first
/// signature, and whatever has no place there stays in the description.
pub fn write(
    summary: &str,
    signatures: &[library::Signature],
    sections: Sections,
) -> (Semantics, Vec<Signature>) {
    let mut written: Vec<_> = signatures.iter().map(write_signature).collect();
    let mut description = sections.description;
    let mut leftovers = |title: &str, items: Vec<Item>| {
        if !items.is_empty() {
            description.extend(["\n\n", title, ":"]);
        }
        for Item { name, annotation, text } in items {
            let label = [
                Some(name).filter(|name| !name.is_empty()),
                annotation.map(|kind| format!("({kind})")),
            ];
            description.push_str(&format!(
                "\n  {}: {text}",
                label.into_iter().flatten().collect::<Vec<_>>().join(" ")
            ));
        }
    };
    let mut unplaced = Vec::new();
    for item in sections.parameters {
        let mut parameters =
            written.iter_mut().flat_map(|signature| signature.params.iter_mut().flatten());
        match parameters.find(|parameter| parameter.name == item.name) {
            Some(parameter) => {
                parameter.description = parameter.description.take().or(non_empty(&item.text));
                if let Some(annotation) = item.annotation.filter(|_| parameter.annotation == "Any")
                {
                    parameter.annotation = annotation.trim_end_matches(", optional").into();
                }
            }
            None => unplaced.push(item),
        }
    }
    leftovers(if written.is_empty() { "Parameters" } else { "Further parameters" }, unplaced);
    match written.first_mut() {
        Some(first) => {
            let returns = sections.returns.unwrap_or_default();
            first.returns = first.returns.take().or(returns.annotation.map(Value::from));
            first.returns_description = non_empty(&returns.text);
            let raises = sections
                .raises
                .into_iter()
                .map(|item| Raise { condition: non_empty(&item.text), exception: item.name });
            first.raises = Some(raises.collect::<Vec<_>>()).filter(|raises| !raises.is_empty());
        }
        None => {
            leftovers("Returns", Vec::from_iter(sections.returns));
            leftovers("Raises", sections.raises);
        }
    }
    let examples = Some(sections.examples).filter(|examples| !examples.is_empty());
    (
        Semantics { summary: summary.into(), description: non_empty(description.trim()), examples },
        written,
    )
}

fn write_signature(signature: &library::Signature) -> Signature {
    Signature {
        when: signature.when.clone(),
        is_async: Some(signature.is_async),
        params: Some(signature.parameters.iter().map(write_parameter).collect()),
        returns: signature.returns.as_deref().map(Value::from),
        ..Signature::default()
    }
}

fn write_parameter(parameter: &library::Parameter) -> Parameter {
    let (default, is_expression) = match &parameter.default {
        Some(DefaultValue::Text(text)) => (Some(text.as_str().into()), None),
        Some(DefaultValue::Code(code)) => match (code.as_str(), code.parse::<serde_json::Number>())
        {
            ("None", _) => (None, None),
            ("True" | "False", _) => (Some((code == "True").into()), None),
            (_, Ok(number)) => (Some(number.into()), None),
            _ => (Some(code.as_str().into()), Some(true)),
        },
        None => (None, None),
    };
    let kind = match parameter.kind {
        ParameterKind::PositionalOnly => "positional_only",
        ParameterKind::Positional => "positional",
        ParameterKind::KeywordOnly => "keyword_only",
        ParameterKind::Args | ParameterKind::Kwargs => "rest",
    };
    Parameter {
        name: parameter.name.clone(),
        annotation: parameter.annotation.as_deref().unwrap_or("Any").into(),
        required: Some(parameter.is_required()),
        default,
        is_expression,
        variadic: Some(parameter.is_variadic()),
        kind: Some(kind.into()),
        stars: non_empty(parameter.kind.stars()),
        description: parameter.description.clone(),
    }
}

/// The reverse of [`write`].
pub fn read(
    semantics: Semantics,
    signatures: Vec<Signature>,
) -> (Sections, Vec<library::Signature>) {
    let first = signatures.first();
    let raises = first.into_iter().flat_map(|first| first.raises.iter().flatten());
    let sections = Sections {
        summary: semantics.summary,
        description: semantics.description.unwrap_or_default(),
        parameters: Vec::new(),
        returns: first
            .and_then(|first| first.returns_description.clone())
            .map(|text| Item { text, ..Item::default() }),
        raises: raises
            .map(|raise| Item {
                name: raise.exception.clone(),
                annotation: None,
                text: raise.condition.clone().unwrap_or_default(),
            })
            .collect(),
        examples: semantics.examples.unwrap_or_default(),
    };
    (sections, signatures.into_iter().map(read_signature).collect())
}

fn read_signature(signature: Signature) -> library::Signature {
    let mut parameters: Vec<library::Parameter> = Vec::new();
    let written = signature.params.unwrap_or_default();
    let count = written.len();
    for (at, parameter) in written.into_iter().enumerate() {
        let is_rest = parameter.variadic == Some(true) || parameter.kind.as_deref() == Some("rest");
        let follows_args = parameters.last().is_some_and(|last| last.kind >= ParameterKind::Args);
        // lcp does not say which of the two a rest parameter is, so its place and name must.
        let takes_keywords = match parameter.stars.as_deref() {
            Some(stars) => stars == "**",
            None => {
                at + 1 == count
                    && (follows_args
                        || ["kw", "opt", "param", "attr"]
                            .iter()
                            .any(|mark| parameter.name.contains(mark)))
            }
        };
        let kind = match parameter.kind.as_deref() {
            _ if is_rest && takes_keywords => ParameterKind::Kwargs,
            _ if is_rest => ParameterKind::Args,
            Some("positional_only") => ParameterKind::PositionalOnly,
            Some("keyword" | "keyword_only") => ParameterKind::KeywordOnly,
            _ => ParameterKind::Positional,
        };
        let default = match parameter.default {
            Some(Value::String(code)) if parameter.is_expression == Some(true) || code == "..." => {
                Some(DefaultValue::Code(code))
            }
            Some(Value::String(text)) => Some(DefaultValue::Text(text)),
            Some(Value::Bool(truth)) => {
                Some(DefaultValue::Code(if truth { "True" } else { "False" }.into()))
            }
            Some(other) => Some(DefaultValue::Code(other.to_string())),
            None => (parameter.required == Some(false) && !is_rest)
                .then(|| DefaultValue::Code("None".into())),
        };
        let annotation = Some(type_text(&parameter.annotation)).filter(|text| text != "Any");
        parameters.push(library::Parameter {
            name: parameter.name,
            kind,
            annotation,
            default,
            description: parameter.description,
        });
    }
    let is_async = signature.is_async.or(signature.async_).unwrap_or(false);
    library::Signature {
        parameters,
        returns: signature.returns.as_ref().map(type_text),
        is_async,
        when: signature.when,
    }
}

/// Spells a structured type as Python does.
fn type_text(kind: &Value) -> String {
    let list = |key: &str, separator| {
        kind[key]
            .as_array()
            .into_iter()
            .flatten()
            .map(type_text)
            .collect::<Vec<_>>()
            .join(separator)
    };
    match kind["kind"].as_str() {
        Some("array") => format!("list[{}]", type_text(&kind["items"])),
        Some("map") => format!("dict[{}, {}]", type_text(&kind["key"]), type_text(&kind["value"])),
        Some("tuple") => format!("tuple[{}]", list("elements", ", ")),
        Some("union") => list("args", " | "),
        _ => kind.as_str().or(kind["name"].as_str()).unwrap_or("Any").into(),
    }
}
