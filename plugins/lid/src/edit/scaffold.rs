//! The first files of a project and of a segment. None replaces a file that is there, and together
//! they pass every check.

use super::Plan;
use crate::error::{Error, Result};
use crate::format::id;
use crate::format::paths::{self, ARROWS, INDEX, INTENT, LLDS, SPECS};
use crate::format::yaml::scalar;
use crate::project::docs::Doc;
use crate::project::root::Root;
use crate::project::{Project, infer};

const AGENTS: &str = "AGENTS.md";
const CLAUDE: &str = "CLAUDE.md";

const AGENTS_TEXT: &str = "\
# Notes for agents

## LID

- Mode: Full
- Version: 1.3.0

This project follows Linked-Intent Development: design first, then specs, tests and code.

- `docs/arrows/index.yaml` lists the segments and their status.
- `docs/intent/` holds each segment's design and specs.
- Code and tests name the specs that they serve in a comment: `@spec` and the IDs.

Record lasting knowledge about the project in those files, where everyone finds it, and not in an
agent's private memory.
";

pub fn check_names(segment: &str, prefix: Option<&str>) -> Result<()> {
    if !id::is_segment_id(segment) {
        return Err(Error::SegmentId(segment.into()));
    }
    prefix.map_or(Ok(()), check_prefix)
}

pub(super) fn check_prefix(prefix: &str) -> Result<()> {
    match id::is_prefix(prefix) {
        true => Ok(()),
        false => Err(Error::SpecId(format!(
            "`{prefix:.120}` is no prefix. Use upper-case letters, digits and inner hyphens, as in SHOP-CART"
        ))),
    }
}

pub fn refuse_second_init(root: &Root) -> Result<()> {
    match root.has(INDEX) {
        true => Err(Error::NotAProject(format!(
            "{}: project already initialized. Open it with lid_discover",
            root.path().display()
        ))),
        false => Ok(()),
    }
}

/// Starts a project where there is none.
pub fn init(root: &Root, segment: &str, prefix: Option<&str>) -> Plan {
    let prefix = prefix.map_or_else(|| segment.to_ascii_uppercase(), Into::into);
    let scaffold = Scaffold::new(segment, &format!("{INTENT}/{segment}"), prefix);
    let mut plan = with_index(root, "arrows:\n", Some(scaffold));
    plan.create_if_absent(root, AGENTS, AGENTS_TEXT.into());
    plan
}

/// Writes down the segments that were inferred. Only a `segment` that is asked for is added.
pub fn adopt(project: &Project, segment: Option<&str>, prefix: Option<&str>) -> Plan {
    let new = segment.filter(|id| project.segment(id).is_err()).map(|id| {
        let prefix = prefix.map_or_else(|| project.infer_prefix(id, None), Into::into);
        Scaffold::within(project, id, None, prefix)
    });
    with_index(&project.root, &infer::adopted_segments(&project.root, &project.files), new)
}

fn with_index(root: &Root, segments: &str, new: Option<Scaffold>) -> Plan {
    let (mut plan, index) = (Plan::default(), format!("schema_version: 2\n\n{segments}"));
    let Some(new) = new else {
        plan.create(INDEX, index);
        return plan;
    };
    let (key, detail) = (scalar(&new.id), format!("{}/overview.md", new.id));
    plan.create(INDEX, format!("{index}  {key}:\n    status: UNMAPPED\n    detail: {detail}\n"));
    new.add_to(&mut plan, root, &format!("{ARROWS}/{detail}"));
    plan
}

/// Points Claude Code at `AGENTS.md`, unless it has notes of its own. Gives the file's name if so.
pub fn link_agent_notes(root: &Root, dry_run: bool) -> Result<Option<&'static str>> {
    if root.has(CLAUDE) {
        return Ok(None);
    }
    if !dry_run {
        let path = root.path().join(CLAUDE);
        #[cfg(unix)]
        let made = std::os::unix::fs::symlink(AGENTS, path);
        #[cfg(not(unix))]
        let made =
            atomic_write::stage(path, format!("@{AGENTS}\n")).and_then(|staged| staged.create());
        made.map_err(Error::io(CLAUDE))?;
    }
    Ok(Some(CLAUDE))
}

