use std::fs;
use std::io::ErrorKind;

use atomic_write::{Confined, Lock};

#[test]
fn creates_parents_and_leaves_only_the_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a/b/file");
    atomic_write::replace(&path, "one").unwrap();
    atomic_write::replace(&path, "two").unwrap();
    drop(atomic_write::stage(&path, "discarded").unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "two");
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn create_spares_a_file_that_appeared_meanwhile() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    let staged = atomic_write::stage(&path, "ours").unwrap();
    fs::write(&path, "theirs").unwrap();
    assert_eq!(staged.create().unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
}

#[cfg(unix)]
#[test]
fn keeps_the_link_and_the_mode_unless_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let dir = tempfile::tempdir().unwrap();
    let (real, link) = (dir.path().join("real"), dir.path().join("link"));
    let mode = || fs::metadata(&real).unwrap().permissions().mode() & 0o777;
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o775)).unwrap();
    symlink("real", &link).unwrap();

    atomic_write::replace(&link, "new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), "new");
    assert_eq!(mode(), 0o775);

    atomic_write::replace_private(&link, "secret").unwrap();
    assert_eq!(mode(), 0o600);
}

#[test]
fn refuses_a_read_only_file_and_a_directory() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    fs::write(&path, "old").unwrap();
    let writable = fs::metadata(&path).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&path, read_only).unwrap();

    let error = atomic_write::replace(&path, "new").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::PermissionDenied);
    assert!(atomic_write::replace_private(&path, "new").is_err());
    assert!(atomic_write::replace(dir.path(), "new").is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    fs::set_permissions(&path, writable).unwrap();
}

#[cfg(unix)]
#[test]
fn keeps_the_owner_and_the_group() {
    use std::os::unix::fs::{MetadataExt, chown};
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    let owner = || fs::metadata(&path).map(|file| (file.uid(), file.gid())).unwrap();
    fs::write(&path, "old").unwrap();
    // Only root can give a file away.
    if owner().0 == 0 {
        chown(&path, Some(4321), Some(8765)).unwrap();
    }
    let before = owner();
    atomic_write::replace(&path, "new").unwrap();
    assert_eq!(owner(), before);
    atomic_write::replace_private(&path, "secret").unwrap();
    assert_eq!(owner(), before);
}

#[test]
fn writers_that_take_the_lock_lose_no_change() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("new/file");
    let append = || {
        let _lock = Lock::for_file(&path).unwrap();
        let old = fs::read_to_string(&path).unwrap_or_default();
        atomic_write::replace(&path, old + "x").unwrap();
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..10).for_each(|_| append()));
        }
    });
    assert_eq!(fs::read(&path).unwrap().len(), 40);
}

#[test]
fn waiting_for_the_lock_can_be_cancelled() {
    let dir = tempfile::tempdir().unwrap();
    let held = Lock::for_directory(&dir, &|| false).unwrap();
    assert_eq!(Lock::for_directory(&dir, &|| true).unwrap_err().kind(), ErrorKind::Interrupted);
    drop(held);
    Lock::for_directory(&dir, &|| true).unwrap();
}

#[test]
fn only_staged_files_are_leftovers() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    fs::write(&path, "old").unwrap();
    std::mem::forget(atomic_write::stage(&path, "new").unwrap());
    atomic_write::remove_leftovers(&dir);
    let left: Vec<_> = fs::read_dir(&dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(left, [path]);
}

#[cfg(windows)]
#[test]
fn waits_for_a_program_that_holds_the_file() {
    use std::os::windows::fs::OpenOptionsExt;
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    fs::write(&path, "old").unwrap();
    let staged = atomic_write::stage(&path, "new").unwrap();
    let held = fs::File::options().read(true).share_mode(0).open(&path).unwrap();
    let writer = std::thread::spawn(|| staged.replace());
    std::thread::sleep(std::time::Duration::from_millis(30));
    drop(held);
    writer.join().unwrap().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
}

#[test]
fn a_confined_write_creates_replaces_and_removes() {
    let dir = tempfile::tempdir().unwrap();
    let root = Confined::open(dir.path()).unwrap();
    let stage = |text: &str| root.stage("a/b/file", text.as_bytes(), false).unwrap();
    stage("one").create().unwrap();
    assert_eq!(stage("two").create().unwrap_err().kind(), ErrorKind::AlreadyExists);
    stage("three").replace().unwrap();
    drop(stage("discarded"));
    assert_eq!(fs::read_to_string(dir.path().join("a/b/file")).unwrap(), "three");
    root.remove("a/b/file").unwrap();
    assert_eq!(fs::read_dir(dir.path().join("a/b")).unwrap().count(), 0);
}

#[cfg(unix)]
#[test]
fn a_directory_that_is_swapped_for_a_link_leads_nowhere() {
    let (dir, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let root = Confined::open(dir.path()).unwrap();
    let staged = root.stage("docs/file", b"ours", false).unwrap();
    fs::write(outside.path().join("file"), "theirs").unwrap();
    fs::rename(dir.path().join("docs"), dir.path().join("moved")).unwrap();
    std::os::unix::fs::symlink(outside.path(), dir.path().join("docs")).unwrap();

    assert!(staged.replace().is_err() && root.remove("docs/file").is_err());
    for path in ["docs/file", "docs/new/file", "docs", "../file"] {
        assert!(root.stage(path, b"ours", false).is_err(), "{path}");
    }
    assert_eq!(fs::read_to_string(outside.path().join("file")).unwrap(), "theirs");
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
}
