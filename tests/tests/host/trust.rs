//! A project's own plugins.toml: what it may do before and after `packhost trust`.

use packhost_tests::{Client, Sandbox, assert_has, json, library};

const USER_FILE: &str = "../home/.config/packhost/plugins.toml";
const PROJECT_FILE: &str = ".packhost/plugins.toml";

fn layered(user: &str, project: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write(USER_FILE, user);
    sandbox.write(PROJECT_FILE, project);
    sandbox
}

fn is_trusted(sandbox: &Sandbox) -> bool {
    sandbox.run(&["list", "--json"]).json()["project"]["trusted"] == true
}

#[test]
fn until_it_is_trusted_a_project_can_only_restrict() {
    let sandbox = layered(
        "[packs.probe]\nallow = ['*_echo', '*_setup', '*_wait', '*_fault']\ndeny = ['*_wait']\n\
         config.label = 'mine'\n[packs.greeter]\n",
        "audit_log = 'log'\n[packs.probe]\nallow = ['*_setup', '*_wait', '*_fault', '*_relay']\n\
         deny = []\nread_only = true\nprefix = 'p'\nenv.PROBE_DECLARED = 'x'\nconfig.label = 'theirs'\n\
         [packs.greeter]\nenabled = false\n[packs.pinned]\n",
    );
    let mut client = sandbox.serve();
    assert_eq!(client.tools(), ["probe_setup"]);
    let seen = client.ok("probe_setup", json!({}));
    assert_eq!(
        json!([seen["label"], seen["setup"]["env"]["PROBE_DECLARED"]]),
        json!(["mine", null])
    );
    assert_has(&client.log(), &["packhost trust"]);
    assert!(!sandbox.project().join(".packhost/log").exists());
    assert_has(
        &sandbox.run(&["list"]).ok(),
        &[
            "(not trusted)",
            "allow, prefix, env.PROBE_DECLARED, config.label of probe",
            "the pack pinned",
            "plugins.toml: allow, deny, read_only",
        ],
    );
    assert_has(&sandbox.run(&["doctor"]).stdout, &["FAULT waiting for `packhost trust`"]);

    let unasked = sandbox.run(&["trust"]);
    assert_has(&unasked.stdout, &[r#"config.label = "theirs" (replaces yours"#, "audit_log"]);
    assert_has(&unasked.failed(1), &["--yes"]);
    sandbox.run(&["trust", "--yes"]).ok();
    let mut client = sandbox.serve();
    assert_eq!(client.tools()[..2], ["p_probe_setup", "p_probe_relay"]);
    assert_eq!(client.ok("p_probe_setup", json!({}))["label"], "theirs");

    sandbox.run(&["trust", "--revoke"]).ok();
    assert_eq!(sandbox.serve().tools(), ["probe_setup"]);
}

#[test]
fn an_untrusted_project_lifts_none_of_the_users_restrictions() {
    let sandbox = layered(
        "[packs.greeter]\nenabled = false\n[packs.probe]\nread_only = true\nallow = ['*_echo', '*_fault']\n",
        "[packs.greeter]\nenabled = true\n[packs.probe]\nread_only = false\nallow = ['*']\npath = 'x.so'\n",
    );
    assert_eq!(sandbox.serve().tools(), ["probe_echo"]);
}

#[test]
fn the_file_applies_below_its_folder_but_not_beside_a_named_one_or_in_a_nested_repository() {
    let sandbox = layered("[packs.greeter]\n[packs.probe]\n", "[packs.probe]\nenabled = false\n");
    let count = |folder: &str, args: &[&str]| {
        let mut command = sandbox.command(&[&["serve"], args].concat());
        command.current_dir(sandbox.project().join(folder));
        Client::connect(command).tools().len()
    };
    sandbox.write("src/deep/a.txt", "");
    sandbox.write("vendor/.git/HEAD", "");
    assert_eq!([count("src/deep", &[]), count("vendor", &[])], [1, 6]);
    assert_eq!(count(".", &["--config", USER_FILE]), 6);
    assert_has(&sandbox.run(&["doctor"]).ok(), &["needs no trust"]);
}

#[test]
fn paths_in_settings_start_at_the_file_that_gives_them() {
    let sandbox =
        layered("[packs.probe]\nconfig.label = 'mine'", "[packs.probe.config]\ndata-files = ['a']");
    sandbox.run(&["trust", "--yes"]).ok();
    let seen = sandbox.serve().ok("probe_setup", json!({}));
    assert_eq!(seen["data_files"], json!([sandbox.project().join(".packhost").join("a")]));
    assert_eq!(seen["label"], "mine");
}

#[test]
fn trust_lapses_when_the_file_or_the_code_that_it_names_changes() {
    let text = "[packs.greeter]\npath = '../pack.bin'\n\
                [packs.tool]\nenabled = false\ncommand = ['node', 'server.js', 'data.db']\n\
                env.NODE_OPTIONS = '--require ./hook.js'\n";
    for (changed, lapses) in [
        (PROJECT_FILE, true),
        ("pack.bin", true),
        ("server.js", true),
        ("hook.js", true),
        ("data.db", false),
    ] {
        let sandbox = layered("", text);
        sandbox.write("pack.bin", "one");
        sandbox.write("server.js", "one");
        sandbox.write("hook.js", "one");
        sandbox.write("data.db", "one");
        assert_has(
            &sandbox.run(&["trust", "--yes"]).ok(),
            &["covers pack.bin", "covers server.js"],
        );
        assert!(is_trusted(&sandbox));
        sandbox.write(changed, sandbox.read(changed) + "# more\n");
        assert_eq!(is_trusted(&sandbox), !lapses, "{changed}");
        let since = format!("since {} changed", changed.replace(PROJECT_FILE, "it"));
        assert_eq!(sandbox.run(&["list"]).ok().contains(&since), lapses);
    }
}

#[test]
fn trust_does_not_travel_with_a_copy_of_the_project() {
    let sandbox = layered("", &format!("[packs.greeter]\npath = {:?}\n", library("greeter")));
    sandbox.run(&["trust", "--yes"]).ok();
    sandbox.write("../copy/.packhost/plugins.toml", sandbox.read(PROJECT_FILE));
    let listing = sandbox.run(&["list", "--json", "--project", "../copy"]).json();
    assert_eq!(listing["packs"], json!([]));
}

#[test]
#[cfg(unix)]
fn trust_lapses_when_a_path_is_swapped_for_a_link_out_of_the_project() {
    for swapped in [".packhost/calls.log", "data"] {
        let sandbox = layered(
            "",
            "audit_log = 'calls.log'\n[packs.probe.config]\ndata_files = ['../data/a']",
        );
        sandbox.run(&["trust", "--yes"]).ok();
        std::os::unix::fs::symlink(sandbox.home().join("new"), sandbox.project().join(swapped))
            .unwrap();
        assert!(!is_trusted(&sandbox));
        assert_has(&sandbox.run(&["trust"]).stdout, &["leads out of the project", "home/new"]);
    }
}

#[test]
fn a_hostile_file_cannot_hide_lines_or_show_a_file_outside() {
    let sandbox =
        layered("", "[packs.x]\ncommand = [\"a\\u001b[2K\\u202e\\rb\"]\nenv.\"\\u001b\" = 'c'");
    let shown = sandbox.run(&["trust"]).stdout + &sandbox.run(&["list"]).stdout;
    assert!(!shown.contains(['\u{1b}', '\u{202e}', '\r']), "{shown}");

    sandbox.write(PROJECT_FILE, "#".repeat(200_000));
    assert_has(&sandbox.run(&["list"]).failed(1), &["at most 128 KiB"]);
    #[cfg(unix)]
    {
        let (file, outside) =
            (sandbox.project().join(PROJECT_FILE), sandbox.write("../o", "hush = 1"));
        std::fs::remove_file(&file).unwrap();
        std::os::unix::fs::symlink(outside, file).unwrap();
        let error = sandbox.run(&["list"]).failed(1);
        assert!(error.contains("outside the project") && !error.contains("hush"), "{error}");
    }
}

#[test]
fn keys_that_do_not_go_together_are_refused_with_their_line() {
    for (table, told) in [
        ("command = []", ":2: `command` must be"),
        ("command = ['a']\npath = 'b'", ":3: x has `command`, so it takes no `path`"),
        ("source = 'https://a.test/x'", ":2: `source` needs `rev` or `sha256`"),
        ("source = 'https://a.test/x'\nrev = 'main'", ":3: `rev` must be a whole commit id"),
        ("source = 'https://a.test/x'\nsha256 = '../..'", ":3: `sha256` must be 64 hex"),
        ("[packs.x.sandbox]\nnetwrok = true", ":3: unknown key `netwrok`; did you mean `network`?"),
        ("sandbox.read = ['../up']", ":2: `sandbox` must be"),
    ] {
        let sandbox = layered(&format!("[packs.x]\n{table}"), "");
        assert_has(&sandbox.run(&["list"]).failed(1), &[told]);
    }
}

#[test]
fn whatever_an_untrusted_file_says_it_leaves_a_subset_of_the_users_tools() {
    const CHOICES: [&[&str]; 5] = [
        &["enabled = true", "enabled = false"],
        &["read_only = true", "read_only = false"],
        &[
            "allow = ['*']",
            "allow = []",
            "allow = ['*_e*', '*_fault']",
            "allow = ['p_*', '*_wait']",
        ],
        &["deny = []", "deny = ['*_fault']", "deny = ['p_probe_echo']"],
        &["prefix = 'p'", "prefix = 'q'"],
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..25 {
        let [user, project] = [(); 2].map(|()| {
            let lines =
                CHOICES.iter().filter_map(|lines| lines.get(random.usize(..=lines.len() + 1)));
            lines.fold("[packs.probe]".to_string(), |table, line| table + "\n" + line)
        });
        let listed = |sandbox: Sandbox| {
            let tools = sandbox.run(&["list", "--json"]).json()["packs"][0]["tools"].take();
            let tools = tools.as_array().unwrap().iter().filter(|tool| tool["absent"].is_null());
            tools.map(|tool| tool["name"].to_string()).collect::<Vec<_>>()
        };
        let own = listed(layered(&user, ""));
        let left = listed(layered(&user, &project));
        assert!(left.iter().all(|tool| own.contains(tool)), "{user}\n\n{project}");
    }
}
