//! What a pack remembers about one client.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::sync::lock;

/// A client may vanish without a word, so beyond this the longest unused session is forgotten.
const MAX_SESSIONS: usize = 1024;

type Values = Vec<Arc<dyn Any + Send + Sync>>;

/// One client's connection. Over HTTP several clients share a pack, so keep whatever one of them
/// has opened or chosen here, and not in the pack's state.
///
/// ```
/// # use packhost_plugin_api::*;
/// # use std::sync::atomic::{AtomicU32, Ordering};
/// #[derive(Default)]
/// struct Visits(AtomicU32);
///
/// fn visit(_: &(), _: NoConfig, call: &Call) -> Result<u32> {
///     Ok(call.session().state::<Visits>().0.fetch_add(1, Ordering::Relaxed) + 1)
/// }
/// # let pack = Pack::new("acme", "1.0.0", |_: NoConfig, _| Ok(())).tool(Tool::new("visit", visit));
/// let first = Harness::start(pack);
/// let second = first.new_session();
/// assert_eq!(first.ok("visit", "{}"), 1);
/// assert_eq!(first.ok("visit", "{}"), 2);
/// assert_eq!(second.ok("visit", "{}"), 1);
/// ```
#[derive(Clone)]
pub struct Session {
    pub(crate) id: String,
    pub(crate) store: Arc<SessionStore>,
}

impl Session {
    /// A name for the connection, which no other connection to this host has.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns this session's one value of type `T`, which starts as the default.
    ///
    /// It is dropped when the client leaves or the pack restarts, and a stateless client may have
    /// a new session for each call. So use it for defaults, and let a call name what it acts on.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut sessions = lock(&self.store.0);
        let known = sessions.iter().position(|(id, _)| *id == self.id);
        let (id, mut values) = known
            .and_then(|at| sessions.remove(at))
            .unwrap_or_else(|| (self.id.clone(), Values::new()));
        let value = values.iter().find_map(|value| value.clone().downcast().ok());
        let value = value.unwrap_or_else(|| {
            let value = Arc::<T>::default();
            values.push(value.clone());
            value
        });
        sessions.push_front((id, values));
        sessions.truncate(MAX_SESSIONS);
        value
    }
}

/// The values of each session of one pack instance, the latest used first.
#[derive(Default)]
pub(crate) struct SessionStore(Mutex<VecDeque<(String, Values)>>);

impl SessionStore {
    pub fn end(&self, session: &str) {
        lock(&self.0).retain(|(id, _)| id != session);
    }
}
