//! Draws the segment graph as a Mermaid flowchart. Nodes are numbered, so that no ID is syntax.

use std::fmt::Write;
use std::ops::Range;

use packhost_plugin_api::text::mermaid_label;

use crate::check::graph::{Edge, blocking_edges, family_edges};
use crate::format::specs::Status;
use crate::project::Project;

const CLASSES: [(&str, &[&str], &str); 3] = [
    ("sound", &["OK", "AUDITED", "IMPLEMENTED"], "fill:#d3f2d9,stroke:#1a7f37"),
    ("behind", &["PARTIAL", "STALE", "PARTIALLY_IMPLEMENTED"], "fill:#fff1c2,stroke:#9a6700"),
    ("broken", &["BROKEN"], "fill:#ffd8d5,stroke:#cf222e"),
];

pub struct Diagram<'a> {
    project: &'a Project,
    family: Vec<Edge>,
    blocking: Vec<Edge>,
}

impl<'a> Diagram<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            family: family_edges(&project.index),
            blocking: blocking_edges(&project.index),
        }
    }

    /// Draws the segments at these positions, with the links that start at them.
    pub fn draw(&self, segments: Range<usize>) -> String {
        let mut text = String::from("flowchart LR\n");
        for (name, _, style) in CLASSES {
            let _ = writeln!(text, "  classDef {name} {style},color:#000");
        }
        text.extend(segments.clone().map(|at| self.lines(at, &segments)));
        text
    }

    /// A segment's node and links. A link to one that is not `shown` brings its name along.
    pub fn lines(&self, at: usize, shown: &Range<usize>) -> String {
        let (project, segment) = (self.project, &self.project.index.segments[at]);
        let specs = &project.holdings[at].specs;
        let mut text = format!(
            "  s{at}[\"{}<br/>{}",
            mermaid_label(&segment.id),
            mermaid_label(&segment.status)
        );
        if !specs.is_empty() {
            let done = specs
                .iter()
                .filter(|&&no| project.specs.get(no).status == Status::Implemented)
                .count();
            let tested = specs.iter().filter(|&&no| project.is_tested(no)).count();
            let _ = write!(text, "<br/>{done}/{} implemented, {tested} tested", specs.len());
        }
        text += "\"]";
        if let Some((class, ..)) = CLASSES.iter().find(|class| class.1.contains(&&*segment.status))
        {
            let _ = write!(text, ":::{class}");
        }
        for (edges, arrow) in [(&self.family, "-.-"), (&self.blocking, "-->|blocks|")] {
            let own = edges[edges.partition_point(|edge| edge.0 < at)..].iter();
            for &(_, to) in own.take_while(|edge| edge.0 == at) {
                let _ = write!(text, "\n  s{at} {arrow} s{to}");
                if !shown.contains(&to) {
                    let _ = write!(text, "[\"{}\"]", mermaid_label(&project.index.segments[to].id));
                }
            }
        }
        text + "\n"
    }
}
