//! Declaring a pack.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::arguments::{self, Unknown};
use crate::tool::AnyTool;
use crate::{
    ConfigPath, Fault, Gate, Manifest, Needs, Prompt, Reply, Resource, Result, Setup, Skill, Tool,
    protocol, schema,
};

type Start<S> = dyn Fn(Map<String, Value>, &Setup) -> Result<S> + Send + Sync;

/// A set of tools that share a state `S`.
pub struct Pack<S> {
    /// All but the tools, resources and prompts, which hold their own specs.
    manifest: Manifest,
    pub(crate) start: Box<Start<S>>,
    pub(crate) tools: Vec<Box<dyn AnyTool<S>>>,
    pub(crate) resources: Vec<Resource<S>>,
    pub(crate) prompts: Vec<Prompt<S>>,
    pub(crate) unknown_arguments: Unknown,
    pub(crate) error_shape: fn(&Fault) -> Reply,
    pub(crate) checks: fn(&S) -> Vec<Check>,
    pub(crate) on_shutdown: fn(&S),
}

impl<S: 'static> Pack<S> {
    /// A pack whose `start` turns its settings `C` into its state.
    ///
    /// Clients wait for every pack to start before they see any tool, so leave real work to the
    /// first call. Use [`NoConfig`](crate::NoConfig) if there are no settings.
    pub fn new<C: DeserializeOwned + JsonSchema>(
        name: &str,
        version: &str,
        start: impl Fn(C, &Setup) -> Result<S> + Send + Sync + 'static,
    ) -> Self {
        let schema = schema::for_input::<C>();
        let manifest = Manifest {
            name: name.into(),
            version: version.into(),
            config_schema: schema.clone(),
            ..Manifest::default()
        };
        Self {
            manifest,
            start: Box::new(move |mut config, setup| {
                ConfigPath::anchor(&mut config, &schema, &setup.config_dir, &setup.env);
                let config = arguments::parse(&protocol::encode(&config), &schema, Unknown::Refuse)
                    .map_err(|problem| problem.into_error("config", &schema))?;
                start(config, setup)
            }),
            tools: Vec::new(),
            resources: Vec::new(),
            prompts: Vec::new(),
            unknown_arguments: Unknown::Refuse,
            error_shape: Fault::plain,
            checks: |_| Vec::new(),
            on_shutdown: |_| (),
        }
    }

    /// Adds a tool. Tools are listed in the order in which they are added.
    pub fn tool<A: DeserializeOwned + 'static>(mut self, tool: Tool<S, A>) -> Self {
        self = self.reads_gate(tool.spec.gate.as_ref());
        self.tools.push(Box::new(tool));
        self
    }

    /// Adds a resource. A fixed address is tried before any template, and templates in order.
    pub fn resource(mut self, resource: Resource<S>) -> Self {
        self = self.reads_gate(resource.spec.gate.as_ref());
        self.resources.push(resource);
        self
    }

    /// Adds a prompt.
    pub fn prompt(mut self, prompt: Prompt<S>) -> Self {
        self = self.reads_gate(prompt.spec.gate.as_ref());
        self.prompts.push(prompt);
        self
    }

    fn reads_gate(self, gate: Option<&Gate>) -> Self {
        gate.into_iter().flat_map(Gate::variables).fold(self, Self::reads_env)
    }

    /// Adds a skill.
    pub fn skill(mut self, skill: Skill) -> Self {
        self.manifest.skills.push(skill);
        self
    }

    /// Declares all that the pack needs, so that it can be installed into a sandbox.
    pub fn needs(mut self, needs: Needs) -> Self {
        self.manifest.needs = Some(needs);
        self
    }

    /// Tells the model how the tools fit together. Open with one short sentence that says what the
    /// pack is for, since some clients show no more. All packs share 2,048 characters, so stay
    /// under 400.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.manifest.instructions = instructions.into();
        self
    }

    /// Declares a variable that the pack reads. An isolated pack sees few others.
    pub fn reads_env(mut self, variable: &str) -> Self {
        if !self.manifest.variables.iter().any(|known| known == variable) {
            self.manifest.variables.push(variable.into());
        }
        self
    }

    /// Declares an MCP capability extension, such as `com.example/name`, with an object of settings.
    pub fn extension(mut self, identifier: &str, settings: Value) -> Self {
        self.manifest.extensions.insert(identifier.into(), settings);
        self
    }

    /// Names the command of a server whose place this pack takes, such as `acme-mcp` or
    /// `acme serve`, so that `packhost connect` can point out entries that still run it.
    pub fn replaces(mut self, command: &str) -> Self {
        self.manifest.replaces.push(command.into());
        self
    }

    /// Ignores arguments that a tool does not have. By default they are refused, naming the
    /// nearest valid one.
    pub fn ignore_unknown_arguments(mut self) -> Self {
        self.unknown_arguments = Unknown::Ignore;
        self
    }

    /// Chooses how bad arguments, panics and plain errors are written. By default: their message.
    pub fn error_shape(mut self, shape: fn(&Fault) -> Reply) -> Self {
        self.error_shape = shape;
        self
    }

    /// Adds the pack's own checks to `packhost doctor`.
    pub fn checks(mut self, checks: fn(&S) -> Vec<Check>) -> Self {
        self.checks = checks;
        self
    }

    /// Runs when a reload retires this instance, or before the host exits, perhaps beside
    /// unfinished calls. A server's exit gives it about a second, since clients kill one that lingers.
    pub fn on_shutdown(mut self, finish: fn(&S)) -> Self {
        self.on_shutdown = finish;
        self
    }

    /// What the pack says of itself.
    pub fn manifest(&self) -> Manifest {
        Manifest {
            tools: self.tools.iter().map(|tool| tool.spec().clone()).collect(),
            resources: self.resources.iter().map(|resource| resource.spec.clone()).collect(),
            prompts: self.prompts.iter().map(|prompt| prompt.spec.clone()).collect(),
            ..self.manifest.clone()
        }
    }
}

/// One line of `packhost doctor`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// What was found.
    pub finding: String,
    /// What to do about it; present only for a fault.
    pub remedy: Option<String>,
}

impl Check {
    /// Something that is in order, or merely worth knowing.
    pub fn pass(finding: impl Into<String>) -> Self {
        Self { finding: finding.into(), remedy: None }
    }

    /// Something that makes `packhost doctor` fail.
    pub fn fault(finding: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { finding: finding.into(), remedy: Some(remedy.into()) }
    }
}
