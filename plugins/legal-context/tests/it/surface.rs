//! What the pack declares, and the samples that it hands out.

use packhost_plugin_api::{Harness, json};
use serde_json::Value;

use crate::shop::*;

#[test]
fn there_are_seven_read_only_tools_and_none_that_accepts_records_or_disputes() {
    let pack = Harness::start(legal_context::pack());
    pack.assert_portable();
    assert_eq!(
        pack.tools(),
        [HASH, GENERATE, VERIFY, "lcp_scaffold_integration", PLACE, EXTRACT, LINT]
    );
    let forbidden = [
        "accept_terms",
        "create_agreement",
        "get_agreement",
        "initiate_dispute",
        "get_dispute_status",
    ];
    for tool in &pack.manifest().tools {
        assert!(forbidden.iter().all(|name| !tool.name.ends_with(name)));
        assert!(tool.annotations.read_only && tool.output_schema.is_some());
        assert_eq!(tool.annotations.open_world, [HASH, GENERATE, VERIFY].contains(&&*tool.name));
    }
}

#[test]
fn the_capability_states_the_version_that_the_linter_applies() {
    let pack = Harness::start(legal_context::pack());
    let expected = json!({"com.integraledger/legal-context": {"specVersion": "1.0"}});
    assert_eq!(json!(pack.manifest().extensions), expected);
    assert_eq!(pack.ok(LINT, json!({"document": {}}))["specVersion"], "1.0");
}

#[test]
fn the_shipped_pack_has_no_setting_but_its_limits_and_namespace() {
    let manifest = legal_context::pack().manifest();
    assert_eq!(manifest.variables, ["LCP_MCP_REVERSE_DOMAIN"]);
    let settings = manifest.config_schema["properties"].as_object().unwrap();
    assert!(settings.keys().eq(["max_fetch_bytes", "fetch_timeout_s"]));
}

#[test]
fn the_listing_stays_within_its_share_of_the_context() {
    let manifest = legal_context::pack().manifest();
    let listed = manifest.tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema})
    });
    let bytes = Value::from_iter(listed).to_string().len();
    assert!(bytes <= 4300, "{bytes} bytes");
    assert!(manifest.instructions.len() <= 480);
}

/// Runs each JSON sample of a page, and returns how many there were.
fn run_samples(markdown: &str) -> usize {
    let shop = Shop::open();
    let samples: Vec<_> =
        markdown.split("```").filter_map(|block| block.strip_prefix("json")).collect();
    for sample in &samples {
        let call: Value = serde_json::from_str(sample).unwrap();
        let reply = shop.pack.call(call["name"].as_str().unwrap(), &call["arguments"]);
        assert!(!reply.is_error() && !reply.is_failing(), "{sample}: {}", reply.first_text());
        assert!(reply.texts().len() == 1 && reply.value().get("warnings").is_none(), "{reply:?}");
        // All samples speak of the same terms.
        assert!(call["name"] == LINT || reply.first_text().contains(&hash(TERMS)), "{sample}");
    }
    samples.len()
}

#[test]
fn the_scaffolds_sample_calls_work() {
    for (target, samples) in [("seller", 5), ("buyer", 3)] {
        let reply = offline().start().call("lcp_scaffold_integration", json!({"target": target}));
        assert_eq!(reply.value(), json!({"target": target, "scaffold": reply.first_text()}));
        assert_eq!(run_samples(reply.first_text()), samples);
    }
}

#[test]
fn the_manuals_sample_call_works() {
    assert_eq!(run_samples(include_str!("../../../../docs/legal-context.md")), 1);
}
