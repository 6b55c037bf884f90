//! Declaring a prompt.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::arguments::{self, Unknown};
use crate::call::Handler;
use crate::{Call, Content, Gate, PromptArgument, PromptSpec, Reply, Result, protocol, schema};

/// Messages that a user starts a chat with, usually through a slash command.
///
/// ```
/// # use packhost_plugin_api::*;
/// /// Review a file.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Review {
///     /// The file's path.
///     path: String,
/// }
/// fn review(_: &(), args: Review, _: &Call) -> Result<Vec<Message>> {
///     Ok(vec![Message::user(format!("Review {}.", args.path))])
/// }
/// let pack = Pack::new("acme", "1.0.0", |_: NoConfig, _| Ok(()))
///     .prompt(Prompt::new("acme_review", review));
/// let messages = Harness::start(pack).prompt("acme_review", json!({"path": "a.rs"}));
/// assert_eq!(messages, Ok(vec![Message::user("Review a.rs.")]));
/// ```
pub struct Prompt<S> {
    pub(crate) spec: PromptSpec,
    pub(crate) write: Box<Handler<S, PromptSpec>>,
}

impl<S> Prompt<S> {
    /// A prompt whose arguments are the fields of `A`, and whose description is its doc comment.
    /// Clients send each argument as text, which is parsed if the field is not a string.
    pub fn new<A: DeserializeOwned + JsonSchema>(
        name: &str,
        function: impl Fn(&S, A, &Call) -> Result<Vec<Message>> + Send + Sync + 'static,
    ) -> Self {
        let (description, schema) = schema::described::<A>();
        let argument = |(name, field): (&String, &Value)| PromptArgument {
            name: name.clone(),
            description: field["description"].as_str().unwrap_or_default().into(),
            required: schema::is_required(&schema, name),
        };
        let spec = PromptSpec {
            name: protocol::published_name(name),
            description,
            arguments: schema::properties(&schema).into_iter().flatten().map(argument).collect(),
            ..PromptSpec::default()
        };
        let write = move |spec: &PromptSpec, state: &S, json: &str, call: &Call| {
            let args = arguments::parse(json, &schema, Unknown::Refuse).map_err(|problem| {
                problem.into_error(&format!("arguments for {}", spec.name), &schema)
            })?;
            let messages = function(state, args, call)?;
            Ok(Reply::bare(&json!({"description": spec.description, "messages": messages})))
        };
        Self { spec, write: Box::new(write) }
    }

    /// Replaces the description.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.spec.description = description.into();
        self
    }

    /// Gives it a name for people.
    pub fn title(mut self, title: &str) -> Self {
        self.spec.title = Some(title.into());
        self
    }

    /// Lists it only while `gate`, and any gate given before, is open.
    pub fn gate(mut self, gate: Gate) -> Self {
        gate.add_to(&mut self.spec.gate);
        self
    }
}

/// One message of a [`Prompt`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// `user` or `assistant`.
    pub role: String,
    /// What is said.
    pub content: Content,
}

impl Message {
    /// Something that the user says.
    pub fn user(content: impl Into<Content>) -> Self {
        Self { role: "user".into(), content: content.into() }
    }

    /// Something that the model is shown to have said.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self { role: "assistant".into(), content: content.into() }
    }
}
