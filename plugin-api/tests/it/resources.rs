use packhost_plugin_api::{Body, Harness, Message, NoConfig, Prompt, Resource, json};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::empty;

/// A file at a version.
#[derive(Deserialize, JsonSchema)]
struct File {
    /// Which version.
    version: u32,
    path: String,
}

fn library() -> Harness {
    let show = |_: &(), file: File, _: &_| Ok(format!("{} {}", file.version, file.path));
    let pack = empty()
        .resource(Resource::new("file", "lib://{version}/files/{+path}.txt", show))
        .resource(Resource::new("logo", "lib://1/files/logo.txt", |_, _: NoConfig, _| {
            Ok(vec![255])
        }))
        .prompt(Prompt::new("explain", |_, file: File, _| {
            Ok(vec![Message::user(file.path), Message::assistant(file.version.to_string())])
        }));
    Harness::start(pack)
}

#[test]
fn a_fixed_address_wins_over_a_template() {
    let pack = library();
    assert_eq!(pack.read("lib://1/files/logo.txt"), Ok(Body::Bytes(vec![255])));
    assert_eq!(pack.read("lib://2/files/a/b.txt.txt"), Ok("2 a/b.txt".into()));
    assert!(pack.read("lib://two/files/a.txt").unwrap_err().contains("`version`"));
    for other in ["lib://1/2/files/a.txt", "lib://1/files/.txt", "lib://1/files/a.md", "lib://"] {
        assert_eq!(pack.manifest().resource_at(other), None, "{other}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_variable_arrives_as_it_was_before_encoding(path in ".+") {
        let uri = format!("lib://3/files/{}.txt", utf8_percent_encode(&path, NON_ALPHANUMERIC));
        prop_assert_eq!(library().read(&uri), Ok(format!("3 {path}").into()));
    }
}

#[test]
fn a_prompt_describes_and_parses_its_arguments() {
    let pack = library();
    let spec = &pack.manifest().prompts[0];
    assert_eq!(spec.description, "A file at a version.");
    let first = json!({"name": "version", "description": "Which version.", "required": true});
    assert_eq!(json!(spec.arguments[0]), first);
    let messages = pack.prompt("explain", json!({"version": "4", "path": "a"}));
    assert_eq!(messages, Ok(vec![Message::user("a"), Message::assistant("4")]));
    assert!(pack.prompt("explain", "{}").unwrap_err().contains("version (required)"));
}
