//! API docs of the Python libraries that a project has installed.
//!
//! `environment` finds a library's files, `scan` reads them into a `library` with the help of a
//! `child` interpreter, and `store` keeps it or fetches a manifest instead. `resolver` orders those
//! sources, `shelf` holds what is loaded, and a `session` knows what one client has used. `lookup`,
//! `search`, `check` and `answer` serve the `tools`.

#![warn(clippy::allow_attributes_without_reason)]

mod answer;
mod check;
mod child;
mod config;
mod docstring;
mod environment;
mod failure;
mod job;
mod library;
mod lookup;
mod names;
mod resolver;
mod scan;
mod search;
mod session;
mod shelf;
mod stamps;
mod store;
mod text;
mod tools;

use std::sync::Arc;

use packhost_plugin_api::{
    Call, Check, Fault, FaultKind, Pack, Reply, Result, Setup, Skill, Tool, export_pack, json,
};

use crate::config::Config;
use crate::environment::Project;
use crate::failure::Failure;
use crate::job::Job;
use crate::resolver::Resolver;
use crate::shelf::Shelf;
use crate::tools::Context;

const INSTRUCTIONS: &str = "Look up installed Python APIs before use (search, get_symbol, \
    check_python). Do so even for a familiar library, as its version may differ. Call search with \
    plain words or a name, then get_symbol for exact signatures. Copy each import line as given. A \
    name that is `absent` does not exist; one that is `unknown` may. After writing code, run \
    check_python on it.";

/// A scan makes millions of small, short-lived allocations. The system's allocator spends a
/// quarter of the time on them, and keeps their memory afterwards.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub struct State {
    shelf: Arc<Shelf>,
}

pub fn pack() -> Pack<State> {
    let pack = Pack::new("lcp-docs", env!("CARGO_PKG_VERSION"), start)
        .instructions(INSTRUCTIONS)
        .skill(Skill::new("python-api-docs", include_str!("../skill/SKILL.md")))
        .replaces("lcp serve-all")
        .replaces("lcp serve")
        .error_shape(error_shape)
        .checks(checks)
        .on_shutdown(|state| state.shelf.resolver.finish_exports())
        .tool(tool("resolve_library", tools::resolve_library::run))
        .tool(tool("search", tools::search::run))
        .tool(tool("get_symbol", tools::get_symbol::run))
        .tool(tool("get_overview", tools::get_overview::run))
        .tool(tool("check_python", tools::check_python::run));
    environment::VARIABLES.iter().fold(pack, |pack, variable| pack.reads_env(variable))
}

export_pack!(pack);

fn tool<A: serde::de::DeserializeOwned + schemars::JsonSchema + 'static>(
    name: &str,
    run: fn(&Context, A) -> tools::Answer,
) -> Tool<State, A> {
    let handle = move |state: &State, arguments: A, call: &Call| {
        let context = Context::new(&state.shelf, call);
        Ok(context.reply(run(&context, arguments)))
    };
    Tool::new(name, handle).read_only()
}

fn start(config: Config, setup: &Setup) -> Result<State> {
    let project = Project { root: setup.project.clone(), is_named: false };
    let shelf = Arc::new(Shelf::new(Resolver::new(config.settle(setup)?), project));
    if !shelf.resolver.settings.preload.is_empty() {
        let shelf = shelf.clone();
        std::thread::Builder::new().name("lcp-preload".into()).spawn(move || shelf.preload())?;
    }
    Ok(State { shelf })
}

fn error_shape(fault: &Fault) -> Reply {
    let failure = match fault.kind {
        FaultKind::Arguments => {
            Failure::arguments(&fault.message, "Fix the arguments and call again.")
        }
        _ => Failure::new(
            "internal_error",
            &fault.message,
            "Read the library's source instead, and report this.",
        ),
    };
    Reply::structured(&json!({"error": failure}))
}

fn checks(state: &State) -> Vec<Check> {
    let (resolver, project, job) = (&state.shelf.resolver, &state.shelf.project, Job::unattended());
    let environment = resolver.environment(project).and_then(|environment| {
        let layout = resolver.layout(&environment, project, &job)?;
        let python = format!("Python {} at {}", layout.version, environment.python.display());
        let refusal = resolver.interpreter(&layout).err().map(|why| format!("; only read: {why}"));
        Ok(environment.caveat(project).unwrap_or(python) + &refusal.unwrap_or_default())
    });
    let fault = |failure: Failure| Check::fault(failure.message, failure.hint);
    let python = match environment {
        // A machine without Python is no fault until somebody names an interpreter.
        Err(failure) if resolver.settings.scan_python.is_none() => Check::pass(failure.message),
        found => found.map_or_else(fault, Check::pass),
    };
    std::iter::once(python).chain(state.shelf.broken_manifest(&job).map(fault)).collect()
}
