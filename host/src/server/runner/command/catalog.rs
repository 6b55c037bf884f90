//! What a server offers, as a pack's manifest.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use packhost_plugin_api::host::lint::MAX_NAME_LENGTH;
use packhost_plugin_api::host::{encode, portable_input};
use packhost_plugin_api::{Manifest, PromptArgument, PromptSpec, ResourceSpec, ToolSpec};
use rmcp::model::{ErrorCode, Prompt, Tool};
use rmcp::{Peer, RoleClient, ServiceError};
use serde_json::{Map, Value, json};

use super::schema::inline_references;
use crate::system::digest;

/// A server's lists at one moment.
pub struct Catalog {
    /// The encoded manifest.
    pub manifest: Arc<str>,
    /// By published name.
    pub tools: HashMap<String, ServerTool>,
    /// The server's own name for each prompt, by published name.
    pub prompts: HashMap<String, String>,
}

/// A tool as the server knows it.
pub struct ServerTool {
    pub name: String,
    pub schema: Map<String, Value>,
}

impl Catalog {
    pub async fn fetch(pack: &str, peer: &Peer<RoleClient>) -> Result<Self, ServiceError> {
        let info = peer.peer_info().ok_or(ServiceError::UnexpectedResponse)?;
        let offers = &info.capabilities;
        let (tools, prompts, resources, templates) = tokio::try_join!(
            list_if(offers.tools.is_some(), peer.list_all_tools()),
            list_if(offers.prompts.is_some(), peer.list_all_prompts()),
            list_if(offers.resources.is_some(), peer.list_all_resources()),
            list_if(offers.resources.is_some(), peer.list_all_resource_templates()),
        )?;
        let mut manifest = Manifest::default();
        manifest.name = pack.into();
        manifest.version = info.server_info.iter().map(|server| &*server.version).collect();
        manifest.instructions = info.instructions.clone().unwrap_or_default();
        let resources = resources.iter().map(|resource| json!(resource));
        let templates = templates.iter().map(|template| json!(template));
        manifest.resources = resources.chain(templates).map(resource_spec).collect();

        let mut catalog =
            Self { manifest: "".into(), tools: HashMap::new(), prompts: HashMap::new() };
        for tool in &tools {
            let schema = inline_references(&tool.input_schema);
            let spec = tool_spec(tool, schema.clone());
            let own = ServerTool { name: tool.name.to_string(), schema };
            if claim(pack, &mut catalog.tools, &spec.name, own) {
                manifest.tools.push(spec);
            }
        }
        for prompt in prompts {
            let spec = prompt_spec(&prompt);
            if claim(pack, &mut catalog.prompts, &spec.name, prompt.name) {
                manifest.prompts.push(spec);
            }
        }
        catalog.rename_in_texts(&mut manifest);
        catalog.manifest = encode(&manifest).into();
        Ok(catalog)
    }

    /// Makes the instructions and descriptions use the names that a model can call.
    fn rename_in_texts(&self, manifest: &mut Manifest) {
        let published: HashMap<_, _> =
            self.tools.iter().map(|(published, tool)| (&*tool.name, &**published)).collect();
        let is_separator = |c: char| !c.is_alphanumeric() && !"_-".contains(c);
        let descriptions = manifest.tools.iter_mut().map(|tool| &mut tool.description);
        for text in descriptions.chain([&mut manifest.instructions]) {
            let mut renamed = String::with_capacity(text.len());
            for piece in text.split_inclusive(is_separator) {
                let word = piece.trim_end_matches(is_separator);
                renamed.extend([published.get(word).unwrap_or(&word), &piece[word.len()..]]);
            }
            *text = renamed;
        }
    }
}

/// Many servers that offer resources have no handler for the list of templates.
async fn list_if<T>(
    is_offered: bool,
    list: impl Future<Output = Result<Vec<T>, ServiceError>>,
) -> Result<Vec<T>, ServiceError> {
    if !is_offered {
        return Ok(Vec::new());
    }
    match list.await {
        Err(ServiceError::McpError(error)) if error.code == ErrorCode::METHOD_NOT_FOUND => {
            Ok(Vec::new())
        }
        listed => listed,
    }
}

/// Gives a published name to the first that asks for it. A second is left out and not renamed,
/// since under another name it would escape a `deny` that was meant for it.
fn claim<T>(pack: &str, taken: &mut HashMap<String, T>, name: &str, owner: T) -> bool {
    let Entry::Vacant(entry) = taken.entry(name.into()) else {
        tracing::warn!(
            "{pack}: two of the server's names become `{name}`; only the first is listed"
        );
        return false;
    };
    entry.insert(owner);
    true
}

/// The spelling that every client accepts: `get-Sum` is `get_sum`. Words are not split at
/// capitals, so that a `deny` in the server's own spelling still matches.
fn portable_name(name: &str) -> String {
    const HASH_DIGITS: usize = 6;
    let lower = name.to_ascii_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("_");
    if (1..=MAX_NAME_LENGTH).contains(&plain.len()) {
        return plain;
    }
    let start = &plain[..plain.len().min(MAX_NAME_LENGTH - HASH_DIGITS - 1)];
    format!("{}_{}", start.trim_end_matches('_'), &digest::of_bytes(name)[..HASH_DIGITS])
}

fn tool_spec(tool: &Tool, schema: Map<String, Value>) -> ToolSpec {
    let hints = tool.annotations.clone().unwrap_or_default();
    let mut spec = ToolSpec::default();
    spec.name = portable_name(&tool.name);
    spec.description = tool.description.as_deref().unwrap_or_default().into();
    spec.input_schema = portable_input(schema.into());
    // Clients check results against this one, so it must admit all that the server's does.
    spec.output_schema = tool.output_schema.as_deref().cloned();
    spec.output_schema.take_if(|schema| schema.get("type").is_none_or(|kind| kind != "object"));
    // MCP's default for a hint that is absent is the worst case.
    let effects = &mut spec.annotations;
    effects.stated = true;
    effects.title = tool.title.clone().or(hints.title);
    effects.read_only = hints.read_only_hint == Some(true);
    effects.destructive = !effects.read_only && hints.destructive_hint != Some(false);
    effects.idempotent = hints.idempotent_hint.unwrap_or(effects.read_only);
    effects.open_world = hints.open_world_hint != Some(false);
    spec
}

fn prompt_spec(prompt: &Prompt) -> PromptSpec {
    let mut spec = PromptSpec::default();
    spec.name = portable_name(&prompt.name);
    spec.title = prompt.title.clone();
    spec.description = prompt.description.clone().unwrap_or_default();
    for given in prompt.arguments.iter().flatten() {
        let mut argument = PromptArgument::default();
        argument.name = given.name.clone();
        argument.description = given.description.clone().unwrap_or_default();
        argument.required = given.required == Some(true);
        spec.arguments.push(argument);
    }
    spec
}

/// Takes a resource or a template in MCP's JSON, where they differ only in one key.
fn resource_spec(resource: Value) -> ResourceSpec {
    let text = |key: &str| resource[key].as_str().map(String::from);
    let mut spec = ResourceSpec::default();
    spec.name = portable_name(&text("name").unwrap_or_default());
    spec.template = resource.get("uriTemplate").is_some();
    spec.uri = text("uriTemplate").or(text("uri")).unwrap_or_default();
    spec.title = text("title").or(text("name").filter(|name| *name != spec.name));
    spec.description = text("description").unwrap_or_default();
    spec.mime_type = text("mimeType");
    spec
}
