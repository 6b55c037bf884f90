//! Asks the `git` program about a project's history. It writes nothing and fetches nothing.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::format::document::Document;

/// How many of the commits that changed spec files are looked at.
const MAX_COMMITS: usize = 200;
/// More would overrun a command line on Windows.
const MAX_PATH_ARGUMENTS: usize = 100;

/// What git said when it failed.
pub type Result<T> = std::result::Result<T, String>;
pub type Paths = BTreeSet<String>;
/// The text of each spec in one version of a file.
pub type SpecTexts = FxHashMap<Arc<str>, Box<str>>;

pub struct Git {
    root: PathBuf,
    memory: Mutex<Memory>,
}

/// Answers that hold for as long as `HEAD` stays where it is.
#[derive(Default)]
struct Memory {
    head: Head,
    changed: FxHashMap<String, Arc<Paths>>,
    texts: FxHashMap<String, Arc<SpecTexts>>,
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
        Self { root: root.into(), memory: Mutex::default() }
    }

    /// Spares projects outside git the cost of a process.
    pub fn is_repository(&self) -> bool {
        self.root.ancestors().any(|folder| folder.join(".git").exists())
    }

    /// `None` before the first commit. Call it first: it drops what no longer holds.
    pub fn head(&self) -> Result<Option<Head>> {
        let questions = ["--is-shallow-repository", "--show-prefix", "--revs-only", "HEAD"];
        let answer = self.text(&[&["rev-parse"][..], &questions].concat())?;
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
        let under = if under.len() > MAX_PATH_ARGUMENTS { &["."] } else { under };
        let status = self.text(&[&status, under].concat())?;
        let prefix = self.memory.lock().head.prefix.clone();
        let paths = status.split_terminator('\0').filter_map(|entry| entry.get("XY ".len()..));
        Ok(paths.filter_map(|path| path.strip_prefix(&prefix)).map(Into::into).collect())
    }

    /// The specs of each of these files in a commit. A file that was not there has none.
    pub fn spec_texts(&self, commit: &str, files: &[&str]) -> Result<Vec<Arc<SpecTexts>>> {
        let names: Vec<_> = files.iter().map(|file| format!("{commit}:./{file}")).collect();
        let mut memory = self.memory.lock();
        let unknown: Vec<_> = names
            .iter()
            .filter(|name| !memory.texts.contains_key(*name))
            .map(String::as_str)
            .collect();
        let read = self.read_specs(&unknown)?;
        memory
            .texts
            .extend(unknown.into_iter().map(Into::into).zip(read.into_iter().map(Arc::new)));
        Ok(names.iter().map(|name| memory.texts.get(name).cloned().unwrap_or_default()).collect())
    }

    pub fn rewordings(&self, files: &[&str]) -> Result<Arc<Rewordings>> {
        let mut memory = self.memory.lock();
        if let Some((_, known)) = memory.rewordings.as_ref().filter(|(asked, _)| asked == files) {
            return Ok(known.clone());
        }
        let log = self.log(files, &["--raw", "--no-abbrev", "--diff-filter=M", "--format=%P"])?;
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
        for (parent, versions) in parents.into_iter().zip(self.read_specs(&blobs)?.chunks_exact(2))
        {
            for (id, text) in &versions[1] {
                if versions[0].get(id).is_some_and(|old| old != text) {
                    rewordings.entry(id.clone()).or_insert_with(|| parent.into());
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

    /// Parses objects as spec files, through one process.
    fn read_specs(&self, names: &[&str]) -> Result<Vec<SpecTexts>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let output =
            self.run(&["cat-file", "--batch=%(objectsize)"], (names.join("\n") + "\n").as_bytes())?;
        let (mut rest, mut all) = (&output[..], Vec::new());
        while let Some(end) = memchr::memchr(b'\n', rest) {
            // `NAME missing` has no content.
            let size: Option<usize> = String::from_utf8_lossy(&rest[..end]).parse().ok();
            let content = rest.get(end + 1..end + 1 + size.unwrap_or(0)).unwrap_or_default();
            let specs = Document::parse("", &String::from_utf8_lossy(content)).specs;
            all.push(specs.into_iter().rev().map(|spec| (spec.id, spec.text)).collect());
            rest = rest.get(end + 1 + size.map_or(0, |size| size + 1)..).unwrap_or_default();
        }
        Ok(all)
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
