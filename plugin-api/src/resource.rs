//! Declaring a resource.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::arguments::{self, Unknown};
use crate::call::Handler;
use crate::{Body, Call, Error, Gate, Reply, ResourceSpec, Result, protocol, schema, uri_template};

/// A document that a client can read by its address, and that a user can attach to a chat.
///
/// ```
/// # use packhost_plugin_api::*;
/// /// The notes of one day.
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Day {
///     number: u32,
/// }
/// let day = |_: &(), day: Day, _: &Call| Ok(format!("Day {}", day.number));
/// let pack = Pack::new("notes", "1.0.0", |_: NoConfig, _| Ok(()))
///     .resource(Resource::new("notes_day", "notes://days/{number}", day).mime_type("text/plain"));
/// assert_eq!(Harness::start(pack).read("notes://days/7"), Ok("Day 7".into()));
/// ```
pub struct Resource<S> {
    pub(crate) spec: ResourceSpec,
    pub(crate) read: Box<Handler<S, ResourceSpec>>,
}

impl<S> Resource<S> {
    /// A resource at `uri`, which `function` reads.
    ///
    /// An address with variables is a template: `{name}` stands for one path segment, and
    /// `{+name}` for several. They arrive decoded, as the fields of `A`, and are as untrusted as a
    /// tool's arguments. The doc comment of `A` is the description.
    pub fn new<A: DeserializeOwned + JsonSchema, B: Into<Body>>(
        name: &str,
        uri: &str,
        function: impl Fn(&S, A, &Call) -> Result<B> + Send + Sync + 'static,
    ) -> Self {
        let (description, schema) = schema::described::<A>();
        let spec = ResourceSpec {
            name: protocol::published_name(name),
            uri: uri.into(),
            template: uri.contains('{'),
            description,
            ..ResourceSpec::default()
        };
        let read = move |spec: &ResourceSpec, state: &S, json: &str, call: &Call| {
            let protocol::ReadResource { uri } = protocol::decode(json).map_err(Error::new)?;
            let variables = uri_template::variables(&spec.uri, &uri).ok_or_else(|| {
                Error::arguments(format!("`{uri:.200}` does not have the form {}.", spec.uri))
            })?;
            let args = arguments::parse(&protocol::encode(&variables), &schema, Unknown::Ignore)
                .map_err(|problem| problem.into_error("address", &schema))?;
            let body: Body = function(state, args, call)?.into();
            let contents = body.contents(&uri, spec.mime_type.as_deref());
            Ok(Reply::bare(&json!({"contents": [contents]})))
        };
        Self { spec, read: Box::new(read) }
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

    /// Says what it holds, such as `text/csv`.
    pub fn mime_type(mut self, mime_type: &str) -> Self {
        self.spec.mime_type = Some(mime_type.into());
        self
    }

    /// Lists it only while `gate`, and any gate given before, is open.
    pub fn gate(mut self, gate: Gate) -> Self {
        gate.add_to(&mut self.spec.gate);
        self
    }
}
