use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};
use repo_files::{File, NEVER, Reader, Tree};

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() }
}

/// A scratch folder with a canonical path.
pub struct Folder {
    _guard: tempfile::TempDir,
    pub path: PathBuf,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let guard = tempfile::tempdir().unwrap();
        let folder = Self { path: dunce::canonicalize(guard.path()).unwrap(), _guard: guard };
        files.iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    /// One whose files are all committed.
    pub fn committed(files: &[(&str, &str)]) -> Self {
        let folder = Self::with(files);
        folder.git("init -q");
        folder.commit();
        folder
    }

    pub fn write(&self, path: &str, text: &str) {
        write(&self.path, path, text);
    }

    /// Runs git with these words, and returns what it printed.
    #[track_caller]
    pub fn git(&self, words: &str) -> String {
        self.git_with(&words.split(' ').collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn git_with(&self, arguments: &[&str]) -> String {
        let settings = [
            "user.name=A",
            "user.email=a@example.com",
            "commit.gpgSign=false",
            "protocol.file.allow=always",
        ];
        let mut git = Command::new("git");
        git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        let output = git.current_dir(&self.path).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) {
        self.git("add -Af");
        self.git("commit -qm change");
    }

    pub fn tree(&self, folder: &str) -> Tree<Names> {
        Tree::new(dunce::canonicalize(self.path.join(folder)).unwrap(), Names)
    }
}

pub fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Keeps every file, and guesses that a folder named `build` is output.
pub struct Names;

impl Reader for Names {
    type Value = ();

    fn read(&self, _: &mut File) -> Option<()> {
        Some(())
    }

    fn is_output(&self, _: &Path, folder: &str) -> bool {
        folder == "build"
    }
}

/// The files that have a value after a refresh.
pub fn paths<R: Reader>(tree: &mut Tree<R>) -> String {
    tree.refresh(NEVER).unwrap();
    tree.iter().map(|(path, _)| &**path).collect::<Vec<_>>().join(" ")
}
