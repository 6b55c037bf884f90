//! plugins.toml: which is read, and what its keys do.

use packhost_tests::{Sandbox, assert_has, checkout, json, library};

#[test]
fn the_first_of_flag_variable_user_and_shipped_is_read_but_never_the_working_directory() {
    let sandbox = Sandbox::default();
    let config = |sandbox: &Sandbox, args: &[&str]| {
        sandbox.run(&[&["list", "--json"], args].concat()).json()["config"].take()
    };
    let local = sandbox.write("plugins.toml", "[packs.probe]");
    assert_eq!(config(&sandbox, &[]), json!(checkout().join("plugins.toml")));
    assert_has(&sandbox.run(&["list"]).stderr, &["./plugins.toml is not read"]);

    let user = sandbox.write(sandbox.home().join(".config/packhost/plugins.toml"), "");
    assert_eq!(config(&sandbox, &[]), json!(user));
    let moved = sandbox.write("xdg/packhost/plugins.toml", "");
    let xdg = sandbox.project().join("xdg");
    let sandbox = sandbox.env("XDG_CONFIG_HOME", xdg);
    assert_eq!(config(&sandbox, &[]), json!(if cfg!(windows) { &user } else { &moved }));
    let sandbox = sandbox.env("PACKHOST_CONFIG", &user);
    assert_eq!(config(&sandbox, &[]), json!(user));
    assert_eq!(config(&sandbox, &["--config", "plugins.toml"]), json!(local));
    assert_has(
        &sandbox.run(&["list", "--config", "gone.toml"]).failed(1),
        &["cannot read", "gone.toml"],
    );
}

#[test]
fn a_mistake_gets_its_file_line_and_nearest_key() {
    for (text, told) in [
        (
            "[packs.probe]\n\nread_onyl = true",
            "x.toml:3: unknown key `read_onyl`; did you mean `read_only`?",
        ),
        ("[pack.probe]", "x.toml:1: unknown key `pack`; did you mean `packs`?"),
        ("[packs.probe]\nallow = 'x'", "x.toml:2: `allow` must be a list"),
        ("[packs.probe]\nenv = 'TOKEN=secret'", "x.toml:2: `env` must be a table"),
        ("[packs.probe.env]\nA = 'a'\nB = ['secret']", "x.toml:3: `env` must be"),
        ("[packs.probe]\nrequires_env = ['A=secret']", "x.toml:2: `requires_env` must be"),
        ("[packs.probe]\nprefix = 'my own'", "x.toml:2: `prefix` must be letters"),
        ("[packs.probe]\nversion = 'new'", "x.toml:2:"),
        ("[packs.probe]\ntimeout_s = -1", "x.toml:2: `timeout_s` must be above 0"),
        ("[packs.probe]\n[packs.PROBE]", "x.toml:2: `probe` is here twice"),
        ("[packs.'../x']", "x.toml:1: `../x` is no pack name"),
        ("format = 2", "x.toml:1: this packhost reads format 1"),
        ("[packs.probe]\nenv = { A = 'secret", "x.toml:2:"),
        (
            "[packs.probe.config]\nlable = 'x'",
            "x.toml:2: unknown key `lable`; did you mean `label`?",
        ),
        ("[packs.probe.config]\nlabel = 'x'\nloud = 3", "x.toml:3: `loud` must be of type boolean"),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write("x.toml", text);
        let error = sandbox.run(&["serve", "--config", "x.toml"]).failed(1);
        assert_has(&error, &[told]);
        assert!(!error.contains("secret"));
    }
}

#[test]
fn a_file_reads_alike_however_it_was_saved_or_typed() {
    let clean = "[packs.probe]\nread_only = true\ntimeout_s = 9\n[packs.probe.config]\nlabel = 'Crème'\ndata_files = ['a b', '~/c']\n";
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let mut text = clean.to_string();
        for (from, to) in [
            ("\n", "\r\n"),
            ("[packs.probe", "[ Packs . Probe"),
            ("read_only", "Read-Only"),
            ("data_files", "dataFiles"),
            (" = ", "\t=  "),
        ] {
            if random.bool() {
                text = text.replace(from, to);
            }
        }
        let sandbox = Sandbox::default();
        let file = sandbox
            .write("conf/x.toml", [if random.bool() { "\u{feff}" } else { "" }, &text].concat());
        let sandbox = sandbox.env("PACKHOST_CONFIG", file);
        let mut client = sandbox.serve();
        let seen = client.ok("probe_setup", json!({}));
        assert_eq!(seen["label"], "Crème");
        assert_eq!(
            seen["data_files"],
            json!([sandbox.project().join("conf").join("a b"), sandbox.home().join("c")])
        );
        assert_eq!(client.tools().len(), 4);
    }
}

#[test]
fn list_says_why_each_tool_or_pack_is_absent() {
    let sandbox = Sandbox::with_config(
        "[packs.probe]\nallow = ['probe.e*', 'probe_fault', 'probe_wait']\ndeny = ['*_wait']\nread_only = true\n\
         [packs.greeter]\nenabled = false\n[packs.pinned]\nrequires_env = ['TOKEN']",
    );
    assert_eq!(sandbox.serve().tools(), ["probe_echo"]);
    let text = sandbox.run(&["list"]).ok();
    assert_has(
        &text,
        &[
            "probe 1.2.3",
            "not in `allow`",
            "in `deny`",
            "not read-only",
            "packhost enable greeter",
            "TOKEN to be set",
        ],
    );
    let packs = sandbox.run(&["list", "--json"]).json()["packs"].take();
    assert_eq!(
        packs[0]["tools"][0],
        json!({"name": "probe_echo", "description": "Give the arguments back.", "absent": null})
    );
    assert!(packs[1]["absent"].is_string());
}

#[test]
fn a_collision_names_both_packs_and_a_remedy_that_works() {
    for twin in ["twin", "a-twin-whose-name-is-too-long-for-a-prefix"] {
        let config = format!("[packs.greeter]\n[packs.{twin}]\npath = {:?}\n", library("greeter"));
        let log = Sandbox::with_config(&config).serve().log();
        assert_has(&log, &[&format!("packs greeter and {twin}"), &format!("under [packs.{twin}]")]);
        let remedy = log.split('`').nth(1).unwrap();
        assert_has(
            &Sandbox::with_config(&format!("{config}{remedy}")).run(&["doctor"]).ok(),
            &["0 fault"],
        );
    }
}

#[test]
fn a_cargo_build_finds_its_checkout_through_the_list_of_its_sources() {
    let sandbox = Sandbox::default();
    sandbox.write("clone/plugins.toml", "[packs.from-the-clone]");
    let main = sandbox.project().join("clone/host/src/main.rs");
    let rule = format!("packhost: other.rs {}\n", main.to_str().unwrap().replace(' ', "\\ "));
    let list = sandbox.write("../elsewhere/packhost.d", rule);
    let (built, copy) =
        (packhost_tests::binary(), list.with_extension(std::env::consts::EXE_EXTENSION));
    std::fs::hard_link(&built, &copy).or_else(|_| std::fs::copy(&built, &copy).map(drop)).unwrap();
    let listing = packhost_tests::Output::of(&mut sandbox.program(&copy, &["list"])).ok();
    assert_has(&listing, &["from-the-clone"]);
}
