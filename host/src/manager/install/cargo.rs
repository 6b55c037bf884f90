//! Builds the packs of a crate or a workspace.

use std::env::consts::DLL_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use packhost_plugin_api::Env;
use serde::Deserialize;

use crate::config;
use crate::system::paths;

/// A pack's library, in cargo's target folder.
pub struct Built {
    /// The name that its workspace's plugins.toml gives it, if there is one.
    pub name: Option<String>,
    pub library: PathBuf,
    /// Whether the workspace is packhost's own, at this version.
    pub is_standard: bool,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    version: String,
    manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    crate_types: Vec<String>,
}

#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    filenames: Vec<PathBuf>,
}

impl Package {
    fn library_name(&self) -> Option<String> {
        let is_cdylib = |target: &&Target| target.crate_types.iter().any(|kind| kind == "cdylib");
        self.targets.iter().find(is_cdylib).map(|target| paths::library_name(&target.name))
    }
}

/// Builds with one of cargo's profiles, such as `dev` or `release`.
pub fn build(folder: &Path, profile: &str, env: &Env) -> Result<Vec<Built>> {
    let has_manifest = folder.join("Cargo.toml").is_file();
    ensure!(has_manifest, "{} has no Cargo.toml; name a pack's crate", folder.display());
    let metadata = cargo(folder, &["metadata", "--no-deps", "--format-version", "1"])?;
    let Metadata { packages } = serde_json::from_str(&metadata)?;
    let chosen = choose(folder, &packages, env)?;

    let mut arguments =
        vec!["build", "--profile", profile, "--lib", "--message-format=json-render-diagnostics"];
    arguments.extend(chosen.iter().flat_map(|(_, package)| ["--package", &package.id]));
    let messages = cargo(folder, &arguments)?;
    let artifacts: Vec<Artifact> = messages.lines().flat_map(serde_json::from_str).collect();
    let is_standard = packages.iter().any(|package| {
        package.name == env!("CARGO_PKG_NAME") && package.version == env!("CARGO_PKG_VERSION")
    });
    let built = |(name, package): (Option<String>, &Package)| {
        let own = artifacts.iter().filter(|artifact| artifact.package_id == package.id);
        let mut files = own.flat_map(|artifact| &artifact.filenames);
        let library = files.find(|file| file.to_string_lossy().ends_with(DLL_SUFFIX));
        let library =
            library.with_context(|| format!("cargo built no library for {}", package.name))?;
        Ok(Built { name, library: library.clone(), is_standard })
    };
    chosen.into_iter().map(built).collect()
}

/// The packs that the folder's plugins.toml enables; without that file, the folder's own crate.
fn choose<'a>(
    folder: &Path,
    packages: &'a [Package],
    env: &Env,
) -> Result<Vec<(Option<String>, &'a Package)>> {
    let listing = folder.join(paths::CONFIG_FILE);
    let mut chosen = Vec::new();
    if listing.is_file() {
        for (name, settings) in config::read(&listing, env)?.into_iter().filter(|(_, s)| s.enabled)
        {
            let file = settings.path.unwrap_or_else(|| paths::library_name(&name).into());
            let builds_it = |package: &&Package| {
                package.library_name().is_some_and(|library| file.ends_with(library))
            };
            match packages.iter().find(builds_it) {
                Some(package) => chosen.push((Some(name), package)),
                None => tracing::warn!("{name} is left out: no crate of this workspace builds it"),
            }
        }
        ensure!(
            !chosen.is_empty(),
            "its plugins.toml enables none of its crates; name a pack's own directory"
        );
        return Ok(chosen);
    }
    let manifest = folder.join("Cargo.toml");
    let own = packages.iter().find(|package| paths::same_file(&package.manifest_path, &manifest));
    let own = own.context(
        "this workspace has no plugins.toml to name its packs; name a pack's own directory",
    )?;
    ensure!(
        own.library_name().is_some(),
        r#"{} builds no pack; add crate-type = ["cdylib", "rlib"] under [lib]"#,
        own.name
    );
    Ok(vec![(None, own)])
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new("cargo");
    let output = command.args(arguments).current_dir(folder).stderr(Stdio::inherit()).output();
    let output = output.context("cannot run cargo; install Rust, or install a built library")?;
    ensure!(output.status.success(), "`cargo {}` failed; see its message above", arguments[0]);
    Ok(String::from_utf8(output.stdout)?)
}
