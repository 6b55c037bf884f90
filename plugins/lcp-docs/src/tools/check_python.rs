use packhost_plugin_api::text::listed;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Answered, Context, plain, remarks};
use crate::answer::take_rows;
use crate::check::{Files, check};
use crate::failure::Failure;
use crate::text::MAX_FILE_BYTES;

/// Check Python code against the installed libraries without running it: missing modules and names, wrong keywords, missing arguments, deprecations. Use it after writing or editing code.
#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    /// Files or directories
    #[serde(default, deserialize_with = "one_or_many")]
    path: Vec<String>,
    /// Source text, in place of path
    code: Option<String>,
    offset: Option<usize>,
    project_root: Option<String>,
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(input)? {
        Value::String(one) => Ok(vec![one]),
        Value::Null => Ok(Vec::new()),
        many => serde_json::from_value(many).map_err(serde::de::Error::custom),
    }
}

pub fn run(context: &Context, arguments: Arguments) -> Answer {
    let Context { shelf, job, .. } = context;
    let named = context.named_project(arguments.project_root.as_deref())?;
    let project = named.unwrap_or_else(|| shelf.project.clone());
    let environment = shelf.resolver.environment(&project)?;
    let refused =
        |cause: String| Failure::arguments(cause, "Give `path` (in the project) or `code`.");
    let (count, report) = match (arguments.code, &arguments.path[..], &project.root) {
        (Some(code), [], _) if code.len() as u64 <= MAX_FILE_BYTES => {
            (1, check([(String::new(), Ok(code))].into_iter(), shelf, &project, job))
        }
        (Some(_), [], _) => return Err(refused("The code is larger than 8 MiB.".into())),
        (None, paths @ [_, ..], Some(root)) => {
            let files = Files::find(root, paths, job).map_err(refused)?;
            let sources = files.chosen.iter().map(|path| (path.clone(), files.read(path)));
            (files.chosen.len(), check(sources, shelf, &project, job))
        }
        (None, [_, ..], None) => {
            return Err(refused("No project is open; pass project_root.".into()));
        }
        _ => return Err(refused("Exactly one of `path` and `code` is needed.".into())),
    };
    let total = report.findings.len();
    let mut answer = json!({"findings": [], "total": total, "files": count});
    if !report.skipped.is_empty() {
        answer["not_checked"] = listed(&report.skipped, 10).into();
    }
    if let Some(caveat) = environment.caveat(&project) {
        answer["note"] = caveat.into();
    }
    let offset = arguments.offset.unwrap_or(0);
    let findings = report.findings.iter().skip(offset).map(|finding| json!(finding));
    let findings = take_rows(findings, context.room(&answer, 40));
    let end = offset.saturating_add(findings.len());
    if end < total {
        answer["next_offset"] = end.into();
    }
    let mut lines: Vec<_> = findings.iter().map(reading).collect();
    lines.extend(remarks(&answer, &["total", "files", "next_offset", "not_checked", "note"]));
    answer["findings"] = findings.into();
    Ok(Answered { reading: lines.join("\n"), value: answer })
}

fn reading(finding: &Value) -> String {
    let path = finding["path"].as_str().map_or("line ".into(), |path| format!("{path}:"));
    let [line, kind, message] = ["line", "kind", "message"].map(|key| plain(&finding[key]));
    let near: Vec<_> = finding["suggestions"].as_array().into_iter().flatten().map(plain).collect();
    let near = if near.is_empty() { String::new() } else { format!(" Try: {}", near.join(", ")) };
    format!("{path}{line}: {kind}: {message}{near}")
}
