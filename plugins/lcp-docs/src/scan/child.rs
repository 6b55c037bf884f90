//! Asks a disposable interpreter about what reading cannot see.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::outline::Form;
use crate::environment::{Interpreter, Layout};
use crate::names::special_methods;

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
    location: Option<PathBuf>,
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

#[derive(Default, Deserialize)]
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

pub fn observe(
    interpreter: Interpreter,
    layout: &Layout,
    questions: &[Question],
) -> Result<Observations, String> {
    ask(interpreter, layout, questions, None)
}

/// Finds a top-level module that only an import hook knows of. Nothing is imported.
pub fn locate(interpreter: Interpreter, layout: &Layout, name: &str) -> Option<PathBuf> {
    ask(interpreter, layout, &[], Some(name)).ok()?.location
}

fn ask(
    interpreter: Interpreter,
    layout: &Layout,
    questions: &[Question],
    locate: Option<&str>,
) -> Result<Observations, String> {
    let texts = |paths: &[PathBuf]| {
        paths.iter().map(|path| path.to_string_lossy().into_owned()).collect::<Vec<_>>()
    };
    let request = json!({
        "modules": questions,
        "locate": locate,
        "preferred": texts(&layout.preferred),
        "sites": texts(&layout.sites),
        "special": special_methods().map(|name| format!("__{name}__")).collect::<Vec<_>>(),
        "seconds": interpreter.timeout.as_secs().min(1 << 20) + 2,
    });
    let interpreter = Interpreter { python: &layout.python, ..interpreter };
    let answer = interpreter.run(&[], include_str!("child.py"), &request.to_string(), None)?;
    serde_json::from_slice(&answer)
        .map_err(|error| format!("the interpreter's answer was garbled ({error})"))
}
