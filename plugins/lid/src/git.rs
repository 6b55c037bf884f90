//! Asks the `git` program about a project's history. It writes nothing and fetches nothing.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::format::document::Document;
use crate::format::paths;
use crate::project::docs::Doc;

/// How many of the commits that changed spec files are looked at.
const MAX_COMMITS: usize = 200;
/// Bounds the memory that a long history of many files takes.
const CHANGES_AT_ONCE: usize = 200;
/// Up to this many, looking each file up in a commit is quicker than listing their folders.
const FEW_FILES: usize = 16;
/// More would overrun a command line on Windows.
const MAX_PATH_ARGUMENTS: usize = 100;

/// What git said when it failed.
pub type Result<T> = std::result::Result<T, String>;
pub type Paths = BTreeSet<String>;

pub struct Git {
    root: PathBuf,
    memory: Mutex<Memory>,
    /// What git said during this call, by its arguments. An edit checks before and after itself.
    answers: Mutex<FxHashMap<String, Arc<OnceLock<Result<String>>>>>,
}

/// Answers that hold for as long as `HEAD` stays where it is.
#[derive(Default)]
struct Memory {
    head: Head,
    changed: FxHashMap<String, Arc<Paths>>,
    versions: FxHashMap<String, Arc<Document>>,
    rewordings: Option<(Vec<String>, Arc<Rewordings>)>,
}

/// For each spec whose text has changed, the commit before the last such change.
pub type Rewordings = FxHashMap<Arc<str>, String>;

#[derive(Clone, Default, PartialEq)]
pub struct Head {
    pub commit: String,
    pub is_shallow: bool,
    /// The root, from the top of the repository.
    prefix: String,
}

impl Git {
    pub fn new(root: &Path) -> Self {
        Self { root: root.into(), memory: Mutex::default(), answers: Mutex::default() }
    }

    /// Drops what may have changed since the last call.
    pub fn refresh(&mut self) {
        self.answers.get_mut().clear();
    }

    /// Spares projects outside git the cost of a process.
    pub fn is_repository(&self) -> bool {
        self.root.ancestors().any(|folder| folder.join(".git").exists())
    }

    /// `None` before the first commit. Call it first: it drops what no longer holds.
    pub fn head(&self) -> Result<Option<Head>> {
        let questions = ["--is-shallow-repository", "--show-prefix", "--revs-only", "HEAD"];
        let answer = self.text_once(&[&["rev-parse"][..], &questions].concat())?;
        let mut lines = answer.lines();
        let (is_shallow, prefix) =
            (lines.next() == Some("true"), lines.next().unwrap_or("").into());
        let head = lines.next().map(|commit| Head { commit: commit.into(), is_shallow, prefix });
        let mut memory = self.memory.lock();
        // A shallow clone can be deepened while HEAD stays.
        if head.as_ref() != Some(&memory.head) || is_shallow {
            *memory = Memory { head: head.clone().unwrap_or_default(), ..Memory::default() };
        }
        Ok(head)
    }

