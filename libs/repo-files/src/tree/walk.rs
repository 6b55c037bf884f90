//! Lists folders in parallel, watching each before it is listed.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::file::Reader;
use super::ignores::{GITIGNORE, IGNORE, Ignores, Nesting};
use super::repository::Repository;
use super::watch::{WatchId, Watcher};
use crate::concurrency::{Cancel, parallel};
use crate::error::{Error, MAX_ENTRIES, PathError};
use crate::paths::{join, split};
use crate::root::Root;

const VERSION_CONTROL: [&str; 4] = [".git", ".hg", ".svn", ".jj"];
const MAX_IGNORE_FILE_BYTES: u64 = 4 << 20;
/// For all ignore files together. Patterns take many times their size in memory.
const MAX_RULE_BYTES: usize = 8 << 20;

/// A folder that the ignore rules admit.
pub(super) struct Folder {
    pub(super) state: State,
    pub(super) watch: Option<WatchId>,
}

pub(super) enum State {
    /// With the rules that hold in it.
    Listed(Ignores),
    /// The reader left it out.
    Skipped,
    /// It is the top of another repository. It is watched, in case its `.git` goes.
    Foreign,
    /// It cannot be listed, or its ignore file is too large to tell what to leave out.
    Unreadable(String),
}

impl Folder {
    pub(super) fn ignores(&self) -> Option<&Ignores> {
        match &self.state {
            State::Listed(ignores) => Some(ignores),
            _ => None,
        }
    }
}

/// What a walk found, in no order.
#[derive(Default)]
pub(super) struct Listing {
    pub(super) files: Vec<Arc<str>>,
    pub(super) folders: Vec<(Arc<str>, Folder)>,
    /// The submodules and clones that were entered, by their tops.
    pub(super) repositories: Vec<(Arc<str>, Arc<Repository>)>,
    rule_bytes: usize,
}

impl Listing {
    /// Fails once the listing is past a limit.
    pub(super) fn check(&self, root: &Root) -> Result<(), Error> {
        if self.files.len() + self.folders.len() > MAX_ENTRIES {
            Err(Error::TooLarge { root: root.path().into() })
        } else if self.rule_bytes > MAX_RULE_BYTES {
            let cause = format!("its ignore files hold more than {} MiB", MAX_RULE_BYTES >> 20);
            Err(Error::Unreadable {
                root: root.path().into(),
                source: std::io::Error::other(cause),
            })
        } else {
            Ok(())
        }
    }
}

/// A path, and whether it is a folder.
type Entry = (Arc<str>, bool);

pub(super) struct Walk<'a, R> {
    pub(super) root: &'a Root,
    pub(super) reader: &'a R,
    pub(super) watcher: Option<&'a Watcher>,
    /// The rules that reach the root from outside.
    pub(super) outer: &'a Ignores,
    /// The folders as the last walk left them.
    pub(super) known: &'a BTreeMap<Arc<str>, Folder>,
    pub(super) cancel: Cancel<'a>,
    pub(super) found: Mutex<Listing>,
}

/// Says whether the reader leaves out a folder, given the rules that hold around it.
pub(super) fn skips(reader: &impl Reader, root: &Root, folder: &str, outer: &Ignores) -> bool {
    reader.skips_folder(root.path(), folder)
        || reader.is_output(root.path(), folder) && !outer.tracks(folder, true)
}

