use packhost_plugin_api::json;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::World;

fn parameters() -> impl Strategy<Value = String> {
    let annotation = prop::sample::select(vec!["", ": int", ": dict[str, int] | None"]);
    let default = prop::sample::select(vec![
        "None",
        "True",
        "-1.5",
        "\"None\"",
        "\"é\\n\"",
        "(1, 2)",
        "f(x)",
    ]);
    (prop::collection::vec((annotation, default), 0..5), 0..5usize, 0..3usize, any::<bool>())
        .prop_map(|(each, at, marker, kwargs)| {
            let mut parts: Vec<_> = each
                .iter()
                .enumerate()
                .map(|(n, (kind, default))| {
                    format!("p{n}{kind}{}{default}", if kind.is_empty() { "=" } else { " = " })
                })
                .collect();
            match marker {
                0 if at < parts.len() => parts.insert(at, "*".into()),
                1 if at < parts.len() => parts.insert(at + 1, "/".into()),
                _ => parts.insert(at.min(parts.len()), "*rest".into()),
            }
            parts.extend(kwargs.then(|| "**more".into()));
            parts.join(", ")
        })
}

fn docstring() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\n\n",
        "    ",
        "\t",
        "Args:",
        "Returns",
        "Examples",
        "-----",
        ">>> ",
        ":param ",
        ":raises",
        "@return:",
        ":",
        "(",
        ")",
        "f(x)",
        "é",
        "\u{a0}",
        "word",
        ".. deprecated:: ",
        "Raises:",
        " : ",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn signatures_survive_the_scan_and_the_export(lists in prop::collection::vec(parameters(), 30)) {
        let source: String = lists.iter().enumerate().map(|(n, list)| format!("def f{n}({list}): ...\n")).collect();
        let world = World::with(&[]);
        world.venv.install("tea", "1!2.0_b", &[("tea.py", &source)]);
        world.docs().resolve("tea");
        let exported = world.serve(json!({"manifest": [world.path("home/.lcp/cache/tea/2.0-b.lcp.json.gz")]}));
        prop_assert_eq!(&exported.resolve("tea")["source"], "manifest");
        for docs in [world.docs(), exported] {
            for (n, list) in lists.iter().enumerate() {
                prop_assert_eq!(docs.signatures(&format!("tea:f{n}")), format!("f{n}({list})"));
            }
        }
    }

    #[test]
    fn no_docstring_or_query_breaks_a_tool(texts in prop::collection::vec(docstring(), 150)) {
        let source: String = texts.iter().enumerate().map(|(n, text)| format!("def f{n}(word): '''{text}'''\n")).collect();
        let world = World::with(&[("tea.py", &source)]);
        let docs = world.docs();
        for (n, text) in texts.iter().enumerate() {
            prop_assert_eq!(&docs.get(&format!("tea:f{n}"))["kind"], "function");
            docs.search("tea", text);
            docs.0.ok("get_symbol", json!({"ids": [text, "tea:f0"], "part": "doc", "offset": n}));
        }
    }
}
