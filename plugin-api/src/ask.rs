//! Asking the user a question during a call, which MCP calls elicitation.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::arguments::{self, Unknown};
use crate::protocol::{self, Action, Question, UserAnswer, method};
use crate::{Call, Error, NoConfig, Result, schema};

/// How a question to the user ended.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub enum Asked<T> {
    /// The user agreed, and gave this.
    Accepted(T),
    /// The user said no.
    Declined,
    /// The user closed the question without answering.
    Cancelled,
    /// Nobody was asked, because the client cannot ask or there is no terminal.
    Unavailable,
}

impl<T> Asked<T> {
    /// Returns what the user gave, or an error that tells the model why there is nothing.
    pub fn accepted(self) -> Result<T> {
        Err(Error::new(match self {
            Self::Accepted(value) => return Ok(value),
            Self::Declined => "The user declined. Do not try again unless they ask for it.",
            Self::Cancelled => "The user closed the question. Ask them how to go on.",
            Self::Unavailable => {
                "This needs an answer from the user, and this client cannot ask them. They can \
                 run the tool on a terminal with `packhost call`."
            }
        }))
    }

    fn try_map<U>(self, convert: impl FnOnce(T) -> Result<U>) -> Result<Asked<U>> {
        Ok(match self {
            Self::Accepted(value) => Asked::Accepted(convert(value)?),
            Self::Declined => Asked::Declined,
            Self::Cancelled => Asked::Cancelled,
            Self::Unavailable => Asked::Unavailable,
        })
    }
}

impl Call {
    /// Asks the user for a yes or a no, and waits. The model cannot answer in their place, and
    /// the wait does not count towards the timeout.
    ///
    /// ```
    /// # use packhost_plugin_api::*;
    /// fn empty_bin(_: &(), _: NoConfig, call: &Call) -> Result<&'static str> {
    ///     call.confirm("Delete 12 files for good?")?.accepted()?;
    ///     Ok("Deleted 12 files.")
    /// }
    /// # let pack = Pack::new("a", "1.0.0", |_: NoConfig, _| Ok(())).tool(Tool::new("empty_bin", empty_bin));
    /// let bin = Harness::start(pack);
    /// bin.will_answer(Asked::Declined);
    /// assert!(bin.error("empty_bin", "{}").contains("declined"));
    /// ```
    pub fn confirm(&self, message: &str) -> Result<Asked<()>> {
        self.ask::<NoConfig>(message)?.try_map(|_| Ok(()))
    }

    /// Asks the user to fill in a form, and waits. `T` is a struct of strings, numbers, booleans
    /// and plain enums, whose doc comments label the fields. Never ask for a secret this way.
    pub fn ask<T: DeserializeOwned + JsonSchema>(&self, message: &str) -> Result<Asked<T>> {
        let (_, form) = schema::described::<T>();
        let nests = |field: &Value| field["type"] == "object" || field["items"]["type"] == "object";
        if let Some((name, _)) =
            schema::properties(&form).into_iter().flatten().find(|(_, field)| nests(field))
        {
            return Err(Error::new(format!(
                "A form cannot hold the nested field `{name}`. This is a bug in the pack."
            )));
        }
        self.ask_with_schema(message, form.clone())?.try_map(|content| {
            arguments::parse(&protocol::encode(&content), &form, Unknown::Ignore)
                .map_err(|problem| Error::new(problem.message("answer from the user", &form)))
        })
    }

    /// As [`ask`](Self::ask), for a form that is built at run time. `schema` is MCP's
    /// `requestedSchema`, and the answer comes back unchecked.
    pub fn ask_with_schema(
        &self,
        message: &str,
        schema: Map<String, Value>,
    ) -> Result<Asked<Map<String, Value>>> {
        let question = protocol::encode(&Question { message: message.into(), schema });
        let answer = self.host.request(method::ASK, &question);
        let answer: UserAnswer =
            answer.and_then(|json| protocol::decode(&json)).map_err(Error::new)?;
        Ok(match answer.action {
            Action::Accept => Asked::Accepted(answer.content.unwrap_or_default()),
            Action::Decline => Asked::Declined,
            Action::Cancel => Asked::Cancelled,
            Action::Unavailable => Asked::Unavailable,
        })
    }
}
