//! Lists folders in parallel, watching each before it is listed.

use std::collections::BTreeMap;
use std::fs::{self, FileType};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::ignores::{IGNORE_FILES, Ignores, Source};
use crate::watch::{WatchId, Watcher};
use crate::{MAX_ENTRIES, Reader, join, split};

const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".svn", ".jj"];

/// A folder that no ignore file names.
pub(crate) enum Folder {
    Listed {
        ignores: Ignores,
        watch: Option<WatchId>,
    },
    /// The reader left it out.
    Skipped,
    Unreadable {
        watch: Option<WatchId>,
    },
}

impl Folder {
    pub(crate) fn ignores(&self) -> Option<&Ignores> {
        match self {
            Self::Listed { ignores, .. } => Some(ignores),
            _ => None,
        }
    }

    pub(crate) fn watch(&self) -> Option<WatchId> {
        match self {
            Self::Listed { watch, .. } | Self::Unreadable { watch } => *watch,
            Self::Skipped => None,
        }
    }
}

/// What a walk found, in no order.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) files: Vec<Arc<str>>,
    pub(crate) folders: Vec<(Arc<str>, Folder)>,
}

impl Listing {
    pub(crate) fn is_too_large(&self) -> bool {
        self.files.len() + self.folders.len() > MAX_ENTRIES
    }
}

pub(crate) struct Walk<'a, R> {
    pub(crate) root: &'a Path,
    pub(crate) reader: &'a R,
    pub(crate) watcher: Option<&'a Watcher>,
    /// The rules that reach the root from outside.
    pub(crate) outer: &'a Ignores,
    /// The folders as the last walk left them.
    pub(crate) known: &'a BTreeMap<Arc<str>, Folder>,
    pub(crate) found: Mutex<Listing>,
}

impl<R: Reader> Walk<'_, R> {
    /// Lists what is now at and under each path.
    pub(crate) fn run(self, paths: &[Arc<str>]) -> Listing {
        let mut folders = Vec::new();
        for path in paths {
            if path.is_empty() {
                folders.push((path.clone(), self.outer));
            } else if let Some(ignores) = self.known.get(split(path).0).and_then(Folder::ignores)
                && let Ok(metadata) = fs::symlink_metadata(self.root.join(&**path))
                && self.admits(path, metadata.file_type(), ignores)
            {
                if metadata.is_dir() {
                    folders.push((path.clone(), ignores));
                } else {
                    self.found.lock().files.push(path.clone());
                }
            }
        }
        if !folders.is_empty() {
            let walk = &self;
            rayon::in_place_scope(|scope| {
                for (folder, ignores) in folders {
                    walk.descend(scope, folder, ignores);
                }
            });
        }
        self.found.into_inner()
    }

    fn admits(&self, path: &str, kind: FileType, ignores: &Ignores) -> bool {
        (kind.is_file() || kind.is_dir())
            && !VERSION_CONTROL.contains(&split(path).1)
            && (ignores.is_empty() || !ignores.ignores(&self.root.join(path), kind.is_dir()))
    }

    fn descend<'s>(&'s self, scope: &rayon::Scope<'s>, folder: Arc<str>, outer: &Ignores) {
        if !folder.is_empty() && self.reader.skips_folder(self.root, &folder) {
            return self.found.lock().folders.push((folder, Folder::Skipped));
        }
        let watch = self.watcher.and_then(|watcher| watcher.watch(&folder));
        let absolute =
            if folder.is_empty() { self.root.to_owned() } else { self.root.join(&*folder) };
        let Ok(entries) = fs::read_dir(&absolute) else {
            return self.found.lock().folders.push((folder, Folder::Unreadable { watch }));
        };
        let mut entries: Vec<_> = entries
            .flatten()
            .filter_map(|entry| {
                Some((join(&folder, entry.file_name().to_str()?), entry.file_type().ok()?))
            })
            .collect();
        let ignores = if entries.iter().any(|(path, _)| IGNORE_FILES.contains(&split(path).1)) {
            let earlier = self.known.get(&folder).and_then(Folder::ignores);
            outer.with(Source::read(&absolute, &IGNORE_FILES), earlier)
        } else {
            outer.clone()
        };
        entries.retain(|(path, kind)| self.admits(path, *kind, &ignores));
        let children: Vec<_> = entries.extract_if(.., |(_, kind)| kind.is_dir()).collect();
        {
            let mut found = self.found.lock();
            found.files.extend(entries.into_iter().map(|(path, _)| path));
            found.folders.push((folder, Folder::Listed { ignores: ignores.clone(), watch }));
            if found.is_too_large() {
                return;
            }
        }
        for (child, _) in children {
            let ignores = ignores.clone();
            scope.spawn(move |scope| self.descend(scope, child, &ignores));
        }
    }
}
