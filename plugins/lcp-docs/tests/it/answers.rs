use packhost_plugin_api::json;
use serde_json::Value;

use crate::support::{Docs, World, assert_says, column, text};

fn large() -> World {
    let parameters: Vec<_> = (0..60).map(|n| format!("option{n}: int = {n}")).collect();
    let described: String = (0..60)
        .map(|n| format!("    :param option{n}: {}\n", "Décides \"much\". ".repeat(40)))
        .collect();
    let methods: String =
        (0..400).map(|n| format!("    def method{n:03}(self): 'Does thing {n}.'\n")).collect();
    let source = format!(
        "def read({}):\n    '''Reads.\n\n    {}\n\n{described}    '''\nclass Frame:\n{methods}",
        parameters.join(", "),
        "Prose. ".repeat(900)
    );
    let world = World::with(&[("tab/__init__.py", &source)]);
    (0..60).for_each(|n| world.venv.write(&[(&format!("tab/module{n}.py"), "x = 1")]));
    world
}

/// Follows `next_offset` to the end, checking each page against the cap.
fn pages(docs: &Docs, tool: &str, mut arguments: Value, cap: usize) -> Vec<Value> {
    let mut pages = Vec::new();
    loop {
        let reply = docs.0.call(tool, &arguments);
        assert!(
            reply.first_text().len() <= cap,
            "{} bytes for {arguments}",
            reply.first_text().len()
        );
        let answer = reply.value();
        let page = answer["symbols"].get(0).unwrap_or(&answer).clone();
        arguments["offset"] = page["next_offset"].clone();
        pages.push(page);
        if arguments["offset"].is_null() {
            return pages;
        }
    }
}

#[test]
fn the_cap_holds_for_the_whole_answer() {
    let world = large();
    let many: Vec<_> = (0..200).map(|n| format!("tab:Frame#method{:03}", n * 3)).collect();
    for cap in [500, 1500, 6000, 25_000] {
        let docs = world.serve(json!({"max_response_bytes": cap}));
        for (tool, arguments) in [
            ("resolve_library", json!({"name": "tab"})),
            ("resolve_library", json!({"name": "x".repeat(190)})),
            ("search", json!({"query": "thing", "limit": 100})),
            ("get_overview", json!({})),
            ("get_symbol", json!({"ids": ["tab:read"]})),
            ("get_symbol", json!({"ids": ["tab:Frame", "tab:read", "tab:nothing"]})),
            ("get_symbol", json!({"ids": many})),
        ] {
            let length = docs.0.call(tool, &arguments).first_text().len();
            assert!(
                length <= cap,
                "{length} bytes at {cap} for {tool} {:.80}",
                arguments.to_string()
            );
        }
    }
}

#[test]
fn a_cut_symbol_keeps_its_signature_and_its_opening() {
    let read = large().docs().get("tab:read");
    assert_eq!(read["signatures"][0]["params"].as_array().unwrap().len(), 60);
    assert_says(&read["semantics"]["description"], "Prose. Prose.");
    assert_says(&read["more"], "part=\"doc\"");
}

#[test]
fn whatever_is_cut_can_be_paged() {
    let world = large();
    let docs = world.serve(json!({"max_response_bytes": 1500}));
    let part = |id: &str, part: &str| {
        pages(&docs, "get_symbol", json!({"ids": [id], "library": "tab", "part": part}), 1500)
    };
    let joined = |id, name| {
        part(id, name).iter().map(|page| text(&page["text"]).to_owned()).collect::<String>()
    };
    let file = std::fs::read_to_string(world.venv.site.join("tab/__init__.py")).unwrap();
    assert_eq!(joined("tab:read", "source"), file.split("\nclass").next().unwrap());
    assert_eq!(joined("tab:read", "doc").matches("Décides").count(), 60 * 40);
    assert!(joined("tab:read", "signatures").ends_with("option59: int = 59)\n"));
    let members: Vec<_> = part("tab:Frame", "members")
        .iter()
        .flat_map(|page| column(&page["members"], "id"))
        .collect();
    assert_eq!(members, (0..400).map(|n| format!("tab:Frame#method{n:03}")).collect::<Vec<_>>());
    let modules = pages(&docs, "get_overview", json!({}), 1500);
    assert_eq!(modules.iter().flat_map(|page| column(&page["modules"], "module")).count(), 61);
}

#[test]
fn a_batch_is_answered_in_order_and_the_rest_is_named() {
    let ids: Vec<_> = (0..150).map(|n| format!("tab:Frame#method{n:03}")).collect();
    let answer = large().docs().0.ok("get_symbol", json!({"ids": ids, "library": "tab"}));
    let later = answer["not_returned"].as_array().unwrap().iter().map(|id| text(id).to_owned());
    assert_eq!(column(&answer["symbols"], "id").into_iter().chain(later).collect::<Vec<_>>(), ids);
    assert_eq!(answer["truncated"], true);
}

