//! A project's folder. Every path that a caller or a file names is resolved here, so that none
//! leads out of it or to a secret.

use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use crate::error::{Error, MAX_ENTRIES, PathError};
use crate::handle::Handle;
use crate::redacted::Redacted;
use crate::{paths, secrets};

/// An open, canonical folder. Paths are relative to it, with `/`.
///
/// It stays the same folder when another takes its name, so open one for each call.
#[derive(Clone, Debug)]
pub struct Root {
    path: Arc<Path>,
    handle: Arc<Handle>,
}

/// A file's exact bytes, for editing or parsing. It may hold secrets, so it cannot be printed or
/// serialized: what is shown goes through [`Redacted`].
pub struct Raw(Vec<u8>);

impl Raw {
    pub fn expose(&self) -> &[u8] {
        &self.0
    }

    pub fn into_exposed(self) -> Vec<u8> {
        self.0
    }
}

impl Root {
    /// Opens a folder, unless it is a home folder or lies above one.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let unreadable = |source| Error::Unreadable { root: path.into(), source };
        let real = dunce::canonicalize(path).map_err(unreadable)?;
        if is_too_broad(&real) {
            return Err(Error::TooBroad { root: real });
        }
        Ok(Self { handle: Handle::new(&real).map_err(unreadable)?.into(), path: real.into() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the absolute path, as results show it.
    pub fn show(&self, path: &str) -> String {
        paths::show(&self.path, path)
    }

    /// Spells a caller's path from the root. It may be absolute, as the paths in results are.
    pub fn relative(&self, given: &str) -> Result<String, PathError> {
        if given.split(['/', '\\']).any(|part| part == "..") {
            return Err(PathError::Climbs);
        }
        // The caller may know the root by a path through a link, as with `/tmp` on macOS.
        let full = Path::new(given);
        let is_root = |folder: &&Path| {
            full.is_absolute() && dunce::canonicalize(folder).is_ok_and(|real| *real == *self.path)
        };
        let inside =
            full.ancestors().find(is_root).and_then(|root| full.strip_prefix(root).ok()?.to_str());
        paths::normalize("", inside.unwrap_or(given)).ok_or(PathError::Outside)
    }

    /// Returns where a path really is once links are followed. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<String, PathError> {
        let real = self.real(path)?;
        match self.is_secret(path) || self.is_secret(&real) {
            true => Err(PathError::Secret),
            false => Ok(real),
        }
    }

    /// Says whether a file is never opened. The root's own path counts, since it may be a folder
    /// such as `.aws`.
    pub fn is_secret(&self, path: &str) -> bool {
        secrets::is_secret(&[&self.path.to_string_lossy(), "/", path].concat())
    }

    fn real(&self, path: &str) -> Result<String, PathError> {
        let normal = paths::normalize("", path).ok_or(PathError::Outside)?;
        if cfg!(windows) && paths::is_reserved_on_windows(&normal) {
            return Err(PathError::Reserved);
        }
        // Otherwise the path stays as it is, since on Unix a name may hold a backslash.
        let path = if path.contains("..") { &normal } else { path };
        let (mut existing, mut fault) = (path, None);
        let real = loop {
            let full = self.path.join(existing);
            match dunce::canonicalize(&full) {
                Ok(real) => break real,
                Err(_) if full.is_symlink() => return Err(PathError::Outside),
                Err(error) if existing.is_empty() => return Err(error.into()),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) if error.kind() == ErrorKind::InvalidFilename => {
                    return Err(error.into());
                }
                // Told only if it arose inside the root.
                Err(error) => fault = Some(error),
            }
            existing = paths::split(existing).0;
        };
        let inside = real.strip_prefix(&self.path).map_err(|_| PathError::Outside)?;
        let inside = inside.to_str().ok_or(PathError::NameNotUtf8)?.replace(MAIN_SEPARATOR, "/");
        match (fault, paths::tidy(&path[existing.len()..])) {
            (Some(error), _) => Err(error.into()),
            (None, missing) if missing.is_empty() => Ok(inside),
            (None, missing) => Ok(paths::join(&inside, &missing).to_string()),
        }
    }

    /// Says whether anything inside the root has this name. A link counts wherever it points.
    pub fn has(&self, path: &str) -> bool {
        paths::normalize("", path).is_some()
            && self.path.join(path).symlink_metadata().is_ok()
            && self.real(paths::split(path).0).is_ok()
    }

