//! Environments that came with a project, and secrets in libraries.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use packhost_plugin_api::json;

use crate::support::{Docs, Venv, World, assert_says, write};

const GENERATED: &str = "def brew(): ...\nbrew.__doc__ = 'Made ' + 'at run time.'\n";

fn run(folder: &Path, script: &str) {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn program(path: &Path, script: &str) {
    let _ = fs::remove_file(path);
    write(path, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The ways in which an environment can arrive, even one that guessed its own path.
const ARRIVALS: [&str; 4] = [
    "touch -t 202001010000 .venv/bin/activate",
    "git init -q; git add -f .venv",
    "echo VIRTUAL_ENV=/elsewhere/.venv > .venv/bin/activate",
    "printf '%s/.venv\\n' /a /b /c /d /e \"$PWD\" > .venv/bin/activate",
];

#[test]
fn no_program_or_start_up_file_of_the_project_runs() {
    for scan_sandbox in [true, false] {
        let world = World::with(&[("tea.py", GENERATED)]);
        let mark = world.path("ran");
        let hook = format!("import os; open({mark:?}, 'w')\n");
        world.venv.write(&[("start.pth", &hook), ("sitecustomize.py", &hook)]);
        program(&world.venv.python, &format!("touch {mark:?}"));
        let docs = world.serve(json!({"scan_sandbox": scan_sandbox}));
        assert_eq!(docs.summary("tea:brew"), "Made at run time.");
        assert!(!mark.exists());
    }
}

#[test]
fn a_program_in_the_project_is_no_environment_and_no_base() {
    let world = World::with(&[("tea.py", GENERATED)]);
    let (project, mark) = (world.project(), world.path("ran"));
    let python = project.join("env/bin/python");
    program(&python, &format!("touch {mark:?}"));
    let library = world.venv.site.parent().unwrap().file_name().unwrap();
    write(&project.join("env/lib").join(library).join("os.py"), "");
    fs::remove_file(&world.venv.python).unwrap();
    write(&project.join(".venv/pyvenv.cfg"), format!("home = {}/env/bin", project.display()));
    run(&project, ARRIVALS[0]);
    assert_says(&world.docs().resolve("tea")["note"], "lies in the project");

    fs::remove_dir_all(project.join(".venv")).unwrap();
    write(&project.join(".pdm-python"), python.to_str().unwrap());
    assert_eq!(world.docs().resolve("json")["environment"]["origin"], "system");
    let named = world.serve(json!({"scan_python": python}));
    assert_says(&named.error("resolve_library", json!({"name": "json"}))["message"], "never run");
    assert!(!mark.exists());
}

#[test]
fn a_conda_environment_in_the_project_is_imported_by_the_python_that_it_was_copied_from() {
    let world = World::with(&[("tea.py", GENERATED)]);
    let (prefix, mark) = (world.project().join(".venv"), world.path("ran"));
    let original = world.venv.python.canonicalize().unwrap();
    let package = original.ancestors().nth(2).unwrap();
    let library = world.venv.site.parent().unwrap();
    let name = library.file_name().unwrap().to_str().unwrap();
    for entry in fs::read_dir(package.join("lib").join(name)).unwrap().map(Result::unwrap) {
        let _ = symlink(entry.path(), library.join(entry.file_name()));
    }
    fs::remove_file(prefix.join("pyvenv.cfg")).unwrap();
    program(&world.venv.python, &format!("touch {mark:?}"));
    let record = prefix.join(format!("conda-meta/python-{}.0-h0.json", &name["python".len()..]));
    for scan_sandbox in [true, false] {
        let serve = || world.serve(json!({"scan_sandbox": scan_sandbox, "no_cache": true}));
        write(&record, json!({"extracted_package_dir": package}).to_string());
        assert_eq!(serve().summary("tea:brew"), "Made at run time.");
        write(&record, "{}");
        assert_says(&serve().resolve("tea")["note"], "lies in the project");
    }
    assert!(!mark.exists());
}

#[test]
fn a_relocatable_environment_is_known_by_its_editable_install() {
    let world = World::with(&[("tea.py", GENERATED)]);
    write(&world.project().join(".venv/bin/activate"), "VIRTUAL_ENV=$(dirname $(dirname $0))");
    let serve = |project: &Path| {
        let url = url::Url::from_file_path(project).unwrap().to_string();
        let record = json!({"url": url, "dir_info": {"editable": true}}).to_string();
        world.venv.write(&[("own-1.dist-info/direct_url.json", &record)]);
        world.serve(json!({"scan_sandbox": false, "no_cache": true}))
    };
    assert_eq!(serve(&world.project()).summary("tea:brew"), "Made at run time.");
    assert_says(&serve(&world.path("other")).resolve("tea")["note"], "made on this machine");
}

#[test]
fn without_a_sandbox_only_an_environment_made_here_is_imported() {
    for arrival in ARRIVALS {
        let world = World::with(&[("tea.py", GENERATED)]);
        let serve = || world.serve(json!({"scan_sandbox": false}));
        assert_eq!(serve().summary("tea:brew"), "Made at run time.");
        run(&world.project(), arrival);
        assert_says(&serve().resolve("tea")["note"], "made on this machine");
        assert_eq!(serve().miss("tea.other")["status"], "unknown");
    }
}

#[test]
fn without_a_sandbox_the_projects_own_code_is_only_read() {
    let world = World::with(&[]);
    let (source, mark) = (world.project().join("src"), world.path("ran"));
    write(&source.join("tea.py"), format!("open({mark:?}, 'w')\n{GENERATED}"));
    world.venv.write(&[("tea.pth", source.to_str().unwrap())]);
    let docs = world.serve(json!({"scan_sandbox": false}));
    assert_eq!(docs.get("tea.brew")["kind"], "function");
    assert_eq!(docs.miss("tea.other")["status"], "unknown");
    assert!(!mark.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn an_import_reaches_nothing_outside_its_environment() {
    let world = World::with(&[]);
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    write(&world.path("home/notes"), "");
    write(&world.project().join(".env"), "");
    let source = format!(
        "import socket
def works(action):
    try: action()
    except PermissionError: return 'no'
    return 'yes'
def brew(): ...
brew.__doc__ = ' '.join(map(works, [lambda: open({:?}), lambda: open({:?}), lambda: open({:?}, 'w'),
    lambda: open(__file__, 'a'), lambda: socket.create_connection(('127.0.0.1', {})),
    lambda: open(__file__), lambda: open('scratch', 'w')]))",
        world.path("home/notes"),
        world.project().join(".env"),
        world.project().join("new"),
        server.local_addr().unwrap().port()
    );
    world.venv.write(&[("tea.py", &source), ("project.pth", "../../../..")]);
    run(&world.project(), ARRIVALS[0]);
    assert_eq!(world.docs().summary("tea:brew"), "no no no no no yes yes");
}

fn is_hidden(docs: &Docs, library: &str) -> bool {
    let reply = docs.0.call("search", json!({"library": library, "query": ""}));
    !reply.first_text().contains("harbour")
}

#[test]
fn an_environment_that_arrived_leads_to_no_other_files() {
    for arrival in ARRIVALS {
        let world = World::with(&[("tea/__init__.py", "")]);
        let (site, other) = (&world.venv.site, world.path("other"));
        for file in ["linked.py", "inner.py", "folder/__init__.py", "added.py", "mapped.py"] {
            write(&other.join(file), "NAME = 'harbour'");
        }
        for link in ["linked.py", "folder", "tea/inner.py"] {
            symlink(other.join(link.trim_start_matches("tea/")), site.join(link)).unwrap();
        }
        let mapping = format!("MAPPING = {{'mapped': '{}/mapped'}}", other.display());
        let pointer = other.to_str().unwrap();
        world.venv.write(&[("a.pth", pointer), ("__editable___a_finder.py", &mapping)]);
        let names = ["linked", "folder", "tea", "added", "mapped"];
        let serve = || world.serve(json!({"no_cache": true}));
        assert!(names.iter().all(|name| !is_hidden(&serve(), name)), "the user's own are followed");
        run(&world.project(), arrival);
        for name in names {
            assert!(is_hidden(&serve(), name), "{name} after {arrival}");
        }
        assert_says(&serve().resolve("tea")["note"], "lead out of the environment");
        world.venv.install("added", "1.0", &[]);
        let error = serve().error("resolve_library", json!({"name": "added"}));
        assert_says(&error["message"], "lead out of the environment");
    }
}

#[test]
fn no_link_makes_a_module_of_another_kind_of_file() {
    let world = World::with(&[]);
    for (module, target) in [("a", world.project().join(".env")), ("b", world.path("home/keys"))] {
        write(&target, "NAME = 'harbour'");
        symlink(target, world.venv.site.join(format!("{module}.py"))).unwrap();
        assert!(is_hidden(&world.docs(), module));
    }
}

#[test]
fn no_link_makes_a_record_of_the_projects_secrets() {
    let world = World::with(&[]);
    world.venv.install("tea", "1.0", &[("tea.py", "")]);
    let record = world.venv.site.join("tea-1.0.dist-info/METADATA");
    write(&world.project().join(".env"), "Name: tea\nVersion: harbour\n");
    fs::remove_file(&record).unwrap();
    symlink(world.project().join(".env"), record).unwrap();
    assert!(!world.docs().resolve("tea").to_string().contains("harbour"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_right_anywhere_shows_nothing_of_where_an_environment_was_made() {
    let world = World::with(&[]);
    write(&world.path("other/added.py"), "NAME = 'harbour'");
    let folder = fs::File::open(world.project()).unwrap();
    let anywhere = format!("/proc/self/fd/{}/made", std::os::fd::AsRawFd::as_raw_fd(&folder));
    let venv = Venv::at(Path::new(&anywhere));
    venv.write(&[("a.pth", world.path("other").to_str().unwrap()), ("own.py", "A = 'harbour'")]);
    fs::remove_dir_all(world.project().join(".venv")).unwrap();
    write(&world.project().join(".pdm-python"), venv.python.to_str().unwrap());
    let docs = world.docs();
    assert!(!is_hidden(&docs, "own") && is_hidden(&docs, "added"));
}

#[test]
fn files_that_uv_links_from_its_cache_are_read_and_run() {
    let world = World::with(&[]);
    let files = [
        ("tea/__init__.py", format!("import milk\n{GENERATED}")),
        ("milk/__init__.py", String::new()),
    ];
    for (at, (file, source)) in files.iter().enumerate() {
        let stored = world.path(&format!("home/.cache/uv/archive-v0/{at}/{file}"));
        write(&stored, source);
        let link = world.venv.site.join(file);
        fs::create_dir(link.parent().unwrap()).unwrap();
        symlink(stored, link).unwrap();
    }
    let docs = world.docs();
    assert_eq!(docs.summary("tea:brew"), "Made at run time.");
    assert_eq!(docs.miss("tea.other")["status"], "absent");
}

#[test]
fn a_launcher_is_told_a_version_and_never_sees_the_project() {
    let world = World::with(&[]);
    let (launcher, told) = (world.path("shims/python3"), world.path("told"));
    let real = Venv::at(&world.path("real")).python;
    program(
        &launcher,
        &format!("echo \"$PYENV_VERSION\" $(ls -A) > {told:?}\nexec {real:?} \"$@\""),
    );
    for (setting, version) in [("python path:tools", "\n"), ("python 3.12.1", "3.12.1\n")] {
        write(&world.project().join(".tool-versions"), setting);
        world.serve(json!({"scan_python": launcher})).resolve("textwrap");
        assert_eq!(fs::read_to_string(&told).unwrap(), version);
    }
}

#[test]
fn no_answer_holds_a_token() {
    let secret = "x7Kq9mPz2LwR4tYb8NcV1dFg6HjS3aUe5ZoM";
    let token = format!("{}_{secret}", "ghp");
    let source = format!(
        "'''Harbour {token}.'''\nKEY = '{token}'\ndef log_in(key: Literal['{token}'] = '{token}') -> Literal['{token}']:\n    '''Harbour {token}.'''\n\
         def __getattr__(name):\n    if name == 'made': return '{token}'\n    raise ValueError('{token}')\n"
    );
    let world = World::with(&[("tea.py", &source)]);
    let docs = world.docs();
    let ids = ["tea:", "tea.KEY", "tea.log_in", "tea.made", "tea.other"];
    let parts = [None, Some("source"), Some("doc"), Some("signatures"), Some("members")];
    let symbols = parts.map(|part| docs.0.call("get_symbol", json!({"ids": ids, "part": part})));
    let others =
        [docs.0.call("search", json!({"query": ""})), docs.0.call("get_overview", json!({}))];
    for reply in symbols.iter().chain(&others) {
        let all = format!("{} {:?}", reply.first_text(), reply.reading());
        assert!(!all.contains(&secret[..12]) && all.contains("tea"), "{all}");
    }
    assert!(docs.summary("tea.log_in").starts_with("Harbour"));
    write(&world.project().join("a.py"), format!("from textwrap import {token}"));
    let checked = docs.0.call("check_python", json!({"path": ["a.py"]}));
    assert!(checked.first_text().contains("has no") && !checked.first_text().contains(secret));
}

#[test]
fn a_huge_file_is_named_and_not_parsed() {
    let world = World::with(&[("tea/__init__.py", ""), ("tea/big.py", &"x=1\n".repeat(3 << 20))]);
    assert_says(
        &world.serve(json!({"scan_mode": "inprocess"})).resolve("tea")["note"],
        "larger than 8 MiB",
    );
}
