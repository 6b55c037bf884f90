use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Answered, Context, caveat, remarks};
use crate::environment::Project;
use crate::library::Kind;
use crate::names::same_version;
use crate::resolver::{Request, Source};

/// Load the API docs of a Python library, in the version that the project has installed. Use it
/// before writing code against any library, familiar or not.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Import or distribution name
    name: String,
    /// Only for a version other than the installed one
    version: Option<String>,
    /// The project whose environment to use
    project_root: Option<String>,
}

pub fn run(context: &Context, arguments: Arguments) -> Answer {
    let default = || Project { root: context.call.project().map(Into::into), is_named: false };
    let request = Request {
        name: arguments.name.trim().into(),

        version: arguments
            .version
            .map(|version| version.trim().trim_start_matches(['=', 'v']).to_owned())
            .filter(|version| !version.is_empty()),
        project: context.named_project(arguments.project_root.as_deref())?.unwrap_or_else(default),
    };
    let library = context.session.resolve(context.shelf, request, &context.job)?;
    let (about, resolved, request) = (&library.about, &library.resolved, &library.request);
    let mut answer = json!({
        "status": "loaded",
        "name": request.name,
        "version": about.version,
        "language": about.language,
        "symbol_count": library.listed().count(),
        "module_count": library.listed().filter(|&id| library.symbol(id).kind == Kind::Module).count(),
        "source": resolved.source,
    });
    if about.name != request.name {
        answer["manifest_name"] = about.name.as_str().into();
    }
    if let Some(environment) = &library.environment {
        answer["environment"] = json!({"python": environment.python.to_string_lossy(), "python_version": resolved.python_version, "origin": environment.origin});
    }
    if !resolved.is_installed && resolved.source != Source::Manifest {
        answer["version_mismatch"] = true.into();
        answer["installed_version"] = json!(resolved.installed_version);
        answer["resolved_version"] = about.version.as_str().into();
    }
    if let Some(requested) =
        request.version.as_ref().filter(|requested| !same_version(requested, &about.version))
    {
        let message = format!(
            "Version {requested:.80} is not available, so these docs are for {}.",
            about.version
        );
        answer["warning"] = json!({"code": "version_mismatch", "requested": requested, "resolved": about.version, "message": message});
    }
    let notes: Vec<_> = caveat(&library).into_iter().chain(about.notes.iter().cloned()).collect();
    if !notes.is_empty() {
        answer["note"] = notes.join(" ").into();
    }
    answer["next_step"] =
        format!("search(query, library=\"{}\"), then get_symbol.", request.name).into();
    let python = library.environment.iter().filter(|_| resolved.is_installed);
    let python: String = python.map(|it| format!(" for {}", it.python.display())).collect();
    let mut lines = vec![format!(
        "Loaded {} {}{python}: {} symbols.",
        about.name, about.version, answer["symbol_count"]
    )];
    lines.extend(answer["warning"]["message"].as_str().map(str::to_owned));
    lines.extend(remarks(&answer, &["note", "next_step"]));
    Ok(Answered { reading: lines.join("\n"), value: answer })
}
