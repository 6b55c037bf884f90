//! Libraries of which the source alone gives a wrong picture.

use packhost_plugin_api::json;

use crate::support::{World, assert_says, column};

fn tea(source: &str) -> World {
    World::with(&[("tea.py", source)])
}

#[test]
fn a_miss_says_whether_the_name_is_absent_or_unknown() {
    let world = tea("
class Pot:
    def pour_out(self): self.level = 0
class Proxy:
    def __getattr__(self, name): return name
class Bag:
    def __init__(self, **items): self.__dict__.update(items)
class Spill(Exception): ...
anything = Proxy()
def pour(): ...
");
    let docs = world.docs();
    for id in ["tea.boil", "tea.Pot.boil", "tea.Kettle.boil", "tea.gone:boil"] {
        assert_eq!(docs.miss(id)["status"], "absent", "{id}");
    }
    assert_eq!(docs.miss("tea.Pot.boil")["reason"], "tea.Pot has no `boil`");
    for id in ["tea.Proxy.boil", "tea.anything.boil", "tea.Bag.boil"] {
        assert_says(&docs.miss(id)["reason"], "on demand");
    }
    assert_eq!(docs.get("tea.Pot.level")["kind"], "attribute");
    assert_eq!(docs.get("tea.Spill.with_traceback")["import"], "from tea import Spill");
    let answer = docs.0.ok("get_symbol", json!({"ids": ["tea.Pot.pour"]}));
    assert_eq!(answer["suggestions"]["tea.Pot.pour"][0], "tea:Pot#pour_out");
}

#[test]
fn what_the_interpreter_said_is_kept_until_the_library_changes() {
    let source = "import os\ndef __getattr__(name):\n    if name == 'lot': return os.urandom(4).hex()\n    raise AttributeError(name)\n";
    let world = tea(source);
    let lot = || world.docs().get("tea.lot")["value"].take();
    let first = lot();
    assert_eq!(lot(), first);
    world.venv.write(&[("tea.py", &format!("{source}\n"))]);
    assert_ne!(lot(), first);
}

#[test]
fn names_that_are_made_on_import_are_found_and_searched() {
    let sums = "
def _make(name):
    def function(cups, *, strict=True): ...
    function.__name__, function.__doc__ = name, f'Takes the {name} of some cups.'
    return function
for _name in ('mean', 'total'):
    globals()[_name] = _make(_name)
globals()['Order'] = type('Order', (), {'__module__': __name__, 'to_json': lambda self: ''})
";
    let world = World::with(&[("tea/__init__.py", ""), ("tea/sums.py", sums)]);
    let fresh = || world.serve(json!({"no_cache": true}));
    assert_eq!(fresh().signatures("tea.sums.mean"), "mean(cups, *, strict=True)");
    assert_eq!(fresh().get("tea.sums.Order.to_json")["import"], "from tea.sums import Order");
    assert_eq!(fresh().search("tea", "mean of cups")[0], "tea.sums:mean");
    assert_eq!(fresh().miss("tea.sums.median")["status"], "absent");
}

#[test]
fn classes_are_as_their_factories_and_decorators_leave_them() {
    let source = "
def with_metaclass(meta, *bases): return meta('Base', bases, {})
class Root:
    def complete(self): ...
class Task(with_metaclass(type, Root)): ...
class Manager(type('Made', (), {'narrow': lambda self, **by: None})): ...
def copyable(cls):
    cls.clone = lambda self: None
    return cls
@copyable
class Runner: ...
class Aggregate:
    def __call__(self, column): ...
@(lambda cls: Aggregate())
class total:
    def update(self, value): ...
class Loom:
    weave = ''.join
";
    let world =
        World::with(&[("tea.py", source), ("milk.py", "import tea\nclass Job(tea.Task): ...")]);
    let fresh = || world.serve(json!({"no_cache": true}));
    for id in ["tea.Task.complete", "milk.Job.complete", "tea.Manager.narrow", "tea.Runner.clone"] {
        assert_eq!(fresh().get(id)["kind"], "method", "{id}");
    }
    assert_eq!(column(&fresh().get("tea.Manager")["members"], "id"), ["tea:Manager#narrow"]);
    assert_eq!(fresh().search("tea", "clone")[0], "tea:Runner#clone");
    assert_eq!(fresh().miss("tea.total.update")["status"], "absent");
    assert_eq!(fresh().signatures("tea.total"), "total(column)");
    assert_eq!(fresh().signatures("tea.Loom.weave"), "weave(iterable, /)");
}

#[test]
fn modules_that_pass_names_and_modules_on_are_followed() {
    let world = World::with(&[
        ("tea/__init__.py", "import tea.sub.a as a\nfrom .sub import a as short"),
        ("tea/sub/__init__.py", ""),
        ("tea/sub/a.py", "def trim(text): ..."),
        ("tea/_types.py", "class Cup:\n    'A cup.'"),
        (
            "tea/names.py",
            "from . import _types\ndef __getattr__(name): return getattr(_types, name)",
        ),
    ]);
    let cup = world.docs().get("tea.names.Cup");
    assert_eq!(
        [&cup["import"], &cup["resolved_via_alias"]],
        ["from tea.names import Cup", "tea._types:Cup"]
    );
    let read = world.serve(json!({"scan_mode": "inprocess"}));
    for id in ["tea.a.trim", "tea.short.trim"] {
        assert_eq!(read.get(id)["import"], "from tea.sub.a import trim");
    }
}

#[test]
fn signatures_are_the_ones_that_run() {
    let world = tea("
import functools, inspect
def with_axis(function):
    @functools.wraps(function)
    def wrapper(*args, axis=0, **kwargs): ...
    return wrapper
@with_axis
def rank(sample: list): ...
def keyed(function): return lambda key, weight: None
@keyed
def scale(weight): ...
def render(context, name): ...
render.__signature__ = inspect.signature(lambda name, context: None)
class Shared(type):
    def __call__(cls, path, reuse=True): ...
class Store(metaclass=Shared):
    def __init__(self, path): ...
class Fields(type):
    def __init__(cls, *args):
        names = cls.__dict__.get('__annotations__', ())
        cls.__signature__ = inspect.Signature([inspect.Parameter(name.upper(), 3) for name in names])
class Model(metaclass=Fields):
    def __init__(self, **values): ...
class Settings(Model):
    port: int
class BaseModel:
    def __init__(self, config, device='cpu'): ...
class Net(BaseModel): ...
");
    let docs = world.docs();
    for (id, signature) in [
        ("tea.rank", "rank(sample: list, *, axis=0)"),
        ("tea.scale", "scale(key, weight)"),
        ("tea.render", "render(context, name)"),
        ("tea.Store", "Store(path, reuse=True)"),
        ("tea.Settings", "Settings(*, PORT)"),
        ("tea.Net", "Net(config, device=\"cpu\")"),
    ] {
        assert_eq!(docs.signatures(id), signature);
        assert_eq!(docs.get(id).get("approximate"), None);
    }
    let read = world.serve(json!({"scan_mode": "inprocess"}));
    assert_says(&read.get("tea.rank")["approximate"], "inprocess");
}

#[test]
fn keywords_are_followed_to_the_bases_that_take_them() {
    let world = tea("
class Field:
    def __init__(self, name, null=False, kind=None): ...
class Sized(Field):
    def __init__(self, size=0, **kwargs):
        Field.__init__(self, 'sized', **kwargs)
class Text(Sized):
    def __init__(self, *args, collation=None, **kwargs):
        super().__init__(*args, kind='text', **kwargs)
");
    assert_eq!(
        world.docs().signatures("tea.Text"),
        "Text(*args, collation=None, **kwargs)\nText(*args, collation=None, size=0, null=False)"
    );
}

#[test]
fn inheritance_is_pythons_and_borrowed_words_are_marked() {
    let world = tea("
from dataclasses import InitVar, dataclass
class X:
    'An X.'
    def f(self, right): ...
class Y:
    def f(self, wrong): ...
class A(X, Y): ...
class B(X): ...
class C(A, B): ...
@dataclass
class Box:
    width: int
    seed: InitVar[int]
");
    let docs = world.docs();
    assert_eq!(docs.signatures("tea.C.f"), "f(right)");
    assert_eq!(docs.get("tea.C")["doc_inherited_from"], "X");
    assert_eq!(docs.get("tea.X").get("doc_inherited_from"), None);
    assert_eq!(column(&docs.get("tea.Box")["members"], "id"), ["tea:Box#width"]);
    assert_eq!(docs.signatures("tea.Box"), "Box(width: int, seed: InitVar[int])");
}

#[test]
fn each_overload_keeps_its_docstring() {
    let stub = "@overload\ndef make() -> int: 'An empty one.'\n@overload\ndef make(text: str) -> int: 'One from text.'";
    let world = World::with(&[("tea.py", "def make(*args): ..."), ("tea.pyi", stub)]);
    let semantics = world.docs().get("tea.make")["semantics"].take();
    assert_eq!(semantics, json!({"summary": "An empty one.", "description": "One from text."}));
}

#[test]
fn the_import_line_starts_the_path_that_was_asked_for() {
    let world = World::with(&[
        (
            "tea/__init__.py",
            "from .parts import Chat, Marks\nclass Client:\n    chat: Chat\nmark = Marks()\n\
             __all__ = ['Client', 'Marks', 'mark']",
        ),
        (
            "tea/parts.py",
            "class Replies:\n    def create(self, model): ...\nclass Chat:\n    replies: Replies\n\
             class Skip:\n    def __call__(self, reason): ...\nclass Marks:\n    skip: Skip",
        ),
    ]);
    let docs = world.docs();
    for (id, import, usage) in [
        (
            "tea.Client.chat.replies.create",
            "from tea import Client",
            "Client(…).chat.replies.create(…)",
        ),
        ("tea.mark.skip", "from tea import mark", "mark.skip(…)"),
    ] {
        let symbol = docs.get(id);
        assert_eq!([&symbol["import"], &symbol["usage"]], [import, usage]);
    }
    assert_eq!(docs.signatures("tea.mark.skip"), "skip(reason)");
    assert_eq!(docs.miss("tea.Client.chat.replies.crate")["status"], "absent");
}

#[test]
fn an_import_line_that_needs_another_has_it_and_one_that_fails_says_so() {
    let lazy = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from ._new import Fast\n__all__ = ['Fast']\n\
        def __getattr__(name):\n    if name != 'Fast': raise AttributeError(name)\n    \
        raise ImportError('Fast is experimental. First:\\nfrom tea import enable_fast')";
    let world = World::with(&[
        ("tea/__init__.py", ""),
        ("tea/pots/__init__.py", lazy),
        ("tea/pots/_new.py", "class Fast: ..."),
        ("tea/enable_fast.py", "from . import pots\nfrom .pots._new import Fast\npots.Fast = Fast"),
        ("tea/old.py", "from .gone import helper\ndef tidy(text): ..."),
        ("tea/plots.py", "import os\nSTYLES = os.listdir('no/such/folder')\ndef draw(): ..."),
    ]);
    let docs = world.docs();
    for _ in 0..2 {
        let fast = docs.get("tea.pots.Fast");
        assert_eq!(fast["import"], "from tea import enable_fast; from tea.pots import Fast");
    }
    assert!(docs.search("tea", "tidy").is_empty());
    assert_says(&docs.get("tea.old.tidy")["import_error"], "tea.gone");
    assert_says(&docs.get("tea.plots.draw")["import_error"], "FileNotFoundError");
    assert_says(&docs.miss("tea.plots.paint")["reason"], "FileNotFoundError");
}

#[test]
fn a_name_that_other_code_adds_later_is_not_called_absent() {
    let world = World::with(&[
        ("tea/__init__.py", ""),
        ("tea/pots.py", "class Pot: ...\ndef start():\n    global fire\n    fire = 1"),
        ("tea/extra.py", "from . import pots as p\np.lid = 1\np.Pot.spout = 1\nother.cosy = 1"),
    ]);
    let docs = world.docs();
    for id in ["tea.pots.lid", "tea.pots.Pot.spout", "tea.pots.fire"] {
        assert_eq!(docs.miss(id)["status"], "unknown", "{id}");
    }
    assert_eq!(docs.miss("tea.pots.cosy")["status"], "absent");
}

#[test]
fn a_subpackage_does_not_hide_its_library() {
    let world = World::with(&[]);
    let files =
        [("tea/__init__.py", ""), ("tea/sums.py", ""), ("tea/waves.py", "def fourier(): ...")];
    world.venv.install("tea", "1.0", &files);
    let docs = world.docs();
    docs.resolve("tea.sums");
    assert_eq!(docs.search("tea", "fourier"), ["tea.waves:fourier"]);
}

#[test]
fn a_file_is_decoded_as_it_declares() {
    let world = World::with(&[]);
    for (module, coding, bytes, text) in [
        ("a", "latin-1", &b"Caf\xe9."[..], "Café."),
        ("b", "cp1251", b"\xd7\xe0\xe9.", "Чай."),
        ("c", "shift_jis", b"\x92\x83.", "茶."),
    ] {
        let source = [format!("# -*- coding: {coding} -*-\n'").as_bytes(), bytes, b"'"].concat();
        crate::support::write(&world.venv.site.join(format!("{module}.py")), source);
        assert_eq!(world.docs().summary(&format!("{module}:")), text);
    }
}

#[test]
fn a_module_that_fails_is_not_searched_unless_it_only_wants_setting_up() {
    let world = World::with(&[
        ("tea/__init__.py", "class NotReady(Exception): ..."),
        (
            "tea/toolkit.py",
            "for name in ():\n    break\nelse:\n    raise ImportError('no toolkit')",
        ),
        ("tea/window.py", "from . import toolkit\ndef show_window(): ..."),
        (
            "tea/models.py",
            "import tea\nglobals()\nif tea.__name__: raise tea.NotReady\ndef show_model(): ...",
        ),
    ]);
    assert_eq!(world.docs().search("tea", "show"), ["tea.models:show_model"]);
}

#[test]
fn a_class_is_that_of_the_branch_which_ran() {
    let world = tea("
import os
if os.environ.get('KETTLE'):
    class Pot:
        def boil(self): ...
else:
    class Pot:
        def wait(self): ...
");
    let docs = world.docs();
    assert!(docs.search("tea", "boil").is_empty());
    assert_eq!(docs.search("tea", "wait")[0], "tea:Pot#wait");
}
