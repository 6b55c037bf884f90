//! The tools: arguments in, replies out. The rules are in the modules beside this one.

mod generate;
mod hash;
mod lint;
mod placement;
mod scaffold;
mod terms;
mod verify;

use std::collections::BTreeMap;

use packhost_plugin_api::{Error, Fault, Pack, Reply, Result};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::LegalContext;
use crate::json::Json;
use crate::placement::{Envelope, Placement, Refusal};
use crate::quote::untrusted;

/// A longer result is passed on, not read, and indenting it would cost a model half as much again.
const MAX_INDENTED_BYTES: usize = 2 << 10;

/// How an argument that is kept as raw text is described.
type AnyObject = serde_json::Map<String, serde_json::Value>;

/// The arguments that a tool does not have, for the tools where a misspelt one would do harm.
type UnknownArguments = BTreeMap<String, serde_json::Value>;

/// Says which arguments had no effect.
fn left_out(unknown: &UnknownArguments) -> impl Iterator<Item = String> {
    let note =
        |name: &String| format!("The argument {} is unknown and was left out.", untrusted(name));
    unknown.keys().take(10).map(note)
}

pub fn add_to(pack: Pack<LegalContext>) -> Pack<LegalContext> {
    pack.ignore_unknown_arguments()
        .error_shape(shape_error)
        .tool(hash::tool())
        .tool(generate::tool())
        .tool(verify::tool())
        .tool(scaffold::tool())
        .tool(placement::place_tool())
        .tool(placement::extract_tool())
        .tool(lint::tool())
}

fn shape_error(fault: &Fault) -> Reply {
    if fault.tool == verify::NAME { verify::halt_on(fault) } else { Reply::text(&fault.message) }
}

/// Gives `result` as structured content, and as text after `preface`.
fn mirrored(preface: &str, result: &impl Serialize) -> Reply {
    let compact = serde_json::value::to_raw_value(result).expect("results have string keys");
    let indented = (compact.get().len() <= MAX_INDENTED_BYTES)
        .then(|| serde_json::to_string_pretty(result).expect("as above"));
    let text = indented.as_deref().unwrap_or(compact.get());
    Reply::text([preface, text].concat()).with_structured(&compact)
}

/// Reads the `document` to extract from: a message, or one that is still in its HTTP header.
fn envelope<'a>(placement: &Placement, raw: &'a RawValue) -> Result<Result<Envelope<'a>, Refusal>> {
    let document = match Json::from_raw(raw) {
        Ok(header @ Json::String(_)) if placement.travels_in_headers() => header,
        _ => object("document", raw)?,
    };
    Ok(placement.unpack(document))
}

fn object<'a>(argument: &str, raw: &'a RawValue) -> Result<Json<'a>> {
    match Json::from_raw(raw) {
        Ok(object @ Json::Object(_)) => Ok(object),
        Ok(other) => Err(Error::arguments(format!(
            "`{argument}` is {}. Give a JSON object; decode it first if it is base64.",
            other.describe()
        ))),
        Err(error) => {
            Err(Error::arguments(format!("`{argument}` {error}. Give the message alone.")))
        }
    }
}
