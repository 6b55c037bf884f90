//! Puts packs into the user's pack folder and plugins.toml.

mod cargo;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sha2::{Digest, Sha256};
use tempfile::TempPath;

use crate::config::edit::{ConfigEditor, Target};
use crate::config::{Config, Origin, check_pack_name, pack_key};
use crate::system::paths;
use crate::{Mount, PackSettings, Surroundings};

/// A library to install.
struct Candidate {
    /// The name that its workspace's plugins.toml gives it; else it goes by its own.
    name: Option<String>,
    library: PathBuf,
}

/// A copy in the pack folder that is known to load.
struct Proven {
    name: String,
    version: String,
    copy: TempPath,
}

pub struct Request<'a> {
    pub source: &'a Path,
    pub sha256: Option<&'a str>,
    pub config: Option<&'a Path>,
}

/// Installs every pack of the source, or none if one does not load. Gives a line for each.
pub async fn install(request: Request<'_>, surroundings: &Surroundings) -> Result<Vec<String>> {
    let Request { source, sha256, config } = request;
    // A broken file should show before a long build, not after.
    ConfigEditor::open(&Target::choose(config, false, surroundings)?, surroundings)?;
    ensure!(
        sha256.is_none() || source.is_file(),
        "--sha256 checks a built library, and {} is not a file",
        source.display()
    );
    let clone = (!source.exists()).then(|| clone(source)).transpose()?;
    let candidates = match clone.as_ref().map_or(source, |clone| clone.path()) {
        folder if folder.is_dir() => cargo::build(folder, &surroundings.env)?,
        library => vec![Candidate { name: None, library: library.into() }],
    };

    let folder = paths::user_library_dir()?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut proven = Vec::new();
    for candidate in candidates {
        let checked = prove(&candidate, sha256, &folder, surroundings).await;
        proven.push(
            checked
                .with_context(|| format!("{} was not installed", candidate.library.display()))?,
        );
    }

    let mut editor =
        ConfigEditor::open(&Target::choose(config, false, surroundings)?, surroundings)?;
    let mut lines = Vec::new();
    for Proven { name, version, copy } in proven {
        let target = folder.join(paths::library_name(&name));
        editor.set(&name, "path", target.to_string_lossy().as_ref())?;
        editor.set_enabled(&name, true)?;
        // By renaming: writing over a loaded library would crash a running host.
        copy.persist(&target).with_context(|| format!("cannot write {}", target.display()))?;
        lines.push(format!("installed {name} {version} as {}", target.display()));
    }
    lines.push(format!("enabled in {}; restart your MCP client", editor.save()?.display()));
    Ok(lines)
}

/// Takes the pack out of the file, and deletes its library if `install` put it there and the
/// config in force does not name it too.
pub fn remove(
    pack: &str,
    config: Option<&Path>,
    surroundings: &Surroundings,
) -> Result<Vec<String>> {
    let mut editor =
        ConfigEditor::open(&Target::choose(config, false, surroundings)?, surroundings)?;
    let installed = paths::user_library_dir()?.join(paths::library_name(pack));
    let is_installed = |name: &str, settings: &PackSettings| match &settings.path {
        Some(path) => paths::same_file(path, &installed),
        None => name == pack && installed.exists(),
    };
    let was_installed = is_installed(pack, editor.settings(pack)?);
    editor.remove(pack)?;
    let mut lines = vec![format!("removed {pack} from {}", editor.save()?.display())];
    let in_force = Config::load(None, surroundings).unwrap_or_default();
    // The shipped file names packs that it expects beside the executable.
    let user = in_force.source.as_ref().filter(|(_, origin)| *origin != Origin::Shipped);
    let user = user.filter(|_| in_force.packs.iter().any(|(name, s)| is_installed(name, s)));
    if let Some((file, _)) = user.filter(|_| was_installed) {
        lines.push(format!("kept {}, which {} uses", installed.display(), file.display()));
    } else if was_installed {
        fs::remove_file(&installed)
            .with_context(|| format!("cannot delete {}", installed.display()))?;
        lines.push(format!("deleted {}", installed.display()));
    }
    Ok(lines)
}

fn clone(source: &Path) -> Result<tempfile::TempDir> {
    let url = source.to_string_lossy();
    let is_url = url.contains("://") || url.contains('@') && url.contains(':');
    if !is_url {
        bail!("there is no {url}; give a crate's folder, a git URL or a built library");
    }
    let folder = tempfile::tempdir()?;
    let mut git = Command::new("git");
    git.args(["clone", "--quiet", "--depth", "1", "--recurse-submodules", "--"]);
    let status =
        git.arg(source).arg(folder.path()).status().context("cannot run git; install it")?;
    ensure!(status.success(), "git could not clone that URL; see its message above");
    Ok(folder)
}

/// Checks the very bytes that will be installed, and loads them in a child process.
async fn prove(
    candidate: &Candidate,
    sha256: Option<&str>,
    folder: &Path,
    surroundings: &Surroundings,
) -> Result<Proven> {
    let mut staging = tempfile::Builder::new();
    let copy = staging.suffix(std::env::consts::DLL_SUFFIX).tempfile_in(folder)?.into_temp_path();
    let bytes = fs::read(&candidate.library)?;
    if let Some(expected) = sha256 {
        let found = hex::encode(Sha256::digest(&bytes));
        let matches = found.eq_ignore_ascii_case(expected.trim());
        ensure!(matches, "its SHA-256 is {found}, not {expected}; download it again");
    }
    fs::write(&copy, bytes)?;
    File::options().write(true).open(&copy)?.sync_all()?;

    let settings =
        PackSettings { path: Some(copy.to_path_buf()), isolate: Some(true), ..Default::default() };
    let opened = Mount::configured("candidate", settings).open(surroundings).await;
    let instance =
        opened.map_err(|reason| anyhow!(reason.replace(&*copy.to_string_lossy(), "it")))?;
    instance.runner.shutdown(std::time::Duration::from_secs(1)).await;
    let name = candidate.name.clone().unwrap_or_else(|| pack_key(&instance.manifest.name));
    check_pack_name(&name).map_err(|problem| anyhow!(problem))?;
    Ok(Proven { name, version: instance.manifest.version, copy })
}
