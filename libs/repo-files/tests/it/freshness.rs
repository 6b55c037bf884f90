use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use repo_files::{Error, File, NEVER, Reader, Roots, Stamp, Tree};

use crate::support::{Folder, paths, write};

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
}

#[test]
fn a_local_disk_is_watched() {
    let folder = Folder::with(&[("src/a", "one")]);
    let mut tree = Tree::new(&folder.path, Texts).with_clock(late_clock().0);
    tree.refresh(NEVER).unwrap();
    folder.write("src/a", "two");
    assert_eq!(text(&mut tree, "src/a"), "two");
    assert!(tree.is_watched());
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
        // With the clock stopped, no periodic look at every file can cover for the watcher.
        let tree = Tree::new(root.path(), Texts).with_clock(|| SystemTime::UNIX_EPOCH);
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

#[test]
fn closing_frees_every_root() {
    let (roots, (sender, receiver)) = (Roots::new(2), std::sync::mpsc::channel::<()>());
    roots.open(Path::new("root"), || sender);
    roots.close();
    let freed = receiver.recv_timeout(Duration::from_secs(60));
    assert_eq!(freed, Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
}

/// A clock by which every file is old, and a number of seconds to put it forward by.
fn late_clock() -> (impl Fn() -> SystemTime + Send + Sync, Arc<AtomicU64>) {
    let seconds = Arc::new(AtomicU64::new(0));
    let (start, shared) = (SystemTime::now() + Duration::from_secs(3600), seconds.clone());
    (move || start + Duration::from_secs(shared.load(Relaxed)), seconds)
}

/// Writes in place, and late enough for the file's times to differ.
fn rewrite(file: &Path, text: &str) {
    Stamp::settled(file).unwrap();
    fs::write(file, text).unwrap();
}

fn text(tree: &mut Tree<Texts>, path: &str) -> String {
    tree.refresh(NEVER).unwrap();
    tree.get(path).unwrap().clone()
}

#[test]
fn without_a_watcher_only_files_with_a_new_stamp_are_read_again() {
    let folder = Folder::with(&[("a", "one"), ("b", "one")]);
    let mut tree = Tree::new(&folder.path, Texts).unwatched().with_clock(late_clock().0);
    assert_eq!(tree.refresh(NEVER).unwrap().len(), 2);
    assert!(tree.refresh(NEVER).unwrap().is_empty());
    rewrite(&folder.path.join("a"), "two");
    assert_eq!(tree.refresh(NEVER).unwrap().len(), 1);
    assert_eq!(tree.get("a").unwrap(), "two");
}

#[test]
fn a_file_as_young_as_the_clock_has_no_stamp() {
    let folder = Folder::with(&[("a", "one")]);
    let file = folder.path.join("a");
    let metadata = file.metadata().unwrap();
    assert_eq!(Stamp::of(&metadata, metadata.modified().unwrap()), None);
    assert_eq!(Stamp::of(&metadata, late_clock().0()), Stamp::current(&file));
}

#[test]
fn a_write_through_a_hard_link_is_seen() {
    let folder = Folder::with(&[("app/a", "one"), ("app/b", "one"), ("app/c", "one")]);
    let link = |from: &str, to: &str| fs::hard_link(folder.path.join(from), folder.path.join(to));
    link("app/a", "a").unwrap();
    let (clock, seconds) = late_clock();
    let mut tree = Tree::new(folder.path.join("app"), Texts).with_clock(clock);
    // Only inotify can watch a file for new links. The others see them at the next periodic check.
    let delay = u64::from(!cfg!(target_os = "linux") || cfg!(feature = "portable-watcher"));
    let text = |tree: &mut _, path| {
        seconds.fetch_add(delay, Relaxed);
        text(tree, path)
    };
    tree.refresh(NEVER).unwrap();
    rewrite(&folder.path.join("a"), "two");
    assert_eq!(text(&mut tree, "a"), "two");

    link("app/b", "app/twin").unwrap();
    rewrite(&folder.path.join("app/twin"), "two");
    assert_eq!(text(&mut tree, "b"), "two");

    // No folder's watch tells of this link.
    link("app/c", "c").unwrap();
    rewrite(&folder.path.join("c"), "two");
    assert_eq!(text(&mut tree, "c"), "two");

    // Nor of one that is made before the file has its own watch, and is gone again.
    fs::write(folder.path.join("app/d"), "one").unwrap();
    assert_eq!(text(&mut tree, "d"), "one");
    link("app/d", "d").unwrap();
    fs::write(folder.path.join("d"), "three").unwrap();
    fs::remove_file(folder.path.join("d")).unwrap();
    assert_eq!(text(&mut tree, "d"), "three");
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "portable-watcher")))]
#[ignore = "mounts: run it under `unshare --map-root-user --mount`"]
fn mounted_files_and_folders_are_followed() {
    let files = [("app/my file", "one"), ("app/dir/old", ""), ("file", "two"), ("dir/new", "")];
    let folder = Folder::with(&files);
    let run = |program: &str, arguments: &[&str]| {
        let mut command = std::process::Command::new(program);
        assert!(command.args(arguments).current_dir(&folder.path).status().unwrap().success());
    };
    let mut tree = Tree::new(folder.path.join("app"), Texts).with_clock(late_clock().0);
    tree.refresh(NEVER).unwrap();
    run("mount", &["--bind", "file", "app/my file"]);
    run("mount", &["--bind", "dir", "app/dir"]);
    assert_eq!(paths(&mut tree), "dir/new my file");
    rewrite(&folder.path.join("file"), "six");
    folder.write("dir/newer", "");
    assert_eq!(text(&mut tree, "my file"), "six");
    assert!(tree.contains("dir/newer") && tree.refresh(NEVER).unwrap().is_empty());
    run("umount", &["app/my file", "app/dir"]);
    assert_eq!(paths(&mut tree), "dir/old my file");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_listed_and_says_so() {
    use std::os::unix::ffi::OsStrExt;

    struct Faults;

    impl Reader for Faults {
        type Value = String;

        fn read(&self, file: &mut File) -> Option<String> {
            Some(file.bytes(100).err()?.to_string())
        }
    }

    let folder = Folder::with(&[("real\u{fffd}/a", "")]);
    let mut tree = Tree::new(&folder.path, Faults);
    tree.refresh(NEVER).unwrap();
    let odd = |name| folder.path.join(std::ffi::OsStr::from_bytes(name));
    fs::write(odd(b"caf\xe9.py"), "").unwrap();
    fs::create_dir(odd(b"th\xe9")).unwrap();
    assert_eq!(paths(&mut tree), "caf\u{fffd}.py th\u{fffd}");
    assert!(tree.iter().all(|(_, fault)| fault.contains("not UTF-8")));
    fs::remove_file(odd(b"caf\xe9.py")).unwrap();
    assert_eq!(paths(&mut tree), "th\u{fffd}");
}

/// Counts the files that it reads, and reads none while the gate is held.
#[derive(Clone, Default)]
struct Gated(Arc<(AtomicUsize, parking_lot::Mutex<()>)>);

impl Reader for Gated {
    type Value = ();

    fn read(&self, _: &mut File) -> Option<()> {
        self.0.0.fetch_add(1, Relaxed);
        drop(self.0.1.lock());
        Some(())
    }
}

fn many_files(count: usize) -> Folder {
    let folder = Folder::with(&[]);
    (0..count).for_each(|number| folder.write(&format!("{}/{number}", number % 4), ""));
    folder
}

#[test]
fn cancelling_stops_a_refresh_and_loses_no_change() {
    let (folder, reader) = (many_files(2000), Gated::default());
    let mut tree = Tree::new(&folder.path, reader.clone());
    let count = || reader.0.0.load(Relaxed);
    assert!(matches!(tree.refresh(&|| count() > 0), Err(Error::Cancelled)));
    assert!(count() < 2000 && tree.paths().len() == 0);
    assert_eq!(tree.refresh(NEVER).unwrap().len(), 2000);
    folder.write("new", "");
    assert!(matches!(tree.refresh(&|| true), Err(Error::Cancelled)));
    assert!(tree.refresh(NEVER).unwrap().iter().any(|change| &*change.path == "new"));
}

#[test]
fn a_tree_that_ties_up_all_its_threads_delays_no_other() {
    let (slow, quick, reader) = (many_files(2000), many_files(100), Gated::default());
    let gate = reader.0.1.lock();
    std::thread::scope(|scope| {
        scope.spawn(|| Tree::new(&slow.path, reader.clone()).refresh(NEVER).unwrap());
        while reader.0.0.load(Relaxed) == 0 {
            std::thread::yield_now();
        }
        assert_eq!(quick.tree("").refresh(NEVER).unwrap().len(), 100);
        assert!(repo_files::lock(&reader.0.1, &|| true).is_none());
        drop(gate);
    });
}
