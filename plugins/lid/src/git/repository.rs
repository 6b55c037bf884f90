//! The questions that are put to one repository. Paths start at its `folder`, and lead on into the
//! submodules that are checked out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use repo_files::{Cancel, Git};
use rustc_hash::FxHashMap;

use super::{Paths, Result};
use crate::format::paths;

/// How many of the commits that changed some files are looked at.
const MAX_COMMITS: usize = 200;
/// More would overrun a command line on Windows.
const MAX_PATH_ARGUMENTS: usize = 100;
/// The mode of a tree's entry that records a submodule's commit.
const SUBMODULE: &str = "160000";
const DIFF: [&str; 7] =
    ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--relative", "--ignore-submodules=none"];

pub struct Repository<'a> {
    git: Git,
    folder: PathBuf,
    cancel: Cancel<'a>,
}

#[derive(Clone)]
pub struct Head {
    /// `None` before the first commit.
    pub commit: Option<String>,
    pub is_shallow: bool,
}

impl<'a> Repository<'a> {
    /// `None` outside git. It runs no process.
    pub fn open(folder: &Path, cancel: Cancel<'a>) -> Result<Option<Self>> {
        let git = Git::open(folder).map_err(|error| error.to_string())?;
        Ok(git.map(|git| Self { git, folder: folder.into(), cancel }))
    }

    /// The folder, from the top of the repository, with a closing slash unless it is the top.
    pub fn prefix(&self) -> String {
        let below = self.folder.strip_prefix(self.git.top()).unwrap_or(Path::new(""));
        below.iter().map(|name| format!("{}/", name.to_string_lossy())).collect()
    }

    pub fn head(&self) -> Result<Head> {
        // A process would take longer than all the rest of a check.
        if let Some((commit, is_shallow)) = self.git.plain_head() {
            return Ok(Head { commit: Some(commit), is_shallow });
        }
        let answer = self.text(&["rev-parse", "--is-shallow-repository", "--revs-only", "HEAD"])?;
        let mut lines = answer.lines();
        let is_shallow = lines.next() == Some("true");
        Ok(Head { commit: lines.next().map(Into::into), is_shallow })
    }

    /// For each revision, the hash of its commit, if this clone has it.
    pub fn commits(&self, revisions: &[&str]) -> Result<Vec<Option<String>>> {
        // On standard input, a revision cannot be taken for an option.
        let input: String = revisions.iter().map(|name| format!("{name}^{{commit}}\n")).collect();
        let output = self.run(&["cat-file", "--batch-check=%(objectname)"], &input)?;
        let answers = String::from_utf8_lossy(&output);
        Ok(answers.lines().map(|line| (!line.contains(' ')).then(|| line.into())).collect())
    }

