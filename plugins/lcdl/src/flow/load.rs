//! Finds a flow and its units under the allowed roots, and checks all that they name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use packhost_plugin_api::text::listed;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::definition::{Flow, MAX_UNIT_DEPTH, Source};
use super::expression::MAX_DEPTH;
use super::parse::{Reference, Target, parse};
use crate::contract::Catalog;
use crate::dag::Dag;
use crate::document::{self, Problems};
use crate::error::{Code, Error, Result};
use crate::json::{child, quote_text, strings, weigh};
use crate::roots::Roots;

const EXTENSION: &str = "lmeta";
const MAX_FILES: usize = 256;

/// Says why a hook, given these input keys, can never run.
pub type HookCheck<'a> = &'a dyn Fn(&str, Option<&[String]>) -> Option<String>;

pub struct Surroundings<'a> {
    pub roots: &'a Roots,
    pub project: Option<&'a Path>,
    pub catalog: &'a Catalog,
    pub check_hook: HookCheck<'a>,
}

/// A flow that is fit to run.
#[derive(Default)]
pub struct Loaded {
    pub flow_id: String,
    pub sha256: String,
    pub sources: Vec<Source>,
    /// With the defaults filled in.
    pub inputs: Map<String, Value>,
    pub states: Vec<String>,
    pub tasks: BTreeSet<String>,
    pub hooks: BTreeSet<String>,
}

struct File {
    path: PathBuf,
    text: String,
    flow: Flow,
    references: Vec<Reference>,
    units: BTreeMap<String, usize>,
    problems: Problems,
}

#[expect(clippy::disallowed_methods, reason = "the file is only hashed")]
pub fn load(
    flow_path: &Path,
    mut inputs: Map<String, Value>,
    surroundings: &Surroundings,
) -> Result<Loaded> {
    let path = find_flow(flow_path, surroundings)?;
    if !is_flow(&path) {
        let message =
            format!("{} is not a flow. Name a file that ends in .{EXTENSION}.", path.display());
        return Err(Error::new(Code::InvalidFlow, message));
    }
    let mut loaded = Loaded::default();
    let mut files = vec![File::read(path.clone())?];
    loaded.sha256 = hex::encode(Sha256::digest(
        std::fs::read(&path).map_err(|cause| Error::io("read", &path, &cause))?,
    ));

    // The list grows as units are found.
    let mut n = 0;
    while n < files.len() {
        for reference in std::mem::take(&mut files[n].references) {
            follow(&reference, &mut files, n, &mut loaded, surroundings);
        }
        n += 1;
    }

    let mut problems = nesting_problems(&files);
    for (name, fault) in files[0].flow.bind(&mut inputs) {
        problems.add(child("/inputs", name), fault);
    }
    if inputs.values().any(|value| weigh(value).depth >= MAX_DEPTH) {
        problems.add("/inputs", format!("is nested more than {MAX_DEPTH} deep"));
    }
    loaded.flow_id = files[0].flow.id.clone();
    loaded.states = files[0].flow.states.iter().map(|state| state.name.clone()).collect();
    for (n, File { path, text, units, problems: own, .. }) in files.into_iter().enumerate() {
        let path = path.display().to_string();
        let file = (n > 0).then_some(&path);
        problems.0.extend(
            own.0.into_iter().map(|problem| document::Problem { file: file.cloned(), ..problem }),
        );
        loaded.sources.push(Source { path, text, units });
    }
    problems.into_result(Code::InvalidFlow, &path)?;
    Ok(Loaded { inputs, ..loaded })
}

