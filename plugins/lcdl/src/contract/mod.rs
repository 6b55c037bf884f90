//! Contracts: what a task takes, what a model must answer, and how the answer is checked.

mod bundled;
mod catalog;
mod meter;
mod rules;
mod schema;
mod spec;

use serde_json::Value;

pub use catalog::Catalog;
pub use rules::{Rule, is_quote, not_quoted};
pub use schema::Schema;

pub const DEFAULT_VERSION: &str = "v1";
pub const DEFAULT_ATTEMPTS: usize = 3;
pub const MAX_ATTEMPTS: usize = 20;

pub struct Contract {
    pub task_id: String,
    pub version: String,
    /// `contract.json`, with each absent field filled in.
    pub spec: Value,
    /// `contract.md`.
    pub instructions: String,
    /// `bundled`, or the user's folder.
    pub source: String,
    pub input: Schema,
    pub output: Schema,
    pub rules: Vec<Rule>,
}

impl Contract {
    /// A user's own `code_patch` counts too, so that rewording its instructions keeps the guard.
    pub fn is_of_patch(&self) -> bool {
        self.lists(crate::verification::verifier::PATCH_SCOPE) || self.task_id == "code_patch"
    }

    pub fn max_attempts(&self) -> usize {
        let stated = crate::json::whole(&self.spec["execution_policy"]["max_attempts"]);
        stated.map_or(DEFAULT_ATTEMPTS, |attempts| attempts as usize)
    }

    pub fn min_confidence(&self) -> Option<f64> {
        self.spec["inference_policy"]["min_confidence"].as_f64()
    }

    /// Tells whether any list in the verification policy names `verifier`. The policy is an open
    /// object, so the list's own name is left to the author.
    pub fn lists(&self, verifier: &str) -> bool {
        let mut lists = self.spec["verification_policy"].as_object().into_iter().flatten();
        lists.any(|(_, list)| crate::json::strings(list).any(|name| name == verifier))
    }

    pub fn example(&self) -> Option<&Value> {
        self.spec["extensions"]["examples"].get(0)
    }
}
