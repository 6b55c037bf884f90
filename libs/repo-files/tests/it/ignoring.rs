//! A tree holds the files that git lists.

use std::collections::BTreeSet;
use std::fs;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use repo_files::{Error, NEVER, Tree};

use crate::support::*;

fn folder() -> impl Strategy<Value = String> {
    vec(select(&["a/", "b/", "ab/", "d.x/"][..]), 0..3).prop_map(|names| names.concat())
}

fn file() -> impl Strategy<Value = String> {
    let names = &["x", "y", "a.x", "b.y", "ax", "1", "é", "x y", "{a,b}", "[a]", "!x", "#x", "-"];
    (folder(), select(&names[..])).prop_map(|(folder, name)| folder + name)
}

fn pattern() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let names = &[
        "a", "b", "ab", "x", "y", "d.x", "*", "*", "**", "**", "*.x", "a*", "*x*", "?", "??", "?.?",
        "[ab]", "[!a]", "[^a-x]", "[a-c]*", "[[:digit:]]", "[[:alpha:]-]", "[]x]", "[x-]", "[a", "é",
        "[[:no:]]", "{a,b}", "\\[a]", "\\!x", "\\#x", "#x", "x\\ y", "x y", "*\\", "A", "[a/]",
    ];
    let (starts, ends) = (&["", "", "", "/", "!", "!", "!/"], &["", "", "", "/", "  ", "\r"]);
    (select(&starts[..]), vec(select(&names[..]), 1..3), select(&ends[..]))
        .prop_map(|(start, names, end)| format!("{start}{}{end}\n", names.join("/")))
}

fn rules() -> impl Strategy<Value = String> {
    vec(pattern(), 0..5).prop_map(|lines| lines.concat())
}

fn assert_as_git(repo: &Folder, folder: &str, tree: &mut Tree<Names>) {
    let listed = repo.git(&format!("-C {folder} ls-files -z --cached --others --exclude-standard"));
    tree.refresh(NEVER).unwrap();
    let ours: BTreeSet<&str> = tree.paths().map(|path| &**path).collect();
    assert_eq!(ours, listed.split_terminator('\0').collect());
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn any_tree_is_listed_as_git_lists_it(
        files in vec((file(), proptest::bool::weighted(0.2)), 10..40),
        ignore_files in vec((folder(), rules()), 1..4),
        (exclude, global, later) in (rules(), rules(), rules()),
        index in select(&["--index-version=2", "--index-version=4", "--split-index"][..]),
        hash in select(&["sha1", "sha1", "sha256"][..]),
        ignores_case in proptest::bool::weighted(0.2),
    ) {
        let repo = Folder::with(&[]);
        repo.git(&format!("init -q --template= --object-format={hash}"));
        repo.git("config core.excludesFile .git/global");
        repo.git("config splitIndex.maxPercentChange 100");
        if ignores_case {
            repo.git("config core.ignoreCase true");
        }
        repo.write(".git/global", &global);
        repo.write(".git/info/exclude", &exclude);
        files.iter().for_each(|(path, _)| repo.write(path, ""));
        for (folder, rules) in &ignore_files {
            repo.write(&format!("{folder}.gitignore"), rules);
        }
        let update = |option: &str, is_chosen: &dyn Fn(usize, bool) -> bool| {
            let chosen = files.iter().enumerate().filter(|(at, file)| is_chosen(*at, file.1));
            let mut arguments = vec!["update-index", option, "--"];
            arguments.extend(chosen.map(|(_, (path, _))| &**path));
            repo.git_with(&arguments);
        };
        update("--add", &|_, is_tracked| is_tracked);
        repo.git(&format!("update-index {index}"));
        let mut tree = repo.tree("");
        assert_as_git(&repo, ".", &mut tree);

        update("--force-remove", &|at, _| at % 2 == 0);
        update("--add", &|at, _| at % 7 == 0);
        assert_as_git(&repo, ".", &mut tree);
        repo.write(".git/info/exclude", &later);
        assert_as_git(&repo, ".", &mut tree);
    }
}

#[test]
fn a_root_below_the_top_follows_the_rules_and_the_index_above_it() {
    let repo = Folder::committed(&[("app/kept.log", ""), ("app/a.rs", "")]);
    repo.write(".gitignore", "*.log\n/app/out\n");
    ["app/new.log", "app/out/x", "app/src/out"].iter().for_each(|path| repo.write(path, ""));
    let mut tree = repo.tree("app");
    assert_as_git(&repo, "app", &mut tree);
    assert!(
        tree.leaves_out("out/gone") && tree.leaves_out("a/b/gone.log") && !tree.leaves_out("a/b")
    );
    repo.git("add -fN app/out/x");
    assert_eq!(paths(&mut tree), "a.rs kept.log out/x src/out");
}

