//! Lets a flow's hooks call tools: this pack's own core tools, and other packs' read-only ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use packhost_plugin_api::Call;
use packhost_plugin_api::text::listed;
use serde_json::{Value, json};

use super::results::Results;
use super::{CORE, Core, verify};
use crate::contract::Catalog;
use crate::error::{Error, Result};
use crate::flow::{Failure, PROGRESS_HOOK, World};
use crate::json::{quote_text, strings};
use crate::remote::Chat;
use crate::state::State;
use crate::words::hint;

/// A larger file would not fit into a model's context.
const MAX_SHOWN_BYTES: u64 = 1 << 20;

/// Spells `lcdl.verify` as it is published.
fn published(hook: &str) -> String {
    hook.replace('.', "_")
}

/// Returns `None` for a hook that is not this pack's, else the tool or why it cannot be used.
fn own_tool(
    hook: &str,
    keys: Option<&[String]>,
    call: &Call,
) -> Option<Result<&'static Core, String>> {
    let wanted = Some(published(hook)).filter(|name| name.starts_with("lcdl_"))?;
    let Some(tool) = CORE.iter().find(|tool| tool.name == wanted) else {
        let names = CORE.iter().map(|tool| tool.name).filter(|name| call.is_listed(name));
        return Some(Err(format!(
            "a flow cannot call {hook}; of this pack it can call {}",
            listed(names, 20)
        )));
    };
    if !call.is_listed(tool.name) {
        return Some(Err(format!(
            "a flow cannot call {hook}, as allow or deny in plugins.toml leaves it out"
        )));
    }
    let schema = tool.schema();
    let known: Vec<_> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key.as_str())
        .collect();
    let unknown = keys.into_iter().flatten().filter(|key| !known.contains(&key.as_str()));
    let unknown = unknown.map(|key| {
        format!("{hook} has no argument {}{}", quote_text(key), hint(key, known.iter().copied()))
    });
    let absent = strings(&schema["required"])
        .filter(|key| keys.is_some_and(|keys| !keys.iter().any(|given| given == key)));
    let faults: Vec<_> =
        unknown.chain(absent.map(|key| format!("{hook} requires {key}"))).collect();
    Some(if faults.is_empty() { Ok(tool) } else { Err(faults.join("; ")) })
}

/// Says why a hook can never run, before the flow starts.
pub fn check(hook: &str, keys: Option<&[String]>, call: &Call) -> Option<String> {
    own_tool(hook, keys, call)?.err()
}

/// The world of a run that a call started or resumed.
pub struct Hosted {
    pub state: Arc<State>,
    pub call: Call,
}

impl Hosted {
    pub fn left_to_caller<'a>(&self, hooks: &'a BTreeSet<String>) -> Vec<&'a String> {
        let others = self.call.other_tools();
        let is_served = |hook: &str| {
            hook == PROGRESS_HOOK
                || own_tool(hook, None, &self.call).is_some()
                || others.contains(&published(hook))
        };
        hooks.iter().filter(|hook| !is_served(hook)).collect()
    }
}

impl World for Hosted {
    fn catalog(&self) -> &Catalog {
        &self.state.catalog
    }

    fn chat(&self) -> Option<&Chat> {
        self.state.chat.as_ref()
    }

    fn call_tool(&self, hook: &str, input: &Value) -> Option<Result<Value, Failure>> {
        let keys: Option<Vec<_>> = input.as_object().map(|input| input.keys().cloned().collect());
        if let Some(tool) = own_tool(hook, keys.as_deref(), &self.call) {
            let result = tool
                .map_err(Error::invalid_arguments)
                .and_then(|tool| tool.invoke(&self.state, input.clone(), &self.call));
            return Some(result.map_err(Failure::from));
        }
        let name = Some(published(hook)).filter(|name| self.call.other_tools().contains(name))?;
        let failure = |why: &str| Failure::new("hook_failed", format!("{name} failed: {why}"));
        Some(match self.call.call_tool(&name, input) {
            Ok(reply) if reply.is_error() => Err(failure(reply.first_text())),
            Ok(reply) => Ok(reply.value()),
            Err(error) => Err(failure(&error.to_string())),
        })
    }

    fn patch_input(&self, input: &Value) -> Result<Value, Failure> {
        let results = Results::of(&self.call);
        let mut input = verify::with_unit(input.clone(), &results)?;
        if input.get("files").is_some() || !input.is_object() {
            return Ok(input);
        }
        let planned = input["unit"]["id"].as_str().and_then(|id| results.planned(id));
        let folder = planned.map_or_else(
            || self.state.repo_path(&self.call, "."),
            |plan| Ok(plan.snapshot.root().to_owned()),
        );
        let root = repo_files::Root::open(&folder?).map_err(Error::from)?;
        let text =
            |path: &str| Some((path.to_owned(), json!(root.text(path, MAX_SHOWN_BYTES).ok()?)));
        input["files"] =
            Value::Object(strings(&input["unit"]["allowed_files"]).filter_map(text).collect());
        Ok(input)
    }

    fn progress(&self, steps: usize, message: &str) {
        self.call.progress(steps as u64, None, message);
    }
}
