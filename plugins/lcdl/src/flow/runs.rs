//! Starts, resumes and keeps runs. Each runs on its own thread, so a call can answer before it
//! ends.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

use super::engine::{self, Halt, World};
use super::record::{Failure, Record, Response, Status};
use super::run::Run;
use super::shelf::{Claim, Shelf, orphaned};
use crate::clock::now;
use crate::error::{Code, Error, Result};
use crate::json::quote_text;

const MAX_RUNNING: usize = 128;
const MAX_KEPT: usize = 1000;
const MAX_KEPT_BYTES: usize = 128 << 20;
const LISTED: usize = 20;

struct Kept {
    run_id: String,
    run: Arc<Run>,
    status: Status,
    bytes: usize,
}

/// With a shelf, memory holds only what is running or could not be saved, since another process
/// may advance the rest. A record's lock is always taken before that of the list.
pub struct Runs {
    shelf: Option<Shelf>,
    /// Oldest first.
    kept: Mutex<VecDeque<Kept>>,
}

impl Runs {
    pub fn new(folder: Option<PathBuf>) -> Arc<Self> {
        Arc::new(Self { shelf: folder.map(Shelf), kept: Mutex::default() })
    }

    pub fn start(
        self: &Arc<Self>,
        record: Record,
        world: impl World + 'static,
    ) -> Result<Arc<Run>> {
        self.ensure_room()?;
        let claim =
            self.shelf.as_ref().map(|shelf| shelf.claim(&record.run_id)).transpose()?.flatten();
        self.save(&record)?;
        let run = Run::new(record);
        self.launch(&run, &mut run.record.lock(), claim, world);
        Ok(run)
    }

    /// Answers a waiting run or, with no response, resumes an interrupted one. Any other run is
    /// returned as it stands. `admit` may refuse the record.
    pub fn resume(
        self: &Arc<Self>,
        run_id: &str,
        response: Option<Response>,
        admit: &dyn Fn(&Record) -> Result<()>,
        world: impl World + 'static,
    ) -> Result<Arc<Run>> {
        let stays = |run: Arc<Run>, response: &Option<Response>| match response {
            Some(response) => Err(run.record.lock().not_waiting(response.step)),
            None => Ok(run),
        };
        let resumable = if response.is_some() { Status::Waiting } else { Status::Interrupted };
        let mut run = self.find(run_id)?;
        if run.record.lock().status != resumable {
            return stays(run, &response);
        }
        self.ensure_room()?;
        let mut claim = None;
        if let Some(shelf) = &self.shelf {
            claim = shelf.claim(run_id)?;
            if claim.is_none() {
                let message = format!(
                    "{run_id} has just been resumed by another call. lcdl_flow_status shows where \
                     it stands."
                );
                return Err(Error::new(Code::RunNotWaiting, message));
            }
            // What was read before the claim may be out of date.
            let shelved = || {
                shelf
                    .read(run_id)?
                    .map(|record| Run::new(orphaned(record)))
                    .ok_or_else(|| self.unknown(run_id))
            };
            run = self.in_memory(run_id).map_or_else(shelved, Ok)?;
        }
        let mut record = run.record.lock();
        if record.status != resumable {
            drop(record);
            return stays(run, &response);
        }
        admit(&record)?;
        response.map(|response| record.accept(response)).transpose()?;
        record.status = Status::Running;
        self.save_or_warn(&mut record);
        self.launch(&run, &mut record, claim, world);
        drop(record);
        Ok(run)
    }

    pub fn view(&self, run_id: &str, detail: bool) -> Result<Value> {
        Ok(self.find(run_id)?.record.lock().view(detail))
    }

