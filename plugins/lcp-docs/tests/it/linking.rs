use packhost_plugin_api::json;

use crate::support::{World, assert_says, column};

#[test]
fn the_import_line_is_the_one_a_person_would_write() {
    let world = World::with(&[
        ("tea/__init__.py", "from ._core.pot import Pot\n"),
        ("tea/_core/__init__.py", ""),
        ("tea/_core/pot.py", "class Pot:\n    def pour(self): ...\n"),
        ("tea/a.py", "from ._core.pot import Pot\nfrom .cups import Cup\ndef use(): ...\n"),
        ("tea/cups.py", "class Cup: ...\n"),
        ("tea/data/unicode10-0-0.py", "def table(): ...\n"),
    ]);
    let docs = world.docs();
    for id in ["tea:Pot#pour", "tea.a:Pot#pour", "tea._core.pot:Pot#pour", "tea.Pot.pour"] {
        assert_eq!(docs.get(id)["import"], "from tea import Pot", "{id}");
    }
    assert_eq!(docs.get("tea.a:Cup")["import"], "from tea.cups import Cup");
    assert_eq!(docs.get("tea:Pot")["resolved_via_alias"], "tea._core.pot:Pot");
    assert_eq!(docs.get("tea.cups")["import"], "import tea.cups");
    assert!(docs.search("tea", "table").is_empty());
}

#[test]
fn stars_follow_all_and_the_last_binding_wins() {
    let world = World::with(&[
        (
            "tea/__init__.py",
            "from . import leaves\nfrom .leaves import *\nfrom .brew import brew\n__all__ = ['brew'] + leaves.__all__\n",
        ),
        (
            "tea/leaves.py",
            "__all__ = ['green']\n__all__ += ['black']\ndef green(): ...\ndef black(): ...\ndef dust(): ...\n",
        ),
        ("tea/brew.py", "def brew():\n    'Makes tea.'\n"),
    ]);
    let docs = world.docs();
    assert_eq!(
        column(&docs.get("tea:")["members"], "id")[..3],
        ["tea:black", "tea:brew", "tea:green"]
    );
    assert!(docs.find("tea:dust").is_none());
    assert_eq!(docs.summary("tea.brew"), "Makes tea.");
    assert_eq!(docs.get("tea.brew:")["kind"], "module");
}

#[test]
fn reexports_and_bases_from_other_packages_are_followed() {
    let world = World::with(&[
        (
            "water/__init__.py",
            "class Tap:\n    def open(self, turns=1):\n        'Lets water out.'\n",
        ),
        ("tea/__init__.py", "import water\nclass Urn(water.Tap): ...\n"),
        ("tea/taps.py", "from water import Tap as Tap\n"),
    ]);
    let docs = world.docs();
    assert_eq!(docs.get("tea.taps:Tap")["import"], "from tea.taps import Tap");
    assert_eq!(docs.summary("tea:Urn#open"), "Lets water out.");
}

#[test]
fn every_kind_of_name_is_kept() {
    let source = r#"
import enum, functools
from dataclasses import dataclass, field
from typing import Annotated
class Leaf(enum.Enum):
    GREEN = 1
@dataclass
class Order:
    leaf: Leaf
    cups: list[int] = field(default_factory=list)
    class Note:
        def read(self): ...
class Pot:
    spout = Descriptor()
    def __init__(self, litres: float):
        #: How much it holds.
        self.litres = litres
    def fill(self, litres): ...
    @functools.cached_property
    def weight(self) -> int: ...
@functools.lru_cache
def price(leaf): ...
class _Maker:
    def __call__(self, name): ...
make = _Maker()
_pot = Pot(1)
fill = _pot.fill
pi = 3.14
Strong = Annotated[int, 5]
cheap = functools.partial(price)
"#;
    let world = World::with(&[("tea.py", source)]);
    let docs = world.docs();
    for (id, kind) in [
        ("tea:Leaf#GREEN", "attribute"),
        ("tea:Order#cups", "attribute"),
        ("tea:Order.Note", "class"),
        ("tea:Order.Note#read", "method"),
        ("tea:Pot#spout", "attribute"),
        ("tea:Pot#weight", "attribute"),
        ("tea:price", "function"),
        ("tea:cheap", "function"),
        ("tea:make", "function"),
        ("tea:pi", "constant"),
        ("tea:Strong", "constant"),
    ] {
        assert_eq!(docs.get(id)["kind"], kind, "{id}");
    }
    assert_eq!(docs.get("tea:Order.Note#read")["import"], "from tea import Order");
    assert_eq!(docs.summary("tea:Pot#litres"), "How much it holds.");
    assert_eq!(docs.signatures("tea:Order"), "Order(leaf: Leaf, cups: list[int] = list())");
    assert_eq!(docs.signatures("tea:make"), "make(name)");
    assert_eq!(docs.signatures("tea:fill"), "fill(litres)");
}

