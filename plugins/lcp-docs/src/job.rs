//! One call's work, as the slow parts see it: whether to go on, and how long they have taken.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const REPORT_EVERY: Duration = Duration::from_secs(1);

type Report<'a> = Box<dyn Fn(u64, &str) + Sync + 'a>;

pub struct Job<'a> {
    is_cancelled: Box<dyn Fn() -> bool + Sync + 'a>,
    report: Report<'a>,
    started: Instant,
    state: Mutex<State>,
}

struct State {
    activity: &'static str,
    last_report: Instant,
    in_children: Duration,
}

impl<'a> Job<'a> {
    /// `report` gets the seconds so far, and what is going on.
    pub fn new(
        is_cancelled: impl Fn() -> bool + Sync + 'a,
        report: impl Fn(u64, &str) + Sync + 'a,
    ) -> Self {
        let started = Instant::now();
        let state = State {
            activity: "Reading the library",
            last_report: started,
            in_children: Duration::ZERO,
        };
        Self {
            is_cancelled: Box::new(is_cancelled),
            report: Box::new(report),
            started,
            state: Mutex::new(state),
        }
    }

    /// Work that nobody waits for.
    pub fn unattended() -> Self {
        Self::new(|| false, |_, _| {})
    }

    /// Every wait and every long loop asks this, so it is also where progress is reported.
    pub fn is_cancelled(&self) -> bool {
        let mut state = self.state.lock();
        if state.last_report.elapsed() >= REPORT_EVERY {
            state.last_report = Instant::now();
            (self.report)(self.started.elapsed().as_secs(), state.activity);
        }
        (self.is_cancelled)()
    }

    /// Waits for a child, giving it what earlier children have left of `limit`. They share it so
    /// that the call as a whole ends before its client gives up.
    pub fn with_child<T>(&self, limit: Duration, wait: impl FnOnce(Duration) -> T) -> T {
        let mut state = self.state.lock();
        let before = std::mem::replace(&mut state.activity, "Asking the interpreter");
        let left = limit.saturating_sub(state.in_children);
        drop(state);
        let started = Instant::now();
        let outcome = wait(left);
        let mut state = self.state.lock();
        state.activity = before;
        state.in_children += started.elapsed();
        outcome
    }
}
