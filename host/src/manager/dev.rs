//! The debug builds that `packhost dev` offers to running servers.
//!
//! They are laid over plugins.toml, and never written to it: the author's pin stays as it was, and
//! however `dev` ends, nothing is left enabled. Each offer is a record in a folder that servers
//! watch, and counts only while its `dev` holds the lock beside it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use packhost_plugin_api::Env;
use tempfile::TempDir;

use crate::config::{self, Config, PackSettings};
use crate::system::{digest, logging, paths};

/// The folder of the offers to those servers that read the same configuration.
pub fn folder(config_flag: Option<&Path>, env: &Env) -> Result<PathBuf> {
    let is_usual = |file: &Path| paths::user_config().is_ok_and(|own| paths::same_file(&own, file));
    let key = match config::named(config_flag, env) {
        Some((file, _)) if !is_usual(&file) => {
            digest::of_bytes(paths::destination(&file).as_os_str().as_encoded_bytes())[..16].into()
        }
        _ => "default".to_string(),
    };
    Ok(paths::data_dir()?.join("dev").join(key))
}

/// Enables each offered build in `config`. Gives each such pack's name, and the file for its log.
pub fn apply(folder: &Path, config: &mut Config) -> Vec<(String, PathBuf)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut offers: Vec<_> = files.filter_map(|file| read(&file)).collect();
    offers.sort();
    let enable = |(name, library): (String, PathBuf)| {
        let at = config.packs.iter().position(|(pack, _)| *pack == name).unwrap_or_else(|| {
            config.packs.push((name.clone(), PackSettings::default()));
            config.packs.len() - 1
        });
        let settings = &mut config.packs[at].1;
        (settings.path, settings.command) = (Some(library), None);
        (settings.enabled, settings.isolate) = (true, Some(true));
        // A pack logs the backtrace of a panic at this level.
        settings.env.entry(logging::VARIABLE.into()).or_insert("debug".into());
        let log = folder.join(&name).with_extension("log");
        (name, log)
    };
    offers.into_iter().map(enable).collect()
}

fn read(record: &Path) -> Option<(String, PathBuf)> {
    let name = record.file_name()?.to_str()?.strip_suffix(".json")?;
    let lock = File::open(record.with_extension("lock")).ok()?;
    matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)).then_some(())?;
    Some((name.into(), serde_json::from_slice(&fs::read(record).ok()?).ok()?))
}

/// One pack's offer. Dropping it withdraws the offer.
pub struct Offer {
    record: PathBuf,
    builds: PathBuf,
    /// Holds the copy of the library that is on offer.
    build: Option<TempDir>,
    _lock: File,
}

impl Offer {
    pub fn begin(folder: &Path, pack: &str) -> Result<Self> {
        let builds = folder.join(pack);
        fs::create_dir_all(folder)?;
        let lock = File::create(builds.with_extension("lock"))?;
        let record = builds.with_extension("json");
        anyhow::ensure!(read(&record).is_none(), "another `packhost dev` serves {pack}; stop it");
        // What a killed `dev` left must not come into force with the lock.
        let _ = fs::remove_file(&record);
        lock.lock()?;
        let _ = fs::remove_dir_all(&builds);
        fs::create_dir_all(&builds)?;
        File::create(builds.with_extension("log"))?;
        Ok(Self { record, builds, build: None, _lock: lock })
    }

    /// Where the pack's processes log, whichever server started them.
    pub fn log(&self) -> PathBuf {
        self.record.with_extension("log")
    }

    /// Offers a copy, since the next build overwrites the library, and on Windows could not while
    /// it is loaded.
    pub fn publish(&mut self, library: &Path) -> Result<()> {
        let build = tempfile::tempdir_in(&self.builds)?;
        let copy = build.path().join(library.file_name().context("a library has a name")?);
        fs::copy(library, &copy)?;
        atomic_write::replace(&self.record, serde_json::to_vec(&copy)?)?;
        self.build = Some(build);
        Ok(())
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.record);
        let _ = fs::remove_file(self.log());
        let _ = fs::remove_dir_all(&self.builds);
    }
}
