//! Runs a pack inside a test, through the same dispatch and argument handling as the host.

mod host;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value;

use self::host::TestHost;
use crate::host::{
    Action, Answer, Endpoint, ReadResource, Start, UserAnswer, coerce_arguments, conform, decode,
    encode, endpoint, lint, method, published_name,
};
use crate::sync::lock;
use crate::{Asked, Body, Check, Manifest, Message, Pack, Progress, Reply, Setup, ToolSpec};

/// A started pack. It sees only the environment that the test gives it.
///
/// ```
/// # use packhost_plugin_api::*;
/// # /// Pings.
/// # #[derive(serde::Deserialize, schemars::JsonSchema)] struct Ping {}
/// # fn pack() -> Pack<()> {
/// #     let ping = Tool::new("acme_ping", |_, _: Ping, _| Ok("pong")).read_only();
/// #     Pack::new("acme", "1.0.0", |_: NoConfig, _| Ok(())).tool(ping.gate(Gate::set("TOKEN")))
/// # }
/// assert!(Harness::start(pack()).tools().is_empty());
///
/// let acme = Harness::with(pack()).env("TOKEN", "t").start();
/// acme.assert_portable();
/// assert_eq!(acme.call("acme_ping", json!({})).first_text(), "pong");
/// ```
pub struct Harness {
    pack: Arc<dyn Endpoint>,
    manifest: Manifest,
    start: Start,
    host: Arc<TestHost>,
}

/// Chooses what a [`Harness`] starts its pack with.
pub struct HarnessBuilder {
    pack: Box<dyn Endpoint>,
    start: Start,
    host: TestHost,
}

impl Harness {
    /// Starts `pack` with no settings, no environment and no project.
    pub fn start<S: Send + Sync + 'static>(pack: Pack<S>) -> Self {
        Self::with(pack).start()
    }

    /// Prepares to start `pack`.
    pub fn with<S: Send + Sync + 'static>(pack: Pack<S>) -> HarnessBuilder {
        let scratch = std::env::temp_dir().join(format!("packhost-test-{}", std::process::id()));
        let setup = Setup { config_dir: scratch.clone(), cache_dir: scratch, ..Setup::default() };
        HarnessBuilder {
            pack: endpoint(pack),
            start: Start { config: Default::default(), setup },
            host: TestHost::default(),
        }
    }

    /// Plays a second client of the same running pack. It has its own [`Session`](crate::Session),
    /// cancellation and progress.
    pub fn new_session(&self) -> Self {
        Self {
            pack: self.pack.clone(),
            manifest: self.manifest.clone(),
            start: self.start.clone(),
            host: Arc::new(self.host.new_session()),
        }
    }

    /// What the pack says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The names of the tools that are listed.
    pub fn tools(&self) -> Vec<&str> {
        self.listed().map(|tool| &*tool.name).collect()
    }

    fn listed(&self) -> impl Iterator<Item = &ToolSpec> {
        let Start { config, setup } = &self.start;
        self.manifest.tools.iter().filter(|tool| {
            !self.host.denied.contains(&tool.name)
                && tool.gate.iter().all(|gate| gate.unmet(&setup.env, config).is_none())
        })
    }

    fn spec(&self, tool: &str) -> Option<&ToolSpec> {
        self.manifest.tools.iter().find(|spec| spec.name == published_name(tool))
    }

    /// Calls a tool with a `json!` value or JSON text.
    ///
    /// # Panics
    /// If the tool is not listed, if the reply breaks its `outputSchema`, or if the tool took
    /// arguments that its published schema rules out. Some clients refuse to send those.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: impl Display) -> Reply {
        let arguments = arguments.to_string();
        let reply = self.call_unchecked(tool, &arguments);
        if let Some(spec) = self.spec(tool).filter(|_| !reply.is_error()) {
            let sent = decode(&coerce_arguments(&arguments, &spec.input_schema));
            let broken =
                sent.map(|sent| conform::violations(&sent, &spec.input_schema, "arguments"));
            let broken = broken.unwrap_or_default();
            assert!(
                broken.is_empty(),
                "{tool} took arguments that its schema rules out: {broken:?}. Publish a type that \
                 admits them, or use `call_unchecked` if the tool forgives them on purpose."
            );
        }
        reply
    }

    /// As [`call`](Self::call), for arguments that are outside the schema on purpose.
    #[track_caller]
    pub fn call_unchecked(&self, tool: &str, arguments: impl Display) -> Reply {
        let reply = self.invoke(method::CALL, tool, &arguments.to_string());
        if let Some(schema) = self.spec(tool).and_then(|spec| spec.output_schema.as_ref()) {
            let broken = match reply.structured_json() {
                Some(_) => conform::violations(&reply.value(), schema, "result"),
                None if reply.is_error() => Vec::new(),
                None => vec!["there is no structured content".into()],
            };
            assert!(broken.is_empty(), "{tool} broke its outputSchema: {broken:?}");
        }
        reply
    }

    /// Calls a tool and gives its [`value`](Reply::value), panicking on an error.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: impl Display) -> Value {
        let reply = self.call(tool, arguments);
        assert!(!reply.is_error(), "{tool} failed: {}", reply.first_text());
        reply.value()
    }

    /// Calls a tool and gives the text of its error, panicking on a success.
    #[track_caller]
    pub fn error(&self, tool: &str, arguments: impl Display) -> String {
        let reply = self.call(tool, arguments);
        assert!(reply.is_error(), "{tool} did not fail: {}", reply.first_text());
        reply.first_text().into()
    }

    /// Reads a resource, or gives the text of its error.
    ///
    /// # Panics
    /// If no listed resource has such an address.
    #[track_caller]
    pub fn read(&self, uri: &str) -> Result<Body, String> {
        let found = self.manifest.resource_at(uri).expect("no resource has this address");
        let request = encode(&ReadResource { uri: uri.into() });
        let result = success(self.invoke(method::RESOURCE, &found.name, &request))?;
        Body::from_contents(&result["contents"][0]).ok_or("the resource has no contents".into())
    }

    /// Gets a prompt's messages, or the text of its error.
    ///
    /// # Panics
    /// If the prompt is not listed.
    #[track_caller]
    pub fn prompt(&self, name: &str, arguments: impl Display) -> Result<Vec<Message>, String> {
        let result = success(self.invoke(method::PROMPT, name, &arguments.to_string()))?;
        decode(&result["messages"].to_string())
    }

    /// Queues the user's answer to the next question: `Asked::Accepted(json!({}))` for a yes. With
    /// none queued, the harness plays a client that cannot ask.
    pub fn will_answer(&self, answer: Asked<Value>) {
        let (action, content) = match answer {
            Asked::Accepted(content) => (Action::Accept, content.as_object().cloned()),
            Asked::Declined => (Action::Decline, None),
            Asked::Cancelled => (Action::Cancel, None),
            Asked::Unavailable => (Action::Unavailable, None),
        };
        lock(&self.host.answers).push_back(UserAnswer { action, content });
    }

    /// The questions put to the user so far.
    pub fn questions(&self) -> Vec<String> {
        lock(&self.host.questions).clone()
    }

    /// Makes running and later calls see cancellation, or stop seeing it.
    pub fn set_cancelled(&self, cancelled: bool) {
        self.host.cancelled.store(cancelled, Ordering::Relaxed);
    }

    /// The progress reported so far.
    pub fn progress(&self) -> Vec<Progress> {
        lock(&self.host.progress).clone()
    }

    /// The pack's lines for `packhost doctor`.
    #[track_caller]
    pub fn checks(&self) -> Vec<Check> {
        self.request(method::CHECKS, "").and_then(|json| decode(&json)).expect("checks failed")
    }

    /// Panics if a name, schema or annotation would trouble a real client.
    #[track_caller]
    pub fn assert_portable(&self) {
        let problems = lint::pack(&self.manifest);
        assert!(problems.is_empty(), "not portable:\n{}", problems.join("\n"));
    }

    /// Runs the [examples](crate::Tool::example) of every listed tool, in order. It panics if one
    /// fails or gives another result, or if there is none.
    #[track_caller]
    pub fn assert_examples(&self) {
        assert!(
            self.listed().any(|tool| !tool.examples.is_empty()),
            "no listed tool has an example"
        );
        for tool in self.listed() {
            for example in &tool.examples {
                let actual = self.ok(&tool.name, &example.arguments);
                assert!(
                    example.admits(&actual),
                    "the example \"{}\" of {} is wrong.\nIt states {:#}\nThe tool gives {actual:#}",
                    example.description,
                    tool.name,
                    example.result.as_ref().unwrap_or(&Value::Null),
                );
            }
        }
    }

    #[track_caller]
    fn invoke(&self, kind: &str, name: &str, json: &str) -> Reply {
        let answer = self.request(&format!("{kind}{}", published_name(name)), json);
        answer.and_then(|json| Reply::decode(&json)).expect("the call was not made")
    }

    fn request(&self, method: &str, json: &str) -> Answer {
        self.host.send(&*self.pack, method, json)
    }
}

