use std::process::Command;

use packhost_plugin_api::json;

use crate::support::{World, assert_says};

const GENERATED: &str =
    "def plain(): 'Read.'\ndef brew(): ...\nbrew.__doc__ = 'Made ' + 'at run time.'\n";

/// A package that needs the child, and notes each import of itself.
fn world(on_import: &str) -> World {
    let world = World::with(&[]);
    let source = format!(
        "import os, time\nopen({:?}, 'a').write('x')\n{on_import}\n{GENERATED}",
        world.path("imports")
    );
    world.venv.write(&[("tea/__init__.py", &source)]);
    world
}

fn imports(world: &World) -> usize {
    std::fs::read(world.path("imports")).map_or(0, |marks| marks.len())
}

#[test]
fn compiled_modules_are_documented() {
    let world = World::with(&[]);
    let docs = world.docs();
    assert_eq!(docs.search("math", "square root")[0], "math:sqrt");
    assert_eq!(docs.signatures("math:sqrt"), "sqrt(x, /)");
    assert_eq!(docs.get("collections.deque.append")["kind"], "method");
    assert_eq!(docs.get("os.path.join")["import"], "from os.path import join");
}

#[test]
fn the_child_is_deaf_to_noise_and_sees_no_secret() {
    let world = world(
        "os.write(1, b'noise'); os.close(1)\nassert 'TOKEN' not in os.environ and '.venv' not in os.listdir('.')",
    );
    let docs = crate::support::Docs(world.builder().env("TOKEN", "secret").start());
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
    assert_eq!(imports(&world), 1);
}

#[test]
fn scripts_and_tests_are_never_run() {
    let world = world("");
    let script = format!("open({:?}, 'w')\n{GENERATED}", world.path("ran"));
    let files = [
        "tea/script.py",
        "tea/tool.py",
        "tea/__main__.py",
        "tea/tests/__init__.py",
        "tea/scripts/__init__.py",
    ];
    world.venv.write(&files.map(|file| (file, script.as_str())));
    let docs = world.docs();
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
    docs.get("tea.tool:brew");
    assert!(!world.path("ran").exists());
}

#[test]
fn nothing_runs_where_reading_suffices_or_in_process() {
    let world = world("");
    world.venv.write(&[(
        "milk.py",
        &format!("open({:?}, 'a').write('x')\ndef pour(): 'Pours.'", world.path("imports")),
    )]);
    world.docs().resolve("milk");
    world.venv.write(&[("hook.pth", "import tea")]);
    let docs = world.serve(json!({"scan_mode": "inprocess"}));
    assert_says(&docs.resolve("tea")["note"], "inprocess");
    docs.error("resolve_library", json!({"name": "absent"}));
    assert_eq!(imports(&world), 0);
}

#[test]
fn a_rare_gap_is_filled_when_it_is_asked_for() {
    let world = world(&(0..60).map(|n| format!("def f{n}(): 'Read.'\n")).collect::<String>());
    let docs = world.docs();
    assert_eq!((docs.summary("tea:plain"), imports(&world)), ("Read.".into(), 0));
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
    assert_eq!(
        (world.docs().summary("tea:brew"), imports(&world)),
        ("Made at run time.".into(), 1)
    );
}

#[test]
fn what_was_read_is_served_when_the_child_fails() {
    for (on_import, cause) in [
        ("os._exit(7)", "crashed"),
        ("time.sleep(600)", "timed out"),
        ("raise SystemExit('no kettle')", "no kettle"),
    ] {
        let world = world(on_import);
        let docs =
            world.serve(json!({"scan_timeout": if cause == "timed out" { 0.5 } else { 60.0 }}));
        assert_says(&docs.resolve("tea")["note"], cause);
        assert_eq!(docs.summary("tea:plain"), "Read.");
    }
}

#[test]
fn a_crash_is_not_cached() {
    let world = world("if not os.path.exists(os.environ['HOME'] + '/mended'): os._exit(7)");
    let docs = world.docs();
    assert_says(&docs.resolve("tea")["note"], "crashed");
    crate::support::write(&world.path("home/mended"), "");
    docs.resolve("tea");
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
}

#[test]
fn a_committed_interpreter_is_never_run() {
    let world = world("");
    let git = |arguments: &[&str]| {
        assert!(
            Command::new("git")
                .args(arguments)
                .current_dir(world.project())
                .output()
                .unwrap()
                .status
                .success()
        )
    };
    git(&["init"]);
    let config = json!({"no_cache": true});
    assert_eq!(world.serve(config.clone()).summary("tea:brew"), "Made at run time.");
    git(&["add", "--force", ".venv/bin/python"]);
    let docs = world.serve(config);
    assert_says(&docs.resolve("tea")["note"], "committed");
    assert_eq!((docs.summary("tea:plain"), imports(&world)), ("Read.".into(), 1));
}
