//! The child process: it loads one library, and relays between it and the host.
//!
//! Every request runs on a worker, quick or not, so this thread is always free to bring the host's
//! answers and cancellations.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::Result;
use packhost_plugin_api::host::{Answer, HostLink, decode, method};
use parking_lot::Mutex;
use tokio::io::BufReader;

use super::frame::{Frame, GREETING, Kind};
use crate::server::call::LogLink;
use crate::server::runner::contract::Runner;
use crate::server::runner::in_process::InProcess;
use crate::server::runner::library::{self, LibraryError};
use crate::system::logging;
use crate::system::process::{self, Outbox, Stdio};

/// The hidden subcommand that runs this.
pub const SUBCOMMAND: &str = "run-pack";

struct Relay {
    pack: Result<InProcess, LibraryError>,
    outbox: Outbox,
    last_id: AtomicU64,
    /// Our requests that await the host's answer.
    asked: Mutex<HashMap<u64, mpsc::Sender<Answer>>>,
    running: Mutex<HashMap<u64, Arc<RemoteLink>>>,
}

/// Serves the host until it hangs up.
pub fn run(library: &Path) -> Result<()> {
    let stdio = Stdio::claim()?;
    (&stdio.output).write_all(GREETING.as_bytes())?;
    process::die_with_parent();
    let pack = library::load(library).map(|pack| InProcess::new(pack.into()));
    process::block_on(async {
        let (input, output) = stdio.to_async()?;
        let mut input = BufReader::with_capacity(1 << 16, input);
        let relay = Arc::new(Relay {
            pack,
            outbox: Outbox::new(output).0,
            last_id: AtomicU64::new(0),
            asked: Mutex::default(),
            running: Mutex::default(),
        });
        while let Ok(frame) = Frame::read(&mut input).await {
            relay.receive(frame);
        }
        process::kill_own_group();
        Ok(())
    })
}

impl Relay {
    fn receive(self: &Arc<Self>, frame: Frame) {
        match frame.kind {
            Kind::Request => self.start_request(frame),
            Kind::Cancel => {
                if let Some(link) = self.running.lock().get(&frame.id) {
                    link.cancelled.store(true, Ordering::Relaxed);
                }
            }
            Kind::Ok | Kind::Err => {
                if let Some(asker) = self.asked.lock().remove(&frame.id) {
                    let _ = asker.send(frame.into_answer());
                }
            }
            Kind::Notice | Kind::Keep | Kind::Release => {}
        }
    }

    fn start_request(self: &Arc<Self>, Frame { id, method, body, .. }: Frame) {
        let relay = self.clone();
        let link = Arc::new(RemoteLink {
            relay: self.clone(),
            call: id,
            cancelled: false.into(),
            kept: false.into(),
        });
        self.running.lock().insert(id, link.clone());
        tokio::spawn(async move {
            let answer = relay.answer(method, body, link.clone()).await;
            relay.running.lock().remove(&id);
            if Arc::strong_count(&link) > 1 {
                link.kept.store(true, Ordering::Relaxed);
                relay.outbox.send(Frame::new(Kind::Keep, id).encode());
            }
            relay.outbox.send(Frame::answering(id, answer).encode());
        });
    }

    async fn answer(&self, method: String, body: String, link: Arc<RemoteLink>) -> Answer {
        let pack = self.pack.as_ref().map_err(ToString::to_string)?;
        if method != method::SHUTDOWN {
            return pack.work(method, body.into(), link).await;
        }
        // Between these two processes, its body is the grace period.
        pack.stop(decode(&body)?).await;
        logging::flush();
        Ok("null".into())
    }
}

/// The host's link of one call, as seen from here.
struct RemoteLink {
    relay: Arc<Relay>,
    call: u64,
    cancelled: AtomicBool,
    /// Whether the host was told that the pack holds it beyond the call's answer.
    kept: AtomicBool,
}

impl HostLink for RemoteLink {
    fn request(&self, name: &str, json: &str) -> Answer {
        let send = |kind, id| {
            let frame = Frame { kind, id, call: self.call, method: name.into(), body: json.into() };
            self.relay.outbox.send(frame.encode());
        };
        match name {
            method::CANCELLED => Ok(self.cancelled.load(Ordering::Relaxed).to_string()),
            // This process has a log of its own.
            method::LOG | method::LOG_LEVEL => LogLink.request(name, json),
            method::PROGRESS => {
                send(Kind::Notice, 0);
                Ok("null".into())
            }
            _ => {
                let id = self.relay.last_id.fetch_add(1, Ordering::Relaxed);
                let (asker, answer) = mpsc::channel();
                self.relay.asked.lock().insert(id, asker);
                send(Kind::Request, id);
                answer.recv().map_err(|_| "the host is gone")?
            }
        }
    }
}

impl Drop for RemoteLink {
    fn drop(&mut self) {
        if *self.kept.get_mut() {
            self.relay.outbox.send(Frame::new(Kind::Release, self.call).encode());
        }
    }
}