#[test]
fn a_symbol_tells_its_file_and_line() {
    let world = World::with(&[("tea.py", "\n\ndef brew(): ...\n")]);
    let brew = world.docs().get("tea:brew");
    assert_eq!((&brew["file"], &brew["line"]), (&json!(world.venv.site.join("tea.py")), &json!(3)));
}

#[test]
fn library_may_be_left_out_while_one_is_loaded() {
    let world = World::with(&[("tea.py", "def brew(): ..."), ("milk.py", "")]);
    let docs = world.docs();
    assert_eq!(docs.error("get_overview", json!({}))["code"], "library_not_loaded");
    docs.resolve("tea");
    assert_eq!(docs.error("get_overview", json!({"library": "sugar"}))["code"], "resolve_failed");
    assert_eq!(
        docs.0.ok("get_overview", json!({}))["modules"],
        json!([{"module": "tea", "symbols": 2}])
    );
    docs.resolve("milk");
    let error = docs.error("search", json!({"query": "brew"}));
    assert_eq!(
        (&error["code"], &error["loaded_libraries"]),
        (&json!("ambiguous_library"), &json!(["milk", "tea"]))
    );
}

#[test]
fn expose_limits_every_way_in_and_takes_either_name() {
    let world = World::with(&[("milk.py", "")]);
    world.venv.install("Tea-Set", "1.0", &[("tea.py", "")]);
    let docs = world.serve(json!({"expose": [" tea_set "]}));
    assert_eq!(docs.resolve("tea")["status"], "loaded");
    for (tool, arguments) in
        [("resolve_library", json!({"name": "milk"})), ("get_overview", json!({"library": "milk"}))]
    {
        let error = docs.error(tool, arguments);
        assert_eq!(
            (&error["code"], &error["exposed"]),
            (&json!("library_not_exposed"), &json!(["tea_set"]))
        );
    }
    assert_eq!(
        world.serve(json!({"expose": [" "]})).error("resolve_library", json!({"name": "tea"}))["code"],
        "library_not_exposed"
    );
}

#[test]
fn a_preloaded_library_is_there_for_the_first_call() {
    let docs_for = World::with(&[("tea.py", "def brew(): ...")]);
    let docs = docs_for.serve(json!({"preload": ["tea"]}));
    assert_eq!(docs.0.ok("search", json!({"query": "brew"}))["total"], 1);
}

#[test]
fn the_tools_are_portable_and_brief() {
    let world = World::with(&[]);
    let docs = world.docs();
    docs.0.assert_portable();
    let cost = |tool: &packhost_plugin_api::ToolSpec| {
        json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema}).to_string().len()
    };
    let bytes: usize = docs.0.manifest().tools.iter().map(cost).sum();
    assert!(bytes <= 3300, "{bytes}");
    assert_eq!(docs.error("search", json!({"query": 5}))["code"], "invalid_arguments");
}

#[test]
fn a_dotted_id_names_its_library_and_a_call_may_span_several() {
    let world =
        World::with(&[("tea.py", "def brew(): ..."), ("shop/milk/__init__.py", "def pour(): ...")]);
    let docs = world.docs();
    let ids = ["shop.milk.pour", "sugar.stir", "tea:brew"];
    for library in [None, Some("tea")] {
        let answer = docs.0.ok("get_symbol", json!({"ids": ids, "library": library}));
        assert_eq!(column(&answer["symbols"], "id"), [ids[0], ids[2]]);
        assert_eq!(answer["misses"]["sugar.stir"]["status"], "absent");
    }
    assert_eq!(docs.error("get_symbol", json!({"ids": ["brew"]}))["code"], "ambiguous_library");
}

#[test]
fn each_client_has_its_own_default_library() {
    let world = World::with(&[("tea.py", ""), ("milk.py", "")]);
    let first = world.docs();
    let second = Docs(first.0.new_session());
    first.resolve("tea");
    assert_eq!(second.error("get_overview", json!({}))["code"], "library_not_loaded");
    second.resolve("milk");
    for (client, name) in [(first, "tea"), (second, "milk")] {
        assert_eq!(client.0.ok("get_overview", json!({}))["library"]["name"], name);
    }
}

#[test]
fn a_symbol_reads_like_a_stub() {
    let source = "def brew(leaf: str, cups=1) -> bytes:\n    '''Makes tea.\n\n    At length.\n\n    :param leaf: Which one.\n    '''";
    let world = World::with(&[("tea.py", source)]);
    let reply = world.docs().0.call("get_symbol", json!({"ids": ["tea.brew", "tea.brow"]}));
    assert_eq!(
        reply.reading().unwrap(),
        "from tea import brew\ndef brew(leaf: str, cups=1) -> bytes\n  Makes tea.\n  leaf: Which one.\n  \
         more: part=doc\n\ntea.brow is absent: tea has no `brow`. Similar: tea:brew"
    );
}