    /// The files that differ between a commit, given in hex, and `HEAD`. Fails if git lacks it.
    pub fn changed_since(&self, commit: &str) -> Result<Arc<Paths>> {
        let mut memory = self.memory.lock();
        if let Some(known) = memory.changed.get(commit) {
            return Ok(known.clone());
        }
        let from = format!("{commit}^{{commit}}");
        let arguments = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--relative",
            &from,
            &memory.head.commit,
            "--",
        ];
        let paths =
            Arc::new(self.text(&arguments)?.split_terminator('\0').map(Into::into).collect());
        Ok(memory.changed.entry(commit.into()).or_insert(paths).clone())
    }

    /// The files that differ from `HEAD`, new ones too. It looks at least at those at or `under`
    /// these paths.
    pub fn uncommitted(&self, under: &[&str]) -> Result<Paths> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-uall",
            "--ignore-submodules=dirty",
            "--",
        ];
        let status = self.text_once(&[&status[..], &covering(under)].concat())?;
        let prefix = self.memory.lock().head.prefix.clone();
        let paths = status.split_terminator('\0').filter_map(|entry| entry.get("XY ".len()..));
        Ok(paths.filter_map(|path| path.strip_prefix(&prefix)).map(Into::into).collect())
    }

    /// Each of these documents as it was in a commit, or empty if it was not there. One that has
    /// not changed is shared, and not parsed or kept a second time.
    pub fn versions(&self, commit: &str, docs: &[Doc]) -> Result<Vec<Arc<Document>>> {
        let names: Vec<_> = docs.iter().map(|doc| format!("{commit}:./{}", doc.path)).collect();
        let mut memory = self.memory.lock();
        let (unknown, docs): (Vec<_>, Vec<_>) = (names.iter().map(String::as_str).zip(docs))
            .filter(|(name, _)| !memory.versions.contains_key(*name))
            .unzip();
        let output = match docs.len() > FEW_FILES {
            true => self.files_at(commit, &docs)?,
            false => self.objects(&unknown)?,
        };
        for ((name, doc), source) in unknown.into_iter().zip(docs).zip(contents(&output)) {
            let version = match doc.content.is_parsed_from(&source) {
                true => doc.content.clone(),
                false => Arc::new(Document::parse(&doc.path, &source)),
            };
            memory.versions.insert(name.into(), version);
        }
        Ok(names
            .iter()
            .map(|name| memory.versions.get(name).cloned().unwrap_or_default())
            .collect())
    }

    pub fn rewordings(&self, files: &[&str]) -> Result<Arc<Rewordings>> {
        let mut memory = self.memory.lock();
        if let Some((_, known)) = memory.rewordings.as_ref().filter(|(asked, _)| asked == files) {
            return Ok(known.clone());
        }
        let options = ["--raw", "--no-abbrev", "--diff-filter=M", "--min-parents=1", "--format=%P"];
        let log = self.log(files, &options)?;
        let (mut parent, mut parents, mut blobs) = ("", Vec::new(), Vec::new());
        for line in log.lines().filter(|line| !line.is_empty()) {
            // `:MODE MODE OLD NEW M\tPATH`, under a line of parents.
            match line.strip_prefix(':') {
                Some(change) => {
                    parents.push(parent);
                    blobs.extend(change.split(' ').skip(2).take(2));
                }
                None => parent = line.split(' ').next().unwrap_or(line),
            }
        }
        let mut rewordings = Rewordings::default();
        for (parents, blobs) in
            parents.chunks(CHANGES_AT_ONCE).zip(blobs.chunks(2 * CHANGES_AT_ONCE))
        {
            let output = self.objects(blobs)?;
            let mut versions = contents(&output).map(|source| Document::parse("", &source));
            for &parent in parents {
                let Some((old, new)) = versions.next().zip(versions.next()) else { break };
                let old = old.spec_texts();
                for (id, text) in new.spec_texts() {
                    if old.get(id).is_some_and(|&old| old != text) {
                        rewordings.entry(id.clone()).or_insert_with(|| parent.into());
                    }
                }
            }
        }
        let files = files.iter().map(|&file| file.into()).collect();
        Ok(memory.rewordings.insert((files, Arc::new(rewordings))).1.clone())
    }

    /// Every line that recent commits added to or removed from a file.
    pub fn past_lines(&self, file: &str) -> Result<String> {
        self.log(
            &[file],
            &["--patch", "--unified=0", "--no-ext-diff", "--no-textconv", "--format="],
        )
    }

    fn log(&self, files: &[&str], options: &[&str]) -> Result<String> {
        let limit = format!("--max-count={MAX_COMMITS}");
        let fixed = [
            "log",
            &limit,
            "--first-parent",
            "-m",
            "--no-renames",
            "--no-color",
            "--no-show-signature",
            "--stdin",
        ];
        // On standard input, as a command line has no room for thousands of files.
        let input = format!("HEAD\n--\n{}\n", files.join("\n"));
        let output = self.run(&[&fixed, options].concat(), input.as_bytes())?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// Reads many files of a commit by their hashes. For each `COMMIT:PATH`, git would unpack every
    /// folder on the way again, which is quadratic.
    fn files_at(&self, commit: &str, docs: &[&Doc]) -> Result<Vec<u8>> {
        let files: Vec<_> = docs.iter().map(|doc| &*doc.path).collect();
        let listing =
            self.text(&[&["ls-tree", "-rz", commit, "--"][..], &covering(&files)].concat())?;
        // `MODE TYPE HASH\tPATH`.
        let hashes: FxHashMap<_, _> = (listing.split_terminator('\0'))
            .filter_map(|entry| entry.split_once('\t'))
            .filter_map(|(object, path)| Some((path, object.rsplit_once(' ')?.1)))
            .collect();
        // No object has the empty name.
        let hash = |file: &&str| hashes.get(file).copied().unwrap_or("");
        self.objects(&files.iter().map(hash).collect::<Vec<_>>())
    }

    /// Reads objects through one process, for [`contents`] to split.
    fn objects(&self, names: &[&str]) -> Result<Vec<u8>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let input = names.join("\n") + "\n";
        self.run(&["cat-file", "--buffer", "--batch=%(objectsize)"], input.as_bytes())
    }

    fn text_once(&self, arguments: &[&str]) -> Result<String> {
        let answer = self.answers.lock().entry(arguments.join("\0")).or_default().clone();
        answer.get_or_init(|| self.text(arguments)).clone()
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, &[]).map(|output| String::from_utf8_lossy(&output).into_owned())
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let cannot = |error: std::io::Error| format!("git could not be run: {error}");
        let mut child = Command::new("git")
            .args(["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"])
            .args(["-c", "protocol.allow=never"])
            .args(arguments)
            .current_dir(&self.root)
            .env("GIT_NO_LAZY_FETCH", "1")
            // A hook that runs the check has these set for a repository that may be another.
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot)?;
        let stdin = child.stdin.take().filter(|_| !input.is_empty());
        let output = std::thread::scope(|scope| {
            if let Some(mut stdin) = stdin {
                // If git stops reading, its exit status tells why.
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output().map_err(cannot)
        })?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(String::from_utf8_lossy(&output.stderr)
                .lines()
                .next()
                .unwrap_or("git failed")
                .into()),
        }
    }
}

/// The paths or, if they are too many for a command line, fewer folders that hold them all.
fn covering<'a>(files: &[&'a str]) -> Vec<&'a str> {
    let mut covers: BTreeSet<_> = files.iter().copied().collect();
    while covers.len() > MAX_PATH_ARGUMENTS {
        covers = covers.into_iter().map(paths::folder).collect();
    }
    if covers.contains("") { vec!["."] } else { covers.into_iter().collect() }
}

/// The text of each object in the output of `cat-file`.
fn contents(mut rest: &[u8]) -> impl Iterator<Item = Cow<'_, str>> {
    std::iter::from_fn(move || {
        let header = rest.split_off(..=memchr::memchr(b'\n', rest)?)?;
        // `NAME missing` has no content.
        let Ok(size) = String::from_utf8_lossy(header).trim_end().parse::<usize>() else {
            return Some("".into());
        };
        Some(String::from_utf8_lossy(&rest.split_off(..=size)?[..size]))
    })
}
