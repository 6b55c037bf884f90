//! What `get_symbol` tells about a symbol beyond its summary.

use std::fmt;

use packhost_plugin_api::text::clip;
use repo_files::Redacted;
use rkyv::rancor::Panic;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};

use crate::docstring::Sections;

const MAX_VALUE_CHARS: usize = 401;

#[derive(Clone, Debug, Default, Archive, Serialize, Deserialize)]
pub struct Detail {
    /// The id of its definition, as in `a._b:C#d`.
    pub key: String,
    /// The docstring as written.
    pub doc: String,
    /// The base class that the docstring is taken from, if it has none of its own.
    pub doc_from: Option<String>,
    /// The docs of a manifest, which come already split.
    pub sections: Option<Box<Sections>>,
    /// The one that runs comes first, and overloads follow.
    pub signatures: Vec<Signature>,
    pub annotation: Option<String>,
    pub value: Option<String>,
    pub bases: Vec<String>,
    /// Present if it is deprecated, with the reason if one is given.
    pub deprecation: Option<String>,
    /// What importing it needs and the environment lacks.
    pub requires: Vec<String>,
    pub location: Option<Location>,
    /// Whether only running the code would complete it.
    pub has_gap: bool,
    /// Whether running code, such as a decorator, may have changed how it is called.
    pub is_unsure: bool,
    /// Whether it is a pytest fixture, which tests name and never import.
    pub is_fixture: bool,
    /// A manifest's other keys, as a JSON object.
    pub extra: Option<String>,
}

#[derive(Clone, Copy, Debug, Archive, Serialize, Deserialize)]
pub struct Location {
    pub file: u32,
    /// The first and last line, from 1.
    pub lines: (u32, u32),
}

#[derive(Clone, Debug, Default, PartialEq, Archive, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub returns: Option<String>,
    pub is_async: bool,
    pub when: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Archive, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub annotation: Option<String>,
    pub default: Option<DefaultValue>,
    pub description: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Archive, Serialize, Deserialize)]
pub enum ParameterKind {
    PositionalOnly,
    Positional,
    Args,
    KeywordOnly,
    Kwargs,
}

#[derive(Clone, Debug, PartialEq, Archive, Serialize, Deserialize)]
pub enum DefaultValue {
    Text(String),
    /// Python source, numbers and `None` included.
    Code(String),
}

impl Detail {
    pub(super) fn pack(&self) -> AlignedVec {
        rkyv::to_bytes::<Panic>(self).unwrap_or_default()
    }

    pub(super) fn unpack(bytes: &[u8]) -> Self {
        let mut aligned = AlignedVec::<16>::with_capacity(bytes.len());
        aligned.extend_from_slice(bytes);
        rkyv::from_bytes::<Self, rkyv::rancor::Failure>(&aligned).unwrap_or_default()
    }

    /// Withholds the secrets that a library's text and values may hold. `name` is the symbol's.
    pub fn redact(&mut self, name: &str) {
        let prose =
            |text: &mut String| *text = Redacted::message(std::mem::take(text)).into_string();
        let value = |name: &str, text: &mut String, quote: &str| {
            // A password is known by the name that it is given to.
            let line = Redacted::file("settings.py", format!("{name} = {quote}{text}{quote}"));
            if !line.withheld().is_empty() {
                *text = repo_files::PLACEHOLDER.into();
            }
        };
        prose(&mut self.doc);
        self.deprecation.iter_mut().chain(&mut self.annotation).for_each(prose);
        let returned = self.signatures.iter_mut().filter_map(|it| it.returns.as_mut());
        // Only a string in a type, as in `Literal["…"]`, can hold one.
        let is_quoting = |text: &&mut String| text.contains(['"', '\'']);
        returned.chain(&mut self.bases).filter(is_quoting).for_each(prose);
        if let Some(text) = &mut self.value {
            if text.contains(['"', '\'']) {
                value(name, text, "");
            }
            *text = clip(text, MAX_VALUE_CHARS);
        }
        for parameter in self.signatures.iter_mut().flat_map(|it| &mut it.parameters) {
            parameter.description.iter_mut().for_each(prose);
            parameter.annotation.iter_mut().filter(is_quoting).for_each(prose);
            match &mut parameter.default {
                Some(DefaultValue::Text(text)) => value(&parameter.name, text, "\""),
                Some(DefaultValue::Code(code)) if code.contains(['"', '\'']) => {
                    value(&parameter.name, code, "")
                }
                _ => {}
            }
        }
    }

    pub fn is_documented(&self) -> bool {
        !self.doc.trim().is_empty() || self.sections.is_some()
    }

    pub fn sections(&self) -> Sections {
        self.sections.as_deref().cloned().unwrap_or_else(|| Sections::parse(&self.doc))
    }

    /// The module that defines it.
    pub fn module(&self) -> &str {
        self.key.split_once(':').map_or(&self.key, |(module, _)| module)
    }
}

impl ParameterKind {
    pub fn stars(self) -> &'static str {
        match self {
            Self::Args => "*",
            Self::Kwargs => "**",
            _ => "",
        }
    }
}

impl Parameter {
    pub fn is_variadic(&self) -> bool {
        !self.kind.stars().is_empty()
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none() && !self.is_variadic()
    }
}

impl Signature {
    /// The `when` of the signature that spells out `**kwargs`.
    pub const FORWARDED: &str = "with the keywords that a base class takes";

    /// Tells whether it says no more than `(*args, **kwargs)`.
    pub fn is_vague(&self) -> bool {
        !self.parameters.is_empty() && self.parameters.iter().all(Parameter::is_variadic)
    }
}

/// Writes it as Python does: `(a, /, *, b: int = 1) -> str`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts = Vec::new();
        for (at, parameter) in self.parameters.iter().enumerate() {
            let previous = at.checked_sub(1).map(|at| self.parameters[at].kind);
            if parameter.kind == ParameterKind::KeywordOnly && previous < Some(ParameterKind::Args)
            {
                parts.push("*".into());
            }
            let annotation =
                parameter.annotation.as_ref().map(|annotation| format!(": {annotation}"));
            let equals = if annotation.is_some() { " = " } else { "=" };
            let default = match &parameter.default {
                Some(DefaultValue::Text(text)) => {
                    format!("{equals}{}", serde_json::Value::from(text.as_str()))
                }
                Some(DefaultValue::Code(code)) => format!("{equals}{code}"),
                None => String::new(),
            };
            parts.push(format!(
                "{}{}{}{default}",
                parameter.kind.stars(),
                parameter.name,
                annotation.unwrap_or_default()
            ));
            let next = self.parameters.get(at + 1).map(|next| next.kind);
            if parameter.kind == ParameterKind::PositionalOnly && next != Some(parameter.kind) {
                parts.push("/".into());
            }
        }
        write!(f, "({})", parts.join(", "))?;
        self.returns.iter().try_for_each(|returns| write!(f, " -> {returns}"))
    }
}
