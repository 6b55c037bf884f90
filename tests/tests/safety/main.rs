//! What lcdl and lid show of a repository, in the real host with a home folder of its own.

use packhost_tests::{Client, Output, Sandbox, Value, assert_has, json};

const CITATION: &str = "# @spec CART-999\ndef zebra(): ...\n";

/// A LID project with one spec, and a server on it.
fn project() -> (Sandbox, Client) {
    let sandbox = Sandbox::with_packs(&["lcdl", "lid"]);
    sandbox.write(
        "docs/arrows/index.yaml",
        "schema_version: 2\narrows:\n  cart:\n    status: MAPPED\n",
    );
    sandbox.write("docs/intent/cart/cart-specs.md", "- [x] **CART-001**: It shall add up.\n");
    sandbox.write("tests/test_cart.py", "# @spec CART-001\ndef test_total(): ...\n");
    let client = sandbox.serve();
    (sandbox, client)
}

fn committed_project() -> (Sandbox, Client) {
    let (sandbox, client) = project();
    ["init -q", "add -A", "commit -qm start"].iter().for_each(|words| git(&sandbox, words));
    (sandbox, client)
}

fn git(sandbox: &Sandbox, words: &str) {
    let words = format!("-c user.name=A -c user.email=a@example.com {words}");
    Output::of(&mut sandbox.program("git", &words.split(' ').collect::<Vec<_>>())).ok();
}

/// Everything that a call sends to the client.
fn answer(client: &mut Client, tool: &str, arguments: Value) -> String {
    client.request("tools/call", json!({"name": tool, "arguments": arguments})).to_string()
}

fn pack(client: &mut Client, root: &str) -> String {
    answer(client, "lcdl_build_context_pack", json!({"task": "zebra", "repo_path": root}))
}

fn findings(client: &mut Client, root: &str) -> String {
    answer(client, "lid_check", json!({"project_root": root}))
}

/// What each tool that returns a whole file gives for it.
fn readings(client: &mut Client, path: &str) -> [String; 2] {
    [
        answer(client, "lcdl_build_context_pack", json!({"task": "shop", "focus_files": [path]})),
        answer(client, "lid_read_file", json!({"project_root": ".", "path": path})),
    ]
}

fn noise(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.alphanumeric()).collect()
}

#[test]
fn a_secret_in_an_ordinary_file_is_withheld_and_the_other_lines_are_not() {
    let (sandbox, mut client) = project();
    let secret = noise(40);
    let pem = ["BEGIN", "END"].map(|end| format!("-----{end} EC PRIVATE KEY-----"));
    let pem = pem.join(&format!("\n{secret}\n"));
    let encoded = ["LS0tLS1CRUdJTiBQUklW", "QVRFIEtFWS0tLS0t", &secret].concat();
    let files = [
        ("app.py", format!("GITHUB = 'gh{}_{secret}'", 'p')),
        ("config.yaml", format!("db:\n  password: {secret}")),
        ("compose.yml", format!("environment:\n  - API_TOKEN={secret}")),
        ("app.json", format!("\"client_secret\": \"{secret}\",")),
        ("app.toml", format!("url = \"smtp://shop:{secret}@mail\"")),
        ("tls.yaml", format!("tls.key: {encoded}")),
        ("docs/deploy.md", format!("tls.key: {encoded}\nThe other key:\n{pem}")),
    ];
    for (path, text) in files {
        sandbox.write(path, format!("{text}\n# the harbour\n"));
        for shown in readings(&mut client, path) {
            assert!(shown.contains("harbour") && !shown.contains(&secret), "{path}: {shown}");
        }
    }
}

#[test]
fn a_credential_file_is_not_read_and_a_design_about_secrets_is() {
    let (sandbox, mut client) = project();
    let design = "docs/intent/secrets/secrets-design.md";
    for path in ["env.local", "credentials(1).json", ".config/gh/hosts.yml", "secrets.yaml", design]
    {
        sandbox.write(path, "the harbour\n");
        for shown in readings(&mut client, path) {
            assert_eq!(shown.contains("harbour"), path == design, "{path}: {shown}");
        }
    }
}

#[test]
fn the_home_folder_is_refused_and_a_project_in_it_is_not() {
    let (sandbox, mut client) = project();
    sandbox.write(sandbox.home().join("app/open.py"), CITATION);
    for folder in [&sandbox.home(), sandbox.root()] {
        assert_has(&pack(&mut client, folder.to_str().unwrap()), &["Name a project's directory"]);
    }
    assert_has(&pack(&mut client, sandbox.home().join("app").to_str().unwrap()), &["open.py"]);
}

