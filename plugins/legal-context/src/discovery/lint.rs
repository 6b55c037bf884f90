//! Checks a discovery file against its rules. Verifying, generating and linting all use it.

use super::near_miss;
use super::rules::{FILE_MEMBERS, Finding, Rule};
use crate::json::Json;

#[derive(Debug, Default)]
pub struct Lint {
    /// Each makes the file invalid.
    pub faults: Vec<Finding>,
    /// Valid, but probably not what the seller meant.
    pub near_misses: Vec<Finding>,
    /// The levels whose signs are present, rising. Each can stand alone. None if it is invalid.
    pub levels: Vec<u8>,
}

pub fn lint_text(text: &str) -> Lint {
    match super::parse(text) {
        Ok(file) => lint(&file),
        Err(fault) => Lint { faults: vec![fault], ..Lint::default() },
    }
}

pub fn lint(file: &Json) -> Lint {
    let mut lint = Lint::default();
    lint.check(file, Rule::Object(FILE_MEMBERS), "");
    if matches!(file, Json::Object(_)) && file.get("terms").is_none() {
        lint.fault("/terms", "missing", "is required: add the https:// URL of the terms file");
    }
    if lint.faults.is_empty() {
        let has = |key| file.get(key).is_some();
        if !has("atrHash") {
            let message =
                "/atrHash is absent, so buyers halt unless each offer carries a hash.".into();
            lint.near_misses.push(Finding {
                pointer: "/atrHash".into(),
                code: "no-atr-hash",
                message,
            });
        }
        let signs = [
            true,
            has("atrHash"),
            file.get("acceptanceRequired").and_then(Json::as_bool) == Some(true),
            ["disputeResolution", "returns", "api"].into_iter().any(has),
        ];
        lint.levels = (1..).zip(signs).filter_map(|(level, sign)| sign.then_some(level)).collect();
    }
    lint
}

impl Lint {
    fn check(&mut self, value: &Json, rule: Rule, pointer: &str) {
        if !rule.admits(value) {
            let (wanted, found) = (rule.wants(), value.describe());
            return self.fault(pointer, "invalid", &format!("must be {wanted}, but is {found}"));
        }
        self.near_misses.extend(near_miss::in_value(value, rule, pointer));
        let Rule::Object(members) = rule else { return };
        for &(key, rule) in members {
            let pointer = format!("{pointer}/{key}");
            if value.repeats(key) {
                let why = "stands more than once, and parsers disagree on which counts: keep one";
                self.fault(&pointer, "duplicate", why);
            } else if let Some(member) = value.get(key) {
                self.check(member, rule, &pointer);
            }
        }
        self.near_misses.extend(near_miss::in_keys(value, members, pointer));
    }

    fn fault(&mut self, pointer: &str, code: &'static str, predicate: &str) {
        let subject = if pointer.is_empty() { "The file" } else { pointer };
        let message = format!("{subject} {predicate}.");
        self.faults.push(Finding { pointer: pointer.into(), code, message });
    }
}
