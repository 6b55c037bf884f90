//! `call`, `serve PACK`, `doctor` and `completions`.

use packhost_tests::{Client, Sandbox, assert_has, json};

fn probe() -> Sandbox {
    Sandbox::with_packs(&["probe", "greeter"])
}

#[test]
fn call_takes_flags_json_or_both() {
    let sandbox = probe();
    let flags = [
        "call",
        "probe.echo",
        "--some-text",
        "- a",
        "--count=2",
        "--tags",
        "x",
        "--tags",
        "y",
        "--document",
        r#"{"b":1.50,"a":2}"#,
    ];
    let expected = r#"{"someText":"- a","count":2,"tags":["x","y"],"document":{"b":1.50,"a":2},"failing":false}"#;
    assert_eq!(sandbox.run(&flags).ok().trim(), expected);
    let both =
        sandbox.run(&["call", "probe_echo", r#"{"count":1,"tags":["t"]}"#, "--count", "3"]).json();
    assert_eq!((&both["count"], &both["tags"]), (&json!(3), &json!(["t"])));
    assert_eq!(
        sandbox.run(&["call", "probe_echo", "--json"]).json()["structuredContent"]["failing"],
        false
    );
    assert_has(
        &sandbox.run(&["call", "probe_echo", "--help"]).ok(),
        &["Give the arguments back.", "--some-text <TEXT>", "Any text."],
    );
}

#[test]
fn a_value_comes_byte_exact_from_a_file_or_stdin() {
    let (sandbox, text) = (probe(), "\u{feff}a\r\nb \n\n");
    sandbox.write("terms.txt", text);
    assert_eq!(
        sandbox.run(&["call", "probe_echo", "--some-text-file", "terms.txt"]).json()["someText"],
        text
    );
    assert_eq!(
        sandbox.run_with_input(&["call", "probe_echo", "--some-text-file", "-"], text).json()["someText"],
        text
    );
    assert_eq!(
        sandbox.run_with_input(&["call", "probe_echo", "-"], "\u{feff}{\"count\": 4}\r\n").json()["count"],
        4
    );
    assert_has(
        &sandbox
            .run_with_input(&["call", "probe_echo", "--some-text-file", "-"], b"\xff")
            .failed(2),
        &["not UTF-8"],
    );
}

#[test]
fn call_exits_with_1_for_errors_and_verdicts_and_2_for_usage() {
    let sandbox = probe();
    assert_has(
        &sandbox.run(&["call", "probe_fault", "--kind", "error"]).failed(1),
        &["it refused"],
    );
    let verdict = sandbox.run(&["call", "probe_echo", "--failing"]);
    assert_eq!((verdict.code, &verdict.json()["failing"]), (1, &json!(true)));
    assert!(!sandbox.serve().call("probe_echo", json!({"failing": true})).is_error());
    for (args, told) in [
        (&["call", "probe_eco"][..], "did you mean `probe_echo`"),
        (&["call", "probe_gated"], "PROBE_TOKEN"),
        (&["call", "greeter_hello"], "needs --name"),
        (&["call", "probe_echo", "--cuont", "1"], "--count"),
        (&["call", "probe_echo", "--count", "many"], "not of type integer"),
        (&["call", "probe_echo", "{"], "JSON object"),
        (&["call", "probe_echo", "--project", "nowhere"], "not a directory"),
        (&["serve", "--packs", "prob"], "did you mean `probe`"),
    ] {
        assert_has(&sandbox.run(args).failed(2), &[told]);
    }
}

#[test]
fn only_the_first_block_goes_to_stdout() {
    let output = probe().run(&["call", "probe_echo", "--tags", "x"]);
    assert_eq!((&output.json()["tags"], output.stderr.lines().next()), (&json!(["x"]), Some("x")));
}

#[test]
fn one_pack_is_served_with_its_settings_as_flags() {
    let sandbox = Sandbox::with_config(
        "[packs.greeter]\n[packs.probe]\nenabled = false\nconfig = { label = 'file', data-files = ['x'] }",
    );
    let b = sandbox.root().join("b");
    let b = b.to_str().unwrap();
    let args =
        ["serve", "probe", "--loud", "--data-files", "a", "--name", "mine", "--data-files", b];
    let mut client = Client::connect(sandbox.command(&args));
    assert_eq!(client.info["serverInfo"]["name"], "mine");
    assert!(client.tools().iter().all(|tool| tool.starts_with("probe_")));
    let seen = client.ok("probe_setup", json!({}));
    assert_eq!(
        json!([seen["label"], seen["loud"], seen["data_files"]]),
        json!(["file", true, [sandbox.project().join("a"), b]])
    );
    assert_has(&sandbox.run(&["serve", "probe", "--help"]).ok(), &["--label <TEXT>"]);
    assert_has(&sandbox.run(&["serve", "probe", "--lod"]).failed(2), &["--loud"]);
}

#[test]
fn doctor_passes_a_sound_setup_and_points_out_shell_only_tools() {
    let report = probe().env("GREETER_SIGNATURE", "Ada").run(&["doctor"]).ok();
    assert_has(
        &report,
        &[
            "plugins.toml (PACKHOST_CONFIG)",
            "It is quiet",
            "a client gets 6 tools",
            "shell's variables: greeter_sign",
        ],
    );
}

#[test]
fn doctor_fails_with_a_remedy_for_each_fault() {
    for (config, told) in [
        ("[packs.probe]\nconfig.loud = true", "It is loud. Set loud = false"),
        ("[packs.probe]\n[packs.gone]", "packhost install"),
        ("[packs.probe]\nconfig.fault_at_start = 'segfault'", crate::support::SEGFAULT),
        ("[packs.probe]\ndeny = ['probe_falut']", "did you mean `probe_fault`"),
        ("[packs.probe]\nprefx = 'a'", "did you mean `prefix`"),
    ] {
        let output = Sandbox::with_config(config).run(&["doctor"]);
        assert_eq!(output.code, 1);
        assert_has(&output.stdout, &["FAULT", told]);
    }
}

#[test]
fn completions_cover_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&Sandbox::default().run(&["completions", shell]).ok(), &["doctor", "sha256"]);
    }
}

#[test]
fn a_value_that_looks_like_an_option_stays_a_value() {
    let sandbox = probe();
    for text in ["--config=evil.toml", "--project=x is an option"] {
        let echoed = sandbox.run(&["call", "probe_echo", "--some-text", text, "--project=."]);
        assert_eq!(echoed.json()["someText"], text);
    }
    let unclear = sandbox.run(&["call", "probe_echo", "--failing", "--project=."]);
    assert_has(&unclear.failed(2), &["write `--project VALUE`"]);
}

#[test]
fn a_setting_called_name_has_a_flag_beside_the_servers_name() {
    let sandbox = probe();
    let args = ["serve", "probe", "--name", "server", "--arg-name", "setting"];
    let mut client = Client::connect(sandbox.command(&args));
    assert_eq!(client.info["serverInfo"]["name"], "server");
    assert_eq!(client.ok("probe_setup", json!({}))["name"], "setting");
}
