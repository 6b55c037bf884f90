//! lcp-docs through the real binary.

use std::path::PathBuf;

use packhost_tests::{Client, Output, PYTHON, Sandbox, assert_has};
use serde_json::json;

/// A project whose `.venv` holds one package.
fn project() -> Sandbox {
    let sandbox = Sandbox::with_packs(&["lcp-docs"]);
    let venv = sandbox.project().join(".venv");
    Output::of(std::process::Command::new(PYTHON).args(["-m", "venv", "--without-pip"]).arg(&venv))
        .ok();
    let library: PathBuf = match cfg!(windows) {
        true => venv.join("Lib"),
        false => venv.join("lib").read_dir().unwrap().next().unwrap().unwrap().path(),
    };
    sandbox.write(library.join("site-packages/kettle/__init__.py"), "from ._core import Kettle\n");
    let core =
        "class Kettle:\n    def boil(self, celsius: int = 100):\n        'Heat the water.'\n";
    sandbox.write(library.join("site-packages/kettle/_core.py"), core);
    sandbox
}

#[test]
fn an_agent_resolves_searches_and_gets() {
    let sandbox = project();
    let mut client = sandbox.serve();
    assert_eq!(
        client.tools(),
        ["resolve_library", "search", "get_symbol", "get_overview", "check_python"]
    );
    assert_eq!(
        client.ok("resolve_library", json!({"name": "kettle"}))["environment"]["origin"],
        "project"
    );
    let best = client.ok("search", json!({"query": "heating water"}))["results"][0].take();
    assert_eq!(best["import"], "from kettle import Kettle");
    let boil = client.ok("get_symbol", json!({"ids": [best["id"]]}))["symbols"][0].take();
    assert_eq!(boil["signatures"][0]["params"][0]["default"], 100);
    assert_eq!(
        client.ok("search", json!({"query": "sqrt", "library": "math"}))["results"][0]["id"],
        "math:sqrt"
    );
    assert_has(&client.error("get_overview", json!({})), &["ambiguous_library", "hint"]);
}

#[test]
fn one_command_searches_and_leaves_a_manifest_for_lcp() {
    let sandbox = project();
    let found = sandbox.run(&["call", "search", "--library", "kettle", "--query", "boil"]).json();
    assert_eq!(found["results"][0]["id"], "kettle:Kettle#boil");
    assert!(sandbox.home().join(".lcp/cache/kettle/0.0.0.lcp.json.gz").is_file());
}

#[test]
fn serve_takes_lcps_flags() {
    let sandbox = project();
    let flags = "serve lcp-docs --name docs --cache-dir cache --no-cache --expose kettle --expose json --preload kettle \
                 --max-response-bytes 2000 --scan-mode inprocess --scan-timeout 1.5 --scan-python";
    let python = if cfg!(windows) { r".venv\Scripts\python.exe" } else { ".venv/bin/python" };
    let mut client = Client::connect(
        sandbox.command(&flags.split_whitespace().chain([python]).collect::<Vec<_>>()),
    );
    assert_eq!(client.ok("get_overview", json!({}))["library"]["name"], "kettle");
    assert_has(&client.error("resolve_library", json!({"name": "math"})), &["library_not_exposed"]);
}

#[test]
fn check_python_fails_a_ci_step_on_a_finding() {
    let sandbox = project();
    let file = sandbox.project().join("src/app.py");
    for (keyword, is_right) in [("celsius", true), ("celcius", false)] {
        sandbox.write(&file, format!("import kettle\nkettle.Kettle().boil({keyword}=80)\n"));
        let status = sandbox.command(&["call", "check_python", "--path", "src"]).output().unwrap();
        assert_eq!(status.status.code(), Some(i32::from(!is_right)), "{status:?}");
    }
}
