//! What a pack says of itself before it is configured.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Example, Gate, Needs, Skill, uri_template};

/// A pack's name, settings and tools. It needs no config and has no side effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Manifest {
    /// The name of its table in plugins.toml.
    pub name: String,
    /// Its own semantic version.
    pub version: String,
    /// The JSON Schema of its settings.
    pub config_schema: Map<String, Value>,
    /// The environment variables that it reads, those of its gates included.
    pub variables: Vec<String>,
    /// Every tool, gated or not, in listing order.
    pub tools: Vec<ToolSpec>,
    /// What a model should know before it uses the tools.
    pub instructions: String,
    /// MCP capability extensions, by identifier.
    pub extensions: Map<String, Value>,
    /// The commands of the stand-alone servers whose place it takes.
    pub replaces: Vec<String>,
    /// Every resource and resource template, gated or not.
    pub resources: Vec<ResourceSpec>,
    /// Every prompt, gated or not.
    pub prompts: Vec<PromptSpec>,
    /// The skills that teach an agent to use it.
    pub skills: Vec<Skill>,
    /// What it needs of a sandbox, if it says.
    pub needs: Option<Needs>,
}

impl Manifest {
    /// The resource that answers for `uri`: a fixed one, else the first template that fits.
    pub fn resource_at(&self, uri: &str) -> Option<&ResourceSpec> {
        self.resources.iter().filter(|spec| spec.matches(uri)).min_by_key(|spec| spec.template)
    }

    /// Puts `prefix` before each of the pack's tool names in `text`, which may be JSON. A name
    /// without an underscore may be an ordinary word, so it counts only between backticks.
    pub fn with_prefix(&self, prefix: &str, text: &str) -> String {
        let is_name_char = |c: char| c.is_alphanumeric() || c == '_';
        let mut renamed = String::with_capacity(text.len());
        for piece in text.split_inclusive(|c| !is_name_char(c)) {
            // In JSON, the `n` of `\n` is no part of the word that follows it.
            let escape = usize::from(renamed.ends_with('\\') && piece.starts_with(['n', 't']));
            renamed += &piece[..escape];
            let piece = &piece[escape..];
            let word = piece.trim_end_matches(|c| !is_name_char(c));
            let is_marked = word.contains('_') || renamed.ends_with('`') && piece.ends_with('`');
            let is_in_path = renamed.ends_with('/') || piece.ends_with('/');
            if is_marked && !is_in_path && self.tools.iter().any(|tool| tool.name == word) {
                renamed += prefix;
            }
            renamed += piece;
        }
        renamed
    }
}

/// One tool, as declared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolSpec {
    /// The published name.
    pub name: String,
    /// What it does and when to use it.
    pub description: String,
    /// The portable JSON Schema of its arguments.
    pub input_schema: Map<String, Value>,
    /// The portable JSON Schema of its structured content, if it declares one.
    pub output_schema: Option<Map<String, Value>>,
    /// What it does to the world.
    pub annotations: Annotations,
    /// When it is listed; always, if absent.
    pub gate: Option<Gate>,
    /// Whether some calls are quick enough for the transport thread.
    pub may_be_quick: bool,
    /// Its own timeout in milliseconds, in place of the host's default.
    pub timeout_ms: Option<u64>,
    /// Calls that show its use.
    pub examples: Vec<Example>,
}

/// One resource or resource template, as declared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ResourceSpec {
    /// The name by which `allow` and `deny` know it.
    pub name: String,
    /// Its address, or a URI template.
    pub uri: String,
    /// Whether `uri` is a template.
    pub template: bool,
    /// A name for people.
    pub title: Option<String>,
    /// What it holds.
    pub description: String,
    /// Its media type.
    pub mime_type: Option<String>,
    /// When it is listed; always, if absent.
    pub gate: Option<Gate>,
}

impl ResourceSpec {
    /// Whether `uri` is its address, or fits its template.
    pub fn matches(&self, uri: &str) -> bool {
        if self.template {
            uri_template::variables(&self.uri, uri).is_some()
        } else {
            self.uri == uri
        }
    }
}

/// One prompt, as declared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PromptSpec {
    /// The published name.
    pub name: String,
    /// A name for people.
    pub title: Option<String>,
    /// What it is for.
    pub description: String,
    /// What the user fills in.
    pub arguments: Vec<PromptArgument>,
    /// When it is listed; always, if absent.
    pub gate: Option<Gate>,
}

/// One argument of a prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PromptArgument {
    /// Its name.
    pub name: String,
    /// What to give.
    pub description: String,
    /// Whether it must be given.
    pub required: bool,
}

/// MCP's hints about a tool's effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Annotations {
    /// A name for people.
    pub title: Option<String>,
    /// Whether the author said what the tool does. If not, clients are told the worst case.
    pub stated: bool,
    /// It changes nothing.
    pub read_only: bool,
    /// It may overwrite or delete.
    pub destructive: bool,
    /// Repeating a call has no further effect.
    pub idempotent: bool,
    /// It reaches beyond this machine.
    pub open_world: bool,
}
