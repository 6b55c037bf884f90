//! The record of a run: what callers see of it, and all that is needed to resume it.

use std::collections::VecDeque;

use packhost_plugin_api::text::abridge;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::definition::Source;
use super::expression::MAX_DEPTH;
use super::load::Loaded;
use crate::clock::now;
use crate::error::{Code, Error, MAX_MESSAGE_CHARS, Result};
use crate::json::{into_text, weigh};
use crate::task::Message;

/// Raise it with any change that older code would misread, and migrate in `Shelf::read`.
pub const FORMAT_VERSION: u64 = 1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Waiting,
    Completed,
    Failed,
    /// Its process went away, or its call was cancelled.
    Interrupted,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub format_version: u64,
    pub run_id: String,
    pub flow_id: String,
    pub flow_path: String,
    pub flow_sha256: String,
    pub status: Status,
    pub created_at: String,
    pub updated_at: String,
    pub inputs: Value,
    pub outputs: Option<Value>,
    pub error: Option<Failure>,
    pub waiting: Option<Waiting>,
    pub warnings: Vec<String>,
    /// In the order in which they began.
    pub steps: Vec<Step>,
    /// The flow and its units, as they were when the run began.
    pub sources: Vec<Source>,
    /// The scripted replies that are left, if the run has a script.
    pub script: Option<VecDeque<String>>,
    /// The caller's replies so far to the task that is under way.
    pub replies: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub code: String,
    pub message: String,
}