/// Checks that what file `n` refers to exists and gets its inputs. A unit is added to `files`.
fn follow(
    reference: &Reference,
    files: &mut Vec<File>,
    n: usize,
    loaded: &mut Loaded,
    surroundings: &Surroundings,
) {
    let (key, needed) = match &reference.target {
        Target::Unit => ("unit", unit(files, n, &reference.name, surroundings.roots)),
        Target::Task { version } => {
            loaded.tasks.insert(reference.name.clone());
            let contract = surroundings.catalog.get(&reference.name, version.as_deref());
            let needed = contract.map(|contract| {
                strings(&contract.input.document()["required"]).map(str::to_owned).collect()
            });
            ("task_id", needed.map_err(|error| error.message))
        }
        Target::Hook => {
            loaded.hooks.insert(reference.name.clone());
            (
                "hook",
                (surroundings.check_hook)(&reference.name, reference.input_keys.as_deref())
                    .map_or(Ok(Vec::new()), Err),
            )
        }
    };
    let problems = &mut files[n].problems;
    let needed =
        needed.map_err(|fault| problems.add(child(&reference.at, key), fault)).unwrap_or_default();
    for key in needed
        .iter()
        .filter(|key| reference.input_keys.as_ref().is_some_and(|keys| !keys.contains(key)))
    {
        problems.add(
            child(&child(&reference.at, "input"), key),
            format!("{} requires it", reference.name),
        );
    }
}

fn is_flow(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
}

/// A relative path starts at a root or else, like every other path in a call, at the project.
fn find_flow(path: &Path, Surroundings { roots, project, .. }: &Surroundings) -> Result<PathBuf> {
    let in_project = || roots.admit(&(*project)?.join(path)).ok();
    let error = match roots.find(path).or_else(|error| in_project().ok_or(error)) {
        Err(error) if error.code == Code::PathNotFound => error,
        found => return found,
    };
    let entries = roots.folders().iter().flat_map(|root| root.read_dir().into_iter().flatten());
    let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let flows: BTreeSet<_> = names.filter(|name| is_flow(name.as_ref())).collect();
    if flows.is_empty() {
        return Err(error);
    }
    Err(Error::new(error.code, format!("{error} The flows there are {}.", listed(flows, 20))))
}

impl File {
    fn read(path: PathBuf) -> Result<Self> {
        let text = document::read(&path)?;
        let mut problems = Problems::default();
        let (flow, references) = parse(&text, &mut problems);
        Ok(Self { path, text, flow, references, units: BTreeMap::new(), problems })
    }
}

/// Loads the unit that file `user` names, and returns the inputs that it needs.
fn unit(
    files: &mut Vec<File>,
    user: usize,
    name: &str,
    roots: &Roots,
) -> Result<Vec<String>, String> {
    let found = match files[user].units.get(name) {
        Some(&known) => known,
        None => {
            let path = locate(name, [&files[user].path, &files[0].path], roots)?;
            match files.iter().position(|file| file.path == path) {
                Some(known) => known,
                None if files.len() == MAX_FILES => {
                    return Err(format!("a flow may use at most {MAX_FILES} files"));
                }
                None => {
                    files.push(File::read(path).map_err(|error| error.message)?);
                    files.len() - 1
                }
            }
        }
    };
    files[user].units.insert(name.to_owned(), found);
    let needed = files[found].flow.params.iter().filter(|param| param.is_needed());
    Ok(needed.map(|param| param.name.clone()).collect())
}

fn locate(name: &str, beside: [&Path; 2], roots: &Roots) -> Result<PathBuf, String> {
    let file = format!("{}.{EXTENSION}", name.trim_end_matches(".lmeta"));
    let folders = beside.into_iter().filter_map(Path::parent);
    for candidate in
        folders.flat_map(|folder| [folder.join(&file), folder.join("units").join(&file)])
    {
        match roots.admit(&candidate) {
            Err(error) if error.code == Code::PathNotFound => {}
            found => return found.map_err(|error| error.message),
        }
    }
    Err(format!("there is no unit {}: put {file} beside the flow or in units/", quote_text(name)))
}

fn nesting_problems(files: &[File]) -> Problems {
    let mut problems = Problems::default();
    let uses = Dag::new(files.iter().map(|file| file.units.values().copied().collect()).collect());
    for cycle in uses.cycles() {
        let names: Vec<_> = cycle
            .iter()
            .map(|&n| files[n].path.file_stem().unwrap_or_default().to_string_lossy())
            .collect();
        problems.add(
            "/include",
            format!("units include each other in a cycle: {}", names.join(" -> ")),
        );
    }
    if uses.waves().is_some_and(|levels| levels.len() > MAX_UNIT_DEPTH + 1) {
        problems.add("/include", format!("units are nested more than {MAX_UNIT_DEPTH} deep"));
    }
    problems
}
