use std::path::{MAIN_SEPARATOR_STR, Path};

use packhost_plugin_api::{
    Call, ConfigPath, Error, Gate, Harness, NoConfig, Pack, Reply, Result, Tool, json,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::empty;

#[test]
fn gates_follow_the_given_environment() {
    let listed = |variables: &[(&str, &str)]| {
        let gate = Gate::all([Gate::set("A"), Gate::equals("B", "1")]);
        let pack = empty().tool(Tool::new("gated", |_, _: NoConfig, _| Ok(())).gate(gate));
        let builder = variables.iter().fold(Harness::with(pack), |b, (k, v)| b.env(k, *v));
        builder.start().tools().len()
    };
    assert_eq!(listed(&[("A", "x"), ("B", " 1 ")]), 1);
    assert_eq!(listed(&[("A", " "), ("B", "1")]), 0);
    assert_eq!(listed(&[("A", "x"), ("B", "0")]), 0);
    assert_eq!(listed(&[]), 0);
}

#[test]
fn panics_and_errors_take_the_packs_shape_and_the_next_call_works() {
    let pack = empty()
        .error_shape(|fault| Reply::structured(&json!({"kind": format!("{:?}", fault.kind)})))
        .tool(Tool::new("panics", |_, _: NoConfig, _| -> Result<()> { panic!("boom") }))
        .tool(Tool::new("fails", |_, _: NoConfig, _| Ok("x".parse::<u8>()?)))
        .tool(Tool::new("own", |_, _: NoConfig, _| {
            Err::<(), _>(Reply::text("a").and_text("b").into())
        }))
        .tool(Tool::new("works", |_, _: NoConfig, _| Ok("# Plain")));
    let pack = Harness::start(pack);
    assert_eq!(pack.error("panics", json!({})), r#"{"kind":"Panicked"}"#);
    assert_eq!(pack.error("fails", json!({})), r#"{"kind":"Failed"}"#);
    assert_eq!(pack.error("works", json!({"x": 1})), r#"{"kind":"Arguments"}"#);
    let own = pack.call("own", json!({}));
    assert!(own.is_error() && own.texts() == ["a", "b"]);
    assert_eq!(pack.call("works", json!({})).first_text(), "# Plain");
}

#[derive(Deserialize, JsonSchema)]
struct Config {
    store: ConfigPath,
}

#[test]
fn config_is_typed_and_a_start_may_fail() {
    let pack = || {
        let start = |config: Config, _: &_| match config.store.ends_with("bad") {
            true => Err(Error::new("no such store")),
            false => Ok(config.store.0),
        };
        Pack::new("test", "1.0.0", start)
            .tool(Tool::new("store", |path: &std::path::PathBuf, _: NoConfig, _| Ok(path.clone())))
    };
    let with = |config| Harness::with(pack()).config_dir("/etc").config(config).try_start();
    assert_eq!(
        with(json!({"store": "db"})).unwrap().ok("store", json!({})),
        json!(Path::new("/etc").join("db"))
    );
    assert_eq!(with(json!({"store": "bad"})).err().unwrap(), "no such store");
    assert!(with(json!({"stor": "db"})).err().unwrap().contains("did you mean `store`"));
}

#[test]
fn a_call_reaches_the_host() {
    fn run(_: &(), _: NoConfig, call: &Call) -> Result<Reply> {
        call.progress(1, Some(1), "done");
        let other = call.call_tool("other.tool", &json!({"n": 1}))?.value();
        Ok(Reply::json(&json!([call.is_cancelled(), other, call.resolve("./a")?])))
    }
    let pack = || empty().tool(Tool::new("run", run));
    let with_other = || Harness::with(pack()).other_tool("other_tool", |args| Reply::json(&args));
    let harness = with_other().project("/p").start();
    harness.set_cancelled(true);
    assert_eq!(
        harness.ok("run", json!({})),
        json!([true, {"n": 1}, "/p/a".replace('/', MAIN_SEPARATOR_STR)])
    );
    assert_eq!(harness.progress()[0].message, "done");
    assert!(with_other().start().error("run", json!({})).contains("absolute path"));
}
