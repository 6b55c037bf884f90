//! Declaring a tool.

use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::protocol::published_name;
use crate::{Call, Example, Gate, IntoReply, Reply, Result, ToolSpec, arguments, executor, schema};

type Run<S, A> = dyn Fn(&S, A, &Call, bool) -> Result<Reply> + Send + Sync;

/// A function from a pack's state `S` and arguments `A` to a result.
///
/// The doc comment of `A` is the tool's description, and those of its fields describe the
/// arguments. Say what the tool does to the world with [`read_only`](Self::read_only),
/// [`writes`](Self::writes) or [`destructive`](Self::destructive).
pub struct Tool<S, A> {
    pub(crate) spec: ToolSpec,
    run: Box<Run<S, A>>,
    quick: Option<fn(&A) -> bool>,
}

impl<S, A: DeserializeOwned + JsonSchema> Tool<S, A> {
    /// A tool called `name`, which should be `[a-z0-9_]` and start with the pack's name.
    pub fn new<R: IntoReply>(
        name: &str,
        function: impl Fn(&S, A, &Call) -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        let (description, input_schema) = schema::described::<A>();
        Self {
            spec: ToolSpec {
                name: published_name(name),
                description,
                input_schema,
                ..ToolSpec::default()
            },
            run: Box::new(move |state, args, call, structured| {
                Ok(function(state, args, call)?.into_reply(structured))
            }),
            quick: None,
        }
    }

    /// As [`new`](Self::new), for an `async fn`. Cancellation drops it at its next `.await`.
    ///
    /// Each call has a thread of its own, so the future need not be `Send` and may block. No
    /// runtime is involved unless this crate's `tokio` feature is on, which puts it inside one.
    pub fn new_async<R: IntoReply>(
        name: &str,
        function: impl AsyncFn(&S, A, &Call) -> Result<R> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, move |state, args, call| {
            executor::block_on(call, || function(state, args, call))
        })
    }

    /// Gives it a timeout other than the host's default. An operator's `timeout_s` still wins.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.spec.timeout_ms = Some(timeout.as_millis().try_into().unwrap_or(u64::MAX));
        self
    }

    /// Adds an example for `--help` and for tests. Models are not shown it.
    pub fn example(mut self, example: Example) -> Self {
        self.spec.examples.push(example);
        self
    }

    /// Replaces the description, for one that is built from constants.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.spec.description = description.into();
        self
    }

    /// Gives it a name for people.
    pub fn title(mut self, title: &str) -> Self {
        self.spec.annotations.title = Some(title.into());
        self
    }

    /// It changes nothing, so other packs may call it and `read_only = true` keeps it.
    pub fn read_only(mut self) -> Self {
        self.spec.annotations.read_only = true;
        self.writes().idempotent()
    }

    /// It adds things, and never overwrites or deletes.
    pub fn writes(mut self) -> Self {
        self.spec.annotations.stated = true;
        self
    }

    /// It may overwrite or delete.
    pub fn destructive(mut self) -> Self {
        self.spec.annotations.destructive = true;
        self.writes()
    }

    /// Repeating a call has no further effect.
    pub fn idempotent(mut self) -> Self {
        self.spec.annotations.idempotent = true;
        self
    }

    /// It reaches beyond this machine.
    pub fn open_world(mut self) -> Self {
        self.spec.annotations.open_world = true;
        self
    }

    /// Lists it only while `gate`, and any gate given before, is open.
    pub fn gate(mut self, gate: Gate) -> Self {
        gate.add_to(&mut self.spec.gate);
        self
    }

    /// Publishes `T` as the `outputSchema`. It must admit all structured content that the tool
    /// returns, that of errors included: some clients check both.
    pub fn output<T: JsonSchema>(mut self) -> Self {
        self.spec.output_schema = Some(schema::for_output::<T>());
        self
    }

    /// Promises that the tool will not block (no I/O, no contended lock, well under a
    /// millisecond) for arguments that pass `test`. If they are also small, the host answers on
    /// its transport thread, which saves two thread switches.
    pub fn quick_if(mut self, test: fn(&A) -> bool) -> Self {
        self.spec.may_be_quick = true;
        self.quick = Some(test);
        self
    }
}

/// A [`Tool`] with its argument type hidden.
pub(crate) trait AnyTool<S>: Send + Sync {
    fn spec(&self) -> &ToolSpec;

    /// Gives `None`, with nothing done, if `only_if_quick` and the tool might block.
    fn invoke(&self, state: &S, request: &Invocation, call: &Call) -> Result<Option<Reply>>;
}

pub(crate) struct Invocation<'a> {
    pub arguments: &'a str,
    pub unknown: arguments::Unknown,
    pub only_if_quick: bool,
}

impl<S, A: DeserializeOwned> AnyTool<S> for Tool<S, A> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn invoke(&self, state: &S, request: &Invocation, call: &Call) -> Result<Option<Reply>> {
        let ToolSpec { name, input_schema, output_schema, .. } = &self.spec;
        let args = arguments::parse(request.arguments, input_schema, request.unknown).map_err(
            |problem| problem.into_error(&format!("arguments for {name}"), input_schema),
        )?;
        if request.only_if_quick && !self.quick.is_some_and(|test| test(&args)) {
            return Ok(None);
        }
        (self.run)(state, args, call, output_schema.is_some()).map(Some)
    }
}
