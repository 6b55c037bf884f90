//! The plain text that a model or a person reads in place of a result's JSON.

use packhost_plugin_api::text::{clip, listed};
use serde::Deserialize;
use serde_json::Value;

use crate::command;
use crate::json::{items, strings};
use crate::unit::without_secret_names;
use crate::words::counted;

/// Lines that are being put together. Whatever is empty is left out.
#[derive(Default)]
struct Text(Vec<String>);

impl Text {
    fn line(&mut self, line: impl Into<String>) {
        self.0.extend(Some(line.into()).filter(|line| !line.is_empty()));
    }

    fn list<T: AsRef<str>>(&mut self, label: &str, entries: impl IntoIterator<Item = T>) {
        let entries = listed(entries, 50);
        if !entries.is_empty() {
            self.line(format!("{label}: {entries}"));
        }
    }

    fn each(&mut self, label: &str, entries: &Value) {
        strings(entries).for_each(|entry| self.line(format!("{label}: {entry}")));
    }

    fn end(self) -> String {
        self.0.join("\n")
    }
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn commands(value: &Value) -> Vec<String> {
    let commands = Vec::<Vec<String>>::deserialize(value).unwrap_or_default();
    commands.iter().map(|argv| command::line(argv)).collect()
}

pub fn plan(data: &Value) -> String {
    let mut text = Text::default();
    let units = items(&data["units"]);
    for unit in units {
        // A lone unit's goal is the task, which the caller has.
        let goal = word(&unit["goal"]).lines().next().filter(|_| units.len() > 1);
        let goal = goal.map(|goal| format!(": {}", clip(goal, 100))).unwrap_or_default();
        text.line(format!("\nUnit {} ({}){goal}", word(&unit["id"]), word(&unit["kind"])));
        text.list("After", strings(&unit["depends_on"]));
        let label = if unit["files_are_guessed"] == true { "Likely files" } else { "Only files" };
        text.list(label, strings(&unit["allowed_files"]));
        text.list("New", strings(&unit["new_files"]));
        text.list("Forbidden", without_secret_names(strings(&unit["forbidden_files"])));
        commands(&unit["verification_commands"])
            .iter()
            .for_each(|line| text.line(format!("Test: {line}")));
    }
    text.each("Warning", &data["warnings"]);
    text.line("\nFor each unit: edit, then call lcdl_verify with task_id code_patch and input {unit: its id}.");
    text.end()
}

pub fn verification(data: &Value) -> String {
    let mut text = Text::default();
    text.line(format!("{}: {}", word(&data["status"]), word(&data["summary"])));
    text.each("Error", &data["errors"]);
    text.each("Warning", &data["warnings"]);
    let patch = &data["evidence"]["patch"];
    if let Some(lines) = patch["lines_changed"].as_u64() {
        text.list(
            &format!("Changed {}", counted(lines as usize, "line")),
            strings(&patch["changed_files"]),
        );
    }
    if patch.is_object() && data["status"] != "fail" {
        let commands = commands(&patch["commands"]);
        let apply = if patch["is_of_working_tree"] == true { "" } else { "apply it, " };
        let tests = if commands.is_empty() { "the project's tests" } else { "each command below" };
        text.line(format!("Not proven yet: {apply}run {tests} with the output saved to a file, then call lcdl_final_report."));
        commands.iter().for_each(|line| text.line(format!("Test: {line}")));
    }
    text.end()
}

pub fn reduction(data: &Value) -> String {
    let (failure, repair) = (&data["failure"], &data["repair"]);
    let mut text = Text::default();
    text.line(format!("{} (signature {})", word(&failure["kind"]), word(&failure["signature"])));
    text.line(word(&repair["prompt_suffix"]));
    let places =
        items(&failure["locations"]).iter().skip(1).filter(|place| place["path"].is_string());
    text.list(
        "Also at",
        places.take(5).map(|place| format!("{}:{}", word(&place["path"]), place["line"])),
    );
    text.list("json_patch", repair.get("json_patch").map(Value::to_string));
    let next = word(&repair["minimal_next_step"]).replace("prompt_suffix", "the order above");
    text.line(format!("Next ({}): {next}", word(&repair["action"])));
    text.end()
}

pub fn report(data: &Value) -> String {
    let mut text = Text::default();
    text.line(format!("status: {}", word(&data["status"])));
    for unit in items(&data["units"]) {
        let reasons: Vec<_> = strings(&unit["reasons"]).collect();
        text.line(format!(
            "{} {}: {}",
            word(&unit["patch_id"]),
            word(&unit["status"]),
            reasons.join("; ")
        ));
    }
    text.list("Changed", strings(&data["changed_files"]));
    text.each("Next", &data["next_steps"]);
    text.line(word(&data["truncated"]));
    text.end()
}

pub fn contract(data: &Value) -> String {
    let mut text = Text::default();
    for listing in items(&data["contracts"]) {
        let [id, version, title] = ["task_id", "version", "title"].map(|key| word(&listing[key]));
        text.line(format!("{id} {version}: {title}"));
    }
    text.line(word(&data["instructions"]).trim_end());
    text.line(fields(&data["contract"]));
    text.line(word(&data["truncated"]));
    text.end()
}

/// Any other result: a field to a line, a record of a list to a line, and long texts as they are.
pub fn fields(data: &Value) -> String {
    let is_empty = |value: &Value| match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        value => value.is_null() || value == "",
    };
    let mut text = Text::default();
    let members = data.as_object().into_iter().flatten();
    for (key, value) in members.filter(|(key, value)| *key != "id" && !is_empty(value)) {
        match value {
            Value::String(said) if said.contains('\n') => {
                text.line(format!("{key}:\n{}", said.trim_end()))
            }
            Value::String(said) => text.line(format!("{key}: {said}")),
            Value::Array(records) if records[0].is_object() => {
                text.line(format!("{key}:"));
                records.iter().for_each(|record| text.line(format!("- {record}")));
            }
            value => text.line(format!("{key}: {value}")),
        }
    }
    text.end()
}
