use std::fs;

use packhost_plugin_api::json;

use crate::support::{Venv, World};

fn world() -> World {
    let world = World::with(&[]);
    world.venv.install("tea", "1.0", &[("tea/__init__.py", "def brew(): 'One.'")]);
    world
}

#[test]
fn a_new_process_answers_from_the_cache() {
    let world = world();
    assert_eq!(world.docs().resolve("tea")["source"], "scan");
    let docs = world.docs();
    assert_eq!(docs.resolve("tea")["source"], "cache");
    assert_eq!(docs.summary("tea:brew"), "One.");
}

#[test]
fn no_cache_writes_nothing() {
    let world = world();
    assert_eq!(world.serve(json!({"no_cache": true})).resolve("tea")["source"], "scan");
    assert!(!world.path("home").exists());
}

#[test]
fn an_edit_is_seen_by_the_next_call() {
    let world = world();
    let docs = world.docs();
    for round in 0..10 {
        world.venv.write(&[("tea/__init__.py", &format!("def brew(): 'Round {round}.'"))]);
        assert_eq!(docs.summary("tea:brew"), format!("Round {round}."));
    }
    world.venv.write(&[("tea/new.py", "def added(): ...")]);
    assert_eq!(docs.search("tea", "added"), ["tea.new:added"]);
}

#[test]
fn an_upgrade_or_a_removal_ends_the_cached_answer() {
    let world = world();
    world.docs().resolve("tea");
    fs::remove_dir_all(world.venv.site.join("tea-1.0.dist-info")).unwrap();
    world.venv.install("tea", "2.0", &[]);
    assert_eq!(world.docs().resolve("tea")["version"], "2.0");
    fs::remove_dir_all(world.venv.site.join("tea")).unwrap();
    assert_eq!(
        world.docs().error("resolve_library", json!({"name": "tea"}))["code"],
        "resolve_failed"
    );
}

#[test]
fn another_environment_never_gets_this_ones_answer() {
    let world = world();
    world.docs().resolve("tea");
    let other = Venv::at(&world.path("other"));
    other.install("tea", "1.0", &[("tea/__init__.py", "def brew(): 'Patched.'")]);
    assert_eq!(world.serve(json!({"scan_python": other.python})).summary("tea:brew"), "Patched.");
}

#[test]
fn a_damaged_file_is_rebuilt() {
    let world = world();
    world.docs().resolve("tea");
    let file =
        fs::read_dir(world.path("home/.lcp/cache/.scans")).unwrap().next().unwrap().unwrap().path();
    let sound = fs::read(&file).unwrap();
    let mut flipped = sound.clone();
    flipped[sound.windows(4).position(|bytes| bytes == b"One.").unwrap()] = b'X';
    for damaged in [&flipped[..], &sound[..sound.len() / 2], b""] {
        fs::write(&file, damaged).unwrap();
        assert_eq!(world.docs().resolve("tea")["source"], "scan");
        assert_eq!(world.docs().resolve("tea")["source"], "cache");
    }
}

#[test]
fn files_that_are_no_modules_leave_the_cache_valid() {
    let world = world();
    world.docs().resolve("tea");
    world.venv.write(&[("notes.txt", ""), ("tea/__pycache__/__init__.pyc", "")]);
    assert_eq!(world.docs().resolve("tea")["source"], "cache");
}
