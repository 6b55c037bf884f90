//! `packhost connect`.

use std::process::Command;

use packhost_tests::{Client, Sandbox, Value, assert_has, json};

const FILES: [(&str, &str, &str); 6] = [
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
];

fn probe() -> Sandbox {
    Sandbox::with_packs(&["probe", "greeter"]).env("PROBE_TOKEN", "hunter2")
}

fn entry(client: &str, text: &str) -> Value {
    let (mut file, key): (Value, _) = match client {
        "codex" => (toml::from_str(text).unwrap(), "mcp_servers"),
        "vscode" => (serde_json::from_str(text).unwrap(), "servers"),
        _ => (serde_json::from_str(text).unwrap(), "mcpServers"),
    };
    file[key]["packhost"].take()
}

/// Starts an entry from `/`, with no environment but its own, unexpanded.
fn start(entry: &Value) -> Client {
    let mut command = Command::new(entry["command"].as_str().unwrap());
    command.args(entry["args"].as_array().unwrap().iter().flat_map(Value::as_str));
    let env = entry["env"].as_object().into_iter().flatten();
    command
        .current_dir("/")
        .env_clear()
        .envs(env.map(|(name, value)| (name, value.as_str().unwrap())));
    Client::connect(command)
}

#[test]
#[cfg(target_os = "linux")]
fn each_clients_entry_starts_and_knows_the_project() {
    for (client, project_file, user_file) in FILES {
        let sandbox = probe();
        sandbox.run(&["connect", client]).ok();
        let text = sandbox.read(project_file);
        assert!(!text.contains("hunter2"));
        assert_eq!(text.contains("PROBE_TOKEN"), client != "claude-desktop", "{text}");
        assert_eq!(sandbox.run(&["connect", client, "--print"]).ok().trim(), text.trim());
        let mut server = start(&entry(client, &text));
        assert_eq!(
            server.ok("probe_setup", json!({"path": "a"}))["path"],
            json!(sandbox.project().join("a"))
        );
        assert_eq!(server.tools().len(), 6);

        sandbox.run(&["connect", client, "--user", "--packs", "greeter"]).ok();
        let entry = entry(client, &sandbox.read(sandbox.home().join(user_file)));
        assert_eq!(start(&entry).tools(), ["greeter_hello"]);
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
