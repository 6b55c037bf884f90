use packhost_plugin_api::text::*;
use packhost_plugin_api::{json, serde_json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_cut_keeps_its_limit_and_spares_what_fits(text in ".{0,30}", limit in 4..40_usize) {
        for cut in [clip(&text, limit), abridge(&text, limit)] {
            prop_assert!(cut.chars().count() <= limit);
            prop_assert_eq!(cut == text, text.chars().count() <= limit);
        }
        prop_assert!(clip_bytes(&text, limit).len() <= limit);
        prop_assert_eq!(clip_bytes(&text, limit) == text, text.len() <= limit);
        prop_assert!(text.starts_with(head(&text, limit)));
        prop_assert!(head(&text, limit).len() + 3 >= limit.min(text.len()));
    }

    #[test]
    fn sizes_are_those_of_the_written_json(words in prop::collection::vec("(?s).{0,9}", 0..5)) {
        let item = json!({"words": words});
        prop_assert_eq!(json_size(&item), item.to_string().len());
        let written = |items| serde_json::to_string_pretty(&json!({"items": items})).unwrap().len();
        let added = written(json!([1, item])) - written(json!([1]));
        prop_assert_eq!(pretty_json_size(&item, 2), added);
    }

    #[test]
    fn a_label_holds_no_syntax(text in "((?s).|direction TB|\\$\\$){0,12}") {
        let label = mermaid_label(&text);
        prop_assert!(label.chars().all(|c| c.is_alphanumeric() || " _-.#;".contains(c)));
        prop_assert!(!label.is_empty() && !label.contains("direction "));
        prop_assert!(!label.contains("#36;#36;"));
    }
}

#[test]
fn a_page_always_advances() {
    assert_eq!(take_fitting([50, 1], 10, |size| *size), [50]);
    assert_eq!(take_fitting([4, 6, 1], 10, |size| *size), [4, 6]);
    assert_eq!(largest_fitting(1, 100, |count| count <= 37), 37);
    assert_eq!(largest_fitting(1, 100, |_| false), 1);
}

#[test]
fn a_slip_is_stricter_than_a_hint() {
    assert!(is_slip("dependsOn", "depends_on") && is_slip("titel", "title"));
    assert!(!is_slip("in", "id") && !is_slip("comment", "document"));
    assert_eq!(nearest("comment", ["document"]), Some("document"));
}
