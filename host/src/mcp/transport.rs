//! Newline-delimited JSON-RPC, as an rmcp transport.

use std::future::ready;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::AsyncRead;

use super::lines::{Line, LineReader};
use super::message;
use crate::process::Outbox;

pub struct Lines<R> {
    input: LineReader<R>,
    outbox: Outbox,
    /// The refusal of an overlong line, while we look for its id at its end.
    unanswered: Option<rmcp::ErrorData>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R, outbox: Outbox) -> Self {
        Self { input: LineReader::new(input), outbox, unanswered: None }
    }

    fn write(&self, message: &ServerJsonRpcMessage) -> serde_json::Result<()> {
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, message)?;
        line.push(b'\n');
        self.outbox.send(line);
        Ok(())
    }
}

impl<R: AsyncRead + Send + Unpin> Transport<RoleServer> for Lines<R> {
    type Error = serde_json::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        ready(self.write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let line = tokio::select! {
                biased;
                line = self.input.next() => line?,
                () = self.outbox.closed() => return None,
            };
            let refusal = match line {
                Line::Whole(line) => match message::parse(line) {
                    Ok(Some(message)) => return Some(message),
                    Ok(None) => None,
                    Err(refusal) => Some(refusal),
                },
                Line::TooLong(start) => match message::too_long(start) {
                    (error, None) => self.unanswered.replace(error).and(None),
                    refusal => Some(refusal),
                },
                Line::EndOfTooLong(end) => {
                    self.unanswered.take().map(|error| (error, message::find_trailing_id(end)))
                }
            };
            if let Some((error, id)) = refusal {
                tracing::warn!("refused a message: {}", error.message);
                let _ = self.write(&ServerJsonRpcMessage::error(error, id));
            }
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
