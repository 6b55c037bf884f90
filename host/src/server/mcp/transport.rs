//! Newline-delimited JSON-RPC, as an rmcp transport.

use std::future::ready;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, JsonRpcMessage, JsonRpcResponse, ServerJsonRpcMessage, ServerResult,
};
use rmcp::transport::Transport;
use tokio::io::AsyncRead;

use super::lines::{Line, LineReader};
use super::{message, result};
use crate::system::process::Outbox;

pub struct Lines<R> {
    input: LineReader<R>,
    outbox: Outbox,
    /// An overlong line is being skipped, and its id was not at its start. A client would wait
    /// for ever for a refusal without it.
    id_wanted: bool,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R, outbox: Outbox) -> Self {
        Self { input: LineReader::new(input), outbox, id_wanted: false }
    }

    fn write(&self, mut message: ServerJsonRpcMessage) -> serde_json::Result<()> {
        let members = match &mut message {
            JsonRpcMessage::Response(JsonRpcResponse {
                result: ServerResult::CallToolResult(wrapped),
                ..
            }) => result::unwrap(wrapped),
            _ => None,
        };
        self.outbox.send(result::write(&message, members)?.into());
        Ok(())
    }
}

impl<R: AsyncRead + Send + Unpin> Transport<RoleServer> for Lines<R> {
    type Error = serde_json::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        ready(self.write(message))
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
                    Err(error) => Some((error, message::find_id(line))),
                },
                Line::TooLong(start) => {
                    let id = message::find_id(start);
                    self.id_wanted = id.is_none();
                    id.map(|id| (message::too_long(), Some(id)))
                }
                Line::EndOfTooLong(end) => {
                    self.id_wanted.then(|| (message::too_long(), message::find_trailing_id(end)))
                }
            };
            if let Some((error, id)) = refusal {
                tracing::warn!("refused a message: {}", error.message);
                let _ = self.write(ServerJsonRpcMessage::error(error, id));
            }
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}
