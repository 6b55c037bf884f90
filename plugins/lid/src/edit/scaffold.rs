//! The first files of a project and of a segment. None replaces a file that is there, and together
//! they pass every check.

use super::Plan;
use super::index::scalar;
use crate::error::{Error, Result};
use crate::format::id;
use crate::format::paths::{self, ARROWS, INDEX, INTENT};
use crate::project::Project;
use crate::project::docs::Doc;
use crate::project::root::Root;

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

pub fn init(root: &Root, segment: &str, prefix: Option<&str>) -> Result<Plan> {
    if root.has(INDEX) {
        let root = root.path().display();
        return Err(Error::NotAProject(format!(
            "{root}: project already initialized. Open it with lid_discover"
        )));
    }
    let detail = format!("{segment}/overview.md");
    let mut plan = Plan::default();
    let key = scalar(segment);
    plan.create(
        INDEX,
        format!(
            "schema_version: 2\n\narrows:\n  {key}:\n    status: UNMAPPED\n    detail: {detail}\n"
        ),
    );
    let prefix = prefix.map_or_else(|| segment.to_ascii_uppercase(), Into::into);
    Scaffold::new(segment, &format!("{INTENT}/{segment}"), prefix).add_to(
        &mut plan,
        root,
        &format!("{ARROWS}/{detail}"),
    );
    plan.create_if_absent(root, AGENTS, AGENTS_TEXT.into());
    Ok(plan)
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
pub(super) fn intent_folder(project: &Project, id: &str, parent: Option<&str>) -> String {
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
    pub fn new(id: &str, folder: &str, prefix: String) -> Self {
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
