//! The task loop: ask a model, verify its reply, repair or ask again.

use packhost_plugin_api::text::listed;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::Contract;
use crate::repair::{self, Kind, Reduction};
use crate::verification::{Status, Verification, Violation, rule, verifier};
use crate::verify::{verify, without_thoughts};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: String,
}

impl Message {
    fn new(role: &str, content: String) -> Self {
        Self { role: role.to_owned(), content }
    }
}

/// What came of asking a model.
pub enum Answer {
    Text(String),
    /// The model ran out of room. Even if the text parses, it may not be all of the answer.
    CutOff(String),
    /// No answer came, but another try may bring one.
    Lost(String),
    /// The endpoint stayed busy through all the waiting that is worth it.
    Unavailable(String),
    /// No answer will come.
    Refused(String),
    /// The answer comes later: run the loop again then, with the replies so far.
    Later,
}

#[derive(Debug, Serialize)]
pub struct Attempt {
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_suffix: Option<String>,
    /// The reply failed, and `json_patch` alone mended it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub patched: bool,
}

pub enum Ending {
    Passed {
        output: Value,
        verification: Box<Verification>,
    },
    Failed {
        kind: Kind,
        message: String,
    },
    /// The model gave no answer at all.
    Unanswered(String),
    Waiting(Vec<Message>),
}

pub struct Outcome {
    pub trace: Vec<Attempt>,
    pub ending: Ending,
}

pub fn run(
    contract: &Contract,
    input: &Value,
    max_attempts: usize,
    ask: &mut dyn FnMut(&[Message]) -> Answer,
) -> Outcome {
    let mut trace = Vec::new();
    let checked = verify(contract, input, &Value::Null).result;
    if checked.status == Status::Fail {
        return Outcome { trace, ending: failed(Kind::InputInvalid, &checked) };
    }
    let mut messages =
        vec![Message::new("system", briefing(contract)), Message::new("user", input.to_string())];
    let mut signatures = Vec::new();
    let ending = loop {
        let (reply, result, output) = match ask(&messages) {
            Answer::Later => break Ending::Waiting(messages),
            Answer::Refused(why) => break Ending::Unanswered(why),
            Answer::Unavailable(message) => {
                break Ending::Failed { kind: Kind::TransportError, message };
            }
            Answer::Lost(why) => (None, Verification::failure("task.model", why), None),
            Answer::CutOff(text) => (Some(text), cut_off(), None),
            Answer::Text(text) => {
                let raw = Value::from(text.as_str());
                let verified = verify(contract, input, &raw);
                (Some(text), verified.result, verified.output.map(|output| output.into_owned()))
            }
        };
        let mut attempt =
            Attempt { status: result.status, kind: None, prompt_suffix: None, patched: false };
        if result.status != Status::Fail {
            trace.push(attempt);
            break Ending::Passed {
                output: output.unwrap_or_default(),
                verification: result.into(),
            };
        }
        let reduction = repair::reduce(&result, &signatures, max_attempts);
        attempt.kind = Some(reduction.failure.kind);
        if let Some(ending) = output.and_then(|output| patched(contract, input, output, &reduction))
        {
            trace.push(Attempt { patched: true, ..attempt });
            break ending;
        }
        let Reduction { failure, repair, should_retry } = reduction;
        trace.push(Attempt { prompt_suffix: Some(repair.prompt_suffix.clone()), ..attempt });
        if !should_retry {
            break failed(failure.kind, &result);
        }
        signatures.push(failure.signature);
        if let Some(reply) = reply {
            // Thoughts would only fill the model's context, and endpoints refuse an empty message.
            let answer = without_thoughts(&reply).map(str::trim).filter(|said| !said.is_empty());
            messages.extend([
                Message::new("assistant", answer.unwrap_or("(no answer)").to_owned()),
                Message::new("user", repair.prompt_suffix),
            ]);
        }
    };
    Outcome { trace, ending }
}

fn briefing(contract: &Contract) -> String {
    let mut briefing = format!(
        "{}\n\nThe user message is the input, as JSON. Reply with one JSON object and nothing \
         else. It must fit this JSON Schema:\n{}",
        contract.instructions.trim_end(),
        contract.output.document()
    );
    if let Some(example) = contract.example() {
        briefing += &format!(
            "\n\nExample input:\n{}\nExample reply:\n{}",
            example["input"], example["output"]
        );
    }
    briefing
}

fn patched(
    contract: &Contract,
    input: &Value,
    mut output: Value,
    reduction: &Reduction,
) -> Option<Ending> {
    let operations =
        Some(&reduction.repair.json_patch).filter(|operations| !operations.is_empty())?;
    operations.iter().try_for_each(|operation| operation.apply(&mut output))?;
    let result = verify(contract, input, &output).result;
    (result.status != Status::Fail).then(|| Ending::Passed { output, verification: result.into() })
}

fn cut_off() -> Verification {
    let mut result = Verification::failure(
        verifier::JSON_OBJECT,
        "/output: the model ran out of room".to_owned(),
    );
    result.evidence.violations.push(Violation::new("/output", rule::TRUNCATED, ""));
    result
}

fn failed(kind: Kind, result: &Verification) -> Ending {
    Ending::Failed { kind, message: listed(&result.errors, 5) }
}

/// Answers with the next reply of a script.
pub fn scripted(reply: Option<String>) -> Answer {
    let ran_out = || {
        Answer::Refused("The replies ran out. Give one for each attempt of each task.".to_owned())
    };
    reply.map_or_else(ran_out, Answer::Text)
}
