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

#[test]
fn a_long_description_is_read_to_its_end() {
    let world = world();
    let docs = world.docs();
    let story = "Every morning our finance team emails me their latest quarterly figures, which \
        somebody typed in by hand last night after several long meetings about budgets, hiring, \
        travel, rent and other costs. I want to load that spreadsheet.";
    assert_eq!(docs.search("tab", story)[0], "tab:read_excel");
    assert_eq!(docs.search("tab", "Read a spreadsheet into a table. Head")[0], "tab:read_excel");
}

fn first_hit(world: &World, library: &str, query: &str) -> serde_json::Value {
    world.docs().0.ok("search", json!({"query": query, "library": library}))["results"][0].take()
}

#[test]
fn a_clients_method_comes_before_its_types_and_shows_the_way_to_it() {
    let sdk = r#"
class InvoiceSent:
    "An invoice that was sent."
    number: int
class _Resource:
    def __init__(self, client: "Shop"): ...
class Invoices(_Resource):
    def send(self, number) -> InvoiceSent: "Send an invoice."
class Billing(_Resource):
    @property
    def invoices(self) -> Invoices: ...
class Limits:
    def __init__(self, most: int): ...
    def tighten(self): "Lower the limits."
class Shop:
    billing: Billing
    limits: Limits
Client = Shop
"#;
    let world = World::with(&[("sdk/__init__.py", sdk)]);
    let hit = first_hit(&world, "sdk", "send an invoice");
    assert_eq!(hit["id"], "sdk:Invoices#send");
    assert_eq!(hit["usage"], "from sdk import Shop; Shop(…).billing.invoices.send(…)");
    // Users may construct this one themselves.
    let hit = first_hit(&world, "sdk", "tighten");
    assert_eq!((&hit["id"], hit.get("usage")), (&json!("sdk:Limits#tighten"), None));
}

#[test]
fn fixtures_and_marks_are_found_as_tests_use_them() {
    let inner = r#"
from _pytest.fixtures import fixture
class MarkGenerator:
    def slow(self): "Label a test as taking long."
MARK_GEN = MarkGenerator()
@fixture
def tmp_path(): "A temporary directory for one test."
@fixture(name="other")
def renamed(): "A temporary directory."
def helper(): "Make a temporary directory."
"#;
    let world = World::with(&[
        (
            "pytest/__init__.py",
            "from _pytest.inner import MarkGenerator, MARK_GEN as mark\n\
             __all__ = ['MarkGenerator', 'mark']\n",
        ),
        ("_pytest/__init__.py", ""),
        ("_pytest/fixtures.py", "def fixture(f=None, name=None): return f or fixture\n"),
        ("_pytest/inner.py", inner),
    ]);
    assert_eq!(world.docs().search("pytest", "temporary folder"), ["_pytest.inner:tmp_path"]);
    assert_says(&first_hit(&world, "pytest", "tmp_path")["usage"], "(tmp_path), with no import");
    assert_eq!(
        first_hit(&world, "pytest", "slow")["usage"],
        "from pytest import mark; mark.slow(…)"
    );
}

#[test]
fn names_promised_to_type_checkers_are_searched() {
    let root = "from typing import TYPE_CHECKING\nfrom ._core import go_lazy\n\
        if TYPE_CHECKING or not go_lazy():\n    from ._core import connect as connect\n";
    let core = "def go_lazy(): return False\ndef connect(): 'Open a socket.'\n";
    let world = World::with(&[("net/__init__.py", root), ("net/_core.py", core)]);
    assert_eq!(world.docs().search("net", "open a socket"), ["net:connect"]);
}

#[test]
fn an_instance_deep_in_a_library_is_not_the_way_to_its_class() {
    let world = World::with(&[
        ("ink/__init__.py", "class Pen:\n    def draw(self): 'Make a line.'\n"),
        ("ink/demo/__init__.py", ""),
        ("ink/demo/art.py", "from ink import Pen\npen = Pen()\n"),
    ]);
    let hit = first_hit(&world, "ink", "make a line");
    assert_eq!((&hit["id"], hit.get("usage")), (&json!("ink:Pen#draw"), None));
}
