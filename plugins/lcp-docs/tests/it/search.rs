use packhost_plugin_api::json;

use crate::support::{World, assert_says, column};

fn world() -> World {
    let core = r#"
def read_csv(path): "Read a comma-separated values file into a table."
def read_excel(path): "Read a spreadsheet."
def merge(left, right): "Join two tables."
def maximum(a): "The top value."
class _Base:
    def head(self): "The first rows."
class Table(_Base):
    "Rows and columns."
    def dropna(self): "Remove missing values."
    def merge(self, other): "Join with another table."
class Column(_Base): "One column."
"#;
    World::with(&[
        ("tab/__init__.py", "from ._core import *\n"),
        ("tab/_core.py", core),
        ("tab/_testing.py", "def merge(): 'Join for tests.'\n"),
        ("tab/extra/__init__.py", "def merge(): 'Join masked tables.'\n"),
    ])
}

#[test]
fn words_names_prefixes_and_typos_all_find() {
    let world = world();
    let docs = world.docs();
    for (query, best) in [
        ("read csv file", "tab:read_csv"),
        ("How do I load a spreadsheet?", "tab:read_excel"),
        ("drop rows that are missing", "tab:Table#dropna"),
        ("largest", "tab:maximum"),
        ("ReadCSV", "tab:read_csv"),
        ("read_ex", "tab:read_excel"),
        ("maximun", "tab:maximum"),
        ("mrege", "tab:merge"),
        ("Table.merge", "tab:Table#merge"),
        ("Column.head", "tab:Column#head"),
        ("head of a column", "tab:Column#head"),
    ] {
        assert_eq!(docs.search("tab", query)[0], best, "{query}");
    }
}

#[test]
fn public_and_shallow_api_comes_first() {
    let hits = world().docs().search("tab", "merge");
    let place = |id: &str| hits.iter().position(|hit| hit == id).unwrap();
    assert_eq!(hits[0], "tab:merge");
    assert!(place("tab.extra:merge") < place("tab._testing:merge"));
}

#[test]
fn browsing_a_package_lists_what_it_offers_in_pages() {
    let world = world();
    let docs = world.docs();
    let page = |offset| {
        docs.0.ok("search", json!({"query": " ", "library": "tab", "module": "tab", "kind": "Function", "limit": 3, "offset": offset}))
    };
    assert_eq!(column(&page(0)["results"], "id"), ["tab:maximum", "tab:merge", "tab:read_csv"]);
    assert_eq!(
        [&page(0)["total"], &page(0)["truncated"], &page(0)["next_offset"]],
        [&json!(4), &json!(true), &json!(3)]
    );
    assert_eq!(column(&page(3)["results"], "id"), ["tab:read_excel"]);
    assert_eq!(page(3)["truncated"], false);
}

#[test]
fn a_wrong_filter_says_what_would_be_right() {
    let world = world();
    let docs = world.docs();
    let unknown =
        docs.0.ok("search", json!({"query": "", "library": "tab", "module": "tab.extar"}));
    assert_eq!(unknown["total"], 0);
    assert_says(&unknown["hint"], "`tab.extra`");
    assert_eq!(docs.error("search", json!({"query": "", "kind": "verb"}))["code"], "invalid_kind");
}

#[test]
fn a_missed_id_gets_suggestions() {
    let answer = world().docs().0.ok(
        "get_symbol",
        json!({"ids": ["tab.Table.dropnan", "tab:merge", "tab.extra:read_csv"], "library": "tab"}),
    );
    assert_eq!(column(&answer["symbols"], "id"), ["tab:merge"]);
    assert_eq!(answer["not_found"], json!(["tab.Table.dropnan", "tab.extra:read_csv"]));
    assert_eq!(answer["suggestions"]["tab.Table.dropnan"][0], "tab:Table#dropna");
    assert_eq!(answer["suggestions"]["tab.extra:read_csv"][0], "tab:read_csv");
}
