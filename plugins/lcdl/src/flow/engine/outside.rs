//! The steps whose results come from outside the flow: tasks and hooks.

use packhost_plugin_api::text::clip;
use serde_json::Value;

use super::{Engine, Flowed, Halt, failed};
use crate::flow::definition::PROGRESS_HOOK;
use crate::flow::expression::MAX_DEPTH;
use crate::flow::record::Waiting;
use crate::json::{quote, weigh};
use crate::task::{self, Answer, Ending, Message};
use crate::words::counted;

impl Engine<'_> {
    pub(super) fn hook(&self, n: usize, hook: &str, input: Value) -> Flowed {
        let step = self.edit(n, |step| {
            step.hook = Some(hook.to_owned());
            step.step
        });
        if hook == PROGRESS_HOOK {
            self.world.progress(self.begun, input["message"].as_str().unwrap_or(&quote(&input)));
            return Ok(input);
        }
        match self.world.call_tool(hook, &input) {
            _ if self.run.is_stopped() => Err(Halt::Stopped),
            Some(result) => storable(result.map_err(Halt::Failed)?),
            None => {
                let (kind, hook) = ("hook".to_owned(), Some(hook.to_owned()));
                Err(Halt::Waiting(Box::new(Waiting {
                    step,
                    kind,
                    hook,
                    input: Some(input),
                    messages: None,
                    output_schema: None,
                })))
            }
        }
    }

    pub(super) fn task(
        &mut self,
        n: usize,
        task_id: &str,
        version: Option<String>,
        input: &Value,
    ) -> Flowed {
        self.edit(n, |step| step.task_id = Some(clip(task_id, 200)));
        let contract = self
            .world
            .catalog()
            .get(task_id, version.as_deref())
            .map_err(|error| Halt::Failed(error.into()))?;
        self.world.progress(self.begun, task_id);
        let completed = contract.is_of_patch().then(|| self.world.patch_input(input));
        let completed = completed.transpose().map_err(Halt::Failed)?;
        let input = completed.as_ref().unwrap_or(input);
        let mut given = self.run.record.lock().replies.clone().into_iter();
        let mut ask =
            |messages: &[Message]| given.next().map_or_else(|| self.ask(messages), Answer::Text);
        let outcome = task::run(&contract, input, contract.max_attempts(), &mut ask);

        let mut record = self.run.record.lock();
        let attempts = outcome.trace.len();
        record.steps[n].attempts = attempts;
        let result = match outcome.ending {
            Ending::Waiting(_) if self.run.is_stopped() => return Err(Halt::Stopped),
            Ending::Waiting(messages) => {
                record.steps[n].step += usize::from(!record.replies.is_empty());
                let (step, output_schema) =
                    (record.steps[n].step, Some(contract.output.document().clone()));
                let kind = "model".to_owned();
                return Err(Halt::Waiting(Box::new(Waiting {
                    step,
                    kind,
                    messages: Some(messages),
                    output_schema,
                    hook: None,
                    input: None,
                })));
            }
            Ending::Passed { output, verification } => {
                verification
                    .warnings
                    .iter()
                    .for_each(|warning| record.warn(format!("{task_id}: {warning}")));
                storable(output)
            }
            Ending::Failed { kind, message } => Err(failed(
                &kind.name(),
                format!("{task_id} failed after {}: {message}", counted(attempts, "attempt")),
            )),
            Ending::Unanswered(why) => Err(failed("no_reply", format!("{task_id}: {why}"))),
        };
        record.replies.clear();
        result
    }

    /// Asks the first model that exists: the script, the endpoint or the caller.
    fn ask(&mut self, messages: &[Message]) -> Answer {
        if let Some(script) = &mut self.run.record.lock().script {
            return task::scripted(script.pop_front());
        }
        let Some(chat) = self.world.chat() else { return Answer::Later };
        (self.checkpoint)(true);
        chat.ask(messages, &|| self.run.is_stopped())
    }
}

fn storable(output: Value) -> Flowed {
    if weigh(&output).depth > MAX_DEPTH {
        return Err(failed(
            "limit_exceeded",
            format!("A step's output is nested more than {MAX_DEPTH} deep."),
        ));
    }
    Ok(output)
}
