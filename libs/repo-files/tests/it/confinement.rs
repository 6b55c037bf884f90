//! No path leads out of a root or to a secret.

use repo_files::{Error, PathError, Root};

use crate::support::*;

fn project() -> (Folder, Root) {
    let files =
        [("app/src/a.rs", "a"), ("app/.env", "A=1"), ("app/image", "\0"), ("out/a.rs", "b")];
    let folder = Folder::with(&files);
    let root = Root::open(&folder.path.join("app")).unwrap();
    (folder, root)
}

#[test]
fn a_callers_path_is_taken_in_any_spelling_that_stays_inside() {
    let (folder, root) = project();
    for given in ["src/a.rs", "./src//a.rs", "src\\a.rs", &root.show("src/a.rs")] {
        assert_eq!(root.relative(given).unwrap(), "src/a.rs");
    }
    let outside = folder.path.join("out/a.rs");
    for given in ["../out/a.rs", "src/../../out/a.rs", "C:\\a.rs", outside.to_str().unwrap()] {
        assert!(root.relative(given).is_err() && root.raw(given, 9).is_err() && !root.has(given));
        assert!(root.raw_listed(given, 9, &mut Vec::new()).is_err(), "{given}");
    }
}

#[test]
fn each_refusal_names_its_cause() {
    let (_folder, root) = project();
    assert_eq!(root.raw("src/a.rs", 1).unwrap().expose(), b"a");
    assert!(matches!(root.text(".env", 9), Err(PathError::Secret)));
    assert!(matches!(root.raw_listed(".env", 9, &mut Vec::new()), Err(PathError::Secret)));
    assert!(matches!(root.text("image", 9), Err(PathError::NotText)));
    assert!(matches!(root.text("src/a.rs", 0), Err(PathError::TooLarge(0))));
    assert!(root.text("src/new/b.rs", 9).unwrap_err().is_not_found());
}

#[test]
fn devices_and_data_streams_are_refused_on_windows() {
    let (_folder, root) = project();
    for path in ["docs/aux/a.md", "NUL.txt", "com1", ".env::$DATA", "src/a.rs:notes"] {
        assert!(repo_files::paths::is_reserved_on_windows(path), "{path}");
        assert_eq!(matches!(root.resolve(path), Err(PathError::Reserved)), cfg!(windows), "{path}");
    }
    for path in ["auxiliary.rs", "src/console.rs", "com10", "a.con"] {
        assert_eq!(root.resolve(path).unwrap(), path);
    }
}

#[cfg(any(windows, target_os = "macos"))]
#[test]
fn a_name_in_another_case_resolves_to_the_true_one() {
    let (_folder, root) = project();
    assert_eq!(root.resolve("SRC/A.rs").unwrap(), "src/a.rs");
    assert!(matches!(root.resolve(".ENV"), Err(PathError::Secret)));
}

#[test]
fn the_top_of_the_file_system_is_no_root() {
    let (folder, _) = project();
    let top = folder.path.ancestors().last().unwrap();
    assert!(matches!(Root::open(top), Err(Error::TooBroad { .. })));
}

#[cfg(unix)]
mod links {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_link_is_followed_only_to_an_ordinary_file_inside() {
        let (_folder, root) = project();
        for (target, link) in [("src", "code"), ("../out", "out"), (".env", "env"), ("../no", "no")]
        {
            symlink(target, root.path().join(link)).unwrap();
        }
        assert_eq!(root.resolve("code/new/b.rs").unwrap(), "src/new/b.rs");
        assert_eq!(root.list("code").unwrap(), ["code/a.rs"]);
        assert!(matches!(root.text("env", 9), Err(PathError::Secret)));
        // The answer is the same whether or not anything is there.
        for path in ["out/a.rs", "out/a.rs/x", "out/none", "no/a.rs", "none/../out/a.rs"] {
            assert!(matches!(root.text(path, 9), Err(PathError::Outside)), "{path}");
            assert!(!root.has(path));
        }
    }

    #[test]
    fn a_folder_that_is_swapped_for_a_link_after_the_check_leads_nowhere() {
        let (_folder, root) = project();
        let checked = root.resolve("src/a.rs").unwrap();
        fs::rename(root.path().join("src"), root.path().join("old")).unwrap();
        for target in ["../out", "old"] {
            symlink(target, root.path().join("src")).unwrap();
            assert!(root.raw_listed(&checked, 9, &mut Vec::new()).is_err());
            assert!(root.open_folder("src").is_err());
            fs::remove_file(root.path().join("src")).unwrap();
        }
    }

    #[test]
    fn a_pipe_is_refused_without_waiting_for_a_writer() {
        let (_folder, root) = project();
        let made = std::process::Command::new("mkfifo").arg(root.path().join("pipe")).status();
        assert!(made.unwrap().success());
        assert!(root.text("pipe", 9).unwrap_err().to_string().contains("not a regular file"));
    }
}
