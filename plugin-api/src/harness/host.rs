//! The host that a pack meets in a test.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;
use tracing::dispatcher;

use crate::protocol::{self, Answer, Endpoint, HostLink, Question, ToolCall, UserAnswer, method};
use crate::sync::lock;
use crate::{Progress, Reply};

/// As much as the real host's workers have.
const STACK_BYTES: usize = 16 << 20;

type OtherTool = dyn Fn(Value) -> Reply + Send + Sync;

/// One client's session.
#[derive(Default)]
pub(super) struct TestHost {
    session: u64,
    pub denied: Vec<String>,
    pub other_tools: BTreeMap<String, Arc<OtherTool>>,
    pub cancelled: AtomicBool,
    pub progress: Mutex<Vec<Progress>>,
    pub answers: Mutex<VecDeque<UserAnswer>>,
    pub questions: Mutex<Vec<String>>,
}

impl TestHost {
    pub fn new_session(&self) -> Self {
        static LAST_SESSION: AtomicU64 = AtomicU64::new(0);
        Self {
            session: LAST_SESSION.fetch_add(1, Ordering::Relaxed) + 1,
            denied: self.denied.clone(),
            other_tools: self.other_tools.clone(),
            ..Self::default()
        }
    }

    pub fn encoded_session(&self) -> String {
        protocol::encode(&self.session.to_string())
    }

    /// Sends a request from a worker thread, as the real host does. On the test's own thread, a
    /// tool that blocks on a runtime would panic under `#[tokio::test]`.
    pub fn send(self: &Arc<Self>, pack: &dyn Endpoint, method: &str, json: &str) -> Answer {
        let logger = dispatcher::get_default(Clone::clone);
        let work =
            || dispatcher::with_default(&logger, || pack.request(method, json, self.clone()));
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            worker.expect("no thread could be started").join().expect("a pack catches its panics")
        })
    }
}

impl HostLink for TestHost {
    fn request(&self, name: &str, json: &str) -> Answer {
        match name {
            method::CANCELLED => Ok(self.cancelled.load(Ordering::Relaxed).to_string()),
            method::SESSION => Ok(self.encoded_session()),
            method::IS_LISTED => Ok((!self.denied.contains(&protocol::decode(json)?)).to_string()),
            method::PROGRESS => {
                lock(&self.progress).push(protocol::decode(json)?);
                Ok("null".into())
            }
            method::ASK => {
                lock(&self.questions).push(protocol::decode::<Question>(json)?.message);
                let answer = lock(&self.answers).pop_front();
                Ok(protocol::encode(&answer.unwrap_or_else(UserAnswer::unavailable)))
            }
            method::OTHER_TOOLS => {
                Ok(protocol::encode(&self.other_tools.keys().collect::<Vec<_>>()))
            }
            method::CALL_TOOL => {
                let ToolCall { name, arguments } = protocol::decode(json)?;
                let tool = self.other_tools.get(&protocol::published_name(&name));
                let tool = tool.ok_or_else(|| format!("no other pack lists a tool `{name}`"))?;
                Ok(tool(protocol::decode(arguments.get())?).encode())
            }
            _ => Err(format!("the harness does not know the request `{name}`")),
        }
    }
}
