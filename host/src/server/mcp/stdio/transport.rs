//! Newline-delimited JSON-RPC, as an rmcp transport.
//!
//! rmcp starts a task for each request as fast as it can read them. So this stops reading while too
//! many are in flight or too much output is unread, and the pipe then holds the client back.

use std::collections::VecDeque;
use std::future::ready;
use std::io;
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use tokio::io::AsyncRead;
use tokio::sync::{Semaphore, oneshot};
use tokio_util::sync::CancellationToken;

use super::lines::{Line, LineReader};
use super::message;
use super::replies::{Batch, Replies};
use crate::system::process::Outbox;

/// A request in flight takes one place, and another for each `PLACE_BYTES` of its text.
const PLACES: usize = 1024;
const PLACE_BYTES: usize = 64 << 10;
/// Enough for a client that writes thousands of requests before it reads any reply.
const MAX_UNREAD_BYTES: usize = 32 << 20;

pub struct Lines<R> {
    input: LineReader<R>,
    inbox: Inbox,
    places: Arc<Semaphore>,
    hung_up: CancellationToken,
    failure: Option<oneshot::Sender<io::Error>>,
}

struct Inbox {
    /// Messages that are parsed, with their sizes, and wait for a place.
    waiting: VecDeque<(ClientJsonRpcMessage, usize)>,
    replies: Replies,
    /// An overlong line is being skipped, and its id was not at its start. A client would wait
    /// for ever for a refusal without it.
    id_wanted: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// Cancels `hung_up` when the client has gone. The receiver gets the error if reading fails.
    pub fn new(
        input: R,
        outbox: Outbox,
        hung_up: CancellationToken,
    ) -> (Self, oneshot::Receiver<io::Error>) {
        let (failure, failed) = oneshot::channel();
        let inbox =
            Inbox { waiting: VecDeque::new(), replies: Replies::new(outbox), id_wanted: false };
        let (input, places) = (LineReader::new(input), Arc::new(Semaphore::new(PLACES)));
        (Self { input, inbox, places, hung_up, failure: Some(failure) }, failed)
    }

    /// rmcp drops this future whenever it has something else to do, so a message leaves `waiting`
    /// only after the last `await`.
    async fn next(&mut self) -> io::Result<Option<ClientJsonRpcMessage>> {
        loop {
            self.inbox.replies.outbox.room(MAX_UNREAD_BYTES).await;
            if let Some((message, bytes)) = self.inbox.waiting.front_mut() {
                if let JsonRpcMessage::Request(request) = message {
                    let places =
                        self.places.clone().acquire_many_owned((1 + *bytes / PLACE_BYTES) as u32);
                    // They are given back when the handler drops the request's context.
                    request.request.extensions_mut().insert(Arc::new(places.await));
                }
                return Ok(self.inbox.take());
            }
            match self.input.next().await? {
                Some(line) => self.inbox.accept(line),
                None => return Ok(None),
            }
        }
    }
}

impl Inbox {
    fn accept(&mut self, line: Line) {
        let refusal = match line {
            Line::Whole(line) => self.accept_whole(message::trim(line)),
            Line::TooLong(start) => {
                let id = message::find_id(start);
                self.id_wanted = id.is_none();
                id.map(|id| self.replies.refusal(&message::too_long(), Some(id)))
            }
            Line::EndOfTooLong(end) => (self.id_wanted).then(|| {
                self.replies.refusal(&message::too_long(), message::find_trailing_id(end))
            }),
        };
        if let Some(refusal) = refusal {
            self.replies.write(refusal);
        }
    }

    /// Queues a line's messages, or gives the refusal of it.
    fn accept_whole(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let members = match message::split_batch(line) {
            None if line.is_empty() => return None,
            None => return self.queue(line),
            Some(Err(error)) => return Some(self.replies.refusal(&error, None)),
            Some(Ok(members)) => members,
        };
        let replies = members.iter().filter_map(|one| self.queue(one.get().as_bytes())).collect();
        let requests = self.waiting.iter().filter_map(|(message, _)| match message {
            JsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        });
        self.replies.collect(Batch { unanswered: requests.collect(), replies });
        None
    }

    fn queue(&mut self, json: &[u8]) -> Option<Vec<u8>> {
        match message::parse(json) {
            Ok(message) => self.waiting.push_back((message, json.len())),
            Err(error) => return Some(self.replies.refusal(&error, message::find_id(json))),
        }
        None
    }

    fn take(&mut self) -> Option<ClientJsonRpcMessage> {
        let (message, _) = self.waiting.pop_front()?;
        if let JsonRpcMessage::Notification(notice) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &notice.notification
            && let Some(id) = &cancelled.params.request_id
        {
            self.replies.settle(id, None);
        }
        Some(message)
    }
}

impl<R: AsyncRead + Send + Unpin> Transport<RoleServer> for Lines<R> {
    type Error = serde_json::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        ready(self.inbox.replies.send(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let outbox = self.inbox.replies.outbox.clone();
        let next = tokio::select! {
            biased;
            next = self.next() => next,
            () = outbox.closed() => Ok(None),
        };
        let message = next.unwrap_or_else(|error| {
            let _ = self.failure.take().map(|failure| failure.send(error));
            None
        });
        if message.is_none() {
            self.hung_up.cancel();
        }
        message
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
