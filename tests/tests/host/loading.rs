//! The binary boundary: what loads, and what is refused.

use packhost_tests::{Sandbox, Value, assert_has, json, library};

#[test]
fn a_pack_built_against_the_pinned_definitions_works() {
    let sandbox =
        Sandbox::with_config("[packs.greeter]\n[packs.pinned]\nenv.PINNED = 1\nconfig.label = 'x'");
    let mut client = sandbox.serve();
    let result = client.call("pinned_echo", json!({"a": 1}));
    assert_eq!(result.text(), r#"{"a":1}"#);
    let seen = result.value();
    assert_eq!(seen["start"]["config"]["label"], "x");
    for key in ["env", "config_dir", "cache_dir", "project"] {
        assert!(!seen["start"]["setup"][key].is_null(), "{key}");
    }
    let answers = json!([
        seen["cancelled"],
        seen["progress"],
        seen["log"],
        seen["log_level"],
        seen["other_tools"]
    ]);
    assert_eq!(answers, json!(["false", "null", "null", "\"info\"", "[\"greeter_hello\"]"]));
    let reply: Value = serde_json::from_str(seen["call_tool"].as_str().unwrap()).unwrap();
    assert_eq!(reply["structured"]["text"], "Hello, Ada!");
    assert_has(&client.log(), &["pinned: called"]);
}

/// The pinned library as if it had been built with `to` in place of `from`.
fn patched(from: &str, to: &str) -> Vec<u8> {
    let bytes = std::fs::read(library("pinned")).unwrap();
    let mut copy = bytes.clone();
    for (at, _) in bytes.windows(from.len()).enumerate().filter(|(_, w)| *w == from.as_bytes()) {
        copy[at..at + to.len()].copy_from_slice(to.as_bytes());
    }
    copy
}

#[test]
fn a_wrong_library_is_refused_in_one_line_while_the_others_serve() {
    for (bytes, told) in [
        (patched("1.0.0", "2.0.0"), &["API 2.0.0", "host's 1.1.0"][..]),
        (patched("1.0.0", "1.9.0"), &["API 1.9.0", "host's 1.1.0", "upgrade packhost"]),
        (patched("packhost-plugin-api", "packhost-plugin-apx"), &["layout differs", "rebuild"]),
        (patched("PACKHOST_PACK_V1", "PACKHOST_PACK_V0"), &["is not a tool pack"]),
        (b"junk".to_vec(), &["cannot open the library"]),
    ] {
        let sandbox = Sandbox::with_config(
            "[packs.bad]\npath = 'project/bad.so'\nisolate = false\n[packs.greeter]",
        );
        sandbox.write("bad.so", bytes);
        let mut client = sandbox.serve();
        assert_eq!(client.tools(), ["greeter_hello"]);
        let log = client.log();
        assert_has(log.lines().next().unwrap(), told);
        assert_eq!(log.lines().count(), 1, "{log}");
    }
}

#[test]
fn with_no_pack_left_serve_fails_in_one_line() {
    for (config, told) in [
        ("[packs.greter]", "Did you mean `greeter`?"),
        ("[packs.probe]\nversion = '^2'", "it is version 1.2.3"),
        ("[packs.probe]\nconfig.fault_at_start = 'error'", "it refused"),
        ("[packs.probe]\nrequires_env = ['NEEDED']", "NEEDED to be set"),
        ("", "packhost install"),
    ] {
        let error = Sandbox::with_config(config).run(&["serve"]).failed(1);
        assert_has(&error, &[told]);
        assert_eq!(error.lines().count(), 1, "{error}");
    }
}
