//! Where packs are installed from, and getting their libraries from there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use packhost_plugin_api::Env;
use url::Url;

use super::keys::LibraryKeys;
use super::{cargo, download, git, release};
use crate::config::pin::{self, Download};
use crate::system::digest;

pub use super::git::Reference;

#[derive(Clone, PartialEq)]
pub enum Source {
    /// A crate's or a workspace's.
    Folder(PathBuf),
    Library {
        file: PathBuf,
        sha256: Option<String>,
    },
    Download(Download),
    Git {
        url: String,
        reference: Reference,
    },
}

/// A library to install.
#[derive(Clone)]
pub struct Candidate {
    /// The name that its workspace or release gives it; else it goes by its own.
    pub name: Option<String>,
    /// What to call it until then.
    pub label: String,
    pub bytes: Vec<u8>,
    pub keys: LibraryKeys,
    /// Whether it was built in packhost's own workspace, and so is one of the standard packs.
    pub is_standard: bool,
}

impl Source {
    /// What the user typed, with the flags that go with it.
    pub fn parse(typed: &Path, reference: Reference, sha256: Option<&str>) -> Result<Self> {
        let (text, sha256) = (typed.to_string_lossy(), sha256.map(|hex| hex.trim().to_lowercase()));
        let has_reference = reference != Reference::Head;
        if typed.is_file() {
            ensure!(
                !has_reference,
                "--tag and --rev go with a git repository, and {text} is a file"
            );
            return Ok(Self::Library { file: typed.into(), sha256 });
        }
        if typed.is_dir() {
            ensure!(sha256.is_none(), "--sha256 checks a built library, and {text} is not a file");
            let url = dunce::canonicalize(typed)?.to_string_lossy().into();
            return Ok(if has_reference {
                Self::Git { url, reference }
            } else {
                Self::Folder(typed.into())
            });
        }
        if !(text.contains("://") || text.contains('@') && text.contains(':')) {
            bail!(
                "`{text}` does not exist; give a crate's directory, a git URL or a built library"
            );
        }
        let Some(sha256) = sha256 else {
            let file = text.split('?').next().unwrap_or_default();
            let is_library = release::LIBRARY_ENDINGS.iter().any(|ending| file.ends_with(ending));
            ensure!(!is_library, "a library's address needs its checksum; pass --sha256 HEX");
            return Ok(Self::Git { url: text.into(), reference });
        };
        ensure!(!has_reference, "--sha256 checks a built library; leave out --tag and --rev");
        ensure!(pin::is_https(&text), "a library's address must start with https://");
        ensure!(pin::is_sha256(&sha256), "--sha256 must be 64 hex digits");
        Ok(Self::Download(Download { url: text.into(), sha256 }))
    }

    /// Reads, downloads or builds all its packs.
    pub fn fetch(&self, env: &Env) -> Result<Vec<Candidate>> {
        match self {
            Self::Folder(folder) => build(folder, None, env),
            Self::Library { file, sha256 } => {
                let candidate = Candidate::of_file(file)?;
                let checked =
                    sha256.iter().try_for_each(|hex| download::check(&candidate.bytes, hex));
                checked.with_context(|| format!("{} was not installed", file.display()))?;
                Ok(vec![candidate])
            }
            Self::Download(download) => {
                let (source, sha256) = (without_login(&download.url), download.sha256.clone());
                let keys = LibraryKeys {
                    source: Some(source),
                    sha256: Some(sha256),
                    ..Default::default()
                };
                Ok(vec![Candidate::of_download(None, download, keys, env)?])
            }
            Self::Git { url, reference } => from_git(url, reference, env),
        }
    }
}

impl Candidate {
    /// It is pinned by its checksum alone.
    pub fn of_file(file: &Path) -> Result<Self> {
        let label = file.display().to_string();
        let bytes = fs::read(file).with_context(|| format!("cannot read {label}"))?;
        let keys = LibraryKeys { sha256: Some(digest::of_bytes(&bytes)), ..Default::default() };
        Ok(Self { name: None, label, bytes, keys, is_standard: false })
    }

    pub fn of_download(
        name: Option<String>,
        download: &Download,
        keys: LibraryKeys,
        env: &Env,
    ) -> Result<Self> {
        let label = without_login(&download.url);
        let bytes =
            download::library(download, env).with_context(|| format!("cannot get {label}"))?;
        Ok(Self { name, label, bytes, keys, is_standard: false })
    }

    /// The one of a source's packs that the table `pack` means. A source's only pack may be
    /// installed under any name.
    pub fn choose(all: &[Self], pack: &str) -> Result<Self> {
        let named = all.iter().find(|candidate| candidate.name.as_deref() == Some(pack));
        let chosen = named.or(all.first().filter(|_| all.len() == 1));
        let chosen = chosen.with_context(|| format!("its source has no pack `{pack}`"))?;
        Ok(Self { name: Some(pack.into()), ..chosen.clone() })
    }
}

/// Takes a tag's built libraries if all its packs are offered for this platform, and else builds.
fn from_git(url: &str, reference: &Reference, env: &Env) -> Result<Vec<Candidate>> {
    let source = without_login(url);
    let (tag, offers) = match reference {
        Reference::Tag(tag) => (Some(tag.clone()), release::offers(&source, tag, env)),
        _ => Default::default(),
    };
    let keys = LibraryKeys { source: Some(source), tag, ..Default::default() };
    let platform = pin::platform();
    if !offers.is_empty() && offers.values().all(|libraries| libraries.contains_key(&platform)) {
        let rev = Some(git::commit(url, reference)?);
        let fetch = |(name, libraries): (String, release::Libraries)| {
            let keys =
                LibraryKeys { rev: rev.clone(), libraries: libraries.clone(), ..keys.clone() };
            Candidate::of_download(Some(name), &libraries[&platform], keys, env)
        };
        return offers.into_iter().map(fetch).collect();
    }
    let (folder, rev) = git::check_out(url, reference)?;
    let mut candidates = build(folder.path(), Some(LibraryKeys { rev: Some(rev), ..keys }), env)?;
    // Teammates on other platforms can still use what is offered for theirs.
    let is_alone = candidates.len() == 1 && offers.len() == 1;
    for Candidate { name, keys, .. } in &mut candidates {
        let offer = offers.iter().find(|(offered, _)| is_alone || name.as_ref() == Some(offered));
        keys.libraries = offer.map(|(_, libraries)| libraries.clone()).unwrap_or_default();
        keys.libraries.remove(&platform);
    }
    Ok(candidates)
}

fn build(folder: &Path, keys: Option<LibraryKeys>, env: &Env) -> Result<Vec<Candidate>> {
    let candidate = |cargo::Built { name, library, is_standard }| {
        let read = Candidate::of_file(&library)?;
        Ok(Candidate { name, is_standard, keys: keys.clone().unwrap_or(read.keys), ..read })
    };
    cargo::build(folder, "release", env)?.into_iter().map(candidate).collect()
}

/// A token in an address must not reach a file that is committed. `git@` in an SSH address is none.
fn without_login(address: &str) -> String {
    let Ok(mut url) = Url::parse(address) else { return address.into() };
    let is_web = url.scheme().starts_with("http");
    if url.password().is_none() && (!is_web || url.username().is_empty()) {
        return address.into();
    }
    // These fail only for an address without a host, which has no login either.
    let _ = url.set_password(None);
    if is_web {
        let _ = url.set_username("");
    }
    url.into()
}
