//! The life cycle of one instance, for the host and the harness alike.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use crate::protocol::{self, Answer, Endpoint, HostLink, Start, method};
use crate::reply::oversized;
use crate::session::SessionStore;
use crate::tool::Invocation;
use crate::{Call, Error, Fault, FaultKind, Gate, Pack, Prompt, Reply, Resource, Setup};

/// An instance of a pack that is linked into this program.
pub fn endpoint<S: Send + Sync + 'static>(pack: Pack<S>) -> Box<dyn Endpoint> {
    Box::new(Runtime::new(pack))
}

pub(crate) struct Runtime<S> {
    pack: Pack<S>,
    started: OnceLock<Started<S>>,
}

struct Started<S> {
    state: S,
    /// The settings as they were given, for gates.
    config: Map<String, Value>,
    setup: Arc<Setup>,
    sessions: Arc<SessionStore>,
}

impl<S: 'static> Runtime<S> {
    pub fn new(pack: Pack<S>) -> Self {
        Self { pack, started: OnceLock::new() }
    }

    fn dispatch(&self, name: &str, json: &str, host: Arc<dyn HostLink>) -> Answer {
        if let Some(tool) = name.strip_prefix(method::TRY_CALL) {
            return self.call(tool, json, true, host);
        }
        if let Some(tool) = name.strip_prefix(method::CALL) {
            return self.call(tool, json, false, host);
        }
        if let Some(resource) = name.strip_prefix(method::RESOURCE) {
            return self.read_resource(resource, json, host);
        }
        if let Some(prompt) = name.strip_prefix(method::PROMPT) {
            return self.get_prompt(prompt, json, host);
        }
        match name {
            method::MANIFEST => Ok(protocol::encode(&self.pack.manifest())),
            method::START => self.start(protocol::decode(json)?),
            method::CHECKS => Ok(protocol::encode(&(self.pack.checks)(&self.started()?.state))),
            method::END_SESSION => {
                self.started()?.sessions.end(&protocol::decode::<String>(json)?);
                Ok("null".into())
            }
            method::SHUTDOWN => {
                self.started.get().inspect(|started| (self.pack.on_shutdown)(&started.state));
                Ok("null".into())
            }
            _ => Err(format!("the pack does not know the request `{name}`")),
        }
    }

    fn start(&self, Start { config, setup }: Start) -> Answer {
        let state = (self.pack.start)(config.clone(), &setup).map_err(|error| error.to_string())?;
        match self.started.set(Started {
            state,
            config,
            setup: Arc::new(setup),
            sessions: Arc::default(),
        }) {
            Ok(()) => Ok("null".into()),
            Err(_) => Err("the pack was started twice".into()),
        }
    }

    fn started(&self) -> Result<&Started<S>, String> {
        self.started.get().ok_or_else(|| "the pack has not been started".into())
    }

    fn call(
        &self,
        name: &str,
        arguments: &str,
        only_if_quick: bool,
        host: Arc<dyn HostLink>,
    ) -> Answer {
        let tool = self.pack.tools.iter().find(|tool| tool.spec().name == name);
        let tool = tool.ok_or_else(|| format!("the pack has no tool `{name}`"))?;
        let request = Invocation { arguments, unknown: self.pack.unknown_arguments, only_if_quick };
        let gate = tool.spec().gate.as_ref();
        self.run(name, gate, self.pack.error_shape, host, |state, call| {
            tool.invoke(state, &request, call)
        })
    }

    fn read_resource(&self, name: &str, json: &str, host: Arc<dyn HostLink>) -> Answer {
        let resource = self.pack.resources.iter().find(|resource| resource.spec.name == name);
        let Resource { spec, read } =
            resource.ok_or_else(|| format!("the pack has no resource `{name}`"))?;
        self.run(name, spec.gate.as_ref(), Fault::plain, host, |state, call| {
            read(spec, state, json, call).map(Some)
        })
    }

    fn get_prompt(&self, name: &str, json: &str, host: Arc<dyn HostLink>) -> Answer {
        let prompt = self.pack.prompts.iter().find(|prompt| prompt.spec.name == name);
        let Prompt { spec, write } =
            prompt.ok_or_else(|| format!("the pack has no prompt `{name}`"))?;
        self.run(name, spec.gate.as_ref(), Fault::plain, host, |state, call| {
            write(spec, state, json, call).map(Some)
        })
    }

    /// Runs the author's code for a tool, resource or prompt. `work` gives `None` if it would
    /// block where it must not.
    fn run(
        &self,
        name: &str,
        gate: Option<&Gate>,
        error_shape: fn(&Fault) -> Reply,
        host: Arc<dyn HostLink>,
        work: impl FnOnce(&S, &Call) -> Result<Option<Reply>, Error>,
    ) -> Answer {
        let Started { state, config, setup, sessions } = self.started()?;
        if let Some(needs) = gate.and_then(|gate| gate.unmet(&setup.env, config)) {
            return Err(format!("`{name}` is not listed: it needs {needs}"));
        }
        let call = Call::new(host, setup.clone(), sessions.clone());
        let outcome = catch_panic(|| work(state, &call)).unwrap_or_else(|panic| {
            let message = format!(
                "{name} panicked: {panic:.500}. This is a bug in its pack; please report it. \
                 Other calls still work."
            );
            Err(Error::fault(FaultKind::Panicked, message))
        });
        let reply = match outcome {
            Ok(Some(reply)) => reply.encode(),
            Ok(None) => method::WOULD_BLOCK.into(),
            Err(error) => error.shaped(name, &error_shape).encode(),
        };
        Ok(oversized(name, reply.len()).map_or(reply, |error| error.encode()))
    }
}

impl<S: Send + Sync + 'static> Endpoint for Runtime<S> {
    fn request(&self, method: &str, json: &str, host: Arc<dyn HostLink>) -> Answer {
        catch_panic(|| self.dispatch(method, json, host))
            .unwrap_or_else(|panic| Err(format!("it panicked: {panic:.500}")))
    }
}

/// The state's destructor is the author's code too, and must not unwind into the boundary.
impl<S> Drop for Runtime<S> {
    fn drop(&mut self) {
        let started = self.started.take();
        let _ = catch_panic(|| drop(started));
    }
}

/// Runs `work`, turning a panic into its message.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into()
    })
}