#[test]
fn a_lazy_export_is_offered_where_it_is_listed() {
    let root = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from ._pot import Pot\n    from ._pot import Lid\n\
                __all__ = ['Pot', 'Cup']\ndef __getattr__(name): raise AttributeError(name)\n";
    let world = World::with(&[
        ("tea/__init__.py", root),
        ("tea/_pot.py", "class Pot: ...\nclass Lid: ...\nclass Cup: ...\n"),
    ]);
    let docs = world.serve(json!({"scan_mode": "inprocess"}));
    assert_eq!(docs.get("tea._pot:Pot")["import"], "from tea import Pot");
    assert_eq!(docs.get("tea._pot:Cup")["import"], "from tea import Cup");
    assert!(docs.find("tea:Lid").is_none());
}

#[test]
fn signatures_say_what_the_source_says() {
    let source = r#"
from typing import overload
@overload
def steep(leaf: str) -> str: ...
@overload
def steep(leaf: int) -> int: ...
def steep(leaf): ...
async def pour(a, /, b: int | None = None, *cups, mode: Literal["a", "b"] = "a", size=(1, 2),
               hot: Annotated[bool, Doc("Whether it scalds.")] = True, **rest): ...
@deprecated("Use pour.")
def spill(): ...
"#;
    let world = World::with(&[("tea.py", source)]);
    let docs = world.docs();
    assert_eq!(
        docs.signatures("tea:steep"),
        "steep(leaf)\nsteep(leaf: str) -> str\nsteep(leaf: int) -> int"
    );
    assert_eq!(
        docs.signatures("tea:pour"),
        r#"async pour(a, /, b: int | None = None, *cups, mode: Literal["a", "b"] = "a", size=(1, 2), hot: bool = True, **rest)"#
    );
    let pour = docs.get("tea:pour");
    let parameters = &pour["signatures"][0]["params"];
    assert_eq!(
        (&parameters[2]["required"], &parameters[2]["x-stars"]),
        (&json!(false), &json!("*"))
    );
    assert_eq!(parameters[5]["description"], "Whether it scalds.");
    assert_eq!(column(&pour["usage_hints"]["required_parameters"], "name"), ["a"]);
    assert_eq!(
        docs.get("tea:spill")["stability"],
        json!({"level": "deprecated", "notes": "Use pour."})
    );
}

#[test]
fn a_stub_and_its_source_complete_each_other() {
    let world = World::with(&[
        (
            "tea/__init__.py",
            "def brew(minutes=3):\n    'Makes tea.'\ndef cool(by):\n    'Waits.'\n",
        ),
        (
            "tea/__init__.pyi",
            "def brew(minutes: int = ...) -> str: ...\ncool: Callable\ndef ghost() -> None: ...\n",
        ),
    ]);
    let docs = world.docs();
    assert_eq!(docs.signatures("tea:brew"), "brew(minutes: int = 3) -> str");
    assert_eq!(docs.summary("tea:brew"), "Makes tea.");
    assert_eq!(docs.signatures("tea:cool"), "cool(by)");
    assert!(docs.find("tea:ghost").is_none());
}

#[test]
fn the_branch_that_runs_is_the_one_documented() {
    let source = r#"
import sys
if TYPE_CHECKING:
    Pot = int
else:
    class Pot: "Runs."
if sys.version_info < (3, 0):
    def brew(): "Old."
else:
    def brew(): "New."
if sys.platform == "cygwin":
    def registry(): ...
try:
    from not_installed import stir
except ImportError:
    def stir(): "By hand."
def gone(): ...
del gone
if __name__ == "__main__":
    demo = 1
"#;
    let world = World::with(&[("tea.py", source)]);
    let docs = world.docs();
    assert_eq!(
        ["tea:Pot", "tea:brew", "tea:stir"].map(|id| docs.summary(id)),
        ["Runs.", "New.", "By hand."]
    );
    assert_eq!(docs.search("tea", ""), ["tea:Pot", "tea:brew", "tea:stir", "tea:"]);
}

