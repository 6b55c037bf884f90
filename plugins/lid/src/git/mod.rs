//! A project's history, as one call sees it. Nothing is written, checked out or fetched.
//!
//! git can hang, so no lock is held while it runs: neither the project's nor that of the memory.

mod repository;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use repo_files::Cancel;
use rustc_hash::FxHashMap;

pub use self::repository::Head;
use self::repository::Repository;
use crate::format::document::Document;
use crate::format::paths;
use crate::project::docs::Doc;

/// Bounds the memory that a long history of many files takes.
const CHANGES_AT_ONCE: usize = 200;
/// Room for `HEAD` and for a base.
const REMEMBERED_COMMITS: usize = 2;
pub const DEEPEN: &str =
    "Fetch the whole history (git fetch --unshallow; in GitHub Actions, fetch-depth: 0)";

/// Why git gave no answer.
pub type Result<T> = std::result::Result<T, String>;
pub type Paths = BTreeSet<String>;
/// For each spec whose text has changed, the commit before the last such change.
pub type Rewordings = FxHashMap<Arc<str>, String>;

/// Answers that outlast a call, by the commit from which they look back. The latest used is last.
#[derive(Default)]
pub struct Memory(Mutex<Vec<(String, Arc<Mutex<Known>>)>>);

#[derive(Default)]
struct Known {
    changed: FxHashMap<String, Arc<Paths>>,
    /// By commit and path.
    versions: FxHashMap<(String, Arc<str>), Arc<Document>>,
    rewordings: Option<(Vec<String>, Arc<Rewordings>)>,
}

impl Memory {
    fn at(&self, commit: &str) -> Arc<Mutex<Known>> {
        let mut all = self.0.lock();
        let own = all.extract_if(.., |(own, _)| own == commit).next();
        let (_, known) = all.push_mut(own.unwrap_or_else(|| (commit.into(), Arc::default())));
        let known = known.clone();
        let excess = all.len().saturating_sub(REMEMBERED_COMMITS);
        all.drain(..excess);
        known
    }
}

/// The history up to the working tree, or up to an earlier commit.
pub struct History<'a> {
    repository: Arc<Repository<'a>>,
    pub head: Head,
    known: Arc<Mutex<Known>>,
    /// Everything that differs from `head`, once that has been asked for.
    uncommitted: OnceLock<Result<Arc<Paths>>>,
    /// The files that were last asked about, and the answer. An edit asks before and after.
    last_asked: Mutex<Option<(Paths, Arc<Paths>)>>,
}

/// Opens a project's history when it is first needed, so that most calls run no process.
pub struct Git<'a> {
    repository: Result<Option<Arc<Repository<'a>>>>,
    memory: &'a Memory,
    history: OnceLock<Result<History<'a>>>,
}

impl<'a> Git<'a> {
    pub fn new(root: &Path, memory: &'a Memory, cancel: Cancel<'a>) -> Self {
        let repository = Repository::open(root, cancel).map(|found| found.map(Arc::new));
        Self { repository, memory, history: OnceLock::new() }
    }

    /// `None` if the project is in no repository.
    pub fn history(&self) -> Result<Option<&History<'a>>> {
        let Some(repository) = self.repository.clone()? else { return Ok(None) };
        let open = || Ok(History::new(repository.clone(), self.memory, repository.head()?));
        self.history.get_or_init(open).as_ref().map(Some).map_err(Clone::clone)
    }

    /// The same repository as it was at a commit.
    pub fn at(&self, commit: &str) -> Self {
        let history = OnceLock::new();
        if let Ok(Some(now)) = self.history() {
            let head = Head { commit: Some(commit.into()), ..now.head };
            let then = History::new(now.repository.clone(), self.memory, head);
            then.uncommitted.get_or_init(|| Ok(Arc::default()));
            history.get_or_init(|| Ok(then));
        }
        Self { repository: self.repository.clone(), memory: self.memory, history }
    }

    /// The project's root from the top of the repository, as in `apps/shop/`.
    pub fn prefix(&self) -> String {
        self.repository.iter().flatten().map(|repository| repository.prefix()).collect()
    }
}

