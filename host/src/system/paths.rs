//! Where packhost's own files lie.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

pub const CONFIG_FILE: &str = "plugins.toml";

/// Resolved once, through links: the libraries lie beside the real file, and an upgrade may
/// replace it while we run.
static EXECUTABLE: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = std::env::current_exe().unwrap_or_else(|_| "packhost".into());
    dunce::canonicalize(&path).unwrap_or(path)
});

pub fn executable() -> &'static Path {
    &EXECUTABLE
}

fn executable_dir() -> &'static Path {
    executable().parent().unwrap_or(Path::new(""))
}

/// The folders of the libraries that ship with the executable. In a cargo build `deps` comes
/// first, because the copy one level up goes stale.
pub fn shipped_library_dirs() -> [PathBuf; 2] {
    [executable_dir().join("deps"), executable_dir().into()]
}

/// The plugins.toml of the archive or the checkout that the executable belongs to.
pub fn shipped_config() -> Option<PathBuf> {
    let in_cargo_build = executable_dir().join("deps").is_dir();
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().filter(|_| in_cargo_build);
    let folders = [Some(executable_dir()), checkout].into_iter().flatten();
    folders.map(|folder| folder.join(CONFIG_FILE)).find(|file| file.is_file())
}

fn user_dirs() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home folder; set HOME")
}

pub fn home() -> Result<PathBuf> {
    Ok(user_dirs()?.home_dir().into())
}

/// The user's plugins.toml, which may not exist.
pub fn user_config() -> Result<PathBuf> {
    Ok(user_dirs()?.config_dir().join("packhost").join(CONFIG_FILE))
}

/// Where `packhost install` puts libraries.
pub fn user_library_dir() -> Result<PathBuf> {
    Ok(user_dirs()?.data_dir().join("packhost").join("packs"))
}

pub fn cache_dir() -> Result<PathBuf> {
    Ok(user_dirs()?.cache_dir().join("packhost"))
}

/// The file name that cargo gives the library of the package `pack`.
pub fn library_name(pack: &str) -> String {
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", pack.replace('-', "_"))
}

/// The pack that a library is named after.
pub fn pack_name(library: &Path) -> Option<String> {
    let stem = library.file_name()?.to_str()?.strip_suffix(DLL_SUFFIX)?.strip_prefix(DLL_PREFIX)?;
    // With a hyphen it is a hashed build product, such as a macro crate.
    (!stem.contains('-')).then(|| stem.replace('_', "-"))
}

/// Whether both paths exist and lead to one file.
pub fn same_file(one: &Path, other: &Path) -> bool {
    dunce::canonicalize(one).is_ok_and(|one| dunce::canonicalize(other).is_ok_and(|o| o == one))
}