    /// `None` if the commits have no ancestor in common.
    #[expect(clippy::disallowed_methods, reason = "it gives a hash")]
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        match self.git.run(&["merge-base", one, other], &[], self.cancel) {
            Ok(output) => Ok(Some(String::from_utf8_lossy(&output).trim().into())),
            Err(repo_files::git::Error::Failed { code: Some(1), .. }) => Ok(None),
            Err(error) => Err(error.to_string()),
        }
    }

    /// For each of the `earlier` commits, the files that differ in `later`. All are full hashes.
    pub fn changes(&self, earlier: &[&str], later: &str) -> Result<Vec<Paths>> {
        // Each line names a commit, and the one to take for its parent.
        let input: String = earlier.iter().map(|commit| format!("{later} {commit}\n")).collect();
        let output = self.run(&[&DIFF[..], &["--stdin", "--always"]].concat(), &input)?;
        let output = String::from_utf8_lossy(&output);
        let (mut all, mut fields) = (Vec::<Paths>::new(), output.split_terminator('\0'));
        while let Some(field) = fields.next() {
            // The commit's hash, and then for each file `:MODE MODE HASH HASH STATUS` and its path.
            let (Some(change), Some(changed)) = (field.strip_prefix(':'), all.last_mut()) else {
                all.push(Paths::new());
                continue;
            };
            let path = fields.next().unwrap_or_default();
            match change.split(' ').collect::<Vec<_>>()[..] {
                [old_mode, SUBMODULE, old, new, _] if let Some(inner) = self.submodule(path)? => {
                    let old = (old_mode == SUBMODULE).then_some(old);
                    changed.extend(under(path, inner.changes_since(old, new)?));
                }
                _ => drop(changed.insert(path.into())),
            }
        }
        match all.len() == earlier.len() {
            true => Ok(all),
            false => Err(format!("{} lacks a commit that is needed", self.folder.display())),
        }
    }

    /// With no `earlier` commit, every file is new.
    fn changes_since(&self, earlier: Option<&str>, later: &str) -> Result<Paths> {
        match earlier {
            Some(earlier) if earlier == later => Ok(Paths::new()),
            Some(earlier) => Ok(self.changes(&[earlier], later)?.remove(0)),
            None => Ok(self.entries(later, &["-r"], &["."])?.into_keys().collect()),
        }
    }

    /// The files that differ from the commit `head`, new ones too. It looks at least at those at or
    /// under the `wanted` paths.
    pub fn uncommitted(&self, head: Option<&str>, wanted: &[&str]) -> Result<Paths> {
        let status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--"];
        let status = self.text(&[&status[..], &covering(wanted)].concat())?;
        let prefix = self.prefix();
        let paths = status.split_terminator('\0').filter_map(|entry| entry.get("XY ".len()..));
        let mut changed: Paths =
            paths.filter_map(|path| path.strip_prefix(&prefix)).map(Into::into).collect();
        if !self.may_have_submodules() {
            return Ok(changed);
        }
        let recorded = head.map(|head| self.submodules(head)).transpose()?.unwrap_or_default();
        let candidates: Paths = recorded.keys().chain(&changed).cloned().collect();
        for path in candidates.iter().filter(|path| !path.ends_with('/')) {
            let Some(inner) = self.submodule(path)? else { continue };
            let Some(own) = inner.head()?.commit else { continue };
            changed.remove(path);
            changed
                .extend(under(path, inner.changes_since(recorded.get(path).map(|c| &**c), &own)?));
            changed.extend(under(path, inner.uncommitted(Some(&own), &["."])?));
        }
        Ok(changed)
    }

    /// The content of those of the `files` that a commit has. It is left empty unless `is_wanted`.
    pub fn files_at(
        &self,
        commit: &str,
        files: &[&str],
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<FxHashMap<String, Vec<u8>>> {
        let mut found = FxHashMap::default();
        if files.is_empty() {
            return Ok(found);
        }
        // For each `COMMIT:PATH`, git would unpack every folder on the way again, which is quadratic.
        let entries = self.entries(commit, &["-r"], files)?;
        let present = files.iter().filter_map(|&file| Some((file, entries.get(file)?)));
        let (wanted, others): (Vec<_>, Vec<_>) =
            present.partition(|(file, entry)| !entry.is_submodule && is_wanted(file));
        let hashes: Vec<_> = wanted.iter().map(|(_, entry)| &*entry.hash).collect();
        found.extend(wanted.iter().map(|(file, _)| (*file).into()).zip(self.blobs(&hashes)?));
        found.extend(others.iter().map(|(file, _)| ((*file).into(), Vec::new())));
        if found.len() < files.len() {
            for (path, commit) in self.submodules(commit)? {
                let inside: Vec<_> = files.iter().filter_map(|f| paths::below(f, &path)).collect();
                let Some(inner) = self.submodule(&path)? else { continue };
                let contents = inner.files_at(&commit, &inside, is_wanted)?.into_iter();
                found.extend(contents.map(|(file, bytes)| (format!("{path}/{file}"), bytes)));
            }
        }
        Ok(found)
    }

    /// Reads objects through one process. One that is missing is an error.
    pub fn blobs(&self, hashes: &[&str]) -> Result<Vec<Vec<u8>>> {
        if hashes.is_empty() {
            return Ok(Vec::new());
        }
        let input = hashes.join("\n") + "\n";
        let output = self.run(&["cat-file", "--buffer", "--batch=%(objectsize)"], &input)?;
        let mut rest = &output[..];
        let mut next = || {
            let header = rest.split_off(..=memchr::memchr(b'\n', rest)?)?;
            let size = str::from_utf8(header).ok()?.trim_end().parse::<usize>().ok()?;
            Some(rest.split_off(..=size)?[..size].to_vec())
        };
        let blobs = hashes.iter().map(|_| next()).collect::<Option<_>>();
        blobs.ok_or_else(|| {
            "this clone lacks the content of earlier files. Clone without --filter".into()
        })
    }

    /// What `git log` says of the latest commits before `commit` that changed these files. A merge
    /// counts as one change to the branch that it went into.
    pub fn log(&self, commit: &str, files: &[&str], options: &[&str]) -> Result<String> {
        let limit = format!("--max-count={MAX_COMMITS}");
        let fixed = ["log", &limit, "--first-parent", "-m", "--no-renames", "--stdin"];
        // On standard input, as a command line has no room for thousands of files.
        let files = files.iter().filter(|file| !file.contains('\n'));
        let input: String =
            [commit, "--"].iter().chain(files).flat_map(|line| [line, "\n"]).collect();
        let output = self.run(&[&fixed, options].concat(), &input)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// Spares most repositories a process.
    fn may_have_submodules(&self) -> bool {
        self.git.top().join(".gitmodules").exists()
    }

    /// The submodules of a commit, each with the commit that it records.
    pub fn submodules(&self, commit: &str) -> Result<BTreeMap<String, String>> {
        if !self.may_have_submodules() {
            return Ok(BTreeMap::new());
        }
        let entries = self.entries(commit, &["-r", "-d"], &["."])?.into_iter();
        Ok(entries
            .filter(|(_, entry)| entry.is_submodule)
            .map(|(path, e)| (path, e.hash))
            .collect())
    }

    /// `None` unless it is checked out, in a folder that no link leads to.
    fn submodule(&self, path: &str) -> Result<Option<Self>> {
        let folder = self.folder.join(path);
        let is_inside = || {
            folder.starts_with(&self.folder)
                && folder != self.folder
                && dunce::canonicalize(&folder).is_ok_and(|real| real == folder)
        };
        match folder.join(".git").exists() && is_inside() {
            true => Self::open(&folder, self.cancel),
            false => Ok(None),
        }
    }

    fn entries(&self, commit: &str, options: &[&str], files: &[&str]) -> Result<Entries> {
        let listing =
            self.text(&[&["ls-tree", "-z"], options, &[commit, "--"], &covering(files)].concat())?;
        // `MODE TYPE HASH\tPATH`.
        let entry = |line: &str| {
            let (object, path) = line.split_once('\t')?;
            let hash = object.rsplit_once(' ')?.1.into();
            Some((path.into(), Entry { hash, is_submodule: object.starts_with(SUBMODULE) }))
        };
        Ok(listing.split_terminator('\0').filter_map(entry).collect())
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        self.run(arguments, "").map(|output| String::from_utf8_lossy(&output).into_owned())
    }

    #[expect(clippy::disallowed_methods, reason = "it is parsed, and what is shown is redacted")]
    fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        self.git.run(arguments, input.as_bytes(), self.cancel).map_err(|error| error.to_string())
    }
}

type Entries = FxHashMap<String, Entry>;

struct Entry {
    hash: String,
    is_submodule: bool,
}

fn under(folder: &str, files: Paths) -> impl Iterator<Item = String> {
    files.into_iter().map(move |file| format!("{folder}/{file}"))
}

/// The paths or, if they are too many for a command line, fewer folders that hold them all.
fn covering<'a>(files: &[&'a str]) -> Vec<&'a str> {
    let mut covers: BTreeSet<_> = files.iter().copied().collect();
    while covers.len() > MAX_PATH_ARGUMENTS {
        covers = covers.into_iter().map(paths::folder).collect();
    }
    if covers.contains("") { vec!["."] } else { covers.into_iter().collect() }
}
