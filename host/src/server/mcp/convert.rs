//! Turns what packs declare and reply into MCP's types.

use std::sync::Arc;

use packhost_plugin_api::{PromptSpec, Reply, ResourceSpec, ToolSpec};
use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, ContentBlock, Prompt, PromptArgument, ProtocolVersion, Resource,
    ResourceTemplate, Tool, ToolAnnotations,
};
use serde::de::DeserializeOwned;

use crate::server::registry::Listed;

/// Which form of a tool's result clients get.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum ResultForm {
    /// JSON, as text and as structured content
    #[default]
    Json,
    /// Only the plain text that a tool gives for a model to read; its JSON if it gives none
    Text,
}

pub fn tool(listed: &Listed<ToolSpec>, form: ResultForm) -> Tool {
    let (spec, effects) = (listed.spec(), &listed.spec().annotations);
    let mut annotations = ToolAnnotations::new()
        .read_only(effects.read_only)
        .destructive(effects.destructive || !effects.stated)
        .idempotent(effects.idempotent)
        .open_world(effects.open_world || !effects.stated);
    annotations.title = effects.title.clone();
    let description = listed.pack.with_listed_names(&spec.description);
    let mut tool = Tool::new(listed.name.clone(), description, spec.input_schema.clone());
    if form == ResultForm::Json {
        tool.output_schema = spec.output_schema.clone().map(Arc::new);
    }
    tool.with_annotations(annotations)
}

pub fn prompt(listed: &Listed<PromptSpec>) -> Prompt {
    let spec = listed.spec();
    let arguments = spec.arguments.iter().map(|declared| {
        let mut argument = PromptArgument::new(&declared.name);
        argument.description = unless_empty(&declared.description);
        argument.required = Some(declared.required);
        argument
    });
    let description = unless_empty(&listed.pack.with_listed_names(&spec.description));
    let mut prompt = Prompt::new(&listed.name, description, Some(arguments.collect()));
    prompt.title = spec.title.clone();
    prompt
}

pub fn resource(listed: &Listed<ResourceSpec>) -> Option<Resource> {
    let spec = Some(listed.spec()).filter(|spec| !spec.template)?;
    let mut resource = Resource::new(&spec.uri, &spec.name);
    (resource.title, resource.mime_type) = (spec.title.clone(), spec.mime_type.clone());
    resource.description = unless_empty(&spec.description);
    Some(resource)
}

pub fn resource_template(listed: &Listed<ResourceSpec>) -> Option<ResourceTemplate> {
    let spec = Some(listed.spec()).filter(|spec| spec.template)?;
    let mut template = ResourceTemplate::new(&spec.uri, &spec.name);
    (template.title, template.mime_type) = (spec.title.clone(), spec.mime_type.clone());
    template.description = unless_empty(&spec.description);
    Some(template)
}

pub fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

/// Numbers keep their digits and objects their order, through serde_json's features.
pub fn tool_result(reply: Reply, form: ResultForm) -> CallToolResult {
    let reply = if form == ResultForm::Text { reply.into_reading_form() } else { reply };
    let convert = || {
        let structured = reply.structured_json().map(serde_json::from_str).transpose()?;
        let is_error = reply.is_error().then_some(true);
        let blocks = if reply.attachments().next().is_none() {
            reply.into_texts().into_iter().map(ContentBlock::text).collect()
        } else {
            serde_json::from_value(serde_json::to_value(reply.into_content())?)?
        };
        let mut result = CallToolResult::success(blocks);
        (result.structured_content, result.is_error) = (structured, is_error);
        Ok(result)
    };
    convert().unwrap_or_else(|problem: serde_json::Error| {
        let text = format!("The tool ran, but its result cannot be sent: {problem}");
        CallToolResult::error(vec![ContentBlock::text(text)])
    })
}

/// Puts text in the place of a block that the client's revision lacks, and would refuse the whole
/// result for.
pub fn adapt_block(block: &mut ContentBlock, revision: &ProtocolVersion) {
    match block {
        ContentBlock::Audio(_) if *revision < ProtocolVersion::V_2025_03_26 => {
            *block = ContentBlock::text("[Audio is left out, since this client cannot take it.]");
        }
        ContentBlock::ResourceLink(link) if *revision < ProtocolVersion::V_2025_06_18 => {
            *block = ContentBlock::text(format!("{}: {}", link.name, link.uri));
        }
        _ => {}
    }
}

/// A prompt's or a resource's result. MCP has no `isError` for these.
pub fn structured_result<T: DeserializeOwned>(reply: &Reply) -> Result<T, ErrorData> {
    let text = || reply.first_text().to_string();
    match reply.structured_json() {
        _ if reply.is_bad_arguments() => Err(ErrorData::invalid_params(text(), None)),
        Some(json) if !reply.is_error() => serde_json::from_str(json).map_err(|problem| {
            ErrorData::internal_error(format!("the pack's result is malformed: {problem}"), None)
        }),
        _ => Err(ErrorData::internal_error(text(), None)),
    }
}