/// Where a segment's design and specs belong: under all its ancestors. It may be a new one.
fn intent_folder(project: &Project, id: &str, parent: Option<&str>) -> String {
    let is_new = project.index.get(id).is_none();
    let mut names = Vec::from_iter(is_new.then(|| id.to_owned()));
    let mut base = INTENT;
    for node in project.index.lineage(parent.filter(|_| is_new).unwrap_or(id)) {
        let held = project.index.position(&node.id).map(|at| &project.holdings[at]);
        let docs =
            held.into_iter().flat_map(|held| held.spec_files.iter().chain(&held.design_docs));
        let is_own = |folder: &&str| {
            paths::below(folder, INTENT).is_some() && paths::name(folder) == node.id
        };
        if let Some(folder) = docs.map(|doc| paths::folder(&doc.path)).find(is_own) {
            base = folder;
            break;
        }
        names.push(file_name(&node.id));
    }
    names.iter().rev().fold(base.into(), |folder, name| format!("{folder}/{name}"))
}

/// An ID that was written into the index by other means can hold anything.
fn file_name(id: &str) -> String {
    id.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "-")
}

pub(super) struct Scaffold {
    id: String,
    pub prefix: String,
    pub specs_path: String,
    pub design_path: String,
}

impl Scaffold {
    /// For a segment of a project, in the layout that the project has. It may be a new one.
    pub fn within(project: &Project, id: &str, parent: Option<&str>, prefix: String) -> Self {
        let uses = |folder| {
            let mut docs = project.layout.spec_files.iter().chain(&project.layout.design_docs);
            docs.any(|doc| paths::below(&doc.path, folder).is_some())
        };
        if uses(INTENT) || !(uses(SPECS) || uses(LLDS)) {
            return Self::new(id, &intent_folder(project, id, parent), prefix);
        }
        let id = file_name(id);
        let (specs_path, design_path) =
            (format!("{SPECS}/{id}-specs.md"), format!("{LLDS}/{id}.md"));
        Self { id, prefix, specs_path, design_path }
    }

    fn new(id: &str, folder: &str, prefix: String) -> Self {
        let id = file_name(id);
        let (specs_path, design_path) =
            (format!("{folder}/{id}-specs.md"), format!("{folder}/{id}-design.md"));
        Self { id, prefix, specs_path, design_path }
    }

    /// Points at files that the segment has already.
    pub fn keep(&mut self, specs: Option<&Doc>, design: Option<&Doc>) {
        for (path, doc) in [(&mut self.specs_path, specs), (&mut self.design_path, design)] {
            if let Some(doc) = doc {
                *path = doc.path.to_string();
            }
        }
    }

    pub fn add_to(&self, plan: &mut Plan, root: &Root, arrow_doc: &str) {
        // A parent's `detail` is its design doc.
        if arrow_doc != self.design_path && arrow_doc != self.specs_path {
            plan.create_if_absent(root, arrow_doc, self.arrow());
        }
        plan.create_if_absent(root, &self.specs_path, self.specs());
        plan.create_if_absent(root, &self.design_path, self.design());
    }

    fn arrow(&self) -> String {
        let Self { id, specs_path, design_path, .. } = self;
        format!(
            "# {}\n\n## Overview\n\n<!-- What this segment covers, and where it stands. -->\n\n\
             ## References\n\n### LLD\n\n- `{design_path}`\n\n### EARS\n\n- `{specs_path}`\n",
            id.replace('-', " ")
        )
    }

    pub fn specs(&self) -> String {
        format!("---\nprefix: {}\n---\n\n# {} specs\n", scalar(&self.prefix), self.id)
    }

    pub fn design(&self) -> String {
        let Self { id, prefix, .. } = self;
        format!(
            "---\nprefix: {}\n---\n\n# {id} design\n\n## Overview\n\n<!-- How this segment works, and why. -->\n\n\
             ## Decisions & Alternatives\n\n\
             | Decision | Chosen | Alternatives | Rationale |\n| --- | --- | --- | --- |\n\
             | Spec prefix | `{prefix}` | Any other unused prefix | IDs must be unique in the project |\n",
            scalar(prefix)
        )
    }
}
