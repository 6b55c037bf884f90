//! Finds the pack that answers for a target.

use std::sync::Arc;
use std::time::Duration;

use packhost_plugin_api::ToolSpec;
use packhost_plugin_api::host::method;

use super::invocation::Target;
use crate::server::pack::LoadedPack;
use crate::server::registry::{Inventory, Listed, Offer, Snapshot};

/// How many calls between packs may be nested, which ends a cycle.
const MAX_DEPTH: usize = 4;

/// Where a target was found.
pub struct Route {
    pub pack: Arc<LoadedPack>,
    pub name: String,
    pub method: String,
    pub quick_method: Option<String>,
    pub limit: Duration,
}

impl Route {
    /// `via` are the packs through which the call has come.
    pub fn find(target: &Target, via: &[String], snapshot: &Snapshot) -> Result<Self, String> {
        fn known<'a, T: Offer>(all: &'a Inventory<T>, name: &str) -> Result<&'a Listed<T>, String> {
            all.find(name).ok_or_else(|| all.explain_unknown(name))
        }
        match target {
            Target::Tool(name) => {
                let tool = known(&snapshot.tools, name)?;
                check_nested(tool, via)?;
                let (spec, route) = (tool.spec(), Self::to(tool, method::CALL));
                Ok(Self {
                    quick_method: spec
                        .may_be_quick
                        .then(|| [method::TRY_CALL, &spec.name].concat()),
                    limit: tool
                        .pack
                        .settings
                        .timeout_or(spec.timeout_ms.map(Duration::from_millis)),
                    ..route
                })
            }
            Target::Prompt(name) => Ok(Self::to(known(&snapshot.prompts, name)?, method::PROMPT)),
            Target::Resource(uri) => match snapshot.resources.at(uri) {
                Some(resource) => Ok(Self::to(resource, method::RESOURCE)),
                None => Err(snapshot.resources.explain_unknown(uri)),
            },
        }
    }

    fn to<T: Offer>(listed: &Listed<T>, method: &str) -> Self {
        Self {
            pack: listed.pack.clone(),
            name: listed.name.clone(),
            method: [method, listed.spec().name()].concat(),
            quick_method: None,
            limit: listed.pack.settings.timeout_or(None),
        }
    }

    pub fn timed_out(&self) -> String {
        format!(
            "{} timed out after {} s. It was asked to stop, but may still finish, so check what it \
             changed before you repeat it. Ask for less, or raise `timeout_s` under [packs.{}] in \
             plugins.toml.",
            self.name,
            self.limit.as_secs_f64(),
            self.pack.name
        )
    }
}

/// The rules for a call that a pack makes.
fn check_nested(tool: &Listed<ToolSpec>, via: &[String]) -> Result<(), String> {
    let name = &tool.name;
    match via.last() {
        Some(_) if via.len() > MAX_DEPTH => Err(format!(
            "calls between packs are nested more than {MAX_DEPTH} deep at `{name}`; break the cycle"
        )),
        Some(from) if !tool.is_callable_from(from) => {
            Err(format!("`{name}` is not a read-only tool of another pack; choose one that is"))
        }
        _ => Ok(()),
    }
}