impl<R: Reader> Walk<'_, R> {
    /// Lists what is now at and under each path. Once cancelled, it returns only a part.
    pub(super) fn run(self, paths: &[Arc<str>]) -> Listing {
        let mut folders = Vec::new();
        for path in paths {
            if path.is_empty() {
                folders.push((path.clone(), self.outer));
            } else if let Some(ignores) = self.known.get(split(path).0).and_then(Folder::ignores)
                && let Ok(metadata) = self.root.metadata(path)
                && (metadata.is_file() || metadata.is_dir())
                && admits(path, metadata.is_dir(), ignores)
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
            parallel(|| {
                rayon::scope(|scope| {
                    for (folder, ignores) in folders {
                        walk.descend(scope, folder, ignores);
                    }
                });
            });
        }
        self.found.into_inner()
    }

    fn descend<'s>(&'s self, scope: &rayon::Scope<'s>, folder: Arc<str>, outer: &Ignores) {
        if (self.cancel)() || self.found.lock().check(self.root).is_err() {
            return;
        }
        if !folder.is_empty() && skips(self.reader, self.root, &folder, outer) {
            let skipped = Folder { state: State::Skipped, watch: None };
            return self.found.lock().folders.push((folder, skipped));
        }
        let watch = self.watcher.and_then(|watcher| watcher.watch(&folder));
        let (ignores, mut entries) = match self.list(&folder, outer) {
            Ok(listed) => listed,
            Err(state) => return self.found.lock().folders.push((folder, Folder { state, watch })),
        };
        let children: Vec<_> = entries.extract_if(.., |(_, is_folder)| *is_folder).collect();
        {
            let mut found = self.found.lock();
            found.files.extend(entries.into_iter().map(|(path, _)| path));
            found.folders.push((folder, Folder { state: State::Listed(ignores.clone()), watch }));
        }
        for (child, _) in children {
            let ignores = ignores.clone();
            scope.spawn(move |scope| self.descend(scope, child, &ignores));
        }
    }

    /// Returns the rules in a folder and the entries that they admit, or why it is not listed.
    fn list(&self, folder: &Arc<str>, outer: &Ignores) -> Result<(Ignores, Vec<Entry>), State> {
        let mut entries = Vec::new();
        let listed = self.root.handle().list(folder, |name, is_folder| {
            entries.extend(is_folder.map(|is_folder| (join(folder, &name), is_folder)));
        });
        listed.map_err(|error| State::Unreadable(error.to_string()))?;
        let has = |name: &str| {
            entries.iter().any(|(path, _)| path.ends_with(name) && split(path).1 == name)
        };
        let mut ignores = outer.inside(folder);
        if !folder.is_empty() && has(".git") {
            match outer.nesting(folder) {
                Nesting::Ordinary => {}
                Nesting::Foreign => return Err(State::Foreign),
                Nesting::Entered => {
                    let top = self.root.path().join(&**folder);
                    let repository = Arc::new(Repository::open(&top, self.cancel));
                    ignores.enter_repository(folder, repository.clone());
                    let mut found = self.found.lock();
                    found.rule_bytes += repository.inputs.bytes();
                    found.repositories.push((folder.clone(), repository));
                }
            }
        }
        for name in [GITIGNORE, IGNORE].into_iter().filter(|name| has(name)) {
            let (path, mut buffer) = (join(folder, name), Vec::new());
            match self.root.read(&path, MAX_IGNORE_FILE_BYTES, &mut buffer, &mut None) {
                Ok(bytes) => {
                    self.found.lock().rule_bytes += bytes.len();
                    ignores.add_file(folder, name, bytes);
                }
                Err(error @ PathError::TooLarge(_)) => {
                    return Err(State::Unreadable(format!("its {name} {error}")));
                }
                // git, too, goes on without a file that it cannot read.
                Err(_) => {}
            }
        }
        let mut admitted = Vec::with_capacity(entries.len());
        // With very many patterns, even one folder takes long.
        for batch in entries.chunks(256).take_while(|_| !(self.cancel)()) {
            for (path, is_folder) in
                batch.iter().filter(|entry| admits(&entry.0, entry.1, &ignores))
            {
                // A folder whose name is not UTF-8 passes as a file, which the reader reports.
                let is_nameless =
                    || matches!(self.root.metadata(path), Err(PathError::NameNotUtf8));
                let is_odd = *is_folder && path.contains(char::REPLACEMENT_CHARACTER);
                admitted.push((path.clone(), *is_folder && !(is_odd && is_nameless())));
            }
        }
        Ok((ignores, admitted))
    }
}

fn admits(path: &str, is_folder: bool, ignores: &Ignores) -> bool {
    !VERSION_CONTROL.contains(&split(path).1) && ignores.admits(path, is_folder)
}
