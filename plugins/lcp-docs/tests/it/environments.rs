use std::fs;
use std::path::Path;

use base64::Engine;
use packhost_plugin_api::json;
use sha2::Digest;

use crate::support::{Docs, Venv, World, assert_says, write};

fn venv_with_tea(prefix: &Path, version: &str) -> Venv {
    let venv = Venv::at(prefix);
    venv.install("tea", version, &[("tea.py", &format!("def brew(): 'Version {version}.'"))]);
    venv
}

/// The part of an environment's name that `tool` derives from the project's path.
fn path_hash(tool: &str, project: &Path) -> String {
    let path = dunce::canonicalize(project).unwrap().display().to_string();
    let ignores_case = cfg!(windows) || cfg!(target_os = "macos") && tool == "hatch";
    let digest = sha2::Sha256::digest(if ignores_case { path.to_lowercase() } else { path });
    base64::prelude::BASE64_URL_SAFE.encode(digest)[..8].into()
}

fn poetry_name(project: &Path) -> String {
    format!("poet-{}-py3.11", path_hash("poetry", project))
}

#[test]
fn distribution_and_import_names_are_alike() {
    let world = World::with(&[]);
    world.venv.install(
        "Tea-Set",
        "1.10",
        &[("TEA/__init__.py", ""), ("_tea/__init__.py", ""), ("tests/__init__.py", "")],
    );
    let docs = world.docs();
    for name in ["TEA", "Tea-Set", "tea_set", " tea.set "] {
        let resolved = docs.resolve(name);
        assert_eq!(
            (&resolved["version"], resolved.get("version_mismatch")),
            (&json!("1.10"), None),
            "{name}"
        );
    }
    assert_eq!(docs.resolve("tea-set")["manifest_name"], "TEA");
    assert_eq!(docs.0.ok("get_overview", json!({}))["library"]["name"], "TEA");
    assert_says(
        &docs.error("resolve_library", json!({"name": "tea-sett"}))["hint"],
        "Did you mean",
    );
}

#[test]
fn namespace_packages_keep_their_distributions_apart() {
    let world = World::with(&[]);
    world.venv.install("shop-tea", "1.0", &[("shop/tea/__init__.py", "def brew(): ...")]);
    world.venv.install("shop-milk", "2.0", &[("shop/milk/__init__.py", "def pour(): ...")]);
    let docs = world.docs();
    assert_eq!(docs.search("shop-tea", ""), ["shop.tea:brew", "shop.tea:"]);
    assert_eq!(docs.resolve("shop.milk")["version"], "2.0");
    assert_eq!(docs.search("shop", "pour"), ["shop.milk:pour"]);
}

#[test]
fn editable_installs_lead_to_their_sources() {
    let world = World::with(&[]);
    for package in ["src/tea", "flat/milk", "hooked/sugar", "built/src/lemon"] {
        write(&world.path(&format!("{package}/__init__.py")), "def taste(): ...");
    }
    let hook =
        format!("MAPPING: dict[str, str] = {{'milk': '{}'}}\n", world.path("flat/milk").display());
    world.venv.install(
        "my-tea",
        "1.0",
        &[("__editable__.my_tea-1.0.pth", &format!("{}\r\n", world.path("src").display()))],
    );
    world.venv.install("milk", "2.0", &[("__editable___milk_2_0_finder.py", &hook)]);
    world.venv.write(&[(
        "sugar.pth",
        &format!("import sys; sys.path.append({:?})", world.path("hooked")),
    )]);
    let origin = json!({"url": format!("file://{}", world.path("built").display()), "dir_info": {"editable": true}});
    world.venv.install(
        "lemon",
        "3.0",
        &[("lemon-3.0.dist-info/direct_url.json", &origin.to_string())],
    );
    let docs = world.docs();
    for (name, version, module) in [
        ("lemon", "3.0", "lemon"),
        ("my-tea", "1.0", "tea"),
        ("tea", "1.0", "tea"),
        ("milk", "2.0", "milk"),
        ("sugar", "0.0.0", "sugar"),
    ] {
        assert_eq!(docs.resolve(name)["version"], version, "{name}");
        assert_eq!(docs.search(name, "taste"), [format!("{module}:taste")]);
    }
}

