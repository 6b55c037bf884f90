//! One run, as its engine and the calls that wait for it share it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde_json::Value;

use super::record::{Record, Status};

pub struct Run {
    pub(super) record: Mutex<Record>,
    pub(super) settled: Condvar,
    pub(super) stopped: AtomicBool,
}

impl Run {
    pub(super) fn new(record: Record) -> Arc<Self> {
        Arc::new(Self {
            record: Mutex::new(record),
            settled: Condvar::new(),
            stopped: AtomicBool::new(false),
        })
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }

    /// Waits until the run ends or needs the caller, or until `deadline`. A caller who gives up
    /// interrupts it, so that no model is paid for an answer that nobody wants.
    pub(super) fn wait(&self, deadline: Instant, is_cancelled: &dyn Fn() -> bool) -> Value {
        loop {
            let mut record = self.record.lock();
            let pause = deadline.min(Instant::now() + Duration::from_millis(100));
            self.settled.wait_while_until(
                &mut record,
                |record| record.status == Status::Running,
                pause,
            );
            if record.status != Status::Running || pause == deadline {
                return record.view(false);
            }
            drop(record);
            self.stopped.fetch_or(is_cancelled(), Ordering::Relaxed);
        }
    }
}
