//! Lets a flow's hooks call tools: this pack's own core tools, and other packs' read-only ones.

use std::collections::BTreeSet;
use std::sync::Arc;

use packhost_plugin_api::Call;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Core, Registry, core_tools};
use crate::contract::Catalog;
use crate::error::{Error, Result};
use crate::flow::{Failure, PROGRESS_HOOK, World};
use crate::json::{quote_text, strings};
use crate::remote::Chat;
use crate::state::State;
use crate::words::{hint, listed};

type Invoke = dyn Fn(&State, Value, &Call) -> Result<Value>;

/// Looks one core tool up by name.
struct Finder {
    wanted: String,
    names: Vec<&'static str>,
    found: Option<(Value, Box<Invoke>)>,
}

impl Registry for Finder {
    fn add<A: DeserializeOwned + JsonSchema + 'static, T: Serialize + 'static>(
        mut self,
        tool: Core<A, T>,
    ) -> Self {
        self.names.push(tool.name);
        if tool.name == self.wanted {
            let schema = schemars::schema_for!(A).to_value();
            let can_cut = schema["properties"].get("full").is_some();
            let invoke = move |state: &State, mut input: Value, call: &Call| {
                if let Some(input) = input.as_object_mut() {
                    // A missing path is null, which for a tool means that it was not given.
                    input.retain(|_, value| !value.is_null());
                    // Expressions read the result, and would count or search a cut list.
                    if can_cut {
                        input.entry("full").or_insert(true.into());
                    }
                }
                let args = serde_json::from_value(input).map_err(|cause| {
                    Error::invalid_arguments(format!(
                        "The input of {} is wrong: {cause}.",
                        tool.name
                    ))
                })?;
                (tool.run)(state, args, call).map(|data| json!(data))
            };
            self.found = Some((schema, Box::new(invoke)));
        }
        self
    }
}

/// Spells `lcdl.verify` as it is published.
fn published(hook: &str) -> String {
    hook.replace('.', "_")
}

/// Returns `None` for a hook that is not this pack's, else the tool or why it cannot be used.
fn own_tool(hook: &str, keys: Option<&[String]>) -> Option<Result<Box<Invoke>, String>> {
    let wanted = Some(published(hook)).filter(|name| name.starts_with("lcdl_"))?;
    let Finder { found, names, .. } = core_tools(Finder { wanted, names: Vec::new(), found: None });
    let Some((schema, invoke)) = found else {
        return Some(Err(format!(
            "a flow cannot call {hook}; of this pack it can call {}",
            listed(names, 20)
        )));
    };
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
    Some(if faults.is_empty() { Ok(invoke) } else { Err(faults.join("; ")) })
}

/// Says why a hook can never run, before the flow starts.
pub fn check(hook: &str, keys: Option<&[String]>) -> Option<String> {
    own_tool(hook, keys)?.err()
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
                || own_tool(hook, None).is_some()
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
        if let Some(tool) = own_tool(hook, keys.as_deref()) {
            let result = tool
                .map_err(Error::invalid_arguments)
                .and_then(|invoke| invoke(&self.state, input.clone(), &self.call));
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

    fn progress(&self, steps: usize, message: &str) {
        self.call.progress(steps as u64, None, message);
    }
}
