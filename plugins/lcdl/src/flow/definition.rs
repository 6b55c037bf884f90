//! A flow as the engine runs it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::expression::Template;
use crate::json::{quote, type_name};

pub const MAX_ACTIONS: usize = 1000;
pub const MAX_UNIT_DEPTH: usize = 16;
pub const PROGRESS_HOOK: &str = "progress_report";

/// One file of a resolved flow, as a record stores it. The first is the flow itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// Where each unit that it names is among the sources.
    pub units: BTreeMap<String, usize>,
}

#[derive(Default)]
pub struct Flow {
    pub id: String,
    pub params: Vec<Param>,
    pub start: usize,
    pub states: Vec<State>,
    pub outputs: Option<Template>,
}

pub struct Param {
    pub name: String,
    pub kind: Option<&'static str>,
    pub required: bool,
    pub default: Option<Value>,
}

pub struct State {
    pub name: String,
    pub actions: Vec<Action>,
    /// A switch's conditions; the first that holds decides.
    pub cases: Vec<(Template, Next)>,
    pub next: Next,
}

/// The index of a state, or `None` for the end.
pub type Next = Option<usize>;

pub struct Action {
    pub kind: Kind,
    /// Its `as`.
    pub name: Option<String>,
}

pub enum Kind {
    Task { task_id: Template, version: Template, input: Template },
    Subflow { unit: String, input: Template },
    Hook { hook: String, input: Template, set_last_output: bool },
    Loop { condition: Template, max_iterations: Template, body: Vec<Action> },
    Branch { condition: Template, then: Vec<Action>, otherwise: Vec<Action> },
    TryCatch { attempt: Vec<Action>, catch: Vec<Action> },
}

pub const TASK: &str = "forgeLcdlRun";
pub const SUBFLOW: &str = "forgeSubflow";
pub const HOOK: &str = "forgeConsumerHook";
pub const LOOP: &str = "forgeLoopWhile";
pub const BRANCH: &str = "forgeBranch";
pub const TRY_CATCH: &str = "forgeTryCatch";

impl Kind {
    pub fn ref_name(&self) -> &'static str {
        match self {
            Self::Task { .. } => TASK,
            Self::Subflow { .. } => SUBFLOW,
            Self::Hook { .. } => HOOK,
            Self::Loop { .. } => LOOP,
            Self::Branch { .. } => BRANCH,
            Self::TryCatch { .. } => TRY_CATCH,
        }
    }
}

impl Param {
    pub fn is_needed(&self) -> bool {
        self.required && self.default.is_none()
    }

    /// Says what is wrong with a value for this parameter, if anything is.
    pub fn misfit(&self, value: &Value) -> Option<String> {
        let fits = match self.kind? {
            "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            kind => kind == type_name(value),
        };
        (!fits).then(|| format!("expected {}, got {}", self.kind.unwrap_or_default(), quote(value)))
    }
}

impl Flow {
    /// Fills in the defaults, and returns each wrong input's name with its fault. Undeclared
    /// inputs pass through.
    pub fn bind(&self, inputs: &mut Map<String, Value>) -> Vec<(&str, String)> {
        let mut faults = Vec::new();
        for param in &self.params {
            let fault =
                match (inputs.get(&param.name).filter(|value| !value.is_null()), &param.default) {
                    (Some(value), _) => param.misfit(value),
                    (None, Some(default)) => {
                        inputs.insert(param.name.clone(), default.clone());
                        None
                    }
                    (None, None) => param
                        .required
                        .then(|| format!("required {} is missing", param.kind.unwrap_or("input"))),
                };
            faults.extend(fault.map(|fault| (param.name.as_str(), fault)));
        }
        faults
    }
}