#[test]
fn a_glob_of_very_many_braces_does_not_end_the_host() {
    let (sandbox, mut client) = project();
    let glob = "{".repeat(200_000) + "a" + &"}".repeat(200_000);
    let arguments = json!({"task": "total", "include": [glob]});
    assert_has(&answer(&mut client, "lcdl_build_context_pack", arguments), &["a glob is longer"]);
    sandbox.write(".gitignore", glob);
    sandbox.write("open.py", CITATION);
    assert_has(&findings(&mut client, "."), &["open.py"]);
}

#[test]
fn what_git_ignores_is_left_out_wherever_the_rule_stands() {
    let (sandbox, mut client) = committed_project();
    git(&sandbox, "worktree add -q .trees/fix");
    sandbox.write(".git/info/exclude", "local.py\n");
    sandbox.write(sandbox.home().join(".config/git/ignore"), "drafts/\n");
    for path in ["open.py", "local.py", "drafts/a.py", "notes.py"] {
        sandbox.write(format!(".trees/fix/{path}"), CITATION);
    }
    let mut assert_shows = |root: &str, wanted: &[&str]| {
        for shown in [pack(&mut client, root), findings(&mut client, root)] {
            let names = ["open.py", "local.py", "drafts", "notes.py"].into_iter();
            assert_eq!(names.filter(|name| shown.contains(name)).collect::<Vec<_>>(), wanted);
        }
    };
    assert_shows(".", &[]);
    assert_shows(".trees/fix", &["open.py", "notes.py"]);
    sandbox.write(sandbox.home().join("ignored"), "notes.py\n");
    git(&sandbox, "config --global core.excludesFile ~/ignored");
    assert_shows(".trees/fix", &["open.py", "drafts"]);
}

#[test]
fn a_tracked_file_counts_whatever_a_pattern_or_its_folders_name_says() {
    let (sandbox, mut client) = committed_project();
    sandbox.write(".gitignore", "tests/\n");
    sandbox.write("tests/scratch.py", CITATION);
    for path in ["build/tool.py", "reports/sales.py"] {
        sandbox.write(path, "def zebra(): ...\n");
    }
    git(&sandbox, "add build reports");
    assert_has(&pack(&mut client, "."), &["build/tool.py", "reports/sales.py"]);
    assert!(!findings(&mut client, ".").contains("scratch.py"));
    client
        .ok("lid_rename_spec", json!({"project_root": ".", "from": "CART-001", "to": "CART-002"}));
    assert_has(&sandbox.read("tests/test_cart.py"), &["CART-002"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_reported() {
    use std::os::unix::ffi::OsStrExt;
    let (sandbox, mut client) = project();
    sandbox.write(std::ffi::OsStr::from_bytes(b"men\xfa.py"), CITATION);
    assert_has(&findings(&mut client, "."), &["men\u{fffd}.py", "not UTF-8"]);
    assert_has(&pack(&mut client, "."), &["men\u{fffd}.py"]);
}

#[test]
fn a_patchs_digest_cannot_be_worked_out_elsewhere_from_a_guessed_password() {
    let (sandbox, first) = project();
    sandbox.write("db.yaml", "port: 1\npassword: swordfish\n");
    let digests = [first, sandbox.serve()].map(|mut client| {
        let edit = json!({"path": "db.yaml", "search": "port: 1", "replace": "port: 2"});
        let arguments = json!({
            "task_id": "code_patch",
            "input": {"unit": {"allowed_files": ["db.yaml"]}, "files": {"db.yaml": sandbox.read("db.yaml")}},
            "output": {"summary": "Move the port", "edits": [edit]},
        });
        let result = client.ok("lcdl_verify", arguments);
        result["data"]["evidence"]["patch"]["digest"].as_str().unwrap().to_owned()
    });
    assert_ne!(digests[0], digests[1]);
}

#[test]
fn an_index_that_was_cancelled_is_completed_by_the_next_call() {
    let (sandbox, mut client) = project();
    let filler: String = (0..2000).map(|n| format!("def name_{n}(): return other_{n}\n")).collect();
    for number in 0..40 {
        sandbox.write(format!("big/{number}.py"), &filler);
    }
    sandbox.write("big/last.py", CITATION);
    let arguments = json!({"task": "zebra", "repo_path": "big"});
    let id = client.start_call("lcdl_build_context_pack", arguments);
    assert_has(&pack(&mut client, "tests"), &["tests"]);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_has(&pack(&mut client, "big"), &["last.py", "def zebra"]);
}