#[test]
fn libraries_are_kept_for_each_project() {
    let world = World::with(&[]);
    let (one, two) =
        (venv_with_tea(&world.path("one/.venv"), "1"), venv_with_tea(&world.path("two/venv"), "2"));
    two.write(&[("milk.py", "")]);
    let docs = Docs(
        world.builder().env("VIRTUAL_ENV", world.project().join(".venv").to_str().unwrap()).start(),
    );
    let resolve = |project| {
        docs.0.ok("resolve_library", json!({"name": "tea", "project_root": world.path(project)}))
    };
    assert_eq!(resolve("one")["environment"]["python"], json!(one.python));
    assert_eq!(resolve("two")["environment"]["origin"], "project");
    assert_eq!(docs.summary("tea:brew"), "Version 2.");
    assert_eq!(docs.search("milk", ""), ["milk:"]);
    let first = docs.0.ok(
        "search",
        json!({"query": "brew", "library": "tea", "project_root": world.path("one")}),
    );
    assert_eq!(
        (&first["results"][0]["summary"], &first["python"]),
        (&json!("Version 1."), &json!(one.python))
    );
}

#[test]
fn environments_outside_the_project_are_found() {
    let world = World::with(&[]);
    write(&world.path("poet/pyproject.toml"), "[tool.poetry]\nname = 'poet'\n");
    venv_with_tea(&world.path("store").join(poetry_name(&world.path("poet"))), "1");

    write(&world.path("pip/Pipfile"), "");
    let store = if cfg!(windows) { "home/.virtualenvs" } else { "home/.local/share/virtualenvs" };
    venv_with_tea(&world.path(store).join("pip-x"), "2");
    write(&world.path(store).join("pip-x/.project"), world.path("pip").to_str().unwrap());

    write(&world.path("snake/environment.yml"), "\u{feff}name: 'lab'\r\n");
    write(&world.path("home/.conda/environments.txt"), world.path("envs/lab").to_str().unwrap());
    let (python, library) =
        if cfg!(windows) { ("python.exe", "Lib") } else { ("bin/python", "lib/python3.12") };
    for file in [python, "conda-meta/python-3.12.1-h0.json", &format!("{library}/os.py")] {
        write(&world.path("envs/lab").join(file), "");
    }
    let site = world.path("envs/lab").join(library).join("site-packages");
    Venv { python: "".into(), site }.install("tea", "3", &[("tea.py", "")]);

    write(&world.path("space/pyproject.toml"), "[tool.uv.workspace]");
    write(&world.path("space/packages/member/pyproject.toml"), "");
    venv_with_tea(&world.path("space/.venv"), "4");

    let docs = world
        .builder()
        .env("POETRY_VIRTUALENVS_PATH", world.path("store").to_str().unwrap())
        .start();
    for (project, origin, version) in [
        ("poet", "poetry", "1"),
        ("pip", "pipenv", "2"),
        ("snake", "conda", "3"),
        ("space/packages/member", "project", "4"),
    ] {
        let resolved =
            docs.ok("resolve_library", json!({"name": "tea", "project_root": world.path(project)}));
        assert_eq!([&resolved["environment"]["origin"], &resolved["version"]], [origin, version]);
    }
}

#[test]
fn the_systems_python_never_answers_silently() {
    let world = World::with(&[]);
    fs::remove_dir_all(world.project().join(".venv")).unwrap();
    let docs = world.docs();
    let search = || docs.0.ok("search", json!({"query": "wrap", "library": "textwrap"}));
    assert_says(&search()["note"], "No project environment");
    assert_eq!(docs.resolve("textwrap")["environment"]["origin"], "system");
    Venv::at(&world.project().join(".venv"));
    assert!(search().get("note").is_none());
}

#[test]
fn a_wrong_interpreter_project_or_name_is_explained() {
    let world = World::with(&[]);
    let missing = world.serve(json!({"scan_python": world.path("nowhere/python")}));
    assert_says(
        &missing.error("resolve_library", json!({"name": "json"}))["message"],
        "does not exist",
    );
    let docs = world.docs();
    assert_says(
        &docs.error("resolve_library", json!({"name": "json", "project_root": "nowhere"}))["message"],
        "not a directory",
    );
    for name in ["", "../tea", "a/b", "tea==1.0", "-"] {
        assert_eq!(
            docs.error("resolve_library", json!({"name": name}))["code"],
            "resolve_failed",
            "{name}"
        );
    }
}

#[test]
fn a_path_through_another_project_does_not_borrow_its_environment() {
    let world = World::with(&[("tea.py", "")]);
    write(&world.project().join("pyproject.toml"), "");
    fs::create_dir(world.path("bare")).unwrap();
    let arguments = json!({"name": "tea", "project_root": "../bare"});
    assert_says(&world.docs().error("resolve_library", arguments)["message"], "not installed");
}