fn success(reply: Reply) -> Result<Value, String> {
    if reply.is_error() { Err(reply.first_text().into()) } else { Ok(reply.value()) }
}

impl Drop for Harness {
    fn drop(&mut self) {
        let _ = self.request(method::END_SESSION, &self.host.encoded_session());
        if Arc::strong_count(&self.pack) == 1 {
            let _ = self.request(method::SHUTDOWN, "");
        }
    }
}

impl HarnessBuilder {
    /// Sets the pack's settings, from a `json!` object.
    #[track_caller]
    pub fn config(mut self, config: Value) -> Self {
        let Value::Object(config) = config else { panic!("the config must be an object") };
        self.start.config = config;
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: &str, value: impl Into<String>) -> Self {
        self.start.setup.env.set(name, value);
        self
    }

    /// Sets the project folder.
    pub fn project(mut self, folder: impl Into<PathBuf>) -> Self {
        self.start.setup.project = Some(folder.into());
        self
    }

    /// Sets the folder that relative paths in the config start at.
    pub fn config_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.start.setup.config_dir = folder.into();
        self
    }

    /// Sets the cache folder.
    pub fn cache_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.start.setup.cache_dir = folder.into();
        self
    }

    /// Plays an operator who has put one of the pack's tools in `deny`.
    pub fn deny(mut self, tool: &str) -> Self {
        self.host.denied.push(published_name(tool));
        self
    }

    /// Stands in for a read-only tool of another pack.
    pub fn other_tool(
        mut self,
        name: &str,
        tool: impl Fn(Value) -> Reply + Send + Sync + 'static,
    ) -> Self {
        self.host.other_tools.insert(name.into(), Arc::new(tool));
        self
    }

    /// Starts the pack, panicking if it refuses.
    #[track_caller]
    pub fn start(self) -> Harness {
        self.try_start().expect("the pack did not start")
    }

    /// Starts the pack, or gives its reason for refusing.
    pub fn try_start(self) -> Result<Harness, String> {
        let Self { pack, start, host } = self;
        let host = Arc::new(host);
        let manifest = decode(&host.send(&*pack, method::MANIFEST, "")?)?;
        host.send(&*pack, method::START, &encode(&start))?;
        Ok(Harness { pack: pack.into(), manifest, start, host })
    }
}
