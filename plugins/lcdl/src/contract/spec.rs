//! Turns the two files of a contract into a [`Contract`], noting all that is wrong with them.

use serde_json::{Map, Value, json};

use super::{Contract, MAX_ATTEMPTS};
use crate::document::Problems;
use crate::json::{items, quote, type_name, whole};
use crate::verify::{Rule, Schema};
use crate::words::hint;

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
        if let Some(Value::Object(given)) =
            self.json.as_ref().and_then(|json| problems.parse_object(json))
        {
            overlay(&mut spec, given, problems);
        }
        check_values(&spec, task_id, version, problems);

        let rules = items(&spec["verification_policy"]["rules"]).iter().enumerate();
        let rules = rules
            .filter_map(|(n, rule)| {
                Rule::parse(rule, &format!("/verification_policy/rules/{n}"), problems)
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
    crate::json::clip(line.unwrap_or_default().trim_start_matches('#').trim(), 120)
}

/// Lays the given fields over the defaults, whose types they must have. Unknown ones are kept.
fn overlay(spec: &mut Value, given: Map<String, Value>, problems: &mut Problems) {
    // A misspelt name for one of these would switch checks off without a word.
    let vital = ["input_schema", "output_schema", "verification_policy"];
    let absent: Vec<_> = vital.into_iter().filter(|field| !given.contains_key(*field)).collect();
    for (field, value) in given {
        let pointer = crate::json::child("", &field);
        let is_like = |vital: &&str| strsim::damerau_levenshtein(&field.to_lowercase(), vital) <= 1;
        match spec.get(&field).map(type_name) {
            Some(_) if value.is_null() => {}
            Some(_) if value.is_boolean() && SCHEMAS.contains(&&*field) => spec[field] = value,
            Some(wanted) if wanted != type_name(&value) => {
                problems.add(pointer, format!("expected {wanted}, got {}", quote(&value)));
            }
            None if field.len() < 40 && absent.iter().any(is_like) => {
                problems.add(
                    pointer,
                    format!("is not a field{}", hint(&field, absent.iter().copied())),
                );
            }
            _ => spec[field] = value,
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
    require("/task_id", &format!("{task_id}, like its folder"), &|id| id == task_id);
    require("/version", &format!("{version}, like its folder"), &|stated| stated == version);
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
