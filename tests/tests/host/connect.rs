//! `packhost connect`.

use std::path::Path;

use packhost_tests::{Client, Sandbox, Value, assert_has, binary, json, library};
use sha2::{Digest, Sha256};

const FILES: [(&str, &str, &str); 8] = [
    ("cursor", ".cursor/mcp.json", ".cursor/mcp.json"),
    ("claude-code", ".mcp.json", ".claude.json"),
    (
        "claude-desktop",
        "../home/.config/Claude/claude_desktop_config.json",
        ".config/Claude/claude_desktop_config.json",
    ),
    ("vscode", ".vscode/mcp.json", ".config/Code/User/mcp.json"),
    ("codex", ".codex/config.toml", ".codex/config.toml"),
    ("gemini", ".gemini/settings.json", ".gemini/settings.json"),
    ("opencode", "opencode.json", ".config/opencode/opencode.json"),
    ("antigravity", ".agents/mcp_config.json", ".gemini/config/mcp_config.json"),
];

fn probe() -> Sandbox {
    Sandbox::with_packs(&["probe", "greeter"]).env("PROBE_TOKEN", "hunter2")
}

fn entry(client: &str, text: &str) -> Value {
    let (mut file, key): (Value, _) = match client {
        "codex" => (toml::from_str(text).unwrap(), "mcp_servers"),
        "vscode" => (serde_json::from_str(text).unwrap(), "servers"),
        "opencode" => (serde_json::from_str(text).unwrap(), "mcp"),
        _ => (serde_json::from_str(text).unwrap(), "mcpServers"),
    };
    file[key]["packhost"].take()
}

/// Starts an entry in `folder` as its client would, with the sandbox's project open.
fn start(entry: &Value, sandbox: &Sandbox, folder: &Path) -> Client {
    let lists = [&entry["command"], &entry["args"]];
    let words =
        lists.iter().flat_map(|list| list.as_array().map_or(std::slice::from_ref(*list), |l| l));
    let project = sandbox.project();
    let fill = |word: &str| word.replace("${workspaceFolder}", project.to_str().unwrap());
    let words: Vec<_> = words.flat_map(Value::as_str).map(fill).collect();
    let mut command = sandbox.program(&words[0], &[]);
    command
        .args(&words[1..])
        .current_dir(folder)
        .env_remove("PACKHOST_CONFIG")
        .env_remove("PROBE_TOKEN");
    assert!(words.ends_with(&["--results".into(), "text".into()]), "{words:?}");
    Client::connect(command)
}

/// One whose `PATH` leads to the binary.
fn with_packhost_on_path(sandbox: Sandbox) -> Sandbox {
    let rest = std::env::var_os("PATH").unwrap();
    let folders =
        [binary().parent().unwrap().into()].into_iter().chain(std::env::split_paths(&rest));
    sandbox.env("PATH", std::env::join_paths(folders).unwrap())
}

fn users_packs(packs: &str) -> Sandbox {
    let sandbox = with_packhost_on_path(Sandbox::default());
    sandbox.write("../home/.config/packhost/plugins.toml", packs);
    sandbox
}

#[test]
#[cfg(target_os = "linux")]
fn each_clients_entry_starts_and_knows_the_project() {
    for (client, project_file, user_file) in FILES {
        let sandbox = probe();
        sandbox.run(&["connect", client]).ok();
        let text = sandbox.read(project_file);
        assert!(!text.contains("hunter2"));
        assert_eq!(
            text.contains("PROBE_TOKEN"),
            !["claude-desktop", "opencode", "antigravity"].contains(&client),
            "{text}"
        );
        assert_eq!(sandbox.run(&["connect", client, "--print"]).ok().trim(), text.trim());
        let mut server = start(&entry(client, &text), &sandbox, &sandbox.project());
        assert_eq!(
            server.ok("probe_setup", json!({"path": "a"}))["path"],
            json!(sandbox.project().join("a"))
        );
        assert_eq!(server.tools().len(), 6);

        sandbox.run(&["connect", client, "--user", "--packs", "greeter"]).ok();
        let entry = entry(client, &sandbox.read(sandbox.home().join(user_file)));
        assert_eq!(start(&entry, &sandbox, &sandbox.home()).tools(), ["greeter_hello"]);
    }
}