#[test]
fn poetrys_own_settings_move_its_store() {
    for (file, setting, store) in [
        ("poet/poetry.toml", "[virtualenvs]\r\npath = \"~/envs\"\r\n", "home/envs"),
        ("home/poetry/config.toml", "cache-dir = '~/kept'", "home/kept/virtualenvs"),
    ] {
        let world = World::with(&[]);
        write(&world.path("poet/pyproject.toml"), "");
        write(&world.path(file), setting);
        venv_with_tea(&world.path(store).join(poetry_name(&world.path("poet"))), "1");
        let config = world.path("home/poetry");
        let docs = world.builder().env("POETRY_CONFIG_DIR", config.to_str().unwrap()).start();
        let arguments = json!({"name": "tea", "project_root": world.path("poet")});
        assert_eq!(docs.ok("resolve_library", arguments)["environment"]["origin"], "poetry");
    }
}

#[test]
fn condas_base_environment_never_answers_silently() {
    let world = World::with(&[]);
    fs::remove_dir_all(world.project().join(".venv")).unwrap();
    venv_with_tea(&world.path("conda"), "1");
    let docs = world.builder().env("CONDA_PREFIX", world.path("conda").to_str().unwrap()).start();
    let note = || docs.ok("search", json!({"query": "brew", "library": "tea"}))["note"].take();
    assert!(note().is_null());
    fs::create_dir(world.path("conda/condabin")).unwrap();
    assert_says(&note(), "No project environment");
}

#[test]
fn each_tools_own_way_to_name_an_environment_is_followed() {
    let project = "[project]\nname = 'poet'\n";
    for (file, setting, place, origin) in [
        (".venv", "\u{feff}../kept\r\n", "kept", "project"),
        (".pdm-python", "../kept/bin/python", "kept", "pdm"),
        ("hatch.toml", "envs.default.path = '../kept'", "kept", "hatch"),
        ("README", "", "data/hatch/env/virtual/poet/HASH/poet", "hatch"),
        ("Pipfile", "", "data/virtualenvs/poet-x", "pipenv"),
        (
            "poetry.toml",
            "other.path = 'x'\nvirtualenvs.path = '{data-dir}/envs'",
            "data/pypoetry/envs/poet-HASH-py3.11",
            "poetry",
        ),
    ] {
        let world = World::with(&[]);
        let root = world.path("poet");
        write(&root.join("pyproject.toml"), project);
        write(&root.join(file), setting);
        let prefix = world.path(&place.replace("HASH", &path_hash(origin, &root)));
        venv_with_tea(&prefix, "1");
        write(&prefix.join(".project"), root.to_str().unwrap());
        let variables: &[_] = match cfg!(windows) {
            true => &[
                ("APPDATA", "data"),
                ("LOCALAPPDATA", "data"),
                ("WORKON_HOME", "data/virtualenvs"),
            ],
            false => &[("XDG_DATA_HOME", "data")],
        };
        let mut builder = world.builder();
        for (name, path) in variables {
            builder = builder.env(name, world.path(path).to_str().unwrap());
        }
        let docs = builder.start();
        let resolved = docs.ok("resolve_library", json!({"name": "tea", "project_root": root}));
        assert_eq!(resolved["environment"]["origin"], origin, "{file}");
    }
}

#[cfg(unix)] // It lays out a Unix Python.
#[test]
fn modules_that_are_linked_into_the_interpreter_count_as_present() {
    let files =
        [("tea/__init__.py", ""), ("tea/tty.py", "import termios, _sqlite3\ndef raw(): ...")];
    let world = World::with(&files);
    let library = world.venv.site.parent().unwrap().file_name().unwrap();
    write(&world.path("static/lib").join(library).join("os.py"), "");
    write(&world.path("static/bin/python"), "");
    fs::remove_file(&world.venv.python).unwrap();
    std::os::unix::fs::symlink(world.path("static/bin/python"), &world.venv.python).unwrap();
    assert_eq!(world.docs().search("tea", "raw"), ["tea.tty:raw"]);
}

#[test]
fn a_distribution_without_modules_is_not_called_missing() {
    let world = World::with(&[]);
    world.venv.install("types-tea", "1", &[("tea-stubs/__init__.pyi", "")]);
    let error = world.docs().error("resolve_library", json!({"name": "types-tea"}));
    assert_says(&error["message"], "no module to import");
}
