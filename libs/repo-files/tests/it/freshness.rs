use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use repo_files::{Error, File, NEVER, Reader, Roots, Tree};

/// Keeps each file's text, and leaves out folders that hold a file named `project`.
struct Texts;

impl Reader for Texts {
    type Value = String;

    fn read(&self, file: &mut File) -> Option<String> {
        Some(String::from_utf8_lossy(file.bytes(100).ok()?).into_owned())
    }

    fn skips_folder(&self, root: &Path, folder: &str) -> bool {
        root.join(folder).join("project").exists()
    }

    fn is_marker(&self, path: &str) -> bool {
        path.ends_with("/project")
    }
}

fn write(root: &Path, path: &str, text: &str) {
    let path = root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn paths(tree: &mut Tree<Texts>) -> String {
    tree.refresh(NEVER).unwrap();
    tree.iter().map(|(path, _)| &**path).collect::<Vec<_>>().join(" ")
}

fn contents(tree: &Tree<Texts>) -> BTreeMap<Arc<str>, String> {
    tree.iter().map(|(path, text)| (path.clone(), text.clone())).collect()
}

#[test]
fn hidden_files_count_but_git_ignored_and_oversized_ones_do_not() {
    let root = tempfile::tempdir().unwrap();
    for path in
        [".github/ci.yml", ".git/config", "a.log", "out/x", "src/keep.log", "src/out", "local"]
    {
        write(root.path(), path, "");
    }
    write(root.path(), "large", &"x".repeat(101));
    write(root.path(), ".gitignore", "\u{feff}*.log\r\n[\r\nout/\r\n");
    write(root.path(), "src/.ignore", "!keep.log");
    write(root.path(), ".git/info/exclude", "local");
    let mut tree = Tree::new(root.path(), Texts);
    assert_eq!(paths(&mut tree), ".github/ci.yml .gitignore src/.ignore src/keep.log src/out");
    assert!(tree.contains("large"));
    assert_eq!(tree.is_watched(), cfg!(target_os = "linux"));
}

#[test]
fn rules_from_the_work_tree_above_hold_unless_they_name_the_root() {
    let top = tempfile::tempdir().unwrap();
    for path in [".git/HEAD", "app/a.log", "app/a.rs", "vendor/lib/a.log"] {
        write(top.path(), path, "");
    }
    write(top.path(), ".gitignore", "*.log\n/vendor");
    let mut app = Tree::new(top.path().join("app"), Texts);
    assert_eq!(paths(&mut app), "a.rs");
    assert_eq!(paths(&mut Tree::new(top.path().join("vendor/lib"), Texts)), "a.log");
    write(top.path(), ".gitignore", "*.rs");
    assert_eq!(paths(&mut app), "a.log");
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let (root, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write(outside.path(), "private", "");
    let mut tree = Tree::new(root.path(), Texts);
    tree.refresh(NEVER).unwrap();
    std::os::unix::fs::symlink(outside.path(), root.path().join("folder")).unwrap();
    std::os::unix::fs::symlink(outside.path().join("private"), root.path().join("file")).unwrap();
    assert_eq!(paths(&mut tree), "");
    assert_eq!(paths(&mut Tree::new(root.path(), Texts)), "");
}

#[test]
fn a_replaced_or_missing_root_is_noticed() {
    let top = tempfile::tempdir().unwrap();
    write(top.path(), "a/root/old", "");
    let mut tree = Tree::new(top.path().join("a/root"), Texts);
    assert_eq!(paths(&mut tree), "old");
    fs::rename(top.path().join("a"), top.path().join("b")).unwrap();
    write(top.path(), "a/root/new", "");
    assert_eq!(paths(&mut tree), "new");
    fs::remove_dir_all(top.path().join("a")).unwrap();
    assert!(matches!(tree.refresh(NEVER), Err(Error::Unreadable { .. })));
    write(top.path(), "a/root/newer", "");
    assert_eq!(paths(&mut tree), "newer");
}

#[test]
fn more_events_than_the_kernel_queues_lose_nothing() {
    use std::io::Write;
    let root = tempfile::tempdir().unwrap();
    let mut tree = Tree::new(root.path(), Texts);
    tree.refresh(NEVER).unwrap();
    // Alternating files keeps the kernel from merging the events.
    let files = ["a", "b"].map(|name| fs::File::create(root.path().join(name)).unwrap());
    for mut file in files.iter().cycle().take(20_000) {
        file.write_all(b"x").unwrap();
    }
    write(root.path(), "late/file", "");
    assert_eq!(paths(&mut tree), "late/file");
}

#[test]
fn after_any_edits_a_refresh_equals_a_first_reading() {
    for watched in [true, false] {
        let root = tempfile::tempdir().unwrap();
        let tree = Tree::new(root.path(), Texts);
        let mut tree = if watched { tree } else { tree.unwatched() };
        let mut replayed = BTreeMap::new();
        let mut seed = 7_u64;
        let mut pick = |options: &[&'static str]| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            options[(seed >> 33) as usize % options.len()]
        };
        for round in 0..600 {
            for _ in 0..=round % 3 {
                let folders = ["a", "a.b", "b", "a/a", "a/b", "b/a", "a/b/c"];
                let (folder, other) =
                    (root.path().join(pick(&folders)), root.path().join(pick(&folders)));
                let file = folder.join(pick(&["x", "y", "x", "y", "c", "project", ".gitignore"]));
                // An edit that makes no sense for the tree as it stands just fails.
                let _ =
                    match pick(&["write", "write", "write", "remove", "rename", "move", "clear"]) {
                        "write" => fs::create_dir_all(&folder)
                            .and_then(|()| fs::write(file, pick(&["x", "y", "b"]))),
                        "remove" => fs::remove_file(file),
                        "rename" => fs::rename(file, other.join("x")),
                        "move" => fs::rename(folder, other),
                        _ => fs::remove_dir_all(folder),
                    };
            }
            for change in tree.refresh(NEVER).unwrap() {
                assert_eq!(replayed.remove(&change.path), change.before);
                replayed.extend(tree.get(&change.path).map(|text| (change.path, text.clone())));
            }
            let mut first = Tree::new(root.path(), Texts).unwatched();
            first.refresh(NEVER).unwrap();
            assert_eq!(contents(&tree), contents(&first), "round {round}");
            assert_eq!(replayed, contents(&first), "round {round}");
        }
    }
}

#[test]
fn the_least_recently_used_idle_root_is_evicted() {
    let roots = Roots::new(2);
    let held = roots.open(Path::new("held"), || 1);
    roots.open(Path::new("idle"), || 2);
    roots.open(Path::new("new"), || 3);
    assert_eq!(roots.paths(), [Path::new("new"), Path::new("held")]);
    assert_eq!(roots.open(Path::new("held"), || 4), held);
}
