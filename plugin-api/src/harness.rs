//! Runs a pack inside a test, through the same dispatch and argument handling as the host.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::host::{self, Answer, Endpoint, HostLink, Start, ToolCall, conform, lint, method};
use crate::sync::lock;
use crate::{Check, Manifest, Pack, Progress, Reply, Setup};

type OtherTool = dyn Fn(Value) -> Reply + Send + Sync;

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
    setup: Setup,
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
            pack: host::endpoint(pack),
            start: Start { config: Default::default(), setup },
            host: TestHost::default(),
        }
    }

    /// Plays a second client of the same running pack. It has its own [`Session`](crate::Session),
    /// cancellation and progress.
    pub fn new_session(&self) -> Self {
        static LAST_SESSION: AtomicU64 = AtomicU64::new(0);
        let host = TestHost {
            session: LAST_SESSION.fetch_add(1, Ordering::Relaxed) + 1,
            denied: self.host.denied.clone(),
            other_tools: self.host.other_tools.clone(),
            ..TestHost::default()
        };
        Self {
            pack: self.pack.clone(),
            manifest: self.manifest.clone(),
            setup: self.setup.clone(),
            host: Arc::new(host),
        }
    }

    /// What the pack says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The names of the tools whose gates are open.
    pub fn tools(&self) -> Vec<&str> {
        let tools = self.manifest.tools.iter();
        let open =
            tools.filter(|tool| tool.gate.iter().all(|g| g.unmet(&self.setup.env).is_none()));
        open.filter(|tool| !self.host.denied.contains(&tool.name)).map(|tool| &*tool.name).collect()
    }

    /// Calls a tool with a `json!` value or JSON text.
    ///
    /// # Panics
    /// If the tool is not listed, or the reply breaks its `outputSchema`.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: impl Display) -> Reply {
        let tool = host::published_name(tool);
        let answer = self.request(&format!("{}{tool}", method::CALL), &arguments.to_string());
        let reply = answer.and_then(|json| Reply::decode(&json)).expect("the call was not made");
        let spec = self.manifest.tools.iter().find(|spec| spec.name == tool);
        if let Some(schema) = spec.and_then(|spec| spec.output_schema.as_ref()) {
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
        self.request(method::CHECKS, "")
            .and_then(|json| host::decode(&json))
            .expect("checks failed")
    }

    /// Panics if a name, schema or annotation would trouble a real client.
    #[track_caller]
    pub fn assert_portable(&self) {
        let problems = lint::pack(&self.manifest);
        assert!(problems.is_empty(), "not portable:\n{}", problems.join("\n"));
    }

    fn request(&self, method: &str, json: &str) -> Answer {
        self.pack.request(method, json, self.host.clone())
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        let _ = self.request(method::END_SESSION, &self.host.session_id());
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
        self.host.denied.push(host::published_name(tool));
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
        let manifest = host::decode(&pack.request(method::MANIFEST, "", host.clone())?)?;
        pack.request(method::START, &host::encode(&start), host.clone())?;
        Ok(Harness { pack: pack.into(), manifest, setup: start.setup, host })
    }
}

#[derive(Default)]
struct TestHost {
    session: u64,
    denied: Vec<String>,
    cancelled: AtomicBool,
    progress: Mutex<Vec<Progress>>,
    other_tools: BTreeMap<String, Arc<OtherTool>>,
}

impl TestHost {
    fn session_id(&self) -> String {
        host::encode(&self.session.to_string())
    }
}

impl HostLink for TestHost {
    fn request(&self, name: &str, json: &str) -> Answer {
        match name {
            method::CANCELLED => Ok(self.cancelled.load(Ordering::Relaxed).to_string()),
            method::SESSION => Ok(self.session_id()),
            method::IS_LISTED => Ok((!self.denied.contains(&host::decode(json)?)).to_string()),
            method::PROGRESS => {
                lock(&self.progress).push(host::decode(json)?);
                Ok("null".into())
            }
            method::OTHER_TOOLS => Ok(host::encode(&self.other_tools.keys().collect::<Vec<_>>())),
            method::CALL_TOOL => {
                let ToolCall { name, arguments } = host::decode(json)?;
                let tool = self.other_tools.get(&host::published_name(&name));
                let tool = tool.ok_or_else(|| format!("no other pack lists a tool `{name}`"))?;
                Ok(tool(host::decode(arguments.get())?).encode())
            }
            _ => Err(format!("the harness does not know the request `{name}`")),
        }
    }
}
