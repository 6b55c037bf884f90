//! Writes messages as lines, and the replies to a batch as one line.

use rmcp::ErrorData;
use rmcp::model::{JsonRpcMessage, ProtocolVersion, RequestId, ServerJsonRpcMessage, ServerResult};
use serde_json::json;

use crate::system::process::Outbox;

/// Most replies fit, and so are written without growing the buffer.
const USUAL_LINE: usize = 1000;

pub struct Replies {
    pub outbox: Outbox,
    batches: Vec<Batch>,
    /// Whether an error for an unknown request says `"id": null`, as JSON-RPC 2.0 has it. From
    /// 2025-11-25, MCP leaves the id out instead.
    writes_null_id: bool,
}

#[derive(Default)]
pub struct Batch {
    pub unanswered: Vec<RequestId>,
    pub replies: Vec<Vec<u8>>,
}

impl Replies {
    pub fn new(outbox: Outbox) -> Self {
        Self { outbox, batches: Vec::new(), writes_null_id: false }
    }

    pub fn send(&mut self, message: &ServerJsonRpcMessage) -> serde_json::Result<()> {
        let id = match message {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::InitializeResult(agreed) = &response.result {
                    self.writes_null_id = agreed.protocol_version < ProtocolVersion::V_2025_11_25;
                }
                Some(&response.id)
            }
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let mut line = Vec::with_capacity(USUAL_LINE);
        serde_json::to_writer(&mut line, message)?;
        let unclaimed = match id {
            Some(id) => self.settle(id, Some(line)),
            None => Some(line),
        };
        if let Some(line) = unclaimed {
            self.write(line);
        }
        Ok(())
    }

    /// The reply to a message that rmcp never sees.
    pub fn refusal(&self, error: &ErrorData, id: Option<RequestId>) -> Vec<u8> {
        tracing::warn!("refused a message: {}", error.message);
        let mut reply = json!({"jsonrpc": "2.0", "error": error});
        if id.is_some() || self.writes_null_id {
            reply["id"] = json!(id);
        }
        reply.to_string().into()
    }

    pub fn write(&self, mut line: Vec<u8>) {
        line.push(b'\n');
        self.outbox.send(line);
    }

    /// Holds back the replies that `batch` waits for, and writes them together.
    pub fn collect(&mut self, batch: Batch) {
        if !batch.unanswered.is_empty() {
            self.batches.push(batch);
        } else if !batch.replies.is_empty() {
            self.write([b"[", &batch.replies.join(&b',')[..], b"]"].concat());
        }
    }

    /// Notes that a request has its reply, or is cancelled and gets none. Gives the reply back
    /// unless a batch takes it.
    pub fn settle(&mut self, id: &RequestId, reply: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let Some(at) = self.batches.iter().position(|batch| batch.unanswered.contains(id)) else {
            return reply;
        };
        let mut batch = self.batches.remove(at);
        batch.unanswered.retain(|other| other != id);
        batch.replies.extend(reply);
        self.collect(batch);
        None
    }
}
