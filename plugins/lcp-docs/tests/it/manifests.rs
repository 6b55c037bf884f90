use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use http_test_server::{Reply, Server};
use packhost_plugin_api::json;

use crate::support::{World, assert_says, column, write};

fn manifest(version: &str) -> String {
    let parameters = json!([{"name": "celsius", "type": {"kind": "array", "items": "int"}, "required": false, "default": 100, "kind": "keyword_only"}]);
    let document = json!({
        "manifest": {"schema_version": "1.0", "library": {"name": "kettle", "version": version, "language": "python"}, "license": null},
        "symbols": {
            "kettle._core:Kettle": {"kind": "class", "aliases": ["kettle.a:Kettle", "kettle:Kettle"], "semantics": {"summary": "One kettle."}, "unknown": 1},
            "kettle._core:Kettle#boil": {"kind": "method", "semantics": {"summary": "Heat until done.", "examples": null},
                "effects": {"idempotent": true}, "signatures": [{"returns": "Kettle", "params": parameters}]},
        },
        "deprecations": {"kettle._core:Kettle#boil": {"deprecated_in": "0.9"}},
        "detailed_index": {"kettle._core:Kettle": {"implementation": {"path": "Cargo.toml", "lines": [1, 3]}}},
    });
    document.to_string()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_manifest_file_is_served_as_it_is() {
    let world = World::with(&[]);
    write(&world.path("k.lcp.json"), format!("\u{feff}{}", manifest("1.0")));
    let docs = world.serve(json!({"manifest": [world.path("k.lcp.json")]}));
    assert_eq!(
        column(&docs.0.ok("search", json!({"query": "heat"}))["results"], "id"),
        ["kettle:Kettle#boil"]
    );
    assert_eq!(docs.resolve("kettle")["source"], "manifest");
    assert_eq!(
        docs.signatures("kettle.a:Kettle#boil"),
        "boil(*, celsius: list[int] = 100) -> Kettle"
    );
    let boil = docs.get("kettle:Kettle#boil");
    assert_eq!([&boil["deprecated"], &boil["effects"]["idempotent"]], [true, true]);
    assert_eq!(boil["usage_hints"]["returns_classes"], json!(["kettle:Kettle"]));
    assert_eq!(
        docs.0.ok("get_symbol", json!({"ids": ["kettle:Kettle"], "part": "source"}))["symbols"][0]
            ["text"],
        ""
    );

    write(&world.path("k.lcp.json"), "{}");
    assert_says(&docs.error("get_overview", json!({}))["message"], "k.lcp.json");
}

#[test]
fn lcps_cache_serves_only_what_is_not_installed_and_says_so() {
    let world = World::with(&[]);
    for version in ["1.9.0", "1.10.0", "2.0.0rc1", "2.0.0"] {
        write(
            &world.path(&format!("home/.lcp/cache/kettle/{version}.lcp.json.gz")),
            gzip(manifest(version)),
        );
    }
    let docs = world.docs();
    let resolved = docs.resolve("kettle");
    assert_eq!(
        [&resolved["version"], &resolved["version_mismatch"], &resolved["installed_version"]],
        [&json!("2.0.0"), &json!(true), &json!(null)]
    );
    world.venv.install("kettle", "2.0.0", &[("kettle.py", "def whistle(): ...")]);
    assert_eq!(docs.search("kettle", "whistle"), ["kettle:whistle"]);

    let version =
        |version| docs.0.ok("resolve_library", json!({"name": "kettle", "version": version}));
    assert_eq!(
        [&version("1.9")["resolved_version"], &version("1.9")["installed_version"]],
        ["1.9.0", "2.0.0"]
    );
    assert_eq!(
        [&version("7")["warning"]["code"], &version("7")["version"]],
        ["version_mismatch", "2.0.0"]
    );
}

#[test]
fn a_registry_answer_is_fetched_once_under_either_name() {
    let registry = Server::start(|request| match request.path.as_str() {
        "/manifests/python/t/tea-set/latest.json" => {
            Reply::ok(r#"{"version": "9", "manifest": "3.0.lcp.json.gz"}"#)
        }
        "/manifests/python/t/tea-set/3.0.lcp.json.gz" => Reply::ok(gzip(manifest("3.0"))),
        _ => Reply::status(404),
    });
    let world = World::with(&[("milk.py", "")]);
    let serve = || world.serve(json!({"registry": registry.url("/"), "scan_mode": "inprocess"}));
    assert_eq!(serve().resolve("Tea_Set")["source"], "registry");
    assert_eq!(
        [&serve().resolve("Tea_Set")["source"], &serve().resolve("kettle")["source"]],
        ["cache", "cache"]
    );
    serve().resolve("milk");
    serve().error("resolve_library", json!({"name": "../tea-set"}));
    let downloads = registry.requests().into_iter().filter(|request| request.path.ends_with(".gz"));
    assert_eq!(downloads.count(), 1);
}

#[test]
fn the_registrys_latest_version_outranks_a_stored_one() {
    let registry = Server::start(|request| match request.path.ends_with("latest.json") {
        true => Reply::ok(r#"{"manifest": "3.0.lcp.json.gz"}"#),
        false => Reply::ok(gzip(manifest("3.0"))),
    });
    let world = World::with(&[]);
    write(&world.path("home/.lcp/cache/kettle/2.0.lcp.json.gz"), gzip(manifest("2.0")));
    assert_eq!(
        world.serve(json!({"registry": registry.url("/")})).resolve("kettle")["version"],
        "3.0"
    );
}

#[test]
fn a_scan_leaves_anothers_manifest_alone() {
    let world = World::with(&[]);
    let file = world.path("home/.lcp/cache/kettle/2.0.lcp.json.gz");
    write(&file, gzip(manifest("2.0")));
    world.venv.install("kettle", "2.0", &[("kettle.py", "")]);
    world.docs().resolve("kettle");
    assert_eq!(std::fs::read(file).unwrap(), gzip(manifest("2.0")));
}

#[test]
fn a_registry_failure_keeps_its_cause() {
    let registry = Server::start(|request| match request.path.split('/').nth(4).unwrap() {
        "stalls" => Reply::stall(),
        "truncated" => Reply::ok(&gzip(manifest("1"))[..60]),
        "inflates" => Reply::ok(gzip(vec![b' '; 1 << 20]).repeat(257)),
        "wrong" => Reply::ok("[]"),
        "escapes" => Reply::ok(r#"{"manifest": "../other"}"#),
        _ => Reply::status(404),
    });
    let world = World::with(&[]);
    let docs = world.serve(json!({"registry": registry.url(""), "scan_mode": "inprocess"}));
    for (name, cause) in [
        ("absent", "HTTP 404"),
        ("stalls", "10"),
        ("truncated", "gzip"),
        ("inflates", "256 MiB"),
        ("wrong", "not an LCP manifest"),
        ("escapes", "latest.json"),
    ] {
        let error = docs.error(
            "resolve_library",
            json!({"name": name, "version": (name != "escapes").then_some("1")}),
        );
        assert_eq!(error["code"], "resolve_failed");
        assert_says(&error["message"], "is not installed");
        assert!(
            crate::support::text(&error["message"])
                .split_once("registry failed")
                .unwrap()
                .1
                .contains(cause),
            "{error}"
        );
    }
    assert!(!world.path("home").exists());
}
