//! Decision packs: graphs of tasks, checked and laid out but never run.

mod mermaid;
mod progress;

use packhost_plugin_api::text::{clip, is_slip};
use serde::Serialize;
use serde_json::{Map, Value};

use self::progress::NodeStatus;

use crate::dag::Dag;
use crate::json::{child, quote, quote_text};
use crate::words::hint;

pub const UNKNOWN_TASK: &str = "unknown_task";
const TERMINAL: &str = "terminal";
const TYPES: [&str; 4] = ["kernel", "rank", "invoke_pack", TERMINAL];

pub struct Graph {
    /// In order of id, which is the order in which ready nodes run.
    nodes: Vec<Node>,
    dag: Dag,
    pub problems: Vec<Problem>,
}

#[derive(Serialize)]
pub struct Node {
    node_id: String,
    #[serde(rename = "type")]
    kind: String,
    task_id: Option<String>,
    depends_on: Vec<String>,
    status: NodeStatus,
    /// `static_payload`, with `input` laid over it.
    #[serde(skip_serializing_if = "Map::is_empty")]
    input: Map<String, Value>,
}

#[derive(Serialize)]
pub struct Problem {
    severity: Severity,
    pub code: &'static str,
    pub pointer: String,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
enum Severity {
    Error,
    Warning,
}

impl Problem {
    fn error(code: &'static str, pointer: String, message: String) -> Self {
        Self { severity: Severity::Error, code, pointer, message }
    }

    fn warning(code: &'static str, pointer: String, message: String) -> Self {
        Self { severity: Severity::Warning, code, pointer, message }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Graph {
    /// Reads as much of a pack as makes sense, and notes all its problems, errors first.
    pub fn parse(pack: &Value, is_known_task: &dyn Fn(&str) -> bool) -> Self {
        let mut problems = Vec::new();
        if pack["schema_version"].as_f64() != Some(2.0) {
            let message = format!("expected 2, got {}", quote(&pack["schema_version"]));
            problems.push(Problem::error("bad_version", "/schema_version".into(), message));
        }
        let mut given: Vec<_> = pack["nodes"].as_object().into_iter().flatten().collect();
        given.sort_unstable_by_key(|(id, _)| *id);
        if given.is_empty() {
            let message = format!(
                "expected a map from id to node, with at least one; got {}",
                quote(&pack["nodes"])
            );
            problems.push(Problem::error("no_nodes", "/nodes".into(), message));
        }
        let ids: Vec<_> = given.iter().map(|(id, _)| id.as_str()).collect();
        let default_task = pack["metadata"]["default_task_id"].as_str();
        let mut reader = Reader { ids: &ids, default_task, is_known_task, problems };
        if let Some(task) = default_task {
            reader.check_task(task, || "/metadata/default_task_id".to_owned());
        }
        let (nodes, needs) = given.iter().map(|(id, node)| reader.node(id, node)).unzip();
        let mut graph = Self { nodes, dag: Dag::new(needs), problems: reader.problems };
        graph.check_shape();
        graph.problems.sort_by_key(|problem| problem.severity);
        graph
    }

    fn check_shape(&mut self) {
        let pointer = |node: usize| child("/nodes", &self.nodes[node].node_id);
        for cycle in self.dag.cycles() {
            let ids: Vec<_> = cycle.iter().map(|&node| self.nodes[node].node_id.as_str()).collect();
            let message = format!("makes a cycle: {}", clip(&ids.join(" -> "), 1000));
            self.problems.push(Problem::error("cycle", pointer(cycle[0]) + "/depends_on", message));
        }
        let terminals: Vec<_> = self.terminals().collect();
        if !terminals.is_empty() {
            let needed = self.dag.needed_for(terminals);
            for node in (0..needed.len()).filter(|&node| !needed[node]) {
                let message = "no terminal node depends on it, directly or not".to_owned();
                self.problems.push(Problem::warning("dead_end", pointer(node), message));
            }
        } else if !self.nodes.is_empty() {
            self.problems.push(Problem::warning(
                "no_terminal",
                "/nodes".into(),
                "no node has the type terminal".into(),
            ));
        }
    }

    fn terminals(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| self.nodes[node].kind == TERMINAL)
    }
}

struct Reader<'a> {
    ids: &'a [&'a str],
    default_task: Option<&'a str>,
    is_known_task: &'a dyn Fn(&str) -> bool,
    problems: Vec<Problem>,
}

