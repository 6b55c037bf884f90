//! The installed libraries, in the user's data folder.
//!
//! `versions/PACK/ID/` holds each build under its checksum or commit, and is what a pin names.
//! `packs/` holds a copy of the one that was last installed outside a project's file, for tables
//! that name no build. `versions/PACK/users.json` says which files use the pack, and what each
//! named before: that is what `rollback` goes back to, and how `remove` knows what it may delete.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use atomic_write::{Lock, STAGING_PREFIX};
use packhost_plugin_api::Env;
use tempfile::TempPath;

use super::keys::LibraryKeys;
use crate::config;
use crate::system::paths;

/// How far `rollback` can go. An author's many local builds must not fill the disk.
const MAX_HISTORY: usize = 10;

/// No other packhost changes the store until this is dropped.
pub struct Store {
    by_name: PathBuf,
    _lock: Lock,
}

/// For each plugins.toml that uses a pack, the builds that it named before, oldest first.
type Users = BTreeMap<PathBuf, Vec<LibraryKeys>>;

impl Store {
    pub fn open() -> Result<Self> {
        let by_name = paths::user_library_dir()?;
        let lock =
            fs::create_dir_all(&by_name).and_then(|()| Lock::for_directory(&by_name, &|| false));
        let lock = lock.with_context(|| format!("cannot write in {}", by_name.display()))?;
        atomic_write::remove_leftovers(&by_name);
        Ok(Self { by_name, _lock: lock })
    }

    /// A temporary file to load. The system's temporary folder may forbid running what is in it.
    pub fn stage(&self, bytes: &[u8]) -> Result<TempPath> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(STAGING_PREFIX).suffix(std::env::consts::DLL_SUFFIX);
        let mut file = builder.tempfile_in(&self.by_name)?;
        file.write_all(bytes)?;
        Ok(file.into_temp_path())
    }

    pub fn put(&self, pack: &str, id: &str, bytes: &[u8]) -> Result<PathBuf> {
        let file = paths::stored_library(pack, id)?;
        replace(&file, bytes)?;
        Ok(file)
    }

    /// Where a table that names no build finds the pack.
    pub fn by_name(&self, pack: &str) -> PathBuf {
        self.by_name.join(paths::library_name(pack))
    }

    pub fn put_by_name(&self, pack: &str, bytes: &[u8]) -> Result<()> {
        replace(&self.by_name(pack), bytes)
    }

    /// What `file` named before.
    pub fn history(&self, pack: &str, file: &Path) -> Result<Vec<LibraryKeys>> {
        Ok(users(pack)?.remove(file).unwrap_or_default())
    }

    /// Records that `file` uses the pack. Builds that drop out of its history are deleted, unless
    /// something else names them.
    pub fn set_history(
        &self,
        pack: &str,
        file: &Path,
        mut history: Vec<LibraryKeys>,
        env: &Env,
    ) -> Result<()> {
        let dropped: Vec<_> = history.drain(..history.len().saturating_sub(MAX_HISTORY)).collect();
        let mut users = users(pack)?;
        users.insert(file.into(), history);
        let record = users_file(pack)?;
        atomic_write::replace(&record, serde_json::to_vec_pretty(&users)?)
            .with_context(|| format!("cannot write {}", record.display()))?;
        for pin in dropped.iter().filter_map(LibraryKeys::pin) {
            let current = users.keys().filter_map(|file| keys_in(file, pack, env));
            let mut named = current.chain(users.values().flatten().cloned());
            if !named.any(|keys| keys.pin().is_some_and(|other| other.id() == pin.id())) {
                // One that is still loaded on Windows stays until the pack is removed.
                let _ = fs::remove_dir_all(paths::versions_dir(pack)?.join(pin.id()));
            }
        }
        Ok(())
    }

    /// A file that installed or synced the pack, and still has it.
    pub fn user(&self, pack: &str, env: &Env) -> Result<Option<PathBuf>> {
        Ok(users(pack)?.into_keys().find(|file| keys_in(file, pack, env).is_some()))
    }

    /// Deletes every build of the pack. Gives each path that was there, and how that went.
    pub fn delete(&self, pack: &str) -> Result<Vec<(PathBuf, io::Result<()>)>> {
        let (versions, copy) = (paths::versions_dir(pack)?, self.by_name(pack));
        let outcomes = [(fs::remove_dir_all(&versions), versions), (fs::remove_file(&copy), copy)];
        let was_there = |outcome: &io::Result<()>| {
            !outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        };
        let outcomes = outcomes.into_iter().filter(|(outcome, _)| was_there(outcome));
        Ok(outcomes.map(|(outcome, path)| (path, outcome)).collect())
    }
}

/// A file that is broken just now may still need the pack, so it counts as naming no build.
fn keys_in(file: &Path, pack: &str, env: &Env) -> Option<LibraryKeys> {
    let Ok(packs) = config::read(file, env) else { return file.exists().then(Default::default) };
    packs.iter().find(|(name, _)| name == pack).map(|(_, settings)| LibraryKeys::of(settings))
}

fn users_file(pack: &str) -> Result<PathBuf> {
    Ok(paths::versions_dir(pack)?.join("users.json"))
}

/// A damaged record loses only the history.
fn users(pack: &str) -> Result<Users> {
    Ok(serde_json::from_slice(&fs::read(users_file(pack)?).unwrap_or_default()).unwrap_or_default())
}

/// By renaming, because writing over a loaded library would crash the host that loaded it.
fn replace(file: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(file).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let write = || -> io::Result<()> {
        let folder = file.parent().unwrap_or(file);
        atomic_write::remove_leftovers(folder);
        let staged = atomic_write::stage(file, bytes)?;
        // Windows replaces no loaded library, but lets it be renamed. Under this name a later
        // install sweeps it away.
        if cfg!(windows) && file.exists() {
            let aside = tempfile::Builder::new().prefix(STAGING_PREFIX).tempfile_in(folder)?;
            fs::rename(file, aside.into_temp_path())?;
        }
        staged.replace()
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}
