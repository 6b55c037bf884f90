//! Installing built libraries. `.ci/slow/ship` covers the flows that compile.

use std::fs;
use std::process::Stdio;

use packhost_tests::{Sandbox, assert_has, checkout, json, library};
use sha2::{Digest, Sha256};

const USER_FILE: &str = "../home/.config/packhost/plugins.toml";

fn built(pack: &str) -> String {
    library(pack).to_str().unwrap().into()
}

#[test]
fn a_first_user_file_starts_as_a_copy_of_the_shipped_one() {
    let sandbox = Sandbox::default();
    let shipped = fs::read_to_string(checkout().join("plugins.toml")).unwrap();
    let checksum = hex::encode_upper(Sha256::digest(fs::read(library("greeter")).unwrap()));
    sandbox.run(&["install", &built("greeter"), "--sha256", &checksum]).ok();
    assert!(sandbox.read(USER_FILE).starts_with(&shipped));
    let packs = sandbox.run(&["list", "--json"]).json()["packs"].take();
    assert_eq!((&packs[4]["name"], &packs[4]["isolated"]), (&json!("greeter"), &json!(true)));
    assert_has(&sandbox.run(&["call", "greeter_hello", "--name", "Ada"]).ok(), &["Hello, Ada!"]);

    sandbox.run(&["remove", "greeter"]).ok();
    assert_eq!(sandbox.read(USER_FILE), shipped);
    assert!(!std::path::Path::new(packs[4]["library"].as_str().unwrap()).exists());

    let own = checkout().join("plugins.toml");
    assert_has(
        &sandbox.run(&["disable", "lid", "--config", own.to_str().unwrap()]).failed(1),
        &["ships with packhost"],
    );
}

#[test]
fn a_library_that_does_not_check_out_changes_nothing() {
    let sandbox = Sandbox::default();
    let bytes = fs::read(library("greeter")).unwrap();
    sandbox.write("cut.so", &bytes[..bytes.len() / 8]);
    for (args, told) in [
        (&["install", "cut.so"][..], "was not installed"),
        (&["install", &built("greeter"), "--sha256", "00"], "its SHA-256 is"),
        (&["install", "nothing"], "`nothing` does not exist"),
        (&["install", "."], "has no Cargo.toml"),
        (&["disable", "lidd"], "did you mean `lid`"),
    ] {
        assert_has(&sandbox.run(args).failed(1), &[told]);
    }
    assert!(!sandbox.project().join(USER_FILE).exists());
    assert_eq!(fs::read_dir(sandbox.data("packs")).unwrap().count(), 0);
}

#[test]
fn installing_over_a_running_host_harms_nothing_and_keeps_settings() {
    let sandbox = Sandbox::with_config(
        "# mine\n[packs.greeter] # here\nisolate = false\nconfig.greeting = 'Ahoy'",
    );
    sandbox.run(&["install", &built("greeter")]).ok();
    let (before, mut client) = (sandbox.read("../plugins.toml"), sandbox.serve());
    sandbox.run(&["install", &built("greeter")]).ok();
    assert_eq!(client.ok("greeter_hello", json!({"name": "Ada"}))["text"], "Ahoy, Ada!");
    assert_eq!(sandbox.read("../plugins.toml"), before);
    assert!(before.starts_with("# mine\n[packs.greeter] # here\n"));
}

#[test]
fn switching_and_removing_keep_the_rest_of_the_file() {
    let text = "\u{feff}# Top.\r\n\r\n# About it.\r\n[packs.Probe]\r\nEnabled = true # why\r\n\r\n[packs.greeter]\r\n";
    let sandbox = Sandbox::default();
    sandbox.write(USER_FILE, text);
    sandbox.run(&["disable", "probe"]).ok();
    assert_eq!(sandbox.read(USER_FILE), text.replace("true", "false"));
    assert_eq!(sandbox.serve().tools(), ["greeter_hello"]);
    sandbox.run(&["enable", "PROBE"]).ok();
    assert_eq!(sandbox.read(USER_FILE), text);
    sandbox.run(&["remove", "probe"]).ok();
    assert_eq!(sandbox.read(USER_FILE), "\u{feff}# Top.\r\n\r\n[packs.greeter]\r\n");
    sandbox.run(&["enable", "probe"]).ok();
    assert_eq!(sandbox.serve().tools().len(), 6);
}

