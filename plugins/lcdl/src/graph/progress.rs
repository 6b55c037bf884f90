//! How far a graph has come, and what can run next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Graph, Node, Problem};
use crate::error::{Error, Result};
use crate::json::{quote, quote_text};
use crate::words::hint;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeStatus {
    Pending,
    Running,
    Ok,
    Err,
    Blocked,
    Skipped,
}

impl NodeStatus {
    const ALL: [Self; 6] =
        [Self::Pending, Self::Running, Self::Ok, Self::Err, Self::Blocked, Self::Skipped];

    pub(super) fn parse(value: &Value) -> Result<Self, String> {
        if value.is_null() {
            return Ok(Self::Pending);
        }
        let word = Value::from(value.as_str().unwrap_or_default().trim().to_lowercase());
        Self::deserialize(word).map_err(|_| {
            format!("expected pending, running, ok, err, blocked or skipped, got {}", quote(value))
        })
    }

    fn is_done(self) -> bool {
        matches!(self, Self::Ok | Self::Skipped)
    }
}

#[derive(Serialize)]
pub struct GraphStatus {
    valid: bool,
    problems: Vec<Problem>,
    node_count: usize,
    edge_count: usize,
    roots: Vec<String>,
    terminals: Vec<String>,
    waves: Vec<Vec<String>>,
    critical_path: Vec<String>,
    ready: Vec<String>,
    counts: BTreeMap<NodeStatus, usize>,
    /// Every node is `ok` or `skipped`.
    complete: bool,
    nodes: Vec<Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mermaid: Option<String>,
}

impl Graph {
    /// Lays the graph out, with `statuses` in place of those that its nodes state.
    pub fn status(mut self, statuses: &Map<String, Value>, draw: bool) -> Result<GraphStatus> {
        let valid = !self.problems.iter().any(Problem::is_error);
        for (id, status) in statuses {
            let refuse = |fault: String| {
                Error::invalid_arguments(format!("statuses[{}]: {fault}.", quote_text(id)))
            };
            match self.nodes.binary_search_by(|node| node.node_id.cmp(id)) {
                Ok(node) => self.nodes[node].status = NodeStatus::parse(status).map_err(refuse)?,
                Err(_) if valid => {
                    let near = hint(id, self.nodes.iter().map(|node| node.node_id.as_str()));
                    return Err(refuse(format!(
                        "the pack has no such node{near}. Use the keys of its nodes"
                    )));
                }
                Err(_) => {}
            }
        }
        let waves = self.dag.waves().filter(|_| valid).unwrap_or_default();
        let mut ready = Vec::new();
        for &node in waves.iter().flatten() {
            let mut needed = self.dag.needs(node).iter().map(|&needed| self.nodes[needed].status);
            if self.nodes[node].status != NodeStatus::Pending {
                continue;
            }
            if needed.clone().any(|status| matches!(status, NodeStatus::Err | NodeStatus::Blocked))
            {
                self.nodes[node].status = NodeStatus::Blocked;
            } else if needed.all(NodeStatus::is_done) {
                ready.push(node);
            }
        }
        ready.sort_unstable();

        let all = || 0..self.nodes.len();
        let count =
            |status| (status, self.nodes.iter().filter(|node| node.status == status).count());
        Ok(GraphStatus {
            valid,
            node_count: self.nodes.len(),
            edge_count: all().map(|node| self.dag.needs(node).len()).sum(),
            roots: self.ids(all().filter(|&node| self.nodes[node].depends_on.is_empty())),
            terminals: self.ids(self.terminals()),
            critical_path: self.ids(self.dag.longest_chain(&waves)),
            waves: waves.into_iter().map(|wave| self.ids(wave)).collect(),
            ready: self.ids(ready),
            counts: NodeStatus::ALL.map(count).into(),
            complete: valid && self.nodes.iter().all(|node| node.status.is_done()),
            mermaid: draw.then(|| self.mermaid()),
            problems: self.problems,
            nodes: self.nodes,
        })
    }

    fn ids(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<String> {
        nodes.into_iter().map(|node| self.nodes[node].node_id.clone()).collect()
    }
}
