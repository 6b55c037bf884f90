//! What a pack says of itself before it is configured.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Gate;

/// A pack's name, settings and tools. It needs no config and has no side effects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
}

/// One tool, as declared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
}

/// MCP's hints about a tool's effects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
