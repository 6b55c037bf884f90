//! A project's folder. Every path that a caller or a document names is resolved here, so that none
//! leads out of it or to a secret.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use repo_files::Opener;

use crate::error::{Error, Result};
use crate::format::paths::{self, INDEX};

pub const MAX_FILE_BYTES: u64 = 16 << 20;

const OUTSIDE: &str = "leads out of the project. Name a file inside it";
const SECRET: &str = "may hold secrets, so no tool opens it. Rename it if it holds none";

/// A canonical folder.
#[derive(Clone)]
pub struct Root(PathBuf);

impl Root {
    /// The nearest folder at or above `path` that holds an index.
    pub fn find(path: &Path) -> Result<Self> {
        let refuse = |cause: &str| {
            Error::NotAProject(format!(
                "{:.300}: {cause}. Give a path inside a project, or start one with lid_init",
                path.to_string_lossy()
            ))
        };
        let start = dunce::canonicalize(path).map_err(|error| refuse(&error.to_string()))?;
        let root = start.ancestors().find(|folder| folder.join(INDEX).is_file());
        root.map(|root| Self(root.into()))
            .ok_or_else(|| refuse("no docs/arrows/index.yaml at or above it"))
    }

    /// A folder that need not be a project yet, or even exist.
    pub fn at(path: &Path) -> Self {
        Self(dunce::canonicalize(path).unwrap_or_else(|_| path.into()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The absolute path, as results show it.
    pub fn show(&self, path: &str) -> String {
        self.0.join(path).to_string_lossy().into_owned()
    }

    /// A caller's path as one from the root. It may be absolute, as the paths in results are.
    pub fn relative(&self, given: &str) -> Result<String> {
        if given.split(['/', '\\']).any(|part| part == "..") {
            return Err(Error::Path(given.into(), "must not contain '..'. Give it from the root"));
        }
        // The caller may know the root by a path that goes through a link.
        let full = Path::new(given);
        let is_root = |folder: &&Path| {
            full.is_absolute() && dunce::canonicalize(folder).is_ok_and(|real| real == self.0)
        };
        let inside =
            full.ancestors().find(is_root).and_then(|root| full.strip_prefix(root).ok()?.to_str());
        paths::normalize("", inside.unwrap_or(given))
            .ok_or_else(|| Error::Path(given.into(), OUTSIDE))
    }

    /// Where `path` really is, from the root, once links are followed. It need not exist.
    pub fn follow(&self, path: &str) -> Result<String> {
        let real = self.real(path)?;
        match repo_files::secrets::is_secret(path) || repo_files::secrets::is_secret(&real) {
            true => Err(Error::Path(path.into(), SECRET)),
            false => Ok(real),
        }
    }

    fn real(&self, path: &str) -> Result<String> {
        let outside = || Error::Path(path.into(), OUTSIDE);
        let mut existing = path;
        let real = loop {
            let full = self.0.join(existing);
            match dunce::canonicalize(&full) {
                Ok(real) => break real,
                Err(_) if full.is_symlink() => {
                    return Err(Error::Path(path.into(), "is behind a broken link. Mend the link"));
                }
                Err(error) if error.kind() == ErrorKind::NotFound && !existing.is_empty() => {
                    existing = paths::folder(existing);
                }
                Err(error) => return Err(Error::Io(path.into(), error)),
            }
        };
        let inside = real.strip_prefix(&self.0).ok().and_then(Path::to_str).ok_or_else(outside)?;
        let inside = inside.replace(std::path::MAIN_SEPARATOR, "/");
        paths::normalize(&inside, path[existing.len()..].trim_start_matches('/'))
            .ok_or_else(outside)
    }

    /// Whether anything has this name. A link counts wherever it points, and is not followed.
    pub fn has(&self, path: &str) -> bool {
        self.0.join(path).symlink_metadata().is_ok()
    }

    /// A file's bytes, or `None` if there is no such file.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let (real, mut bytes) = (self.follow(path)?, Vec::new());
        // The opener refuses a link or a pipe that has taken the file's place since.
        let read = |opener: Opener| opener.read(&real, MAX_FILE_BYTES, &mut bytes).map(drop);
        match Opener::new(&self.0).and_then(read) {
            Ok(()) => Ok(Some(bytes)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                Err(Error::Io(path.into(), io::Error::other("larger than the limit of 16 MiB")))
            }
            Err(error) => Err(Error::Io(path.into(), error)),
        }
    }

    /// A file's text, to be shown: private keys are left out, and lines keep their numbers.
    pub fn read_to_show(&self, path: &str) -> Result<String> {
        let bytes =
            self.read(path)?.ok_or_else(|| Error::Io(path.into(), ErrorKind::NotFound.into()))?;
        if bytes.contains(&0) {
            return Err(Error::Path(path.into(), "is binary or UTF-16. Name a UTF-8 text file"));
        }
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        for key in repo_files::secrets::private_keys(&text).into_iter().rev() {
            let line_ends = "\n".repeat(text[key.clone()].matches('\n').count());
            text.replace_range(key, &format!("[private key left out]{line_ends}"));
        }
        Ok(text)
    }

    /// The files at any depth in `folder`, whatever the ignore files say. Links to folders within
    /// it are not entered.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.follow(folder)?;
        let (mut waiting, mut files) = (vec![folder.to_owned()], Vec::new());
        while let Some(folder) = waiting.pop() {
            for entry in fs::read_dir(self.0.join(&folder)).map_err(Error::io(&folder))?.flatten() {
                let path = format!("{folder}/{}", entry.file_name().to_string_lossy());
                match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    true => waiting.push(path),
                    false => files.push(path),
                }
            }
        }
        Ok(files)
    }
}
