//! The tools, and what their answers have in common.

pub mod check_python;
pub mod get_overview;
pub mod get_symbol;
pub mod resolve_library;
pub mod search;

use std::sync::Arc;

use packhost_plugin_api::text::{clip_bytes, json_size};
use packhost_plugin_api::{Call, Reply};
use serde_json::{Value, json};

use crate::answer::squeeze;
use crate::environment::Project;
use crate::failure::Failure;
use crate::job::Job;
use crate::scan::Depth;
use crate::session::Session;
use crate::shelf::{Loaded, Shelf};

pub type Answer = Result<Answered, Failure>;

pub struct Answered {
    pub value: Value,
    /// The same for a model to read, in fewer tokens.
    pub reading: String,
}

/// What a tool works with.
pub struct Context<'a> {
    pub shelf: &'a Shelf,
    pub session: Arc<Session>,
    pub call: &'a Call,
    pub job: Job<'a>,
}

impl<'a> Context<'a> {
    pub fn new(shelf: &'a Shelf, call: &'a Call) -> Self {
        let report = |seconds, activity: &str| call.progress(seconds, None, activity);
        let job = Job::new(|| call.is_cancelled(), report);
        Self { shelf, session: call.session().state(), call, job }
    }

    fn cap(&self) -> usize {
        self.shelf.resolver.settings.max_response_bytes
    }

    /// Turns an answer into a reply that fits the byte cap.
    pub fn reply(&self, answer: Answer) -> Reply {
        let structured = |mut value| {
            squeeze(&mut value, self.cap());
            Reply::structured(&value)
        };
        match answer {
            Ok(Answered { value, reading }) => {
                let has_findings = value.get("findings").is_some() && value["total"] != 0;
                structured(value)
                    .with_reading(clip_bytes(&reading, self.cap()))
                    .failing_if(has_findings)
            }
            Err(failure) => structured(json!({"error": failure})).into_error(),
        }
    }

    fn named_project(&self, root: Option<&str>) -> Result<Option<Project>, Failure> {
        let Some(root) = root.map(str::trim).filter(|root| !root.is_empty()) else {
            return Ok(None);
        };
        let hint = "Give the absolute path of the project's directory.";
        let root =
            self.call.resolve(root).map_err(|error| Failure::arguments(error.to_string(), hint))?;
        match root.is_dir() {
            true => Ok(Some(Project { root: Some(root), is_named: true })),
            false => Err(Failure::unresolved(
                format!("project_root {:.300} is not a directory.", root.display().to_string()),
                hint,
            )),
        }
    }

    /// The library that a call means, with the names that it makes on import, and the start of
    /// the answer.
    fn browse(&self, name: Option<&str>, root: Option<&str>) -> Result<(Loaded, Value), Failure> {
        let project = self.named_project(root)?;
        let library =
            self.session.pick(self.shelf, name, project.as_ref(), Depth::Names, &self.job)?;
        let mut answer = json!({});
        self.remark_on(&library, &mut answer);
        Ok((library, answer))
    }

    /// Adds whatever a reader must know about where an answer comes from.
    fn remark_on(&self, library: &Loaded, answer: &mut Value) {
        let failure = library.about.notes.first().filter(|_| !library.resolved.is_settled);
        if let Some(note) = caveat(library).or(failure.cloned()) {
            answer["note"] = note.into();
        }
        let environment = library.environment.as_ref();
        if let Some(environment) =
            environment.filter(|_| self.session.is_in_several_projects(library))
        {
            answer["python"] = environment.python.to_string_lossy().into();
        }
        squeeze(answer, self.cap() / 4);
    }

    /// The bytes left for a list in `answer`, once `frame` more are set aside.
    fn room(&self, answer: &Value, frame: usize) -> usize {
        self.cap().saturating_sub(json_size(answer) + frame)
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Lines of a reading form: `key: value` for each of the keys that an answer has.
fn remarks(answer: &Value, keys: &[&str]) -> Vec<String> {
    keys.iter().filter_map(|key| Some(format!("{key}: {}", plain(answer.get(key)?)))).collect()
}

/// Lines of a reading form: the given fields of each row of a list.
fn rows(list: &Value, keys: &[&str]) -> Vec<String> {
    let line = |row: &Value| {
        keys.iter().filter_map(|key| row.get(key)).map(plain).collect::<Vec<_>>().join("  ")
    };
    list.as_array().into_iter().flatten().map(line).collect()
}

/// Says when an answer is not about what the project has installed.
fn caveat(library: &Loaded) -> Option<String> {
    let environment = library.environment.as_ref();
    let version = &library.about.version;
    match &library.resolved {
        resolved if resolved.is_installed => environment?.caveat(&library.request.project),
        resolved if resolved.source == crate::resolver::Source::Manifest => None,
        resolved => Some(match &resolved.installed_version {
            Some(installed) => {
                format!("This describes version {version}, but {installed} is installed.")
            }
            None => {
                format!("This describes version {version} from a manifest. It is not installed.")
            }
        }),
    }
}
