use packhost_plugin_api::json;

use crate::support::{Docs, World, assert_says, write};

/// Its docstring exists only at run time, and differs with each import.
const GENERATED: &str = "def plain(): 'Read.'\ndef brew(): ...\n\
    brew.__doc__ = 'Made at run time.\\n\\n' + os.urandom(8).hex()\n";

/// A package that needs the child.
fn world(on_import: &str) -> World {
    World::with(&[("tea/__init__.py", &format!("import os, time\n{on_import}\n{GENERATED}"))])
}

/// Serves a world without the sandbox, so that what runs can leave a mark.
fn unconfined(world: &World) -> Docs {
    world.serve(json!({"scan_sandbox": false}))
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
    let docs = Docs(world.builder().env("TOKEN", "secret").start());
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
}

#[test]
fn scripts_and_tests_are_never_run() {
    let world = world("");
    let script = format!("import os\nopen({:?}, 'w')\n{GENERATED}", world.path("ran"));
    let files = [
        "tea/script.py",
        "tea/tool.py",
        "tea/__main__.py",
        "tea/tests/__init__.py",
        "tea/scripts/__init__.py",
    ];
    world.venv.write(&files.map(|file| (file, script.as_str())));
    let docs = unconfined(&world);
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
    docs.get("tea.tool:brew");
    for id in ["tea.script.other", "tea.tests.brew", "tea.__main__.brew"] {
        assert_eq!(docs.miss(id)["status"], "unknown", "{id}");
    }
    assert!(!world.path("ran").exists());
}

#[test]
fn nothing_runs_where_reading_suffices_or_in_process() {
    let world = World::with(&[]);
    let mark = format!("import os\nopen({:?}, 'w')\n", world.path("ran"));
    let files = [("milk.py", mark.clone() + "def pour(): 'Pours.'"), ("tea.py", mark + GENERATED)];
    world.venv.write(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    assert_eq!(unconfined(&world).summary("milk.pour"), "Pours.");
    let docs = world.serve(json!({"scan_mode": "inprocess", "scan_sandbox": false}));
    assert_says(&docs.resolve("tea")["note"], "inprocess");
    assert_says(&docs.miss("tea.other")["reason"], "inprocess");
    assert!(!world.path("ran").exists());
}

#[test]
fn a_rare_gap_is_filled_when_it_is_asked_for() {
    let world = world(&(0..60).map(|n| format!("def f{n}(): 'Read.'\n")).collect::<String>());
    let docs = world.docs();
    assert!(docs.search("tea", "made at run time").is_empty());
    let first = docs.get("tea:brew")["semantics"].take();
    assert_eq!(first["summary"], "Made at run time.");
    assert_eq!(world.docs().get("tea:brew")["semantics"], first, "it is imported only once");
}

#[test]
fn what_was_read_is_served_when_the_child_fails() {
    for (on_import, cause) in [
        ("os._exit(7)", "crashed"),
        ("time.sleep(600)", "timed out"),
        ("raise SystemExit('no kettle')", "no kettle"),
    ] {
        let world = world(on_import);
        let hangs = cause == "timed out";
        let docs = world.serve(json!({"scan_timeout": if hangs { 1.5 } else { 60.0 }}));
        assert_says(&docs.resolve("tea")["note"], cause);
        assert!(!hangs || !docs.0.progress().is_empty());
        assert_eq!(docs.summary("tea:plain"), "Read.");
        let miss = docs.miss("tea:other");
        assert_eq!(miss["status"], "unknown");
        assert_says(&miss["reason"], cause);
    }
}

#[test]
fn a_crash_is_not_cached() {
    let world = world("if not os.path.exists(__file__ + '.mended'): os._exit(7)");
    let docs = world.docs();
    assert_says(&docs.resolve("tea")["note"], "crashed");
    write(&world.venv.site.join("tea/__init__.py.mended"), "");
    docs.resolve("tea");
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
}

#[test]
fn a_search_imports_a_module_only_if_it_may_write_to_its_namespace() {
    for (code, is_imported) in [
        ("def __getattr__(name): globals()[name] = 1", false),
        ("def pick(name): return name in globals() and globals()[name]", false),
        ("names = [it for it in globals()] + sorted(globals().keys())", false),
        ("globals().update(cups=1)", true),
        ("space = globals()", true),
        ("import sys\nsetattr(sys.modules[__name__], 'cups', 1)", true),
    ] {
        let world = World::with(&[]);
        let source = format!("open({:?}, 'w')\ndef pour(): 'Pours.'\n{code}", world.path("ran"));
        world.venv.write(&[("tea.py", &source)]);
        assert_eq!(unconfined(&world).search("tea", "pour"), ["tea:pour"]);
        assert_eq!(world.path("ran").exists(), is_imported, "{code}");
    }
}
