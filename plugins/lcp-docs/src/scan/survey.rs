//! Asks the interpreter about the gaps that reading a library has left.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::outline::Form;
use crate::child::Interpreter;
use crate::environment::Finder;
use crate::job::Job;

/// What to ask about one module.
#[derive(Default, Serialize)]
pub struct Question {
    pub name: String,
    /// If not, it is looked at only where importing the others has loaded it.
    pub may_import: bool,
    pub names: Vec<String>,
    /// Whether to describe all its public names too, except the `known`.
    pub whole: bool,
    pub known: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Observations {
    pub modules: FxHashMap<String, SeenModule>,
    pub objects: Vec<Seen>,
    /// The error of each import that failed.
    pub failures: BTreeMap<String, String>,
}

impl Observations {
    /// Tells whether importing a module failed for good. A library raises an error of its own
    /// where it wants to be set up first, as Django does, and a project will have done that.
    pub fn is_broken(&self, module: &str) -> bool {
        let kind = self.failures.get(module).and_then(|error| error.split(':').next());
        kind.is_some_and(|kind| !kind.contains('.'))
    }
}

#[derive(Deserialize)]
pub struct SeenModule {
    pub doc: Option<String>,
    pub listed: Option<Vec<String>>,
    /// Every name that it holds.
    pub present: FxHashSet<String>,
    /// The places in `objects` of the names asked about.
    pub found: BTreeMap<String, usize>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub name: String,
    pub form: Form,
    pub module: Option<String>,
    /// Its name, if it is a module.
    pub imports: Option<String>,
    pub doc: Option<String>,
    pub parameters: Option<String>,
    pub annotation: Option<String>,
    pub value: Option<String>,
    pub bases: Vec<usize>,
    pub members: BTreeMap<String, usize>,
}

pub fn survey(
    questions: &[Question],
    interpreter: Interpreter,
    finder: &Finder,
    job: &Job,
) -> Result<Observations, String> {
    interpreter.ask("survey", json!({"modules": questions}), finder, job)
}

/// An error that a library raised, on one short line and without secrets.
pub fn brief(error: &str) -> String {
    let error = crate::docstring::one_line(&repo_files::Redacted::message(error));
    packhost_plugin_api::text::clip(&error, 300)
}