    /// Waits for a run, which this process or another may be running.
    pub fn wait(
        &self,
        run: Arc<Run>,
        deadline: Instant,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Value> {
        let run_id = run.record.lock().run_id.clone();
        if self.in_memory(&run_id).is_some_and(|kept| Arc::ptr_eq(&kept, &run)) {
            return Ok(run.wait(deadline, is_cancelled));
        }
        let mut view = run.record.lock().view(false);
        while view["status"] == "running" && Instant::now() < deadline && !is_cancelled() {
            std::thread::sleep(Duration::from_millis(200));
            view = self.view(&run_id, false)?;
        }
        Ok(view)
    }

    /// Lists the newest runs in brief.
    pub fn newest(&self) -> Vec<Value> {
        // Twice as many, because file times are coarse and an old run may have just been resumed.
        let mut run_ids: Vec<_> =
            self.shelf.iter().flat_map(|shelf| shelf.latest(2 * LISTED)).collect();
        run_ids
            .extend(self.kept.lock().iter().rev().take(2 * LISTED).map(|kept| kept.run_id.clone()));
        let briefs = run_ids.iter().filter_map(|run_id| self.find(run_id).ok()).map(|run| {
            let record = run.record.lock();
            ((record.created_at.clone(), record.run_id.clone()), record.brief())
        });
        briefs.collect::<BTreeMap<_, _>>().into_values().rev().take(LISTED).collect()
    }

    fn in_memory(&self, run_id: &str) -> Option<Arc<Run>> {
        self.kept.lock().iter().rfind(|kept| kept.run_id == run_id).map(|kept| kept.run.clone())
    }

    fn find(&self, run_id: &str) -> Result<Arc<Run>> {
        let run = match (self.in_memory(run_id), &self.shelf) {
            (None, Some(shelf)) if Record::is_run_id(run_id) => {
                shelf.look_up(run_id)?.map(Run::new)
            }
            (run, _) => run,
        };
        run.ok_or_else(|| self.unknown(run_id))
    }

    fn unknown(&self, run_id: &str) -> Error {
        let why = if self.shelf.is_some() {
            ""
        } else {
            " Runs outlive the server only with FORGE_LCDL_MCP_RUN_DIR."
        };
        let message = format!(
            "There is no run {}. lcdl_flow_status without run_id lists the newest.{why}",
            quote_text(run_id)
        );
        Error::new(Code::UnknownRun, message)
    }

    fn ensure_room(&self) -> Result<()> {
        if self.kept.lock().iter().filter(|kept| kept.status == Status::Running).count()
            >= MAX_RUNNING
        {
            return Err(Error::new(
                Code::IoError,
                format!("{MAX_RUNNING} flows are running. Call again when one has ended."),
            ));
        }
        Ok(())
    }

    fn launch(
        self: &Arc<Self>,
        run: &Arc<Run>,
        record: &mut Record,
        claim: Option<Claim>,
        world: impl World + 'static,
    ) {
        run.stopped.store(false, Ordering::Relaxed);
        self.keep(run, record, true);
        let (runs, moved) = (self.clone(), run.clone());
        let work = move || {
            let ending = catch_unwind(AssertUnwindSafe(|| runs.execute(&moved, &world)));
            let crash = |_| {
                Err(Halt::Aborted(Failure::new(
                    "internal_error",
                    "The run crashed. See the server's log.",
                )))
            };
            runs.settle(&moved, &mut moved.record.lock(), ending.unwrap_or_else(crash), claim);
        };
        // Slots and units nest, and each level takes stack.
        if let Err(cause) =
            std::thread::Builder::new().name("lcdl-flow".into()).stack_size(16 << 20).spawn(work)
        {
            record.warn(format!("No thread could be started: {cause}."));
            self.settle(run, record, Err(Halt::Stopped), None);
        }
    }

    fn execute(&self, run: &Run, world: &dyn World) -> Result<Value, Halt> {
        // Saving rewrites the whole record, so a burst of quick steps would cost time in the square
        // of their number. Those only read and can be run again, so they share a save.
        let mut due = Instant::now();
        engine::execute(run, world, &mut |is_urgent| {
            let start = Instant::now();
            if is_urgent || start >= due {
                self.save_or_warn(&mut run.record.lock());
                due = Instant::now() + 4 * start.elapsed();
            }
        })
    }

    /// All under the record's lock: whoever sees the new status finds it saved and unclaimed.
    fn settle(
        &self,
        run: &Arc<Run>,
        record: &mut Record,
        ending: Result<Value, Halt>,
        claim: Option<Claim>,
    ) {
        match ending {
            Ok(outputs) => (record.status, record.outputs) = (Status::Completed, Some(outputs)),
            Err(Halt::Failed(failure) | Halt::Aborted(failure)) => {
                (record.status, record.error) = (Status::Failed, Some(failure))
            }
            Err(Halt::Waiting(waiting)) => {
                (record.status, record.waiting) = (Status::Waiting, Some(*waiting))
            }
            Err(Halt::Stopped) => record.status = Status::Interrupted,
        }
        let is_shelved = self.save_or_warn(record) && self.shelf.is_some();
        self.keep(run, record, !is_shelved);
        drop(claim);
        run.settled.notify_all();
    }

    fn save(&self, record: &Record) -> Result<()> {
        self.shelf.as_ref().map_or(Ok(()), |shelf| shelf.write(record))
    }

    fn save_or_warn(&self, record: &mut Record) -> bool {
        record.updated_at = now();
        self.save(record).map_err(|error| record.warn(error.message)).is_ok()
    }

    /// Notes where a run stands, and makes room: ended runs go first, then the oldest that wait.
    fn keep(&self, run: &Arc<Run>, record: &Record, in_memory: bool) {
        let entry = in_memory.then(|| Kept {
            run_id: record.run_id.clone(),
            run: run.clone(),
            status: record.status,
            bytes: record.bytes(),
        });
        let mut kept = self.kept.lock();
        kept.retain(|kept| kept.run_id != record.run_id);
        while kept.len() >= MAX_KEPT
            || kept.iter().map(|kept| kept.bytes).sum::<usize>() > MAX_KEPT_BYTES
        {
            let ended = kept
                .iter()
                .position(|kept| matches!(kept.status, Status::Completed | Status::Failed));
            let Some(oldest) =
                ended.or_else(|| kept.iter().position(|kept| kept.status != Status::Running))
            else {
                break;
            };
            kept.remove(oldest);
        }
        kept.extend(entry);
    }
}
