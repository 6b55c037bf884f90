//! Finds contracts: in the user's folders first, then among the bundled ones.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use packhost_plugin_api::text::{clip, listed};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use super::bundled::{BUNDLED, Bundled, TASK_PACKS};
use super::spec::{self, Files};
use super::{Contract, DEFAULT_VERSION};
use crate::document::{self, Problems};
use crate::error::{Code, Error, Result};
use crate::json::quote_text;

const MAX_COMPILED: usize = 128;

#[derive(Default)]
pub struct Catalog {
    folders: Vec<PathBuf>,
    /// The task packs that are on; empty for all.
    task_packs: Vec<String>,
    bundled: [OnceLock<Arc<Contract>>; BUNDLED.len()],
    /// The user's files are read on every call, and compiled again only if their text changed.
    compiled: Mutex<HashMap<PathBuf, (Files, Arc<Contract>)>>,
}

#[derive(Serialize)]
pub struct Listing {
    pub task_id: String,
    pub version: String,
    pub title: String,
    pub source: String,
}

impl Catalog {
    pub fn new(folders: Vec<PathBuf>, task_packs: &str) -> Self {
        let names = task_packs.split(',').map(|name| name.trim().to_lowercase());
        let mut task_packs: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        if task_packs.iter().any(|name| name == "*") {
            task_packs.clear();
        }
        Self { folders, task_packs, ..Self::default() }
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub fn unknown_task_packs(&self) -> impl Iterator<Item = &str> {
        self.task_packs.iter().map(String::as_str).filter(|name| !TASK_PACKS.contains(name))
    }

    pub fn get(&self, task_id: &str, version: Option<&str>) -> Result<Arc<Contract>> {
        let (task_id, version) = (task_id.trim(), version.map_or(DEFAULT_VERSION, str::trim));
        if is_name(task_id) && is_name(version) {
            for folder in &self.folders {
                let place = folder.join(task_id).join(version);
                if let Some(files) = read(folder, task_id, version)? {
                    return self.compile(files, task_id, version, folder, place);
                }
            }
        }
        let is_it = |bundled: &Bundled| bundled.task_id == task_id && self.is_on(bundled);
        let Some(index) = BUNDLED.iter().position(is_it).filter(|_| version == DEFAULT_VERSION)
        else {
            return Err(self.unknown(task_id, version));
        };
        let parse = || {
            files_of(&BUNDLED[index]).parse(task_id, version, "bundled", &mut Problems::default())
        };
        Ok(self.bundled[index].get_or_init(|| Arc::new(parse())).clone())
    }

    /// Lists the contracts by id and version. A broken one is listed too, so that it can be found.
    pub fn list(&self) -> Vec<Listing> {
        let mut found = BTreeMap::new();
        for (folder, task_id, version) in self.user_contracts() {
            if let Some(files) = read(folder, &task_id, &version).transpose() {
                let title = files.map(|files| files.title()).unwrap_or_default();
                found.entry((task_id, version)).or_insert((title, folder.display().to_string()));
            }
        }
        for bundled in BUNDLED.iter().filter(|bundled| self.is_on(bundled)) {
            let key = (bundled.task_id.to_owned(), DEFAULT_VERSION.to_owned());
            found.entry(key).or_insert_with(|| (files_of(bundled).title(), "bundled".to_owned()));
        }
        let listing =
            |((task_id, version), (title, source))| Listing { task_id, version, title, source };
        found.into_iter().map(listing).collect()
    }

    /// Returns the task ids without opening a file.
    pub fn task_ids(&self) -> BTreeSet<String> {
        let bundled = BUNDLED.iter().filter(|bundled| self.is_on(bundled));
        let users = self.user_contracts().map(|(_, task_id, _)| task_id);
        bundled.map(|bundled| bundled.task_id.to_owned()).chain(users).collect()
    }

    fn user_contracts(&self) -> impl Iterator<Item = (&PathBuf, String, String)> {
        self.folders.iter().flat_map(|folder| {
            names_in(folder).flat_map(move |task_id| {
                names_in(&folder.join(&task_id))
                    .map(move |version| (folder, task_id.clone(), version))
            })
        })
    }

    fn is_on(&self, bundled: &Bundled) -> bool {
        self.task_packs.is_empty() || self.task_packs.iter().any(|name| name == bundled.task_pack)
    }

    fn compile(
        &self,
        files: Files,
        task_id: &str,
        version: &str,
        folder: &Path,
        place: PathBuf,
    ) -> Result<Arc<Contract>> {
        if let Some((_, contract)) =
            self.compiled.lock().get(&place).filter(|(known, _)| *known == files)
        {
            return Ok(contract.clone());
        }
        let mut problems = Problems::default();
        let contract =
            Arc::new(files.parse(task_id, version, &folder.display().to_string(), &mut problems));
        spec::check_schemas(&contract, &mut problems);
        problems.into_result(Code::InvalidContract, &place.join("contract.json"))?;
        let mut compiled = self.compiled.lock();
        if compiled.len() >= MAX_COMPILED {
            compiled.clear();
        }
        compiled.insert(place, (files, contract.clone()));
        Ok(contract)
    }

    fn unknown(&self, task_id: &str, version: &str) -> Error {
        let ids = self.task_ids();
        let wanted = clip(task_id, 100).to_lowercase();
        let misspelt = packhost_plugin_api::text::nearest(&wanted, ids.iter().map(String::as_str));
        let holding = ids
            .iter()
            .map(String::as_str)
            .filter(|id| id.contains(&wanted) && Some(*id) != misspelt);
        let nearest: Vec<_> = misspelt.into_iter().chain(holding).take(3).collect();
        let versions: Vec<_> =
            self.list().into_iter().filter(|known| known.task_id == task_id).collect();
        let message = if !versions.is_empty() {
            let versions = listed(versions.iter().map(|known| &known.version), 10);
            format!("{task_id} has no version {}. Use one of: {versions}.", quote_text(version))
        } else if let Some(off) = BUNDLED.iter().find(|bundled| bundled.task_id == task_id) {
            format!("{task_id} is switched off. Add {} to FORGE_LCDL_TASK_PACKS.", off.task_pack)
        } else {
            format!(
                "There is no contract {}. Nearest: {}. lcdl_create_contract without task_id lists \
                 them all.",
                quote_text(task_id),
                if nearest.is_empty() { "none".to_owned() } else { nearest.join(", ") }
            )
        };
        Error::new(Code::UnknownContract, message).with_details(json!({"nearest": nearest}))
    }
}

/// Only such a name becomes part of a path.
fn is_name(name: &str) -> bool {
    name.len() <= 200
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-'))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_name(name))
}

fn files_of(bundled: &Bundled) -> Files {
    Files { markdown: bundled.markdown.to_owned(), json: Some(bundled.json.to_owned()) }
}

/// Reads the contract in `place`, if there is one. Names match in any letter case, because an
/// overlooked `Contract.json` would let every output pass.
fn read(folder: &Path, task_id: &str, version: &str) -> Result<Option<Files>> {
    let place = &folder.join(task_id).join(version);
    let names: Vec<_> = match place.read_dir() {
        Err(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {
            return Err(Error::io("list", place, &cause));
        }
        entries => entries.into_iter().flatten().flatten().map(|entry| entry.file_name()).collect(),
    };
    let text_of = |wanted: &str| {
        let name = names.iter().filter(|name| name.eq_ignore_ascii_case(wanted)).max();
        let text = name
            .map(|name| {
                document::read_under(folder, &format!("{task_id}/{version}/{}", name.display()))
            })
            .transpose();
        text.map_err(|error| Error::new(Code::InvalidContract, error.message))
    };
    match (text_of("contract.md")?, text_of("contract.json")?) {
        (None, None) => Ok(None),
        (Some(markdown), json) => Ok(Some(Files { markdown, json })),
        (None, Some(_)) => {
            let message = format!(
                "{} has no contract.md. Write the model's instructions there.",
                place.display()
            );
            Err(Error::new(Code::InvalidContract, message))
        }
    }
}