    /// Reads a file's text, to be shown.
    pub fn text(&self, path: &str, limit: u64) -> Result<Redacted, PathError> {
        let (real, mut buffer) = (self.resolve(path)?, Vec::new());
        let bytes = self.read(&real, limit, &mut buffer, &mut None)?;
        match memchr::memchr(0, bytes) {
            Some(_) => Err(PathError::NotText),
            None => Ok(Redacted::file(&real, String::from_utf8_lossy(bytes))),
        }
    }

    /// Reads a file's bytes, to be edited or parsed.
    pub fn raw(&self, path: &str, limit: u64) -> Result<Raw, PathError> {
        let mut bytes = Vec::new();
        self.read(&self.resolve(path)?, limit, &mut bytes, &mut None)?;
        Ok(Raw(bytes))
    }

    /// Like [`Self::raw`] for a path that holds no link, such as one that a tree has listed. It is
    /// several times quicker, above all with a `buffer` that is used again.
    pub fn raw_listed<'b>(
        &self,
        path: &str,
        limit: u64,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b [u8], PathError> {
        match self.is_secret(path) {
            true => Err(PathError::Secret),
            false => self.read(path, limit, buffer, &mut None),
        }
    }

    /// Leaves the open file's metadata in `seen`, also if the file is then refused.
    ///
    /// It trusts the size found there, which saves the call that would find the end of the file. A
    /// file that grows meanwhile has a new stamp.
    pub(crate) fn read<'b>(
        &self,
        path: &str,
        limit: u64,
        buffer: &'b mut Vec<u8>,
        seen: &mut Option<Metadata>,
    ) -> Result<&'b [u8], PathError> {
        let mut file = self.handle.open(path).map_err(|error| explain(path, error))?;
        let metadata = seen.insert(file.metadata()?);
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file").into());
        }
        let size = usize::try_from(metadata.len()).ok().filter(|_| metadata.len() <= limit);
        let size = size.ok_or(PathError::TooLarge(limit))?;
        if buffer.len() < size {
            buffer.resize(size, 0);
        }
        file.read_exact(&mut buffer[..size])?;
        Ok(&buffer[..size])
    }

    /// Returns the metadata of a path that a tree has listed.
    pub(crate) fn metadata(&self, path: &str) -> Result<Metadata, PathError> {
        self.path.join(path).symlink_metadata().map_err(|error| explain(path, error))
    }

    /// Returns the files at any depth in a folder, whatever the ignore files say. Links within it
    /// count as files.
    pub fn list(&self, folder: &str) -> Result<Vec<String>, PathError> {
        let real = self.resolve(folder)?;
        let (mut waiting, mut files) = (vec![(Arc::from(folder), Arc::from(real))], Vec::new());
        while let Some((named, real)) = waiting.pop() {
            self.handle.list(&real, |name, is_folder| match is_folder {
                Some(true) if !name.contains(char::REPLACEMENT_CHARACTER) => {
                    waiting.push((paths::join(&named, &name), paths::join(&real, &name)));
                }
                _ => files.push(paths::join(&named, &name).to_string()),
            })?;
            if files.len() + waiting.len() > MAX_ENTRIES {
                return Err(io::Error::other(format!("it holds over {MAX_ENTRIES} files")).into());
            }
        }
        Ok(files)
    }

    /// Opens a folder whose path holds no link, for writing relative to it.
    #[cfg(unix)]
    pub fn open_folder(&self, folder: &str) -> io::Result<std::fs::File> {
        self.handle.open_folder(folder)
    }

    pub(crate) fn handle(&self) -> &Handle {
        &self.handle
    }
}

/// A listing spells what is not UTF-8 as U+FFFD, and by that name the file is not found.
fn explain(path: &str, error: io::Error) -> PathError {
    match error.kind() {
        ErrorKind::NotFound if path.contains(char::REPLACEMENT_CHARACTER) => PathError::NameNotUtf8,
        _ => error.into(),
    }
}

/// Says whether a canonical folder is a home folder or lies above one.
pub(crate) fn is_too_broad(folder: &Path) -> bool {
    static HOME: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| dunce::canonicalize(std::env::home_dir()?).ok());
    let is_top = |folder: &Path| folder.parent().is_none();
    let is_top_level = |folder: &Path, names: &[&str]| {
        folder.parent().is_some_and(is_top) && names.iter().any(|name| folder.ends_with(name))
    };
    // Containers often keep a checkout at `/home/app`, which is nobody's home.
    let is_another_users = || {
        folder.parent().is_some_and(|parent| is_top_level(parent, &["home", "Users"]))
            && !folder.join(".git").exists()
    };
    is_top(folder)
        || HOME.as_ref().is_some_and(|home| home.starts_with(folder))
        || is_top_level(folder, &["home", "Users", "root"])
        || is_another_users()
}
