//! Draws a graph as a Mermaid flowchart.

use std::collections::BTreeSet;

use packhost_plugin_api::text::mermaid_label;

use super::{Graph, NodeStatus, TERMINAL};

impl Graph {
    pub(super) fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        let mut styles = BTreeSet::new();
        // Nodes go by number, since an id such as `end` would be a keyword.
        for (n, node) in self.nodes.iter().enumerate() {
            let id = mermaid_label(&node.node_id);
            let shape = match &node.task_id {
                _ if node.kind == TERMINAL => format!("([\"{id}\"])"),
                Some(task) => format!("[\"{id}<br>{}\"]", mermaid_label(task)),
                None => format!("[\"{id}\"]"),
            };
            let style = style(node.status);
            let class = style.map(|(class, _)| format!(":::{class}")).unwrap_or_default();
            lines.push(format!("  n{n}{shape}{class}"));
            styles.extend(style);
        }
        for n in 0..self.nodes.len() {
            lines.extend(self.dag.needs(n).iter().map(|needed| format!("  n{needed} --> n{n}")));
        }
        lines.extend(
            styles.iter().map(|(class, fill)| format!("  classDef {class} fill:{fill},color:#000")),
        );
        lines.join("\n")
    }
}

fn style(status: NodeStatus) -> Option<(&'static str, &'static str)> {
    match status {
        NodeStatus::Pending => None,
        NodeStatus::Running => Some(("running", "#bde")),
        NodeStatus::Ok => Some(("ok", "#beb")),
        NodeStatus::Err => Some(("err", "#fbb")),
        NodeStatus::Blocked => Some(("blocked", "#fdb")),
        NodeStatus::Skipped => Some(("skipped", "#ddd")),
    }
}
