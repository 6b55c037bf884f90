//! Turns the two files of a contract into a [`Contract`], noting all that is wrong with them.

use packhost_plugin_api::text::{clip, is_slip};
use serde_json::{Value, json};

use super::{Contract, MAX_ATTEMPTS, Rule, Schema};
use crate::document::Problems;
use crate::json::{child, items, quote, select, type_name, whole};
use crate::verification::verifier;

const SCHEMAS: [&str; 2] = ["input_schema", "output_schema"];
const LISTS: [&str; 2] = ["success_criteria", "failure_modes"];
const POLICIES: [&str; 9] = [
    "retry_policy",
    "verification_policy",
    "fallback_policy",
    "capabilities",
    "execution_policy",
    "inference_policy",
    "rag_policy",
    "prompt_cache_policy",
    "extensions",
];

#[derive(Clone, PartialEq)]
pub struct Files {
    pub markdown: String,
    pub json: Option<String>,
}

impl Files {
    /// Returns the JSON's title, else the Markdown's first heading, else its first line.
    pub fn title(&self) -> String {
        #[derive(serde::Deserialize)]
        struct Titled {
            title: String,
        }
        let stated =
            self.json.as_deref().and_then(|json| serde_json::from_str::<Titled>(json).ok());
        stated.map_or_else(|| heading(&self.markdown), |stated| stated.title)
    }

    pub fn parse(
        &self,
        task_id: &str,
        version: &str,
        source: &str,
        problems: &mut Problems,
    ) -> Contract {
        let mut spec = json!({
            "contract_spec_format": 2,
            "task_id": task_id,
            "version": version,
            "title": heading(&self.markdown),
            "contract_markdown_path": format!("{task_id}/{version}/contract.md"),
        });
        SCHEMAS.iter().for_each(|&field| spec[field] = json!({}));
        LISTS.iter().for_each(|&field| spec[field] = json!([]));
        POLICIES.iter().for_each(|&field| spec[field] = json!({}));
        if let Some(given) = self.json.as_ref().and_then(|json| problems.parse_object(json)) {
            overlay(&mut spec, &given, problems);
        }
        check_verifiers(&spec["verification_policy"], problems);
        check_values(&spec, task_id, version, problems);

        let rules = items(&spec["verification_policy"]["rules"]).iter().enumerate();
        let rules = rules
            .filter_map(|(n, rule)| {
                Rule::parse(rule, &spec, &format!("/verification_policy/rules/{n}"), problems)
            })
            .collect();
        Contract {
            task_id: task_id.to_owned(),
            version: version.to_owned(),
            instructions: self.markdown.clone(),
            source: source.to_owned(),
            input: Schema::new(spec["input_schema"].clone()),
            output: Schema::new(spec["output_schema"].clone()),
            rules,
            spec,
        }
    }
}

/// Compiles both schemas, which a bundled contract can put off until it verifies something.
pub fn check_schemas(contract: &Contract, problems: &mut Problems) {
    for (field, schema) in SCHEMAS.iter().zip([&contract.input, &contract.output]) {
        for (pointer, message) in schema.faults() {
            problems.add(format!("/{field}{pointer}"), message);
        }
    }
}

fn heading(markdown: &str) -> String {
    let mut lines = markdown.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| line.starts_with('#')).or_else(|| lines.next());
    clip(line.unwrap_or_default().trim_start_matches('#').trim(), 120)
}

/// Lays the given fields over the defaults, whose types they must have. Unknown ones are kept.
fn overlay(spec: &mut Value, given: &Value, problems: &mut Problems) {
    problems.check_spelling(given, "", &["input_schema", "output_schema", "verification_policy"]);
    for (field, value) in given.as_object().into_iter().flatten() {
        let is_schema = value.is_boolean() && SCHEMAS.contains(&&**field);
        match spec.get(field).map(type_name) {
            Some(_) if value.is_null() => {}
            Some(wanted) if wanted != type_name(value) && !is_schema => {
                problems.add(child("", field), format!("expected {wanted}, got {}", quote(value)));
            }
            _ => spec[field] = value.clone(),
        }
    }
}

/// The policy may name verifiers of other tools, so only a slip for one of ours is refused.
fn check_verifiers(policy: &Value, problems: &mut Problems) {
    const AT: &str = "/verification_policy";
    problems.check_spelling(policy, AT, &["rules"]);
    for (pointer, name) in select(policy, AT, "/*/*") {
        let is_meant =
            |ours: &&str| name != ours && name.as_str().is_some_and(|name| is_slip(name, ours));
        if let Some(meant) = [verifier::CITATIONS, verifier::PATCH_SCOPE].into_iter().find(is_meant)
        {
            problems.add(pointer, format!("is not a verifier (did you mean {meant}?)"));
        }
    }
}

fn check_values(spec: &Value, task_id: &str, version: &str, problems: &mut Problems) {
    let mut require = |pointer: &str, wanted: &str, holds: &dyn Fn(&Value) -> bool| {
        if let Some(value) = spec.pointer(pointer).filter(|value| !value.is_null() && !holds(value))
        {
            problems.add(pointer, format!("expected {wanted}, got {}", quote(value)));
        }
    };
    require("/contract_spec_format", "1 or 2", &|format| matches!(whole(format), Some(1 | 2)));
    require("/task_id", &format!("{task_id}, like its directory"), &|id| id == task_id);
    require("/version", &format!("{version}, like its directory"), &|stated| stated == version);
    for field in LISTS {
        require(&format!("/{field}"), "a list of strings", &|list| {
            items(list).iter().all(Value::is_string)
        });
    }
    require("/verification_policy/rules", "a list of rules", &Value::is_array);
    require(
        "/execution_policy/max_attempts",
        &format!("an integer from 1 to {MAX_ATTEMPTS}"),
        &|attempts| {
            whole(attempts).is_some_and(|attempts| (1..=MAX_ATTEMPTS as u64).contains(&attempts))
        },
    );
    require("/inference_policy/min_confidence", "a number from 0 to 1", &|least| {
        least.as_f64().is_some_and(|least| (0.0..=1.0).contains(&least))
    });
    require("/extensions/examples", "a list of {input, output}", &|examples| {
        let is_whole =
            |example: &Value| example["input"].is_object() && example["output"].is_object();
        examples.as_array().is_some_and(|examples| examples.iter().all(is_whole))
    });
}
