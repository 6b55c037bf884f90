//! Keeps the transport thread awake for a moment while input is coming fast.
//!
//! Waking a sleeping core takes longer than a quick tool does, and a large message arrives as many
//! small pieces, each with its own wake-up. Polling that finds nothing is soon given up, so a
//! client that pauses between calls, as an agent does, costs next to no processor time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::task::{JoinHandle, yield_now};

const WINDOW: Duration = Duration::from_micros(200);
/// After polling in vain, up to this many arrivals pass before the next try.
const LONGEST_REST: u32 = 63;

pub struct Vigil {
    arrivals: Arc<Notify>,
    task: JoinHandle<()>,
}

impl Vigil {
    pub fn start() -> Self {
        let arrivals = Arc::new(Notify::new());
        Self { task: tokio::spawn(keep(arrivals.clone())), arrivals }
    }

    pub fn input_arrived(&self) {
        self.arrivals.notify_one();
    }
}

impl Drop for Vigil {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn keep(arrivals: Arc<Notify>) {
    let mut rest = 0;
    loop {
        for _ in 0..=rest {
            arrivals.notified().await;
        }
        rest = (2 * rest + 1).min(LONGEST_REST);
        while poll_for_input(&arrivals).await {
            rest = 0;
        }
    }
}

async fn poll_for_input(arrivals: &Notify) -> bool {
    let start = Instant::now();
    // A task that yields makes the runtime look at its streams without going to sleep.
    let polling = async {
        while start.elapsed() < WINDOW {
            yield_now().await;
        }
    };
    tokio::select! {
        biased;
        () = arrivals.notified() => true,
        () = polling => false,
    }
}