impl Failure {
    pub fn new(code: &str, message: impl AsRef<str>) -> Self {
        Self { code: code.to_owned(), message: abridge(message.as_ref(), MAX_MESSAGE_CHARS) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(&into_text(json!(error.code)), error.message)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Waiting {
    pub step: usize,
    pub kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Message>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Value>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    /// It goes up each time the caller is asked again, so that no reply can be taken twice.
    pub step: usize,
    pub state: String,
    #[serde(rename = "ref")]
    pub function: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<String>,
    pub status: Status,
    pub attempts: usize,
    pub elapsed_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub input: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub output: Value,
}

/// The caller's answer to a waiting step: a reply, or why there is none.
pub struct Response {
    pub step: usize,
    pub reply: Result<Value, String>,
}

impl Record {
    pub fn new(loaded: Loaded, script: Option<Vec<String>>) -> Result<Self> {
        let mut id = [0; 16];
        getrandom::fill(&mut id).map_err(|cause| {
            Error::new(Code::IoError, format!("No run id could be drawn: {cause}. Try again."))
        })?;
        let created_at = now();
        Ok(Self {
            format_version: FORMAT_VERSION,
            run_id: format!("run_{}", hex::encode(id)),
            flow_id: loaded.flow_id,
            flow_path: loaded.sources[0].path.clone(),
            flow_sha256: loaded.sha256,
            status: Status::Running,
            updated_at: created_at.clone(),
            created_at,
            inputs: loaded.inputs.into(),
            outputs: None,
            error: None,
            waiting: None,
            warnings: Vec::new(),
            steps: Vec::new(),
            sources: loaded.sources,
            script: script.map(VecDeque::from),
            replies: Vec::new(),
        })
    }

    pub fn is_run_id(text: &str) -> bool {
        let is_hex =
            |digits: &str| digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        text.strip_prefix("run_").is_some_and(|digits| digits.len() == 32 && is_hex(digits))
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < 50 && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Takes the caller's answer to the step that waits. Any other answer changes nothing.
    pub(super) fn accept(&mut self, response: Response) -> Result<()> {
        let awaited = self.waiting.as_ref().filter(|waiting| waiting.step == response.step);
        let (Some(waiting), Some(step)) = (awaited, self.steps.last_mut()) else {
            return Err(self.not_waiting(response.step));
        };
        match response.reply {
            Ok(reply) if waiting.hook.is_none() => self.replies.push(into_text(reply)),
            Ok(reply) => {
                // Small models send an object as its text.
                let parsed =
                    reply.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
                let output =
                    parsed.filter(|value| value.is_object() || value.is_array()).unwrap_or(reply);
                if weigh(&output).depth > MAX_DEPTH {
                    return Err(Error::invalid_arguments(format!(
                        "reply is nested more than {MAX_DEPTH} deep. Send a flatter one."
                    )));
                }
                (step.status, step.output) = (Status::Completed, output);
            }
            Err(why) => {
                let code = if waiting.hook.is_some() { "hook_failed" } else { "no_reply" };
                (step.status, step.error) = (Status::Failed, Some(Failure::new(code, why)));
                self.replies.clear();
            }
        }
        if step.status == Status::Waiting {
            step.status = Status::Running;
        }
        self.waiting = None;
        Ok(())
    }

    pub(super) fn not_waiting(&self, step: usize) -> Error {
        let instead = match &self.waiting {
            Some(waiting) => format!("it waits at step {}", waiting.step),
            None => format!("it is {}", into_text(json!(self.status))),
        };
        let message = format!(
            "{} does not wait at step {step}: {instead}. lcdl_flow_status shows where it stands.",
            self.run_id
        );
        Error::new(Code::RunNotWaiting, message)
    }

    pub fn brief(&self) -> Value {
        json!({
            "run_id": self.run_id,
            "flow_id": self.flow_id,
            "status": self.status,
            "created_at": self.created_at,
            "updated_at": self.updated_at,
        })
    }

    /// Returns what a caller sees; `detail` adds each step's input and output.
    pub fn view(&self, detail: bool) -> Value {
        let mut view = self.brief();
        let optional = [
            ("outputs", json!(self.outputs)),
            ("error", json!(self.error)),
            ("waiting", json!(self.waiting)),
        ];
        for (key, value) in optional
            .into_iter()
            .chain([("next", json!(self.next()))])
            .filter(|(_, value)| !value.is_null())
        {
            view[key] = value;
        }
        let is_event =
            |step: &&Step| step.hook.as_deref() == Some(super::definition::PROGRESS_HOOK);
        let events: Vec<_> = self
            .steps
            .iter()
            .filter(is_event)
            .map(|step| json!({"step": step.step, "input": step.input}))
            .collect();
        if !events.is_empty() {
            view["events"] = events.into();
        }
        view["flow_path"] = json!(self.flow_path);
        view["flow_sha256"] = json!(self.flow_sha256);
        view["inputs"] = self.inputs.clone();
        view["warnings"] = json!(self.warnings);
        view["steps"] = self
            .steps
            .iter()
            .map(|step| if detail { json!(step) } else { json!(step.outline()) })
            .collect();
        view
    }

    fn next(&self) -> Option<&'static str> {
        match (self.status, self.waiting.as_ref().and_then(|waiting| waiting.hook.as_ref())) {
            (Status::Waiting, None) => Some(
                "Answer waiting.messages yourself, then call lcdl_run_flow with run_id, \
                 waiting.step as step, and reply.",
            ),
            (Status::Waiting, Some(_)) => Some(
                "Do what waiting.hook asks, then call lcdl_run_flow with run_id, waiting.step as \
                 step, and reply or fail.",
            ),
            (Status::Running, _) => {
                Some("Call lcdl_run_flow with only run_id to wait for it. Do not start it again.")
            }
            (Status::Interrupted, _) => Some("Call lcdl_run_flow with only run_id to resume it."),
            (Status::Completed | Status::Failed, _) => None,
        }
    }

    /// Returns about how much memory it holds.
    pub(super) fn bytes(&self) -> usize {
        let values = self
            .steps
            .iter()
            .flat_map(|step| [&step.input, &step.output])
            .chain([&self.inputs])
            .chain(&self.outputs);
        let texts = self
            .sources
            .iter()
            .map(|source| &source.text)
            .chain(self.script.iter().flatten())
            .chain(&self.replies);
        values.map(|value| 100 + weigh(value).bytes).chain(texts.map(String::len)).sum()
    }
}

impl Step {
    fn outline(&self) -> Self {
        Self {
            state: self.state.clone(),
            function: self.function.clone(),
            task_id: self.task_id.clone(),
            hook: self.hook.clone(),
            error: self.error.clone(),
            input: Value::Null,
            output: Value::Null,
            ..*self
        }
    }
}
