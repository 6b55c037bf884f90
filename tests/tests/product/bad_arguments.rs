//! Every tool gets seeded bad arguments, made from its schema: no panic, no hang, no write.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use packhost_tests::{Value, json};

const ROUNDS: usize = 120;

/// No URL with a host and no path outside the sandbox: nothing here may reach anything.
#[rustfmt::skip]
const STRINGS: &[&str] = &[
    "", " ", ".", "..", "a", "core", "CORE-001", "a\nb", "\0", "é\u{301}\u{feff}😀", "{", "[[[[", "*", "**/[",
    "${ .x }", "null", "-1", "https://", "lcp:", "a:#", "docs", "docs/arrows/index.yaml", "code_patch", "acp",
];

fn scalar(random: &mut Rng) -> Value {
    match random.u8(..6) {
        0 => Value::Null,
        1 => json!(random.bool()),
        2 => number(random),
        _ => string(random),
    }
}

fn string(random: &mut Rng) -> Value {
    let text = *random.choice(STRINGS).unwrap();
    json!(if random.u8(..12) == 0 { text.repeat(5000) } else { text.into() })
}

fn number(random: &mut Rng) -> Value {
    let numbers =
        [json!(0), json!(1), json!(-1), json!(0.5), json!(u32::MAX), json!(u64::MAX), json!(1e300)];
    random.choice(numbers).unwrap()
}

/// Mostly of the declared type, so that it gets past the parser and into the tool.
fn value(random: &mut Rng, schema: &Value, depth: u8) -> Value {
    if depth > 3 || depth > 0 && random.u8(..15) == 0 {
        return scalar(random);
    }
    if let Some(options) = schema["enum"].as_array() {
        return random.choice(options).unwrap().clone();
    }
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (Some("string"), _) => string(random),
        (Some("boolean"), _) => json!(random.bool()),
        (Some("integer" | "number"), _) => number(random),
        (Some("array"), _) => {
            (0..random.u8(..3)).map(|_| value(random, &schema["items"], depth + 1)).collect()
        }
        (_, Some(members)) => {
            let required = |name: &String| {
                schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)))
            };
            let chosen: Vec<_> =
                members.iter().filter(|(name, _)| required(name) || random.u8(..3) == 0).collect();
            chosen
                .into_iter()
                .map(|(name, schema)| (name, value(random, schema, depth + 1)))
                .collect()
        }
        _ if depth > 1 && random.bool() => scalar(random),
        _ => {
            let keys = ["nodes", "status", "metadata", "accepts", "errors", "type", "a", "/"];
            (0..random.u8(..4))
                .map(|_| (random.choice(keys).unwrap(), value(random, schema, depth + 1)))
                .collect()
        }
    }
}

fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = |path: PathBuf| match path.is_dir() {
        // Tools that only read may fill lcp-docs' cache.
        true if path.ends_with("home/.lcp") => BTreeMap::new(),
        true => snapshot(&path),
        false => [(path.clone(), std::fs::read(path).unwrap_or_default())].into(),
    };
    paths.flat_map(files).collect()
}

#[test]
fn no_tool_panics_hangs_or_writes_on_bad_arguments() {
    let sandbox = crate::with_gates_open();
    let mut client = sandbox.serve();
    client.ok("lid_init", json!({"path": "."}));
    client.ok("lid_add_spec", json!({"segment_id": "core", "text": "The system shall work."}));
    let mut random = Rng::with_seed(1);
    let (tools, mut succeeded) = (client.tool_specs(), BTreeSet::new());
    for tool in &tools {
        let name = tool["name"].as_str().unwrap();
        let mut before = snapshot(sandbox.root());
        for _ in 0..ROUNDS {
            let arguments = value(&mut random, &tool["inputSchema"], 0);
            let result = client.call(name, arguments.clone());
            let case = format!("{name} {:.600}: {:.600}", arguments.to_string(), result.text());
            assert!(!result.text().is_empty() && !result.text().contains("panicked"), "{case}");
            assert!(!result.is_error() || result.text().len() < 25_000, "{case}");
            let after = snapshot(sandbox.root());
            // Now and then random arguments are valid, and a tool that writes may then write.
            let may_write = !result.is_error() && tool["annotations"]["readOnlyHint"] == false;
            assert!(may_write || after == before, "wrote: {case}");
            before = after;
            succeeded.extend((!result.is_error()).then_some(name));
        }
    }
    // Calls that are all refused on their way in would show nothing about the tools.
    let one_of_each_pack = ["lcdl_find", "check_python", "lid_discover", "lcp_compute_atrhash"];
    assert!(one_of_each_pack.iter().all(|tool| succeeded.contains(tool)), "{succeeded:?}");
    assert!(2 * succeeded.len() > tools.len(), "{succeeded:?}");
}