impl Reader<'_> {
    fn node(&mut self, id: &str, node: &Value) -> (Node, Vec<usize>) {
        let at = |field: &str| format!("{}/{field}", child("/nodes", clip(id, 500)));
        let kind = node["type"].as_str().unwrap_or_default();
        if !TYPES.contains(&kind) {
            let message =
                format!("expected one of {}, got {}", TYPES.join(", "), quote(&node["type"]));
            self.problems.push(Problem::error("bad_type", at("type"), message));
        }
        let is_given = |task: &&str| !task.trim().is_empty();
        let own_task = node["task_id"].as_str().filter(is_given);
        let task_id = if kind == TERMINAL {
            Some("lcdl.terminal")
        } else {
            own_task.or(self.default_task.filter(is_given))
        };
        match task_id {
            None => {
                let message = "is missing, and so is metadata.default_task_id".to_owned();
                self.problems.push(Problem::error("missing_task", at("task_id"), message));
            }
            Some(task) if kind != TERMINAL && own_task.is_some() => {
                self.check_task(task, || at("task_id"))
            }
            Some(_) => {}
        }
        let status = NodeStatus::parse(&node["status"]).unwrap_or_else(|message| {
            self.problems.push(Problem::error("bad_status", at("status"), message));
            NodeStatus::Pending
        });
        // Read as no dependencies, these would make the node ready too early.
        let is_meant = |key: &&String| {
            node.get("depends_on").is_none()
                && (is_slip(key, "depends_on")
                    || ["dependencies", "depends", "deps"].contains(&key.as_str()))
        };
        if let Some(key) = node.as_object().and_then(|node| node.keys().find(is_meant)) {
            let message = "is not a field (did you mean depends_on?)".to_owned();
            let pointer = child(&child("/nodes", clip(id, 500)), key);
            self.problems.push(Problem::error("unknown_dependency", pointer, message));
        }
        let depends_on = crate::json::strings(&node["depends_on"]).map(str::to_owned).collect();
        let needs = self.needs(&node["depends_on"], &|| at("depends_on"));
        let task_id = task_id.map(|task| clip(task, 200));
        let input = ["static_payload", "input"]
            .iter()
            .filter_map(|key| node[key].as_object().cloned())
            .flatten()
            .collect();
        (
            Node {
                node_id: id.to_owned(),
                kind: kind.to_owned(),
                task_id,
                depends_on,
                status,
                input,
            },
            needs,
        )
    }

    fn check_task(&mut self, task: &str, at: impl Fn() -> String) {
        if !(self.is_known_task)(task) {
            let message = format!("there is no contract {}", quote_text(task));
            self.problems.push(Problem::warning(UNKNOWN_TASK, at(), message));
        }
    }

    fn needs(&mut self, depends_on: &Value, at: &dyn Fn() -> String) -> Vec<usize> {
        if !(depends_on.is_array() || depends_on.is_null()) {
            let message = format!("expected a list of node ids, got {}", quote(depends_on));
            self.problems.push(Problem::error("unknown_dependency", at(), message));
        }
        let mut needs = Vec::new();
        for (n, id) in crate::json::items(depends_on).iter().enumerate() {
            if let Some(node) = id.as_str().and_then(|id| self.ids.binary_search(&id).ok()) {
                needs.push(node);
            } else {
                let near = id
                    .as_str()
                    .filter(|_| self.problems.len() < 100)
                    .map(|id| hint(id, self.ids.iter().copied()));
                let message = format!("there is no node {}{}", quote(id), near.unwrap_or_default());
                self.problems.push(Problem::error("unknown_dependency", child(&at(), n), message));
            }
        }
        needs.sort_unstable();
        needs.dedup();
        needs
    }
}

/// Writes a plan's units as a decision pack.
pub fn decision_pack(units: &[crate::unit::PatchUnit]) -> Value {
    let mut nodes = serde_json::Map::new();
    for unit in units {
        let node = serde_json::json!({"type": "kernel", "depends_on": unit.depends_on});
        nodes.insert(unit.patch_id.clone(), node);
    }
    let is_last = |id: &&String| units.iter().all(|unit| !unit.depends_on.contains(id));
    let last: Vec<_> = units.iter().map(|unit| &unit.patch_id).filter(is_last).collect();
    nodes.insert("done".to_owned(), serde_json::json!({"type": "terminal", "depends_on": last}));
    serde_json::json!({"schema_version": 2, "metadata": {"default_task_id": "code_patch"}, "nodes": nodes})
}
