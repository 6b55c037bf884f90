//! Calls that check the envelope on their way.

use std::{fs, path::Path};

use packhost_plugin_api::Harness;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

pub fn lcdl() -> Harness {
    Harness::start(lcdl::pack())
}

pub trait Calls {
    /// The `data` of a call that must succeed.
    fn data(&self, tool: &str, arguments: Value) -> Value;
    /// The `error` of a call that must fail with `code`.
    fn refusal(&self, tool: &str, arguments: Value, code: &str) -> Value;

    #[track_caller]
    fn verify(&self, task_id: &str, input: &Value, output: Value) -> Value {
        self.data("lcdl_verify", json!({"task_id": task_id, "input": input, "output": output}))
    }

    #[track_caller]
    fn reduce(&self, result: Value) -> Value {
        self.data("lcdl_reduce_failure", json!({"verification_result": result}))
    }
}

impl Calls for Harness {
    #[track_caller]
    fn data(&self, tool: &str, arguments: Value) -> Value {
        let mut envelope = self.ok(tool, arguments);
        assert_eq!((&envelope["ok"], envelope.get("error")), (&json!(true), None));
        envelope["data"].take()
    }

    #[track_caller]
    fn refusal(&self, tool: &str, arguments: Value, code: &str) -> Value {
        let mut envelope: Value = serde_json::from_str(&self.error(tool, arguments)).unwrap();
        assert_eq!((&envelope["ok"], envelope.get("data")), (&json!(false), None));
        assert_eq!(envelope["error"]["code"], code, "{envelope}");
        envelope["error"].take()
    }
}

/// A result as it would be in any session.
pub fn without_id(data: &Value) -> Value {
    let mut data = data.clone();
    data.as_object_mut().unwrap().shift_remove("id").expect("an id");
    data
}

/// One field of each object in a list.
pub fn column(list: &Value, key: &str) -> Value {
    list.as_array().expect("a list").iter().map(|item| item[key].clone()).collect()
}

#[track_caller]
pub fn assert_has(text: &Value, part: &str) {
    let text = text.as_str().map_or_else(|| text.to_string(), str::to_owned);
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}

pub fn write(folder: &Path, path: &str, text: impl ToString) {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.to_string()).unwrap();
}

/// As a Windows editor may save a document.
pub fn with_bom_and_crlf(document: &Value) -> String {
    format!("\u{feff}{}", format!("{document:#}").replace('\n', "\r\n"))
}

pub fn seeded() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn gate_input() -> Value {
    json!({"facts": "2 is even.", "question": "Is 2 even?"})
}

pub fn gate_output(yes: bool) -> Value {
    json!({"yes": yes, "confidence": 0.9, "reason": "It is stated."})
}

pub fn patch_input() -> Value {
    json!({
        "unit": {
            "patch_id": "p1",
            "allowed_files": ["src/", "new.txt", "pages/[id].tsx"],
            "new_files": ["new.txt"],
            "forbidden_files": [".env", "src/gen/**"],
            "max_files_changed": 2,
            "max_lines_changed": 6,
        },
        "files": {"src/a.rs": "one\ntwo\naaa\n", "src/b.rs": "one\r\ntwo\r\n", "pages/[id].tsx": "x"},
    })
}

pub fn patch(edits: &[[&str; 3]]) -> Value {
    let edit = |[path, search, replace]: &[&str; 3]| json!({"path": path, "search": search, "replace": replace});
    json!({"edits": Vec::from_iter(edits.iter().map(edit)), "summary": "An edit."})
}
