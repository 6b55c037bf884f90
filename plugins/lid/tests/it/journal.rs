//! Edits of several files that were cut short. The host's own suite kills real ones.

use sha2::{Digest, Sha256};

use crate::support::*;

const JOURNAL: &str = "docs/.lid-journal";
const FILES: [&str; 3] = ["a.txt", "b.txt", "c.txt"];

/// Leaves the journal of an edit from `old` to `new` at `path`, and the files with these contents.
fn cut_short(project: &Fixture, path: &str, contents: [&str; 3]) {
    let header =
        json!({"root": project.root.join(""), "files": FILES.map(|path| json!([path, 3, 3]))});
    project.write(path, format!("{header}\n{}", "oldnew".repeat(3)));
    FILES.iter().zip(contents).for_each(|(path, content)| project.write(path, content));
}

/// Makes the journal one that this user's packhost wrote.
fn prove(project: &Fixture) {
    let digest = Sha256::digest(format!("{}\0{}", project.root.display(), project.read(JOURNAL)));
    let proofs = project.cache.join("journals");
    std::fs::create_dir_all(&proofs).unwrap();
    std::fs::write(
        proofs.join(format!("{}-{}", hex::encode(digest), project.read(JOURNAL).len())),
        "",
    )
    .unwrap();
}

fn add(project: &Fixture, dry_run: bool) -> String {
    let arguments = json!({"segment_id": "cart", "text": "It shall go.", "dry_run": dry_run});
    let reply = project.call("lid_add_spec", arguments);
    assert!(!reply.is_error(), "{}", reply.first_text());
    reply.texts()[1..].concat()
}

#[test]
fn reads_and_dry_runs_report_it_and_change_nothing() {
    let project = Fixture::cart("");
    cut_short(&project, JOURNAL, ["new", "old", "old"]);
    prove(&project);
    let before = project.snapshot();
    for (tool, arguments) in
        [("lid_status", json!({})), ("lid_read_file", json!({"path": "a.txt"}))]
    {
        assert!(project.call(tool, arguments).texts()[1].contains("The next edit takes it back"));
    }
    assert!(add(&project, true).contains("cut short"));
    assert_eq!(project.findings("all"), [format!("unreadable error {JOURNAL}:1")]);
    assert_eq!(before, project.snapshot());
}

#[test]
fn the_next_edit_leaves_it_undone_or_whole() {
    for (left, outcome, says) in [
        (["new", "new", "old"], ["old"; 3], "taken back"),
        (["new"; 3], ["new"; 3], "complete"),
        // As after a reset, and a switch of branch.
        (["old", "other", "old"], ["old", "other", "old"], "taken back"),
    ] {
        let project = Fixture::cart("");
        cut_short(&project, JOURNAL, left);
        prove(&project);
        project.write(".packhost-staged-x", "new");
        assert!(add(&project, false).contains(says));
        assert_eq!(FILES.map(|path| project.read(path)), outcome);
        assert_eq!(project.findings("all"), NONE);
        assert!(!project.root.join(".packhost-staged-x").exists());
        assert_eq!(std::fs::read_dir(project.cache.join("journals")).unwrap().count(), 0);
    }
}

#[test]
fn one_that_is_not_ours_or_was_built_on_is_kept_and_reported() {
    for (path, left, is_ours) in [
        (JOURNAL, ["new", "old", "old"], false),
        ("docs/arrows/.lid-journal", ["new", "old", "old"], false),
        (JOURNAL, ["new", "edited since", "old"], true),
        (JOURNAL, ["old", "new", "old"], true),
    ] {
        let project = Fixture::cart("");
        cut_short(&project, path, left);
        if is_ours {
            prove(&project);
        }
        assert!(add(&project, false).contains("then delete it"));
        assert_eq!(FILES.map(|path| project.read(path)), left);
        assert_eq!(project.findings("all"), [format!("unreadable error {path}:1")]);
        if path == JOURNAL {
            project.refuses(
                "lid_add_segment",
                json!({"segment_id": "pay"}),
                "edit refused: docs/.lid-journal",
            );
        }
    }
}

#[test]
fn a_rename_that_is_cancelled_or_meets_a_read_only_file_leaves_nothing_behind() {
    let project = Fixture::numbered(&["001"]);
    (0..40).for_each(|n| project.write(&format!("tests/{n}.py"), "# @spec CART-001\n"));
    let rename = json!({"from": "CART-001", "to": "CART-002"});
    let path = project.root.join("tests/7.py");
    let writable = path.metadata().unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    std::fs::set_permissions(&path, read_only).unwrap();
    assert!(
        project
            .refuses("lid_rename_spec", rename.clone(), "io error: tests/7.py")
            .contains("read-only")
    );
    std::fs::set_permissions(&path, writable).unwrap();
    project.harness.set_cancelled(true);
    assert!(project.refuses("lid_rename_spec", rename, "").contains("cancelled"));
}