impl<'a> History<'a> {
    fn new(repository: Arc<Repository<'a>>, memory: &Memory, head: Head) -> Self {
        let known = memory.at(head.commit.as_deref().unwrap_or(""));
        Self { repository, head, known, uncommitted: OnceLock::new(), last_asked: Mutex::default() }
    }

    /// Where the work since `revision` branched off.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        let head = self.head.commit.as_deref().ok_or("the repository has no commit yet")?;
        let lacks = |what: &str, remedy: &str| match self.head.is_shallow {
            true => format!("this shallow clone has no {what}. {DEEPEN}"),
            false => format!("this clone has no {what}. {remedy}"),
        };
        let commit = self.repository.commits(&[revision])?.pop().flatten().ok_or_else(|| {
            lacks("such commit", "Give a branch, a tag or a hash, as in origin/main, or fetch it")
        })?;
        if commit == head {
            return Ok(commit);
        }
        (self.repository.merge_base(&commit, head)?).ok_or_else(|| {
            lacks("ancestor that it shares with HEAD", "Give the branch that HEAD started from")
        })
    }

    /// For each commit, given in hex, the files that differ at the head. `None` if git lacks it.
    pub fn changed_since(&self, commits: &[&str]) -> Result<Vec<Option<Arc<Paths>>>> {
        let known = |commit: &&str| self.known.lock().changed.get(*commit).cloned();
        let unknown: BTreeSet<_> = commits.iter().filter(|c| known(c).is_none()).copied().collect();
        if let Some(head) = self.head.commit.as_deref().filter(|_| !unknown.is_empty()) {
            let unknown = Vec::from_iter(unknown);
            let hashes = match unknown[..] == [head] {
                true => vec![Some(head.into())],
                false => self.repository.commits(&unknown)?,
            };
            let (names, hashes): (Vec<_>, Vec<_>) = (unknown.iter().zip(&hashes))
                .filter_map(|(&name, hash)| Some((name.to_owned(), hash.as_deref()?)))
                .unzip();
            let changes = match hashes.iter().all(|&hash| hash == head) {
                true => vec![Paths::new(); hashes.len()],
                false => self.repository.changes(&hashes, head)?,
            };
            self.known
                .lock()
                .changed
                .extend(names.into_iter().zip(changes.into_iter().map(Arc::new)));
        }
        Ok(commits.iter().map(known).collect())
    }

    /// The files that differ from the head, new ones too.
    pub fn uncommitted(&self) -> Result<Arc<Paths>> {
        self.uncommitted.get_or_init(|| self.ask_uncommitted(&["."])).clone()
    }

    /// Like [`Self::uncommitted`], but it need not look beyond these files, which is much quicker.
    pub fn uncommitted_among(&self, files: &[&str]) -> Result<Arc<Paths>> {
        if let Some(all) = self.uncommitted.get() {
            return all.clone();
        }
        if let Some((asked, answer)) = &*self.last_asked.lock()
            && files.iter().all(|&file| asked.contains(file))
        {
            return Ok(answer.clone());
        }
        let answer = self.ask_uncommitted(files)?;
        *self.last_asked.lock() =
            Some((files.iter().map(|&file| file.into()).collect(), answer.clone()));
        Ok(answer)
    }

    fn ask_uncommitted(&self, files: &[&str]) -> Result<Arc<Paths>> {
        self.repository.uncommitted(self.head.commit.as_deref(), files).map(Arc::new)
    }

    /// The content of those of the `files` that a commit has. It is left empty unless `is_wanted`.
    pub fn files_at(
        &self,
        commit: &str,
        files: &[&str],
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<FxHashMap<String, Vec<u8>>> {
        self.repository.files_at(commit, files, is_wanted)
    }

    /// Each of these documents as it was in a commit, or empty if it was not there. One that has
    /// not changed is shared, and not parsed or kept a second time.
    pub fn versions(&self, commit: &str, docs: &[Doc]) -> Result<Vec<Arc<Document>>> {
        let key = |doc: &Doc| (commit.to_owned(), doc.path.clone());
        let known = |doc: &Doc| self.known.lock().versions.get(&key(doc)).cloned();
        let unknown: Vec<_> = docs.iter().filter(|doc| known(doc).is_none()).collect();
        let files: Vec<_> = unknown.iter().map(|doc| &*doc.path).collect();
        let sources = self.files_at(commit, &files, &|_| true)?;
        for doc in unknown {
            let source = sources.get(&*doc.path).map_or(&[][..], Vec::as_slice);
            let version = match doc.content.is_parsed_from(source) {
                true => doc.content.clone(),
                false => Arc::new(Document::decode(&doc.path, source)),
            };
            self.known.lock().versions.insert(key(doc), version);
        }
        Ok(docs.iter().map(|doc| known(doc).unwrap_or_default()).collect())
    }

    /// The first of the `files` that lies in a submodule, whose own commits are not searched.
    pub fn first_in_submodule<'f>(&self, files: &[&'f str]) -> Result<Option<&'f str>> {
        let Some(head) = &self.head.commit else { return Ok(None) };
        let submodules = self.repository.submodules(head)?;
        let is_inside = |file: &&str| submodules.keys().any(|at| paths::below(file, at).is_some());
        Ok(files.iter().copied().find(is_inside))
    }

    pub fn rewordings(&self, files: &[&str]) -> Result<Arc<Rewordings>> {
        let remembered = self.known.lock().rewordings.clone();
        // A shallow clone can be deepened while its head stays.
        if let Some((_, known)) = remembered.filter(|(of, _)| of == files && !self.head.is_shallow)
        {
            return Ok(known);
        }
        let options = ["--raw", "--no-abbrev", "--diff-filter=M", "--min-parents=1", "--format=%P"];
        let log = self.log(files, &options)?;
        let (mut parent, mut parents, mut blobs) = ("", Vec::new(), Vec::new());
        for line in log.lines().filter(|line| !line.is_empty()) {
            // `:MODE MODE OLD NEW M\tPATH`, under a line of parents.
            match line.strip_prefix(':') {
                Some(change) if change.starts_with("100") => {
                    parents.push(parent);
                    blobs.extend(change.split(' ').skip(2).take(2));
                }
                Some(_) => {}
                None => parent = line.split(' ').next().unwrap_or(line),
            }
        }
        let mut rewordings = Rewordings::default();
        for (parents, blobs) in
            parents.chunks(CHANGES_AT_ONCE).zip(blobs.chunks(2 * CHANGES_AT_ONCE))
        {
            for (&parent, pair) in parents.iter().zip(self.repository.blobs(blobs)?.chunks_exact(2))
            {
                let [old, new] = [0, 1].map(|at| Document::decode("", &pair[at]));
                let old = old.spec_texts();
                for (id, text) in new.spec_texts() {
                    if old.get(id).is_some_and(|&old| old != text) {
                        rewordings.entry(id.clone()).or_insert_with(|| parent.into());
                    }
                }
            }
        }
        let (files, rewordings) = (files.iter().map(|&file| file.into()), Arc::new(rewordings));
        self.known.lock().rewordings = Some((files.collect(), rewordings.clone()));
        Ok(rewordings)
    }

    /// Every line that recent commits added to or removed from these files.
    pub fn past_lines(&self, files: &[&str]) -> Result<String> {
        self.log(files, &["--patch", "--text", "--unified=0", "--format="])
    }

    fn log(&self, files: &[&str], options: &[&str]) -> Result<String> {
        match self.head.commit.as_deref().filter(|_| !files.is_empty()) {
            Some(head) => self.repository.log(head, files, options),
            None => Ok(String::new()),
        }
    }
}
