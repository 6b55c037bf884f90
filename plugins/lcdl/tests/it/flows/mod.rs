mod endpoint;
mod expressions;
mod loading;
mod records;
mod running;

use packhost_plugin_api::{Harness, HarnessBuilder};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::*;

const RUN: &str = "lcdl_run_flow";
const STATUS: &str = "lcdl_flow_status";

/// A folder with `flows/`, which is allowed, and room for `runs/`.
struct Site(TempDir);

impl Site {
    /// One whose `main.lmeta` takes these actions.
    fn of(actions: Value) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        site.write("main.lmeta", flow(actions));
        site
    }

    fn path(&self, path: &str) -> String {
        self.0.path().join(path).to_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, text: impl ToString) {
        write(&self.0.path().join("flows"), name, text);
    }

    fn pack(&self) -> HarnessBuilder {
        Harness::with(lcdl::pack())
            .project(self.0.path())
            .env("FORGE_LCDL_MCP_FLOW_ALLOWLIST", self.path("flows"))
    }

    fn pack_with_run_dir(&self) -> HarnessBuilder {
        self.pack().env("FORGE_LCDL_MCP_RUN_DIR", self.path("runs"))
    }

    fn run(&self, replies: Value) -> Value {
        self.pack().start().data(RUN, json!({"flow_path": "main.lmeta", "replies": replies}))
    }
}

fn main() -> Value {
    json!({"flow_path": "main.lmeta"})
}

/// The arguments that answer a waiting run.
fn answer(run: &Value, reply: Value) -> Value {
    json!({"run_id": run["run_id"], "step": run["waiting"]["step"], "reply": reply})
}

fn flow(actions: Value) -> Value {
    let state = json!({"name": "Only", "type": "operation", "actions": actions, "end": true});
    json!({"id": "test", "specVersion": "0.8", "automationFlowVersion": 4, "start": "Only", "states": [state]})
}

fn action(function: &str, arguments: Value) -> Value {
    json!({"functionRef": {"refName": function, "arguments": arguments}})
}

fn gate() -> Value {
    action("forgeLcdlRun", json!({"task_id": "llm_boolean_gate", "input": gate_input()}))
}

/// An action that makes `value` the last output.
fn give(value: Value) -> Value {
    hook("progress_report", value)
}

fn hook(name: &str, input: Value) -> Value {
    action("forgeConsumerHook", json!({"hook": name, "input": input, "set_last_output": true}))
}
