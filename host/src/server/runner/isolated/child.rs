//! The child process: it loads one library, and relays between it and the host.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::Result;
use packhost_plugin_api::host::{Answer, HostLink, Start, decode, method};
use parking_lot::Mutex;
use tokio::io::BufReader;

use super::frame::{Frame, Kind};
use crate::server::callbacks::LogLink;
use crate::server::library;
use crate::server::runner::{InProcess, ensure_may_block};
use crate::system::process::{self, Outbox, Stdio};

/// The hidden subcommand that runs this.
pub const SUBCOMMAND: &str = "run-pack";

struct Relay {
    outbox: Outbox,
    last_id: AtomicU64,
    /// Our requests that await the host's answer.
    asked: Mutex<HashMap<u64, mpsc::Sender<Answer>>>,
    running: Mutex<HashMap<u64, Arc<RemoteLink>>>,
}

/// Serves the host until it hangs up.
pub fn run(library: &Path) -> Result<()> {
    let stdio = Stdio::claim()?;
    process::die_with_parent();
    let pack = Arc::new(library::load(library).map(InProcess::new));
    process::block_on(async {
        let (input, output) = stdio.to_async()?;
        let mut input = BufReader::with_capacity(1 << 16, input);
        let (last_id, asked, running) = Default::default();
        let relay = Arc::new(Relay { outbox: Outbox::new(output).0, last_id, asked, running });
        while let Ok(frame) = Frame::read(&mut input).await {
            relay.receive(frame, &pack);
        }
        process::kill_own_group();
        Ok(())
    })
}

impl Relay {
    fn receive(self: &Arc<Self>, frame: Frame, pack: &Arc<Result<InProcess, String>>) {
        match frame.kind {
            Kind::Request => self.start_request(frame, pack.clone()),
            Kind::Cancel => {
                if let Some(link) = self.running.lock().get(&frame.id) {
                    link.cancelled.store(true, Ordering::Relaxed);
                }
            }
            Kind::Ok | Kind::Err | Kind::Notice => {
                if let Some(asker) = self.asked.lock().remove(&frame.id) {
                    let _ = asker.send(frame.into_answer());
                }
            }
        }
    }

    fn start_request(self: &Arc<Self>, frame: Frame, pack: Arc<Result<InProcess, String>>) {
        let Frame { id, depth, method, body, .. } = frame;
        if method == method::START
            && let Ok(start) = decode::<Start>(&body)
        {
            // The programs that the pack runs, and its libraries, read the real environment.
            process::export_before_start(&start.setup.env);
        }
        let link =
            Arc::new(RemoteLink { relay: self.clone(), call: id, depth, cancelled: false.into() });
        self.running.lock().insert(id, link.clone());
        let relay = self.clone();
        tokio::spawn(async move {
            let answer = match &*pack {
                Ok(pack) => pack.request(method, body, link).await,
                Err(reason) => Err(reason.clone()),
            };
            relay.running.lock().remove(&id);
            relay.outbox.send(Frame::answering(id, answer).encode());
        });
    }
}

/// The host's link of one call, as seen from here.
struct RemoteLink {
    relay: Arc<Relay>,
    call: u64,
    depth: u8,
    cancelled: AtomicBool,
}

impl HostLink for RemoteLink {
    fn request(&self, name: &str, json: &str) -> Answer {
        let send = |kind, id| {
            let (method, body) = (name.into(), json.into());
            let frame = Frame { kind, id, call: self.call, depth: self.depth, method, body };
            self.relay.outbox.send(frame.encode());
        };
        match name {
            method::CANCELLED => Ok(self.cancelled.load(Ordering::Relaxed).to_string()),
            // This process shares the host's stderr.
            method::LOG | method::LOG_LEVEL => LogLink.request(name, json),
            method::PROGRESS => {
                send(Kind::Notice, 0);
                Ok("null".into())
            }
            _ => {
                ensure_may_block()?;
                let id = self.relay.last_id.fetch_add(1, Ordering::Relaxed);
                let (asker, answer) = mpsc::channel();
                self.relay.asked.lock().insert(id, asker);
                send(Kind::Request, id);
                answer.recv().map_err(|_| "the host is gone")?
            }
        }
    }
}
