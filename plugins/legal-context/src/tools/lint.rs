use packhost_plugin_api::{Call, Error, Reply, Result, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{AnyObject, mirrored};
use crate::discovery::{Finding, Lint, lint_text};
use crate::{LegalContext, spec};

/// Check a seller's legal-context.json for mistakes, offline. Use it before publishing one. Give
/// one argument.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// The file's text.
    content: Option<String>,
    /// The file as an object.
    #[schemars(with = "Option<AnyObject>")]
    document: Option<Box<RawValue>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    valid: bool,
    /// The highest of `levels`.
    #[serde(skip_serializing_if = "Option::is_none")]
    level: Option<u8>,
    /// 1 informational, 2 provable, 3 signed, 4 integrated. Each can stand alone.
    levels: &'a [u8],
    faults: &'a [Finding],
    near_misses: &'a [Finding],
    spec_version: &'a str,
}

pub fn tool() -> Tool<LegalContext, Arguments> {
    Tool::new("lcp_lint_legal_context", run)
        .title("Lint an LCP legal-context.json")
        .read_only()
        .output::<Output>()
}

fn run(_: &LegalContext, arguments: Arguments, _: &Call) -> Result<Reply> {
    let Lint { faults, near_misses, levels } = &match (&arguments.content, &arguments.document) {
        (Some(text), None) => lint_text(text),
        (None, Some(raw)) => lint_text(raw.get()),
        _ => return Err(Error::arguments("Give exactly one of content and document.")),
    };
    let (valid, level) = (faults.is_empty(), levels.last().copied());
    let output = Output { valid, level, levels, faults, near_misses, spec_version: spec::VERSION };
    Ok(mirrored("", &output).failing_if(!valid))
}
