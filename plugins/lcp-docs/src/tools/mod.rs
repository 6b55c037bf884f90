//! The four tools, and what their answers have in common.

pub mod get_overview;
pub mod get_symbol;
pub mod resolve_library;
pub mod search;

use packhost_plugin_api::{Call, Reply};
use serde_json::{Value, json};

use crate::answer::{size, squeeze};
use crate::environment::Project;
use crate::failure::Failure;
use crate::shelf::{Loaded, Shelf};

pub type Answer = Result<Value, Failure>;

/// Turns an answer into a reply that fits the byte cap.
pub fn reply(shelf: &Shelf, answer: Answer) -> Reply {
    let is_error = answer.is_err();
    let mut value = answer.unwrap_or_else(|failure| json!({"error": failure}));
    squeeze(&mut value, shelf.resolver.settings.max_response_bytes);
    let reply = Reply::structured(&value);
    if is_error { reply.into_error() } else { reply }
}

fn named_project(root: Option<&str>, call: &Call) -> Result<Option<Project>, Failure> {
    let Some(root) = root.map(str::trim).filter(|root| !root.is_empty()) else { return Ok(None) };
    let hint = "Give the absolute path of the project's folder.";
    let root = call.resolve(root).map_err(|error| Failure::arguments(error.to_string(), hint))?;
    match root.is_dir() {
        true => Ok(Some(Project { root: Some(root), is_named: true })),
        false => Err(Failure::unresolved(
            format!("project_root {:.300} is not a folder.", root.display().to_string()),
            hint,
        )),
    }
}

/// The library that a call means, and the start of its answer.
struct Opened {
    library: Loaded,
    /// Whatever a reader must know about where the answer comes from.
    answer: Value,
    cap: usize,
}

impl Opened {
    fn new(
        shelf: &Shelf,
        name: Option<&str>,
        root: Option<&str>,
        call: &Call,
    ) -> Result<Self, Failure> {
        Ok(Self::of(shelf, shelf.pick(name, named_project(root, call)?, &|| call.is_cancelled())?))
    }

    fn of(shelf: &Shelf, library: Loaded) -> Self {
        let mut answer = json!({});
        if let Some(caveat) = caveat(&library).or_else(|| {
            library.about.notes.first().filter(|_| !library.resolved.is_settled).cloned()
        }) {
            answer["note"] = caveat.into();
        }
        if let Some(environment) =
            library.environment.as_ref().filter(|_| shelf.is_in_several_projects(&library))
        {
            answer["python"] = environment.python.to_string_lossy().into();
        }
        let cap = shelf.resolver.settings.max_response_bytes;
        squeeze(&mut answer, cap / 4);
        Self { library, answer, cap }
    }

    /// The bytes left for a list, once `frame` more are set aside.
    fn room(&self, frame: usize) -> usize {
        self.cap.saturating_sub(size(&self.answer) + frame)
    }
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
