//! `packhost import`.

use packhost_tests::{Sandbox, Value, assert_has, json};

const USER_FILE: &str = "../home/.config/packhost/plugins.toml";

fn packs(sandbox: &Sandbox, file: &str) -> Value {
    toml::from_str::<Value>(&sandbox.read(file)).unwrap()["packs"].take()
}

#[test]
fn a_users_servers_are_copied_without_any_secret() {
    let sandbox = Sandbox::default();
    let run = |args: &[&str]| json!({"command": "npx", "args": args});
    let env =
        json!({"GH_TOKEN": "hunter2", "MODE": "hunter2", "OWN": "${env:OWN}", "READ_ONLY": "true"});
    let servers = json!({
        "My Files": {"command": "npx", "args": ["-y", "files", "${workspaceFolder}"], "env": env},
        "off": {"command": "off", "disabled": true},
        "flag": run(&["--api-key", "hunter2"]),
        "joined": run(&["--token=hunter2"]),
        "login": run(&["postgres://me:hunter2@db.test/shop"]),
        "mysql": run(&["me:hunter2@tcp(db.test)/shop"]),
        "curl": run(&["curl", "-u", "me:hunter2"]),
        "query": run(&["https://a.test/mcp?apiKey=hunter2"]),
        "header": run(&["--header", "Authorization: Bearer hunter2"]),
        "shell": run(&["-c", "serve --password hunter2"]),
        "opaque": run(&["hunter2hunter2hunter2hunter2"]),
        "input": run(&["${input:folder}"]),
        "remote": {"url": "https://a.test/mcp"},
        "lid": run(&["taken"]),
        "old": {"command": "/opt/packhost", "args": ["serve"]},
    });
    sandbox.write("../home/.cursor/mcp.json", json!({"mcpServers": servers}).to_string());
    let said = sandbox.run(&["import", "cursor"]).ok();
    assert!(!(said.clone() + &sandbox.read(USER_FILE)).contains("hunter2"));
    assert_eq!(said.matches("may be a secret").count(), 9, "{said}");
    assert_has(
        &said,
        &["left out input", "left out remote", "already a pack `lid`", "set GH_TOKEN, MODE"],
    );

    let packs = packs(&sandbox, USER_FILE);
    assert_eq!(
        packs["my-files"],
        json!({
            "command": ["npx", "-y", "files", "."],
            "pass_env": ["OWN"],
            "requires_env": ["GH_TOKEN", "MODE"],
            "env": {"READ_ONLY": "true"},
        })
    );
    assert_eq!((&packs["off"]["enabled"], packs.as_object().unwrap().len()), (&json!(false), 6));
}

#[test]
fn a_projects_servers_go_to_the_projects_file_and_wait_for_trust() {
    for (client, file, text) in [
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers.x]\ncommand = 'run'\nargs = ['it']\nenv_vars = [{ name = 'A' }]\ndisabled_tools = ['t']",
        ),
        (
            "opencode",
            "opencode.json",
            r#"{"mcp": {"x": {"command": ["run", "it"], "environment": {"A": "{env:A}"}, "disabledTools": ["t"]}}}"#,
        ),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write(file, text);
        assert_has(&sandbox.run(&["import", client]).ok(), &["waits for `packhost trust`"]);
        let table = json!({"command": ["run", "it"], "pass_env": ["A"], "deny": ["t"]});
        assert_eq!(packs(&sandbox, ".packhost/plugins.toml"), json!({"x": table}));
        assert_eq!(sandbox.run(&["list", "--json"]).json()["project"]["trusted"], false);
        assert_has(&sandbox.run(&["import", client, "--user"]).failed(1), &["no server to import"]);
    }
}

#[test]
fn any_words_arrive_as_they_were() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = [
        "a",
        "é",
        " ",
        "\"",
        "'''",
        "\\",
        "\n",
        "\r\n",
        "\u{1b}",
        "#",
        "]",
        "[packs.x]",
        "😀",
        "\u{7f}",
    ];
    let mut word =
        || (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
    let commands: Vec<_> = (0..60).map(|_| ["run".to_string(), word(), word()]).collect();
    let entry = |(index, words): (usize, &[String; 3])| {
        (format!("s{index}"), json!({"command": words[0], "args": words[1..]}))
    };
    let servers: Value = commands.iter().enumerate().map(entry).collect();
    for line_end in ["\n", "\r\n"] {
        let sandbox = Sandbox::default();
        sandbox.write(USER_FILE, format!("# Mine.{line_end}"));
        sandbox.write("../home/.cursor/mcp.json", json!({"mcpServers": servers}).to_string());
        assert!(!sandbox.run(&["import", "cursor"]).ok().contains('\u{1b}'));
        let packs = packs(&sandbox, USER_FILE);
        for (index, words) in commands.iter().enumerate() {
            assert_eq!(packs[format!("s{index}")], json!({"command": words}));
        }
    }
}
