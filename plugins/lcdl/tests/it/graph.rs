use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

const TOOL: &str = "lcdl_graph_status";

fn pack(nodes: Value) -> Value {
    json!({"schema_version": 2, "metadata": {"default_task_id": "code_patch"}, "nodes": nodes})
}

fn kernel(needs: &[impl AsRef<str>]) -> Value {
    json!({"type": "kernel", "depends_on": Vec::from_iter(needs.iter().map(AsRef::as_ref))})
}

#[test]
fn a_graph_is_laid_out_with_its_progress() {
    let nodes = json!({
        "a": {"type": "kernel", "status": "ok"}, "b": {"type": "rank", "static_payload": {"x": 1, "y": 1}, "input": {"y": 2}}, "c": kernel(&["a"]), "d": kernel(&["b"]),
        "done": {"type": "terminal", "depends_on": ["c", "d"]},
    });
    let status = lcdl().data(
        TOOL,
        json!({"decision_pack": {"draft_pack": pack(nodes)}, "statuses": {"b": "ERR"}}),
    );
    assert_eq!(status["waves"], json!([["a", "b"], ["c", "d"], ["done"]]));
    assert_eq!(status["critical_path"], json!(["a", "c", "done"]));
    assert_eq!(status["ready"], json!(["c"]));
    assert_eq!(
        column(&status["nodes"], "status"),
        json!(["ok", "err", "pending", "blocked", "blocked"])
    );
    assert_eq!(status["nodes"][1]["input"], json!({"x": 1, "y": 2}));
    assert_eq!(status["nodes"][4]["task_id"], "lcdl.terminal");
    assert_eq!(
        [&status["node_count"], &status["edge_count"], &status["counts"]["blocked"]],
        [5, 4, 2]
    );
    assert_eq!([&status["valid"], &status["complete"]], [true, false]);
}

#[test]
fn all_problems_are_reported_together() {
    let task = |needs| json!({"type": "kernel", "task_id": "nothing", "depends_on": [needs]});
    let nodes = json!({"a": task("b"), "b": task("a"), "c": {"type": "loop", "depends_on": ["z"]}, "end": {"type": "terminal", "depends_on": ["a"]}});
    let reply = lcdl().call(TOOL, json!({"decision_pack": {"schema_version": 1, "nodes": nodes}}));
    let status = &reply.value()["data"];
    let codes = json!([
        "bad_version",
        "bad_type",
        "missing_task",
        "unknown_dependency",
        "cycle",
        "unknown_task",
        "unknown_task",
        "dead_end"
    ]);
    assert_eq!(column(&status["problems"], "code"), codes);
    assert_has(&status["problems"][4]["message"], "a -> b -> a");
    assert_eq!(
        json!([status["waves"], status["critical_path"], status["ready"]]),
        json!([[], [], []])
    );
    assert!(reply.is_failing());
}

#[test]
fn names_stay_text_in_the_diagram() {
    let nodes = json!({"a\"]-->x\n<b>": {"type": "kernel"}, "end": {"type": "terminal", "depends_on": ["a\"]-->x\n<b>"]}});
    let drawn =
        lcdl().data(TOOL, json!({"decision_pack": pack(nodes), "mermaid": true}))["mermaid"].take();
    assert_eq!(
        drawn,
        "flowchart TD\n  n0[\"a#34;#93;#45;#45;#62;x #60;b#62;<br>code_patch\"]\n  n1([\"end\"])\n  n0 --> n1"
    );
}

#[test]
fn a_long_chain_is_cut_unless_all_is_asked_for() {
    let link = |n: usize| {
        (format!("n{n}"), kernel(&Vec::from_iter(n.checked_sub(1).map(|n| format!("n{n}")))))
    };
    let pack = pack((0..5000).map(link).collect());
    let reply = lcdl().call(TOOL, json!({"decision_pack": pack}));
    assert!(reply.first_text().len() < 25_000);
    assert_has(&reply.value()["data"]["truncated"], "full: true");
    assert_eq!(
        lcdl().data(TOOL, json!({"decision_pack": pack, "full": true}))["critical_path"][4999],
        "n4999"
    );
}

#[test]
fn any_graph_has_waves_in_order_or_a_cycle_of_its_own_edges() {
    let lcdl = lcdl();
    proptest!(seeded(), |(edges in prop::collection::vec((0..7_u8, 0..7_u8), 0..9))| {
        let needs = |node| Vec::from_iter(edges.iter().filter(|edge| edge.0 == node).map(|edge| edge.1.to_string()));
        let status = lcdl.data(TOOL, json!({"decision_pack": pack((0..7).map(|node| (node.to_string(), kernel(&needs(node)))).collect())}));
        if status["valid"] == true {
            let waves = status["waves"].as_array().unwrap();
            let wave = |node: u8| waves.iter().position(|wave| wave.as_array().unwrap().contains(&json!(node.to_string()))).unwrap();
            prop_assert!(edges.iter().all(|&(node, needed)| wave(needed) < wave(node)));
            prop_assert_eq!(status["critical_path"].as_array().unwrap().len(), waves.len());
        } else {
            let cycle: Vec<_> = status["problems"][0]["message"].as_str().unwrap().bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0').collect();
            prop_assert!(cycle.len() > 1 && cycle.first() == cycle.last());
            prop_assert!(cycle.windows(2).all(|pair| edges.contains(&(pair[0], pair[1]))));
        }
    });
}

#[test]
fn dependencies_under_another_name_are_an_error() {
    for key in ["dependsOn", "dependencies"] {
        let nodes = json!({"a": {"type": "kernel"}, "b": {"type": "terminal", key: ["a"]}});
        let status = lcdl().data(TOOL, json!({"decision_pack": pack(nodes)}));
        assert_eq!(status["problems"][0]["pointer"], format!("/nodes/b/{key}"));
        assert_eq!(status["ready"], json!([]));
    }
}

#[test]
fn a_name_does_not_become_a_formula_in_mermaid() {
    let nodes = json!({"$$x$$\n": {"type": "terminal"}});
    let status = lcdl().data(TOOL, json!({"decision_pack": pack(nodes), "mermaid": true}));
    assert_has(&status["mermaid"], r##"["#36;#8203;#36;x#36;#8203;#36; "]"##);
}