#[test]
fn new_writes_a_crate_that_names_no_absolute_path_and_overwrites_nothing() {
    let sandbox = Sandbox::default();
    sandbox.run(&["new", "big-acme"]).ok();
    assert_has(&sandbox.read("big-acme/README.md"), &["# big-acme", "big_acme_hello"]);
    assert_has(
        &sandbox.read("big-acme/.github/workflows/release.yml"),
        &["libbig_acme.so", "dist/big-acme-$PLATFORM", "SHA256SUMS"],
    );
    assert_has(
        &sandbox.read("big-acme/src/lib.rs"),
        &["\"big-acme\"", "big_acme_hello", "BIG_ACME_SIGNATURE"],
    );
    assert_has(&sandbox.read("big-acme/Cargo.toml"), &[r#"path = "packhost-plugin-api""#]);
    assert_has(&sandbox.read("big-acme/packhost-plugin-api/src/abi/boundary.rs"), &["sabi_trait"]);
    assert_has(&sandbox.run(&["new", "big-acme"]).failed(1), &["already exists"]);
    for (name, told) in
        [("9 lives", "no pack name"), ("serde", "is taken"), ("a--b", "single"), ("a_", "single")]
    {
        assert_has(&sandbox.run(&["new", name]).failed(1), &[told]);
    }
}

#[test]
fn removing_keeps_the_comments_that_are_about_something_else() {
    for (before, after) in [
        ("# Top.\n[packs.a]\n", "# Top.\n"),
        ("# Top.\n[packs.a.config]\nb.c = 1\n[packs.b]\n", "# Top.\n[packs.b]\n"),
        ("[packs.b]\n# deny = []\n  [packs.a] # a\n", "[packs.b]\n# deny = []\n"),
        (
            "[packs.a]\n\n# [packs.old]\n\n# For a.\n[packs.a.env]\n[[packs.a.config.x]]\ny = 1\n",
            "\n# [packs.old]\n",
        ),
        ("[packs]\na.env.B = 'c'\nb = {}\n", "[packs]\nb = {}\n"),
        ("packs = { a = {}, b = {} }\n", "packs = { b = {} }\n"),
    ] {
        let sandbox = Sandbox::default();
        sandbox.write(USER_FILE, before);
        sandbox.run(&["remove", "a"]).ok();
        assert_eq!(sandbox.read(USER_FILE), after);
    }
}

#[test]
fn removing_from_one_file_keeps_a_library_that_the_users_file_needs() {
    let sandbox = Sandbox::default();
    sandbox.run(&["install", &built("greeter")]).ok();
    sandbox.run(&["install", &built("greeter"), "--config", "team.toml"]).ok();
    assert_has(&sandbox.run(&["remove", "greeter", "--config", "team.toml"]).ok(), &["kept"]);
    sandbox.run(&["call", "greeter_hello", "--name", "Ada"]).ok();
}

#[test]
fn edits_at_the_same_time_all_land() {
    let packs = ["a", "b", "c", "d", "e", "f"];
    for _ in 0..10 {
        let sandbox = Sandbox::with_packs(&packs);
        let start =
            |pack| sandbox.command(&["disable", pack]).stdout(Stdio::null()).spawn().unwrap();
        assert!(packs.map(start).iter_mut().all(|edit| edit.wait().unwrap().success()));
        assert_eq!(sandbox.read("../plugins.toml").matches("false").count(), packs.len());
    }
}

#[test]
fn a_version_that_the_file_rules_out_is_refused() {
    let sandbox = Sandbox::with_config("[packs.probe]\nversion = '=0.4.7'\n");
    let before = sandbox.read("../plugins.toml");
    assert_has(
        &sandbox.run(&["install", &built("probe")]).failed(1),
        &["1.2.3", "=0.4.7", "plugins.toml:"],
    );
    assert_eq!(sandbox.read("../plugins.toml"), before);
}

#[test]
fn two_files_keep_different_builds_and_each_can_go_back() {
    let sandbox = Sandbox::default();
    let in_file = |file: &str, args: &[&str]| sandbox.run(&[args, &["--config", file]].concat());
    let first_tool =
        |file| in_file(file, &["list", "--json"]).json()["packs"][0]["tools"][0]["name"].take();
    for file in ["a.toml", "b.toml"] {
        in_file(file, &["install", &built("greeter"), "--name", "acme"]).ok();
    }
    let said = in_file("b.toml", &["install", &built("probe"), "--name", "acme"]).ok();
    assert_has(&said, &["it was 0.1.0", "+ probe_fault (destructive)", "- greeter_hello"]);
    assert_eq!([first_tool("a.toml"), first_tool("b.toml")], ["greeter_hello", "probe_echo"]);
    assert!(!sandbox.read("b.toml").contains("path"));

    in_file("b.toml", &["rollback", "acme"]).ok();
    assert_eq!(sandbox.read("b.toml"), sandbox.read("a.toml"));
    assert_has(&in_file("b.toml", &["rollback", "acme"]).failed(1), &["no earlier build"]);
}

#[test]
fn a_table_that_an_earlier_version_installed_can_be_upgraded_and_restored() {
    let sandbox = Sandbox::default();
    let name = library("greeter").file_name().unwrap().to_str().unwrap().replace("greeter", "acme");
    let old = sandbox.data("packs").join(name);
    sandbox.write(&old, fs::read(library("greeter")).unwrap());
    sandbox.write(USER_FILE, format!("[packs.acme]\npath = {old:?}\n"));
    sandbox.run(&["install", &built("probe"), "--name", "acme"]).ok();
    assert_eq!(sandbox.serve().tools()[0], "probe_echo");
    // A table that names no build gets the last one installed.
    sandbox.write("other.toml", "[packs.acme]\n");
    sandbox.run(&["call", "probe_echo", "--config", "other.toml"]).ok();
    sandbox.run(&["rollback", "acme"]).ok();
    assert_eq!(sandbox.serve().tools(), ["greeter_hello"]);
}

#[test]
#[cfg(unix)]
fn an_installed_library_has_the_mode_of_any_new_file_and_leftovers_are_swept() {
    use std::os::unix::fs::MetadataExt;

    let sandbox = Sandbox::default();
    let leftover = sandbox.write("../home/.local/share/packhost/packs/.packhost-staged-1.so", "");
    let usual = fs::metadata(&leftover).unwrap().mode();
    sandbox.run(&["install", &built("greeter")]).ok();
    let listing = sandbox.run(&["list", "--json"]).json();
    assert_eq!(
        fs::metadata(listing["packs"][4]["library"].as_str().unwrap()).unwrap().mode(),
        usual
    );
    assert!(!leftover.exists());
}
