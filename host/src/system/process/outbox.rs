//! Writes whole messages to a stream, in order, from any thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinHandle;

use super::memory;

/// Messages that are ready together go out in one system call, up to about this size.
const BATCH_BYTES: usize = 64 << 10;

/// A queue that never blocks a sender. Whoever takes in new work bounds it with [`Self::room`].
#[derive(Clone)]
pub struct Outbox {
    queue: mpsc::UnboundedSender<Vec<u8>>,
    unwritten: Arc<Unwritten>,
}

#[derive(Default)]
struct Unwritten {
    bytes: AtomicUsize,
    shrunk: Notify,
}

impl Outbox {
    /// Also gives the writing task, which ends once every clone is dropped and all is written.
    pub fn new(mut output: impl AsyncWrite + Send + Unpin + 'static) -> (Self, JoinHandle<()>) {
        let (queue, mut messages) = mpsc::unbounded_channel::<Vec<u8>>();
        let outbox = Self { queue, unwritten: Arc::default() };
        let unwritten = outbox.unwritten.clone();
        let writing = tokio::spawn(async move {
            while let Some(mut batch) = messages.recv().await {
                while batch.len() < BATCH_BYTES
                    && let Ok(message) = messages.try_recv()
                {
                    batch.extend(message);
                }
                if output.write_all(&batch).await.is_err() || output.flush().await.is_err() {
                    break;
                }
                unwritten.bytes.fetch_sub(batch.len(), Ordering::Relaxed);
                unwritten.shrunk.notify_one();
                memory::note_activity();
            }
        });
        (outbox, writing)
    }

    /// Queues a message. If the reader has gone, it is dropped.
    pub fn send(&self, message: Vec<u8>) {
        self.unwritten.bytes.fetch_add(message.len(), Ordering::Relaxed);
        let _ = self.queue.send(message);
    }

    /// Ends when fewer than `limit` bytes wait to be written. Only one task may wait.
    pub async fn room(&self, limit: usize) {
        while self.unwritten.bytes.load(Ordering::Relaxed) >= limit {
            self.unwritten.shrunk.notified().await;
        }
    }

    /// Ends when the reader has gone.
    pub async fn closed(&self) {
        self.queue.closed().await;
    }
}
