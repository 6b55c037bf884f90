//! Reads a verification result that the caller gives, with the log that it names.

use std::path::{Path, PathBuf};

use packhost_plugin_api::Call;
use repo_files::{PathError, Redacted, Root, paths};
use serde::Deserialize;
use serde_json::Value;

use super::results::Results;
use crate::error::{Code, Error, Result};
use crate::state::State;
use crate::verification::Verification;

const MAX_LOG_BYTES: u64 = 64 << 20;

/// `status` stands in where the result has neither its own nor an exit code. `repository` is where
/// the unit was planned, which need not be the project.
pub fn verification(
    given: Value,
    status: Option<&str>,
    repository: Option<&Path>,
    (state, call): (&State, &Call),
) -> Result<Verification> {
    let mut given = Results::of(call).resolve(given)?;
    // Small models leave out the level of `evidence`.
    for key in ["command", "exit_code", "log_path", "stdout", "stderr"] {
        let is_open = given["evidence"].is_null() || given["evidence"].is_object();
        if let Some(value) = given.get_mut(key).filter(|_| is_open).map(Value::take) {
            given["evidence"][key] = value;
        }
    }
    let by_exit =
        given["evidence"]["exit_code"].as_i64().map(|code| if code == 0 { "pass" } else { "fail" });
    // With neither, the log decides: it fails the result, or has to show that tests passed.
    let by_log =
        ["log_path", "stdout", "stderr"].iter().any(|key| !given["evidence"][key].is_null());
    let status = by_exit.or(status).or(by_log.then_some("pass"));
    if let Some((members, status)) = given.as_object_mut().zip(status) {
        members.entry("status").or_insert(status.into());
    }
    let mut result = Verification::deserialize(&given).map_err(|cause| {
        Error::invalid_arguments(format!(
            "That is no verification result: {:.200}. Give the id of one from lcdl_verify, or \
             {{status, evidence: {{command, exit_code, log_path}}}}.",
            cause.to_string()
        ))
    })?;
    let project = state.repo_path(call, ".").ok();
    let folders: Vec<_> = repository.map(Path::to_owned).into_iter().chain(project).collect();
    // Agents write `cd /the/repository && …`, and plans name everything from there.
    if let Some(root) = folders.first().and_then(|root| root.to_str()).filter(|root| root.len() > 1)
    {
        result.evidence.command = result.evidence.command.replace(root, ".");
    }
    if let Some(log_path) = result.evidence.log_path.clone() {
        let (root, path) = locate(log_path.trim(), &folders, state)?;
        let mut log = read(&root, &path)?;
        for folder in folders.iter().map(|folder| folder.join("").to_string_lossy().into_owned()) {
            log = log.replace(&format!("file://{folder}"), "").replace(&folder, "");
        }
        result.evidence.stdout.extend(Some(log).filter(|log| !log.trim().is_empty()));
        result.evidence.log_time =
            root.path().join(&path).metadata().and_then(|log| log.modified()).ok();
    }
    Ok(result)
}

/// Finds a log in one of `folders`, or by its absolute path in the temporary folder.
fn locate(given: &str, folders: &[PathBuf], state: &State) -> Result<(Root, String)> {
    let temporary =
        ["TMPDIR", "TEMP"].into_iter().filter_map(|name| state.env.get(name)).map(PathBuf::from);
    let temporary =
        temporary.chain([std::env::temp_dir()]).chain(cfg!(unix).then(|| "/tmp".into()));
    let within = |folder: &Path| {
        let root = Root::open(folder).ok()?;
        let path = root.relative(given).ok()?;
        Some((root, path))
    };
    // A sandbox may keep the user's home in the temporary folder.
    let home = dunce::canonicalize(state.env.expand_home(Path::new("~"))).ok();
    let is_in_home = |(root, path): &(Root, String)| {
        let real = root.path().join(root.resolve(path).unwrap_or_default());
        home.as_ref().is_some_and(|home| real.starts_with(home) && !root.path().starts_with(home))
    };
    let in_temporary =
        temporary.filter(|_| paths::is_absolute(given)).filter_map(|folder| within(&folder));
    let places: Vec<_> = (folders.iter().filter_map(|folder| within(folder)))
        .chain(in_temporary.filter(|place| !is_in_home(place)))
        .collect();
    let best = places.iter().find(|(root, path)| root.has(path)).or(places.first());
    best.cloned().ok_or_else(|| {
        let message = format!(
            "evidence.log_path {given} is not in a place where logs are read. Save the log in the \
             project, or in the temporary directory unless your home is inside it, and name it \
             without `..`."
        );
        Error::new(Code::PathNotAllowed, message)
    })
}

/// The text is redacted as a message when it is read as a log. A file that is not named like a log
/// may be one of settings, so it is redacted as a file too.
#[expect(clippy::disallowed_methods, reason = "`logs::read` redacts it")]
fn read(root: &Root, path: &str) -> Result<String> {
    let refusal = |error| Error::of_path(&format!("evidence.log_path {}", root.show(path)), &error);
    let raw = root.raw(path, MAX_LOG_BYTES).map_err(refusal)?;
    if raw.expose().starts_with(b"\xff\xfe") {
        return Err(refusal(PathError::NotText));
    }
    let text = String::from_utf8_lossy(raw.expose());
    Ok(match paths::extension(path) {
        "log" | "txt" | "out" | "tap" | "xml" | "sarif" => text.into_owned(),
        _ => Redacted::file(path, text).into_string(),
    })
}
