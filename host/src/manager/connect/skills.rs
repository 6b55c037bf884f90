//! Keeps a client's skills folder in step with the packs.
//!
//! Each skill that packhost writes has a record in its folder, with a checksum of every file. A
//! folder without one, or whose files were edited since, is the user's and is left alone. The
//! record lies with the skill so that it is committed with it, and holds in a teammate's clone.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, Result};
use packhost_plugin_api::{Env, Skill};
use serde::{Deserialize, Serialize};

use super::location::Location;
use super::packs::Packs;
use crate::system::text_file::TextFile;
use crate::system::{digest, paths};

const RECORD_FILE: &str = ".packhost-skill.json";

#[derive(PartialEq, Deserialize, Serialize)]
struct Record {
    pack: String,
    /// By path within the skill's folder.
    files: BTreeMap<String, String>,
}

/// Writes the packs' skills, and removes ours that no pack has any more. Gives lines for the user.
pub fn update(location: &Location, packs: &Packs, env: &Env) -> Result<Vec<String>> {
    let Some(folder) = location.skills_dir(env)? else { return Ok(Vec::new()) };
    let (mut lines, mut wanted) = (Vec::new(), BTreeMap::new());
    for (pack, manifest) in &packs.manifests {
        for skill in &manifest.skills {
            match skill.problem() {
                Some(problem) => lines.push(format!("A skill of {pack} is left out: {problem}.")),
                None => drop(wanted.entry(skill.name.clone()).or_insert(Some((pack, skill)))),
            }
        }
    }
    if let Err(refusal) = location.check_is_inside(&folder) {
        lines.extend((!wanted.is_empty()).then(|| format!("No skill was written: {refusal}.")));
        return Ok(lines);
    }
    let folder = paths::destination(&folder);
    for found in fs::read_dir(&folder).into_iter().flatten().flatten() {
        if Record::read(&found.path()).is_some_and(|old| !packs.unknown.contains(&old.pack)) {
            wanted.entry(found.file_name().to_string_lossy().into()).or_insert(None);
        }
    }
    let mut by_outcome = BTreeMap::<_, Vec<_>>::new();
    for (name, skill) in wanted {
        let path = folder.join(&name);
        let outcome =
            replace(&path, skill).with_context(|| format!("cannot write {}", path.display()))?;
        by_outcome.entry(outcome).or_default().push(name);
    }
    let line = |(outcome, names): (_, Vec<_>)| {
        format!("Skills {outcome} {}: {}", folder.display(), names.join(", "))
    };
    lines.extend(by_outcome.into_iter().map(line));
    Ok(lines)
}

/// Puts the pack's skill, or nothing, in the place of ours. Says what happened.
fn replace(folder: &Path, new: Option<(&String, &Skill)>) -> Result<&'static str> {
    let old = Record::read(folder).map(|record| record.files);
    let none = BTreeMap::new();
    let texts = new.map_or(&none, |(_, skill)| &skill.files);
    let files: BTreeMap<_, _> =
        texts.iter().map(|(path, text)| (path.clone(), checksum(text))).collect();
    // A file that is as it should become is ours too, so that an interrupted run can be finished.
    let is_ours = |path: &String| {
        let known = [old.as_ref().and_then(|old| old.get(path)), files.get(path)];
        let file = Some(folder.join(path)).filter(|file| is_plain(file));
        let read = file.and_then(|file| TextFile::read(&file).ok());
        read.is_some_and(|file| !file.exists() || known.contains(&Some(&checksum(&file.text()))))
    };
    let old_paths = || old.iter().flat_map(BTreeMap::keys);
    if !old_paths().chain(files.keys()).all(is_ours) || !is_plain(&folder.join(RECORD_FILE)) {
        return Ok("left alone, as you have changed them, in");
    }
    for (path, text) in texts {
        let file = TextFile::read(&folder.join(path))?;
        if !file.exists() || checksum(&file.text()) != files[path] {
            atomic_write::replace(&file.path, text)?;
        }
    }
    let record = new.map(|(pack, _)| Record { pack: pack.clone(), files: files.clone() });
    let stale = old_paths().map(String::as_str).filter(|path| !texts.contains_key(*path));
    for path in stale.chain(record.is_none().then_some(RECORD_FILE)).map(|path| folder.join(path)) {
        if path.exists() {
            fs::remove_file(&path)?;
        }
        // Only an empty folder goes, so what the user added stays.
        let parents = path.ancestors().skip(1).take_while(|parent| parent.starts_with(folder));
        parents.for_each(|parent| drop(fs::remove_dir(parent)));
    }
    let Some(record) = record else { return Ok("removed from") };
    if Record::read(folder).as_ref() != Some(&record) {
        atomic_write::replace(
            folder.join(RECORD_FILE),
            serde_json::to_string_pretty(&record)? + "\n",
        )?;
    }
    Ok("are up to date in")
}

impl Record {
    /// A record from a repository may name any path, so one that leaves its folder is no record.
    fn read(folder: &Path) -> Option<Self> {
        let file = Some(folder.join(RECORD_FILE)).filter(|file| is_plain(file))?;
        let record: Self = serde_json::from_str(&TextFile::read(&file).ok()?.text()).ok()?;
        let is_within = |path: &String| {
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        record.files.keys().all(is_within).then_some(record)
    }
}

/// Whether no link is on the way to it.
fn is_plain(path: &Path) -> bool {
    paths::destination(path) == path
}

/// git may have changed the line ends.
fn checksum(text: &str) -> String {
    digest::of_bytes(text.replace("\r\n", "\n"))
}
