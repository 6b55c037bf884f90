//! Writes whole messages to a stream, in order, from any thread.

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

/// Messages that are ready together go out in one system call, up to about this size.
const BATCH_BYTES: usize = 64 << 10;

/// A queue that never blocks, so a slow reader cannot stall the reading of its requests.
#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Vec<u8>>);

impl Outbox {
    /// Also gives the writing task, which ends once every clone is dropped and all is written.
    pub fn new(mut output: impl AsyncWrite + Send + Unpin + 'static) -> (Self, JoinHandle<()>) {
        let (sender, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        let writing = tokio::spawn(async move {
            while let Some(mut batch) = queue.recv().await {
                while batch.len() < BATCH_BYTES
                    && let Ok(message) = queue.try_recv()
                {
                    batch.extend(message);
                }
                if output.write_all(&batch).await.is_err() || output.flush().await.is_err() {
                    break;
                }
            }
        });
        (Self(sender), writing)
    }

    /// Queues a message. If the reader has gone, it is dropped.
    pub fn send(&self, message: Vec<u8>) {
        let _ = self.0.send(message);
    }

    /// Ends when the reader has gone.
    pub async fn closed(&self) {
        self.0.closed().await;
    }
}
