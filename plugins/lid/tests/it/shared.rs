//! Real and generated projects from the reference material, which is no part of the repository.
//! `.ci/checks/lid` runs these, and they fail without it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    path.canonicalize().unwrap_or_else(|_| panic!("{} is missing", path.display()))
}

fn copy_of(name: &str) -> Fixture {
    let (project, source) = (Fixture::with(&[]), shared(&format!("data/lid/{name}")));
    let mut waiting = vec![source.join("docs")];
    while let Some(path) = waiting.pop() {
        match path.read_dir() {
            Ok(entries) => waiting.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let inside = path.strip_prefix(&source).unwrap().to_str().unwrap();
                project.write(inside, std::fs::read(&path).unwrap());
            }
        }
    }
    project
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_project_with_no_index_opens_untouched_and_is_adopted_as_it_is() {
    let project = copy_of("dragonmidi");
    let before = project.snapshot();
    let status = project.ok("lid_status", json!({}));
    let counts = ["total_segments", "total_specs", "implemented_specs"].map(|key| &status[key]);
    assert_eq!(counts, [6, 206, 203]);
    let findings = || column(&project.ok("lid_check", json!({"limit": 9999}))["findings"], "check");
    let found = findings();
    assert!(
        found.iter().all(|check| ["coverage", "compound-spec"].contains(&&**check)),
        "{found:?}"
    );
    assert_eq!(before, project.snapshot());
    project.ok("lid_init", json!({}));
    let ids = column(&status["segments"], "id");
    assert_eq!(ids.iter().map(|id| project.owned(id).len()).sum::<usize>(), 206);
    assert_eq!(findings(), found);
}

#[test]
#[ignore = "needs ../shared"]
fn real_projects_open_whole_with_no_false_finding() {
    for (name, segments, specs) in [("camdkit", 6, 114), ("qed", 8, 232), ("gbiv", 5, 224)] {
        let project = copy_of(name);
        let status = project.ok("lid_status", json!({}));
        assert_eq!([&status["total_segments"], &status["total_specs"]], [segments, specs]);
        let ids = column(&status["segments"], "id");
        assert_eq!(ids.iter().map(|id| project.owned(id).len()).sum::<usize>(), specs);

        // Design docs, code and history are left out of the copies, and rightly missed.
        for finding in
            project.ok("lid_check", json!({"limit": 9999}))["findings"].as_array().unwrap()
        {
            match text(&finding["check"]) {
                "reference-coherence" | "index-references" => {
                    let path = text(&finding["message"]).split('`').nth(1).unwrap();
                    assert!(
                        path.contains('/')
                            && !path.contains(' ')
                            && !project.root.join(path).exists(),
                        "{finding}"
                    );
                }
                check => assert!(
                    ["coverage", "compound-spec", "audit-drift"].contains(&check),
                    "{finding}"
                ),
            }
        }

        let before = project.read(INDEX);
        project.ok("lid_add_segment", json!({"segment_id": "new", "blocks": ids[..2]}));
        for id in &ids {
            let added =
                project.ok("lid_add_spec", json!({"segment_id": id, "text": "It shall work."}));
            assert!(project.owned(id).contains(&text(&added["spec_id"]).into()));
            assert_eq!(added["findings_added"], json!([]));
        }
        let after = project.read(INDEX);
        let mut lines = after.lines();
        assert!(
            before
                .lines()
                .filter(|line| !line.contains("blockedBy: []"))
                .all(|line| lines.any(|other| other == line))
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_checks_find_exactly_the_planted_faults() {
    let generator = shared("tools/gen-lid-project.py");
    for (seed, faults) in [(1, 0), (2, 1), (3, 3), (4, 3), (5, 5), (6, 8)] {
        let project = Fixture::with(&[]);
        let options = format!("--segments 40 --seed {seed} --faults {faults}");
        let made = Command::new("python3")
            .arg(&generator)
            .arg(&project.root)
            .args(options.split(' '))
            .output();
        assert!(made.unwrap().status.success());
        let truth: Value = serde_json::from_str(&project.read("../café shop.truth.json")).unwrap();

        let key = |finding: &Value, path: String| {
            format!("{} {} {path} {}", finding["check"], finding["severity"], finding["spec"])
        };
        let report = project.ok("lid_check", json!({"limit": 9999}));
        let mut found: Vec<_> = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|f| key(f, project.relative(&f["location"])))
            .collect();
        let mut planted: Vec<_> = truth["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|f| key(f, text(&f["path"]).into()))
            .collect();
        found.sort();
        planted.sort();
        assert_eq!(found, planted, "seed {seed}");

        for (id, segment) in truth["segments"].as_object().unwrap() {
            assert_eq!(json!(project.owned(id)), segment["specs"]);
        }
        for citation in truth["citations"].as_array().unwrap() {
            let site = format!(
                "{}:{} {}",
                text(&citation["path"]),
                citation["line"],
                text(&citation["kind"])
            );
            assert!(project.references(text(&citation["spec"])).contains(&site), "{citation}");
        }
    }
}