#[test]
fn members_follow_the_resolution_order_and_inherit_docs() {
    let source = "class _A:\n    def f(self): 'A.'\n    def g(self): 'Only in A.'\nclass _B(_A): ...\n\
                  class _C(_A):\n    def f(self): 'C.'\nclass D(_B, _C):\n    def g(self, x): ...\n";
    let world = World::with(&[("tea.py", source)]);
    let docs = world.docs();
    assert_eq!(docs.summary("tea:D#f"), "C.");
    assert_eq!(
        (docs.summary("tea:D#g"), docs.signatures("tea:D#g")),
        ("Only in A.".into(), "g(x)".into())
    );
    assert_eq!(docs.search("tea", "f"), ["tea:D#f"]);
}

#[test]
fn a_return_type_leads_to_the_exact_class() {
    let world = World::with(&[
        (
            "tea/__init__.py",
            "if TYPE_CHECKING:\n    from .mugs import Cup\ndef serve() -> 'list[Cup] | None': ...\nclass A:\n    def copy(self) -> Self: ...\nclass B(A): ...\n",
        ),
        ("tea/mugs.py", "class Cup: ...\n"),
        ("tea/prizes.py", "class Cup: ...\n"),
    ]);
    let docs = world.docs();
    assert_eq!(docs.get("tea:serve")["usage_hints"]["returns_classes"], json!(["tea.mugs:Cup"]));
    assert_eq!(docs.get("tea:B#copy")["usage_hints"]["returns_classes"], json!(["tea:B"]));
}

#[test]
fn a_missing_dependency_is_named() {
    let world = World::with(&[
        ("tea/__init__.py", "def brew(): ...\n"),
        ("tea/plots.py", "import charts\ndef plot(): ...\n"),
        ("milk.py", "import cows\ndef pour(): ...\n"),
    ]);
    let docs = world.docs();
    assert!(docs.search("tea", "plot").is_empty());
    assert_eq!(docs.get("tea.plots:plot")["requires"], json!(["charts"]));
    assert_says(&docs.resolve("milk")["note"], "cows");
    assert_eq!(docs.search("milk", "pour"), ["milk:pour"]);
}

#[test]
fn a_broken_file_costs_only_itself() {
    let deep = 100_000;
    let files = [
        ("tea/__init__.py", "from .syntax import x\ndef brew(): ...\n".to_owned()),
        ("tea/syntax.py", "def broken(:\n".into()),
        ("tea/brackets.py", format!("x = {}1{}", "(".repeat(deep), ")".repeat(deep))),
        ("tea/signs.py", format!("x = {}1", "-".repeat(deep))),
        ("tea/sum.py", format!("x = 1{}", "+1".repeat(deep))),
        ("tea/chain.py", format!("x = a{}", ".a()".repeat(deep))),
        ("tea/nots.py", format!("if {}x: y = 1", "not ".repeat(deep / 10))),
        ("tea/bases.py", (1..2000).map(|n| format!("class C{n}(C{}): ...\n", n - 1)).collect()),
        ("tea/loop_a.py", "from .loop_b import *\nfrom .loop_b import x\nclass A(B): ...\n".into()),
        ("tea/loop_b.py", "from .loop_a import *\nfrom .loop_a import x\nclass B(A): ...\n".into()),
    ];
    let world = World::with(&files.each_ref().map(|(path, text)| (*path, text.as_str())));
    #[cfg(unix)]
    std::os::unix::fs::symlink(world.venv.site.join("tea"), world.venv.site.join("tea/again"))
        .unwrap();
    let docs = world.docs();
    let resolved = docs.resolve("tea");
    assert_says(&resolved["note"], "syntax.py (line 1");
    assert_says(&resolved["note"], "nested too deeply");
    assert_eq!(docs.search("tea", "brew"), ["tea:brew"]);
}

#[test]
fn a_folder_of_stubs_describes_a_compiled_module() {
    let world = World::with(&[
        ("tea/__init__.py", "from ._rust import pots\nPot = pots.Pot\n"),
        ("tea/_rust.abi3.so", ""),
        ("tea/_rust/__init__.pyi", ""),
        ("tea/_rust/pots.pyi", "class Pot:\n    def pour(self, cups: int) -> None: ...\n"),
    ]);
    let docs = world.serve(json!({"scan_mode": "inprocess"}));
    assert_eq!(docs.signatures("tea:Pot#pour"), "pour(cups: int) -> None");
    assert_eq!(docs.search("tea", "pour")[0], "tea:Pot#pour");
}

