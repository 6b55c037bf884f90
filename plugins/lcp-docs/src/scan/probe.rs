//! Asks the interpreter whether single paths exist.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sources::{SCRIPTS, TOOLING};
use super::survey::{Seen, brief};
use crate::child::Interpreter;
use crate::environment::Finder;
use crate::job::Job;

/// What the interpreter said of a path.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Probe {
    pub status: Status,
    /// Why it is unknown or broken.
    pub reason: String,
    /// What each name led to, as far as they led.
    pub steps: Vec<Seen>,
    /// The public members of the module or class at the end, with the start of their docs.
    pub members: BTreeMap<String, Seen>,
    /// An import that must come first.
    pub setup: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Found,
    Absent,
    /// Importing it raises.
    Broken,
    #[default]
    Unknown,
    /// The interpreter itself crashed or was stopped.
    Failed,
}

/// Follows paths of the form `a.b:C.d`, and gives an answer for each.
pub fn probe(
    paths: &[String],
    interpreter: Interpreter,
    finder: &Finder,
    job: &Job,
) -> Result<BTreeMap<String, Probe>, String> {
    // `django.test` and `numpy.testing` are API, though a survey has no reason to import them.
    let tooling = TOOLING.iter().filter(|name| !name.starts_with("test"));
    let scripts: Vec<_> = tooling.chain(&SCRIPTS).collect();
    let request = json!({"paths": paths, "scripts": scripts});
    let mut probes: BTreeMap<String, Probe> = interpreter.ask("probe", request, finder, job)?;
    probes.values_mut().for_each(|probe| probe.reason = brief(&probe.reason));
    Ok(probes)
}
