use packhost_plugin_api::{Example, Gate, Harness, NoConfig, Pack, Skill, Tool, json};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::empty;

#[test]
fn gates_follow_the_settings() {
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code)]
    struct Config {
        writes: Option<bool>,
        mode: Option<String>,
    }
    let listed = |config| {
        let tool = |name| Tool::new(name, |_, _: NoConfig, _| Ok(()));
        let pack = Pack::new("test", "1.0.0", |_: Config, _| Ok(()))
            .tool(tool("write").gate(Gate::setting("writes")))
            .tool(tool("admin").gate(Gate::setting_equals("mode", "admin")));
        let pack = Harness::with(pack).config(config).start();
        pack.tools().iter().for_each(|tool| drop(pack.ok(tool, "{}")));
        pack.tools().join(" ")
    };
    assert_eq!(listed(json!({})), "");
    assert_eq!(listed(json!({"writes": "False", "mode": "user"})), "");
    assert_eq!(listed(json!({"writes": true, "mode": "admin"})), "write admin");
}

fn with_example(result: serde_json::Value) -> Harness {
    let tool = Tool::new("count", |_, _: NoConfig, _| Ok(json!({"count": 2, "took": 0.1})));
    Harness::start(empty().tool(tool.example(Example::new("Count", json!({})).gives(result))))
}

#[test]
fn an_example_states_the_members_that_matter() {
    with_example(json!({"count": 2})).assert_examples();
}

#[test]
#[should_panic(expected = "the example \"Count\" of count is wrong")]
fn a_stale_example_fails() {
    with_example(json!({"count": 3})).assert_examples();
}

#[test]
fn a_skill_needs_front_matter_and_stays_in_its_folder() {
    let text = "---\r\nname: a-b\r\ndescription: Does it.\r\n---\r\nBody";
    assert_eq!(Skill::new("a-b", text).file("notes/a.md", "").problem(), None);
    assert!(Skill::new("other", text).problem().unwrap().contains("name: other"));
    assert!(Skill::new("a-b", format!("<!-- -->\n{text}")).problem().is_some());
    assert!(Skill::new("../a", text).problem().is_some());
    for path in ["../a", "/a", "a\\b", "C:a", "a//b", ""] {
        assert!(Skill::new("a-b", text).file(path, "").problem().is_some(), "{path}");
    }
}

#[test]
fn a_prefix_renames_tools_and_not_ordinary_words() {
    let tool = |name| Tool::new(name, |_, _: NoConfig, _| Ok(()));
    let manifest = empty().tool(tool("db_query")).tool(tool("add")).manifest();
    let text = r"db_query, then add with `add`.\ndb_query; not db_query_all or src/db_query.rs";
    assert_eq!(
        manifest.with_prefix("p_", text),
        r"p_db_query, then add with `p_add`.\np_db_query; not db_query_all or src/db_query.rs"
    );
}