#[test]
fn a_linked_worktree_follows_the_shared_exclude_file_and_is_no_part_of_its_parent() {
    let repo = Folder::committed(&[("a", "")]);
    repo.git("worktree add -q trees/fix");
    repo.write(".git/info/exclude", "local\n");
    repo.write("trees/fix/local", "");
    assert_eq!(paths(&mut repo.tree("trees/fix")), "a");
    assert_eq!(paths(&mut repo.tree("")), "a");
}

#[test]
fn a_submodule_has_its_own_rules_and_a_stray_clone_is_left_out() {
    let library = Folder::committed(&[("a.log", ""), (".gitignore", "*.tmp\n"), ("kept.tmp", "")]);
    let repo = Folder::committed(&[(".gitignore", "*.log\n")]);
    repo.git_with(&["submodule", "add", "-q", library.path.to_str().unwrap(), "lib"]);
    ["lib/new.log", "lib/new.tmp", "other/b"].iter().for_each(|path| repo.write(path, ""));
    let mut tree = repo.tree("");
    let without_other = ".gitignore .gitmodules lib/.gitignore lib/a.log lib/kept.tmp lib/new.log";
    assert_eq!(paths(&mut tree), format!("{without_other} other/b"));
    repo.git("init -q other");
    assert_eq!(paths(&mut tree), without_other);
    fs::remove_dir_all(repo.path.join("other/.git")).unwrap();
    repo.git("-C lib add -f new.tmp");
    assert_eq!(paths(&mut tree), format!("{without_other} lib/new.tmp other/b"));
}

#[test]
fn a_folder_of_clones_holds_them_all() {
    let folder = Folder::with(&[("one/a", ""), ("one/local", ""), ("two/b", "")]);
    folder.git("init -q one");
    folder.write("one/.git/info/exclude", "local\n");
    assert_eq!(paths(&mut folder.tree("")), "one/a two/b");
}

#[test]
fn tracking_outranks_a_folders_name_but_not_an_ignore_file() {
    let repo = Folder::committed(&[("a", ""), ("big/data", ""), (".ignore", "big\n")]);
    repo.write("build/tool.py", "");
    let mut tree = repo.tree("");
    assert_eq!(paths(&mut tree), ".ignore a");
    repo.git("add build");
    assert_eq!(paths(&mut tree), ".ignore a build/tool.py");
}

#[test]
fn hostile_patterns_neither_crash_nor_hang() {
    let long_name = "a".repeat(100);
    let braces = "{".repeat(200_000) + "a" + &"}".repeat(200_000);
    let many: String = (0..50_000).map(|number| format!("*{number}*x*\n")).collect();
    let slow = format!("{}b\n{}b\n", "*a".repeat(50), "**/".repeat(500));
    let rules = format!("{braces}\n{many}{slow}*.log\n");
    let folder = Folder::with(&[(".gitignore", &rules), (&long_name, ""), ("a.log", "")]);
    assert_eq!(paths(&mut folder.tree("")), format!(".gitignore {long_name}"));
    assert!(repo_files::paths::glob(&braces).is_err());
    assert!(repo_files::paths::glob(&("{".repeat(300) + &"}".repeat(300))).is_err());
}

#[test]
fn a_folder_whose_ignore_file_is_too_large_is_reported_and_not_listed() {
    let folder = Folder::with(&[("a", ""), ("sub/private", "")]);
    folder.write("sub/.gitignore", &"private\n".repeat(1 << 20));
    let mut tree = folder.tree("");
    assert_eq!(paths(&mut tree), "a");
    assert_eq!(tree.unreadable_folders().map(|path| &**path).collect::<Vec<_>>(), ["sub"]);
    let error = folder.tree("sub").refresh(NEVER).unwrap_err();
    assert!(matches!(error, Error::Unreadable { .. }) && error.to_string().contains(".gitignore"));
}

#[test]
fn a_damaged_index_is_survived() {
    let repo = Folder::committed(&[(".gitignore", "*.log\n"), ("a.log", ""), ("dir/b", "")]);
    repo.git("update-index --index-version=4");
    let file = repo.path.join(".git/index");
    let index = fs::read(&file).unwrap();
    for at in 0..index.len() {
        let mut damaged = index.clone();
        damaged[at] = 0xff;
        fs::write(&file, if at % 3 == 0 { &index[..at] } else { &damaged }).unwrap();
        assert!(paths(&mut repo.tree("").unwatched()).ends_with("dir/b"));
    }
}

#[test]
fn too_many_rules_in_all_are_refused() {
    let rules = "# a comment\n".repeat(250_000);
    let folder = Folder::with(&[]);
    ["a", "b", "c"].iter().for_each(|name| folder.write(&format!("{name}/.gitignore"), &rules));
    assert!(folder.tree("").refresh(NEVER).unwrap_err().to_string().contains("more than 8 MiB"));
}
