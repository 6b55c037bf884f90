use std::fs;
use std::io::ErrorKind;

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