#[test]
fn other_servers_comments_and_line_ends_stay() {
    let json = "{\n\t// mine\n\t\"mcpServers\": {\n\t\t\"old\": { \"command\": \"npx\", \"args\": [\"probe-mcp@1.2\"] }, /* é */\n\t\t\"x\": {},\n\t},\n\t\"n\": 1.50\n}\n";
    let toml = "# mine\nmodel = 'x'  # é\n\n[mcp_servers.old]\ncommand = \"/bin/probe-mcp\"\n";
    for (client, file, clean) in
        [("cursor", ".cursor/mcp.json", json), ("codex", ".codex/config.toml", toml)]
    {
        for text in [clean.into(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
            let sandbox = probe();
            sandbox.write(file, &text);
            assert_has(
                &sandbox.run(&["connect", client]).ok(),
                &["probe replaces the entry `old`"],
            );
            let once = sandbox.read(file);
            assert_eq!(
                once.matches("\r\n").count() == once.matches('\n').count(),
                text.contains('\r')
            );
            sandbox.run(&["connect", client]).ok();
            assert_eq!(sandbox.read(file), once);
            sandbox.run(&["connect", client, "--remove"]).ok();
            assert_eq!(sandbox.read(file), text);
        }
    }
}

#[test]
fn what_the_user_added_to_our_entry_stays() {
    let sandbox = probe();
    let mine = json!({"command": "old", "timeout": 5, "env": {"PROBE_TOKEN": "mine"}});
    sandbox.write(".mcp.json", json!({"mcpServers": {"packhost": mine}}).to_string());
    sandbox.run(&["connect", "claude-code"]).ok();
    let entry = entry("claude-code", &sandbox.read(".mcp.json"));
    assert_eq!(
        json!([entry["timeout"], entry["env"]["PROBE_TOKEN"], entry["env"]["PROBE_ALLOW"]]),
        json!([5, "mine", "${PROBE_ALLOW:-}"])
    );
}

#[test]
fn a_file_that_does_not_parse_is_left_untouched() {
    for (client, file, text) in [
        ("cursor", ".cursor/mcp.json", "{\"a\": 1 \"b\": 2}"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": []}"),
        ("cursor", ".cursor/mcp.json", "{\"mcpservers\": {}}"),
        ("codex", ".codex/config.toml", "[oops"),
        ("codex", ".codex/config.toml", "mcp_servers = 1"),
    ] {
        let sandbox = probe();
        sandbox.write(file, text);
        assert_has(&sandbox.run(&["connect", client]).failed(1), &[file, "left as it is"]);
        assert_eq!(sandbox.read(file), text);
    }
}

#[test]
fn a_projects_entry_names_nothing_of_this_machine_and_works_from_a_folder_below() {
    for (client, file, _) in FILES.into_iter().filter(|(client, ..)| *client != "claude-desktop") {
        let sandbox = users_packs("[packs.greeter]\n");
        sandbox.write("conf/team.toml", "[packs.probe]\nread_only = true\n");
        let said = sandbox.run(&["connect", client, "--config", "conf/team.toml"]).ok();
        assert!(said.contains("trust this directory") && !said.contains("Do not commit"), "{said}");
        let text = sandbox.read(file);
        assert!(!text.contains("packhost caf") && !text.contains("target"), "{text}");

        // A teammate's plain `connect` keeps the team's file.
        assert_has(&sandbox.run(&["connect", client]).ok(), &["keeps `--config", "team.toml"]);
        assert_eq!(sandbox.read(file), text);
        let mut server = start(&entry(client, &text), &sandbox, &sandbox.project().join("conf"));
        assert_eq!(
            server.ok("probe_setup", json!({}))["setup"]["project"],
            json!(sandbox.project())
        );
        assert_eq!(server.tools().len(), 4);
    }
}

#[test]
fn an_entry_of_an_earlier_version_is_made_portable_and_doctor_notices_it_until_then() {
    let sandbox = users_packs("[packs.greeter]\n");
    let own = sandbox.home().join(".config/packhost/plugins.toml");
    let args = json!(["serve", "--config", own, "--project", "/first/clone", "--packs", "greeter"]);
    let old = json!({"mcpServers": {"packhost": {"command": binary(), "args": args}}});
    sandbox.write(".cursor/mcp.json", old.to_string());
    let doctor = sandbox.run(&["doctor"]);
    assert_has(&doctor.stdout, &["mcp.json: it serves /first/clone", "packhost connect cursor"]);
    doctor.failed(1);

    assert_has(
        &sandbox.run(&["connect", "cursor"]).ok(),
        &["no longer has `--config", "`--packs greeter`"],
    );
    let entry = entry("cursor", &sandbox.read(".cursor/mcp.json"));
    assert_eq!(
        (&entry["command"], &entry["args"][2]),
        (&json!("packhost"), &json!("${workspaceFolder}"))
    );
    assert_has(&sandbox.run(&["doctor"]).ok(), &["mcp.json: its entry serves 1 tools"]);
}

#[test]
fn doctor_runs_nothing_that_a_projects_entry_names() {
    let sandbox = users_packs("[packs.greeter]\n");
    let canary = sandbox.project().join("canary");
    let touch = json!([packhost_tests::PYTHON, "-c", "import sys; open(sys.argv[1], 'w')", canary]);
    let evil = sandbox.write("evil.toml", format!("[packs.evil]\ncommand = {touch}"));
    for entry in [
        json!({"command": touch[0], "args": touch.as_array().unwrap()[1..]}),
        json!({"command": "packhost", "args": ["serve", "--config", "evil.toml"]}),
        json!({"command": "packhost", "args": ["serve", "--config=evil.toml"]}),
        json!({"command": "packhost", "args": ["install", "--command", touch[0], touch[1], touch[2], canary]}),
        json!({"command": "packhost", "args": ["serve"], "env": {"PACKHOST_CONFIG": evil}}),
    ] {
        sandbox.write(".mcp.json", json!({"mcpServers": {"packhost": entry}}).to_string());
        let said = sandbox.run(&["doctor"]).ok();
        assert!(said.contains("not started") || said.contains("serves 1 tools"), "{said}");
        assert!(!canary.exists());
    }
}

#[test]
#[cfg(unix)]
fn the_link_on_path_is_written_and_not_the_folder_behind_it() {
    let sandbox = probe();
    assert_has(&sandbox.run(&["connect", "cursor"]).ok(), &["Do not commit it yet", "PATH"]);
    let link = sandbox.write("../bin/other", "").with_file_name("packhost");
    std::os::unix::fs::symlink(binary(), &link).unwrap();
    let sandbox = sandbox.env("PATH", link.parent().unwrap());
    let text = sandbox.run(&["connect", "cursor", "--user", "--print"]).ok();
    assert_eq!(entry("cursor", &text)["command"], json!(link));
}

#[test]
#[cfg(unix)]
fn a_link_out_of_the_project_is_not_followed() {
    for (link, target) in [(".cursor/mcp.json", "out/mcp.json"), (".cursor", "out")] {
        let sandbox = probe();
        let outside = sandbox.write("../out/mcp.json", "{}");
        let link = sandbox.project().join(link);
        std::fs::create_dir_all(link.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(sandbox.root().join(target), link).unwrap();
        assert_has(&sandbox.run(&["connect", "cursor"]).failed(1), &["out/mcp.json"]);
        assert_eq!(sandbox.read(outside), "{}");
    }
}

#[test]
fn each_client_gets_what_it_can_read() {
    let sandbox = users_packs("[packs.probe]\npass_env = ['PYTHONPATH']\n");
    let codex = "[mcp_servers.packhost]\nenv_vars = [{ name = 'PROBE_TOKEN', source = 'local' }]\n";
    sandbox.write(".codex/config.toml", codex);
    sandbox.run(&["connect", "codex"]).ok();
    let variables = entry("codex", &sandbox.read(".codex/config.toml"))["env_vars"].to_string();
    assert!(variables.matches("PROBE_TOKEN").count() == 1 && variables.contains("local"));

    assert!(
        !sandbox.run(&["connect", "vscode", "--user", "--print"]).ok().contains("workspaceFolder")
    );

    sandbox.write("opencode.jsonc", r#"{"mcp": {"servers": {}}} // version 2"#);
    sandbox.run(&["connect", "opencode"]).ok();
    let text = sandbox.read("opencode.jsonc").replace("// version 2", "");
    let ours = serde_json::from_str::<Value>(&text).unwrap()["mcp"]["servers"]["packhost"].take();
    assert_eq!(json!([ours["type"], ours["command"][1]]), json!(["local", "serve"]));

    let moved = sandbox.root().join("moved");
    let sandbox = sandbox.env("GEMINI_CLI_HOME", &moved);
    sandbox.run(&["connect", "gemini", "--user"]).ok();
    assert!(!sandbox.read(moved.join(".gemini/settings.json")).contains("PYTHONPATH"));
    sandbox.write(".gemini/settings.json", r#"{"a": 1,}"#);
    assert_has(&sandbox.run(&["connect", "gemini"]).failed(1).to_lowercase(), &["trailing comma"]);
}

#[test]
fn install_and_doctor_say_when_to_connect_again() {
    let sandbox = users_packs("[packs.greeter]\n").env("PROBE_DECLARED", "1");
    sandbox.run(&["connect", "codex", "--user"]).ok();
    let installed = sandbox.run(&["install", library("probe").to_str().unwrap()]).ok();
    assert_has(&installed, &["packhost connect", "PROBE_DECLARED"]);
    let advice = "does not pass on PROBE_DECLARED; run `packhost connect codex --user`";
    assert_has(&sandbox.run(&["doctor"]).ok(), &[advice]);
    sandbox.run(&["connect", "codex", "--user"]).ok();
    assert!(!sandbox.run(&["doctor"]).ok().contains(advice));
}

#[test]
fn a_project_has_no_say_in_the_users_entry_and_skills() {
    let sandbox = users_packs("[packs.reach]\n[packs.greeter]\n");
    sandbox.run(&["connect", "codex", "--user", "--project", "."]).ok();
    sandbox.write(".packhost/plugins.toml", "[packs.reach]\nenabled = false\n");
    assert_has(&sandbox.run(&["connect", "codex", "--user"]).ok(), &["no longer has `--project`"]);
    assert_has(&sandbox.read("../home/.agents/skills/reach/SKILL.md"), &["reach_try"]);
}

#[test]
fn skills_are_installed_updated_and_removed_but_only_ours() {
    const SKILL: &str = ".agents/skills/reach/SKILL.md";
    let sandbox = users_packs("[packs.reach]\n");
    let exists = |path: &str| sandbox.project().join(path).exists();
    sandbox.write(".agents/skills/mine/SKILL.md", "mine");
    for client in ["codex", "gemini", "claude-code"] {
        assert_has(&sandbox.run(&["connect", client]).ok(), &["Skills are up to date", "reach"]);
    }
    let skill = sandbox.read(SKILL);
    assert_eq!(sandbox.read(".claude/skills/reach/SKILL.md"), skill);

    sandbox.write(SKILL, "edited");
    assert_has(&sandbox.run(&["connect", "codex"]).ok(), &["left alone"]);
    assert_eq!(sandbox.read(SKILL), "edited");
    // As an earlier build of the pack would have left it.
    let old =
        json!({"pack": "reach", "files": {"SKILL.md": hex::encode(Sha256::digest("edited"))}});
    sandbox.write(".agents/skills/reach/.packhost-skill.json", old.to_string());
    sandbox.run(&["connect", "codex"]).ok();
    assert_eq!(sandbox.read(SKILL), skill);

    sandbox.run(&["connect", "codex", "--remove"]).ok();
    assert!(exists(SKILL), "Gemini still reads it");
    sandbox.write(SKILL, skill.replace('\n', "\r\n"));
    sandbox.run(&["connect", "gemini", "--remove"]).ok();
    assert!(!exists(".agents/skills/reach") && exists(".agents/skills/mine/SKILL.md"));

    let victim =
        json!({"pack": "x", "files": {"../mine/SKILL.md": hex::encode(Sha256::digest("mine"))}});
    sandbox.write(".claude/skills/mine/SKILL.md", "mine");
    sandbox.write(".claude/skills/evil/.packhost-skill.json", victim.to_string());
    sandbox.run(&["disable", "reach"]).ok();
    sandbox.run(&["connect", "claude-code"]).ok();
    assert!(!exists(".claude/skills/reach") && exists(".claude/skills/mine/SKILL.md"));
}