#[test]
fn separate_stubs_describe_compiled_modules_only() {
    let world = World::with(&[
        ("tea/__init__.py", "def brew(cups): ..."),
        ("tea/fast.abi3.so", ""),
        ("milk.abi3.so", ""),
    ]);
    let docs = world.serve(json!({"scan_mode": "inprocess"}));
    assert!(docs.find("milk:pour").is_none());
    world.venv.write(&[
        ("tea-stubs/__init__.pyi", "def brew(pots: int) -> None: ..."),
        ("tea-stubs/fast.pyi", "def boil(litres: float) -> None: ..."),
        ("milk-stubs/__init__.pyi", "def pour(cups: int) -> None: ..."),
    ]);
    assert_eq!(docs.signatures("milk:pour"), "pour(cups: int) -> None");
    assert_eq!(docs.signatures("tea.fast:boil"), "boil(litres: float) -> None");
    assert_eq!(docs.signatures("tea:brew"), "brew(cups)");
}

#[test]
fn names_that_would_not_import_are_not_offered() {
    let root = "import sys
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from .worker import Worker
__all__ = ['Worker']
def __getattr__(name): ...
";
    let system = "import sys
from ._flags import WINDOWS, check
VERSION = sys.version_info
if check():
    message = 'a'
    message += 'b'
    message = message.strip()
    raise ImportError(message)
class Process:
    if WINDOWS:
        def handles(self): ...
";
    let world = World::with(&[
        ("tea/__init__.py", root),
        ("tea/worker.py", "import not_installed\nclass Worker: ..."),
        ("tea/_flags.py", "WINDOWS = False\ndef check(): ..."),
        ("tea/system.py", system),
        ("tea/fast.py", "__all__ = ['boil']\ndef boil(): ...\ndef inlined(): ..."),
        ("tea/fast.abi3.so", ""),
    ]);
    let docs = world.serve(json!({"scan_mode": "inprocess"}));
    let mut offered = docs.search("tea", "");
    offered.retain(|id| !id.ends_with(':'));
    assert_eq!(offered.pop_if(|id| id.ends_with("#handles")).is_some(), cfg!(windows));
    assert_eq!(offered, ["tea.system:Process", "tea.system:VERSION", "tea.fast:boil"]);
    assert_eq!(docs.get("tea:Worker")["requires"], json!(["not_installed"]));
}

#[test]
fn a_name_that_a_compiled_modules_stub_omits_is_kept() {
    let world = World::with(&[
        ("tea/__init__.py", "from ._fast import Pot, SpillError"),
        ("tea/_fast.abi3.so", ""),
        ("tea/_fast.pyi", "class Pot: ..."),
    ]);
    let docs = world.serve(json!({"scan_mode": "inprocess"}));
    assert_eq!(docs.search("tea", "spill"), ["tea:SpillError"]);
}

#[test]
fn named_tuples_have_their_fields() {
    let source = "import collections
Cup = collections.namedtuple('Cup', 'size, milk', defaults=[False])
class Pot(collections.namedtuple('Pot', ('litres', 'lid'))): ...
";
    let world = World::with(&[("tea.py", source)]);
    let docs = world.docs();
    assert_eq!(docs.signatures("tea:Cup"), "Cup(size, milk=False)");
    assert_eq!(docs.signatures("tea:Pot"), "Pot(litres, lid)");
    assert_eq!(docs.get("tea:Pot#lid")["kind"], "attribute");
}

#[test]
fn an_optional_part_that_cannot_be_imported_is_not_offered() {
    let world = World::with(&[
        (
            "tea/__init__.py",
            "import os\nif os.getenv('X'):\n    import absent\n    a = 1\n    a = 2",
        ),
        ("tea/fast.py", "from milk.fast import Jug\ndef boil(): ..."),
        ("milk/__init__.py", ""),
        ("milk/fast.py", "import absent\nclass Jug: ..."),
    ]);
    let docs = world.docs();
    assert_eq!(docs.search("tea", ""), ["tea:"]);
    assert_eq!(docs.get("tea.fast:boil")["requires"], json!(["absent"]));
}
