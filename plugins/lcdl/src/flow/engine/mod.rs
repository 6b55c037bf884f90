//! Runs a flow from its start, taking each finished step from the record.

mod outside;

use std::time::Instant;

use serde_json::{Value, json};

use super::definition::{Action, Flow, Kind, MAX_ACTIONS, Source};
use super::expression::{Scope, Template, is_true};
use super::record::{Failure, Status, Step, Waiting};
use super::run::Run;
use crate::clock::seconds_since;
use crate::contract::Catalog;
use crate::document::Problems;
use crate::json::{into_text, quote, weigh, whole};
use crate::remote::Chat;

/// Bounds the record, which holds each step's input and output.
const MAX_RECORDED_BYTES: usize = 64 << 20;

/// All that a run can reach.
pub trait World: Send {
    fn catalog(&self) -> &Catalog;
    fn chat(&self) -> Option<&Chat>;
    /// Runs a hook that is a tool. `None` leaves it to the caller.
    fn call_tool(&self, hook: &str, input: &Value) -> Option<Result<Value, Failure>>;
    /// Completes the input of a patch with its unit and its files, which the model must be shown.
    fn patch_input(&self, input: &Value) -> Result<Value, Failure>;
    fn progress(&self, steps: usize, message: &str);
}

/// Why a flow stopped short of its end.
pub enum Halt {
    Failed(Failure),
    /// A limit was reached, which no `catch` may hide.
    Aborted(Failure),
    Waiting(Box<Waiting>),
    Stopped,
}

type Flowed<T = Value> = Result<T, Halt>;

/// `checkpoint` saves the record; its argument says that a long wait follows.
pub fn execute(run: &Run, world: &dyn World, checkpoint: &mut dyn FnMut(bool)) -> Flowed {
    let (sources, inputs) = {
        let record = run.record.lock();
        (record.sources.clone(), record.inputs.clone())
    };
    let flows: Vec<_> = sources
        .iter()
        .map(|source| super::parse::parse(&source.text, &mut Problems::default()).0)
        .collect();
    let mut engine = Engine {
        run,
        world,
        checkpoint,
        sources: &sources,
        flows: &flows,
        begun: 0,
        spent: 0,
        recorded_bytes: 0,
    };
    engine.flow(0, inputs)
}

struct Engine<'a> {
    run: &'a Run,
    world: &'a dyn World,
    checkpoint: &'a mut dyn FnMut(bool),
    sources: &'a [Source],
    flows: &'a [Flow],
    /// How many steps have begun, which is the next one's place in the record.
    begun: usize,
    /// Steps, and turns of the flow that had none.
    spent: usize,
    recorded_bytes: usize,
}

/// One call of a flow or a unit.
struct Frame {
    file: usize,
    state: String,
    scope: Scope,
}

impl Frame {
    fn evaluate(&self, template: &Template) -> Flowed {
        self.scope
            .evaluate(template)
            .map_err(|fault| failed("bad_expression", format!("In state {}: {fault}", self.state)))
    }

    fn holds(&self, condition: &Template) -> Flowed<bool> {
        self.evaluate(condition).map(|value| is_true(&value))
    }
}

fn failed(code: &str, message: String) -> Halt {
    Halt::Failed(Failure::new(code, message))
}

