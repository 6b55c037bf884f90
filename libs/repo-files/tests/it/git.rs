//! git runs nothing that a repository names, and answers alike under any settings.

use std::fs;

use repo_files::git::Error;
use repo_files::{Git, NEVER};

use crate::support::*;

fn ask(repo: &Folder, folder: &str, words: &str) -> Result<String, Error> {
    let git = Git::open(&dunce::canonicalize(repo.path.join(folder)).unwrap())?.unwrap();
    let output = git.run(&words.split(' ').collect::<Vec<_>>(), &[], NEVER)?;
    Ok(String::from_utf8(output).unwrap())
}

/// A command that leaves a file behind in `witness`.
fn trap(witness: &Folder) -> String {
    format!("touch '{}/ran'; cat", witness.path.display())
}

fn has_run(witness: &Folder) -> bool {
    witness.path.join("ran").exists()
}

#[test]
fn no_program_from_the_config_runs() {
    let witness = Folder::with(&[]);
    let attributes = "a filter=one diff=one\nb filter=Two\n";
    let repo = Folder::committed(&[(".gitattributes", attributes), ("a", "1"), ("b", "1")]);
    repo.git("config include.path more");
    repo.git("config filter.one.required true");
    for key in ["filter.one.clean", "diff.one.textconv", "diff.external", "core.fsmonitor"] {
        repo.git_with(&["config", key, &trap(&witness)]);
    }
    repo.git_with(&["config", "-f", ".git/more", "filter.Two.process", &trap(&witness)]);
    ["a", "b"].iter().for_each(|path| repo.write(path, "2"));
    assert_eq!(ask(&repo, "", "status --porcelain").unwrap(), " M a\n M b\n");
    assert_eq!(ask(&repo, "", "ls-files -m").unwrap(), "a\nb\n");
    assert!(ask(&repo, "", "log -p").unwrap().contains("+1"));
    assert!(matches!(ask(&repo, "", "checkout ."), Err(Error::NotAllowed(_))));
    repo.git_with(&["config", "filter.a=b.clean", &trap(&witness)]);
    assert!(matches!(ask(&repo, "", "status"), Err(Error::Filter)));
    assert!(!has_run(&witness));

    repo.git("-c core.fsmonitor= status -- a");
    assert!(has_run(&witness), "the trap catches plain git");
}

#[test]
fn the_head_is_gits_own_or_is_left_to_git() {
    let repo = Folder::committed(&[("a", "1")]);
    let head = || Git::open(&repo.path).unwrap().unwrap().plain_head();
    let gits = || Some((repo.git("rev-parse HEAD").trim().to_owned(), false));
    assert_eq!(head(), gits());
    repo.git("pack-refs --all");
    assert_eq!(head(), None);
    repo.write("a", "2");
    repo.commit();
    assert_eq!(head(), gits());
    repo.git("checkout -q HEAD~");
    assert_eq!(head(), gits());
    repo.write("other", &gits().unwrap().0);
    repo.write(".git/HEAD", "ref: refs/heads/../../../other");
    assert_eq!(head(), None);
}

#[test]
fn no_filter_of_a_submodule_runs() {
    let witness = Folder::with(&[]);
    let library = Folder::committed(&[(".gitattributes", "a filter=one\n"), ("a", "1")]);
    let repo = Folder::committed(&[("b", "")]);
    repo.git_with(&["submodule", "add", "-q", library.path.to_str().unwrap(), "lib"]);
    repo.commit();
    repo.git_with(&["-C", "lib", "config", "filter.one.clean", &trap(&witness)]);
    repo.write("lib/a", "2");
    assert_eq!(ask(&repo, "", "status --porcelain").unwrap(), "");
    assert_eq!(ask(&repo, "lib", "status --porcelain").unwrap(), " M a\n");
    assert!(!has_run(&witness));
}

#[test]
fn a_missing_object_is_not_fetched() {
    let witness = Folder::with(&[]);
    let repo = Folder::committed(&[("a", "1")]);
    let remote = format!("ext::touch {}/ran", witness.path.display());
    repo.git_with(&["config", "remote.origin.url", &remote]);
    repo.git("config remote.origin.promisor true");
    repo.git("config protocol.ext.allow always");
    assert!(ask(&repo, "", &format!("cat-file -p {}", "1".repeat(40))).is_err());
    assert!(!has_run(&witness));
}

#[test]
fn a_repository_that_a_clone_brought_along_is_only_files() {
    let repo = Folder::committed(&[("app/a", "")]);
    repo.git("init -q --bare app");
    repo.git("-C app config core.worktree .");
    assert_eq!(ask(&repo, "app", "rev-parse --show-prefix").unwrap(), "app/\n");
}

#[test]
fn a_git_file_leads_only_to_a_repository_that_points_back() {
    let private = Folder::committed(&[("a", "")]);
    private.git("worktree add -q second");
    assert!(ask(&private, "second", "rev-parse HEAD").is_ok());
    for target in [".git", ".git/worktrees/second"] {
        let pointer = format!("gitdir: {}\n", private.path.join(target).display());
        assert!(matches!(
            ask(&Folder::with(&[(".git", &pointer)]), "", "log"),
            Err(Error::Foreign(_))
        ));
    }
    let archive = Folder::committed(&[("b", "")]);
    archive.git_with(&["config", "core.worktree", private.path.to_str().unwrap()]);
    assert_eq!(ask(&archive, "", "status --porcelain").unwrap(), "");
    fs::write(archive.path.join(".git/commondir"), private.path.join(".git").to_str().unwrap())
        .unwrap();
    assert!(matches!(ask(&archive, "", "log"), Err(Error::Foreign(_))));
}

#[test]
fn settings_do_not_change_the_output() {
    let repo = Folder::committed(&[("é", "1\n")]);
    repo.git("checkout -qb side");
    repo.write("é", "2\n");
    repo.commit();
    repo.git("checkout -q -");
    repo.git("merge -q --no-ff -m merge side");
    let log = || ask(&repo, "", "log -m -p --first-parent --format=%P").unwrap();
    let plain = log();
    assert!(plain.contains("+2"));
    for setting in
        ["log.diffMerges off", "log.showRoot false", "diff.noprefix true", "color.diff always"]
    {
        repo.git(&format!("config {setting}"));
        assert_eq!(log(), plain, "{setting}");
    }
}