impl Engine<'_> {
    fn flow(&mut self, file: usize, inputs: Value) -> Flowed {
        let flow = &self.flows[file];
        let mut frame = Frame { file, state: String::new(), scope: Scope::new(inputs) };
        let mut next = Some(flow.start);
        while let Some(state) = next.map(|next| &flow.states[next]) {
            frame.state.clone_from(&state.name);
            self.turn(&state.actions, &mut frame)?;
            next = state.next;
            for (condition, target) in &state.cases {
                if frame.holds(condition)? {
                    next = *target;
                    break;
                }
            }
        }
        match &flow.outputs {
            Some(outputs) => frame.evaluate(outputs),
            None => Ok(frame.scope.last_output),
        }
    }

    /// Runs what may be run again and again. Even an empty turn is counted, so no flow spins.
    fn turn(&mut self, actions: &[Action], frame: &mut Frame) -> Flowed<Option<Value>> {
        if actions.is_empty() {
            self.spend()?;
        }
        self.actions(actions, frame)
    }

    fn spend(&mut self) -> Flowed<()> {
        self.spent += 1;
        let limit = if self.spent > MAX_ACTIONS {
            format!("{MAX_ACTIONS} actions. Look for a loop or a transition that never ends")
        } else if self.recorded_bytes > MAX_RECORDED_BYTES {
            "64 MiB of inputs and outputs. Pass smaller values between its steps".to_owned()
        } else {
            return if self.run.is_stopped() { Err(Halt::Stopped) } else { Ok(()) };
        };
        Err(Halt::Aborted(Failure::new(
            "limit_exceeded",
            format!("The run passed its limit of {limit}."),
        )))
    }

    /// Returns the last result, if any action gave one.
    fn actions(&mut self, actions: &[Action], frame: &mut Frame) -> Flowed<Option<Value>> {
        let mut last = None;
        for action in actions {
            let Some(result) = self.step(&action.kind, frame)? else { continue };
            if matches!(
                action.kind,
                Kind::Task { .. } | Kind::Subflow { .. } | Kind::Hook { set_last_output: true, .. }
            ) {
                frame.scope.last_output = result.clone();
            }
            for name in [&frame.state].into_iter().chain(&action.name) {
                frame.scope.outputs[name] = result.clone();
            }
            last = Some(result);
        }
        Ok(last)
    }

    fn step(&mut self, kind: &Kind, frame: &mut Frame) -> Flowed<Option<Value>> {
        self.spend()?;
        let (n, start) = (self.begun, Instant::now());
        self.begun += 1;
        let earlier = self.begin(n, kind, &frame.state);
        let is_new = earlier.is_none();
        // Only what came from outside is taken from the record. The rest runs again, for its
        // effect on the scope.
        let result = match earlier.filter(|_| matches!(kind, Kind::Task { .. } | Kind::Hook { .. }))
        {
            Some(recorded) => recorded.map(Some).map_err(Halt::Failed),
            None => self.perform(n, kind, frame),
        };
        let has_own_output =
            matches!(kind, Kind::Task { .. } | Kind::Hook { .. } | Kind::Subflow { .. });
        self.recorded_bytes += self.edit(n, |step| {
            if is_new {
                step.elapsed_seconds =
                    ((step.elapsed_seconds + seconds_since(start)) * 1e6).round() / 1e6;
                (step.status, step.error) = match &result {
                    Ok(_) => (Status::Completed, None),
                    Err(Halt::Failed(failure) | Halt::Aborted(failure)) => {
                        (Status::Failed, Some(failure.clone()))
                    }
                    Err(Halt::Waiting(_)) => (Status::Waiting, None),
                    Err(Halt::Stopped) => (Status::Interrupted, None),
                };
                if let (true, Ok(Some(output))) = (has_own_output, &result) {
                    step.output = output.clone();
                }
            }
            weigh(&step.input).bytes + weigh(&step.output).bytes
        });
        if is_new && result.is_ok() {
            (self.checkpoint)(false);
        }
        result
    }

    /// Opens step `n`, and returns how it ended if it did in an earlier pass.
    fn begin(&self, n: usize, kind: &Kind, state: &str) -> Option<Result<Value, Failure>> {
        let steps = &mut self.run.record.lock().steps;
        if n == steps.len() {
            steps.push(Step {
                step: steps.last().map_or(1, |last| last.step + 1),
                state: state.to_owned(),
                function: kind.ref_name().to_owned(),
                task_id: None,
                hook: None,
                status: Status::Running,
                attempts: 1,
                elapsed_seconds: 0.0,
                error: None,
                input: Value::Null,
                output: Value::Null,
            });
        }
        let step = &mut steps[n];
        if step.status == Status::Completed || step.error.is_some() {
            return Some(step.error.clone().map_or_else(|| Ok(step.output.clone()), Err));
        }
        step.status = Status::Running;
        None
    }

    fn edit<T>(&self, n: usize, change: impl FnOnce(&mut Step) -> T) -> T {
        change(&mut self.run.record.lock().steps[n])
    }

    fn perform(&mut self, n: usize, kind: &Kind, frame: &mut Frame) -> Flowed<Option<Value>> {
        let input_of = |input| {
            frame.evaluate(input).inspect(|input| self.edit(n, |step| step.input = input.clone()))
        };
        match kind {
            Kind::Task { task_id, version, input } => {
                let (task_id, version) =
                    (into_text(frame.evaluate(task_id)?), frame.evaluate(version)?);
                let input = input_of(input)?;
                self.task(n, &task_id, (!version.is_null()).then(|| into_text(version)), &input)
                    .map(Some)
            }
            Kind::Hook { hook, input, .. } => self.hook(n, hook, input_of(input)?).map(Some),
            Kind::Subflow { unit, input } => {
                let input = input_of(input)?;
                self.subflow(self.sources[frame.file].units[unit], unit, input).map(Some)
            }
            Kind::Branch { condition, then, otherwise } => {
                self.actions(if frame.holds(condition)? { then } else { otherwise }, frame)
            }
            Kind::Loop { condition, max_iterations, body } => {
                self.repeat(condition, max_iterations, body, frame)
            }
            Kind::TryCatch { attempt, catch } => match self.actions(attempt, frame) {
                Err(Halt::Failed(failure)) => {
                    let outer = std::mem::replace(&mut frame.scope.error, json!(failure));
                    let result = self.actions(catch, frame);
                    frame.scope.error = outer;
                    result
                }
                result => result,
            },
        }
    }

    fn repeat(
        &mut self,
        condition: &Template,
        cap: &Template,
        body: &[Action],
        frame: &mut Frame,
    ) -> Flowed<Option<Value>> {
        let cap = frame.evaluate(cap)?;
        let cap = whole(&cap).ok_or_else(|| {
            failed(
                "bad_expression",
                format!(
                    "In state {}: max_iterations is {}, not an integer.",
                    frame.state,
                    quote(&cap)
                ),
            )
        })?;
        let (mut rounds, mut last) = (0, None);
        while frame.holds(condition)? {
            if rounds == cap {
                self.run.record.lock().warn(format!(
                    "The loop in {} stopped at its max_iterations of {cap}.",
                    frame.state
                ));
                break;
            }
            last = self.turn(body, frame)?.or(last);
            rounds += 1;
        }
        Ok(last)
    }

    fn subflow(&mut self, file: usize, unit: &str, input: Value) -> Flowed {
        let refuse =
            |fault| failed("input_invalid", format!("The input of unit {unit} is wrong: {fault}."));
        let mut inputs = match input {
            Value::Object(inputs) => inputs,
            other => return Err(refuse(format!("expected an object, got {}", quote(&other)))),
        };
        let faults: Vec<_> = self.flows[file]
            .bind(&mut inputs)
            .iter()
            .map(|(name, fault)| format!("/{name}: {fault}"))
            .collect();
        if faults.is_empty() {
            self.flow(file, inputs.into())
        } else {
            Err(refuse(faults.join("; ")))
        }
    }
}
