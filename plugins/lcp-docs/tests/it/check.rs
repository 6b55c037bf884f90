use packhost_plugin_api::json;

use crate::support::{World, assert_says, write};

const TEA: &str = "
import functools
class Cup:
    def sip(self, amount, *, slowly=False): ...
class Mug(Cup):
    def warm(self): ...
class Pot:
    def __init__(self, litres): ...
    def __enter__(self) -> 'Self': ...
    def pour(self) -> Cup: ...
class Urn:
    async def __aenter__(self):
        return self
    async def fill(self) -> Cup: ...
import sys
if sys.platform == 'other':
    def whistle(): ...
class tea:
    def now(self): ...
try:
    import milk
except ImportError:
    pass
class Proxy:
    def __getattr__(self, name): return name
def brew(leaf, **options): ...
def spill():
    '''Deprecated: use brew.'''
def renamed(old):
    return lambda function: functools.wraps(function)(lambda *args, **kwargs: None)
@renamed('time')
def steep(minutes): ...
globals()['made'] = lambda: None
";

fn findings(code: &str) -> Vec<String> {
    let world = World::with(&[("tea.py", TEA)]);
    write(&world.project().join("tools/helper.py"), "");
    let answer = world.docs().0.ok("check_python", json!({"code": code}));
    let line =
        |it: &serde_json::Value| format!("{} {} {}", it["line"], it["kind"], it["suggestions"][0]);
    answer["findings"].as_array().unwrap().iter().map(|it| line(it).replace('"', "")).collect()
}

#[test]
fn each_kind_of_fault_is_found_through_imports_variables_and_results() {
    let code = "import tee
import tea as t
from tea import Pot, brow
pot = Pot(1)
pot.poor()
pot.pour().sip(1, slowy=True)
def drink(cup: t.Cup):
    cup.sip()
    with Pot(litres=2) as other:
        other.pour().sap()
t.spill()
t.steep(minuts=3)
import tea.pots
";
    let expected = [
        "1 missing_module tea",
        "3 missing_name tea.brew",
        "5 missing_name tea.Pot.pour",
        "6 unknown_keyword slowly",
        "8 missing_argument amount",
        "10 missing_name tea.Cup.sip",
        "11 deprecated null",
        "12 unknown_keyword minutes",
        "13 missing_module tea.Pot",
    ];
    assert_eq!(findings(code), expected);
}

#[test]
fn awaited_results_attributes_of_self_and_optional_values_are_followed() {
    let code = "import tea
from typing import Optional
class Shop:
    def __init__(self):
        self.pot = tea.Pot(1)
        self.other = tea.Pot(1)
    async def serve(self, a: Optional[tea.Cup], b: 'tea.Cup', c: tea.Cup | None, d: tea.Cupp):
        self.pot.poor()
        self.other, _ = a.sap(), b.sap()
        self.other.anything, c.sap(), tea.whistle(), tea.milk
        async with tea.Urn() as urn:
            urn.fill().close()
            (await urn.fill()).sap()
        try:
            tea.brow()
        except Exception as error:
            print(error, tea.now)
if TYPE_CHECKING:
    from tea import Cup, OnlyInStubs
def wash(cup: 'Cup'): cup.sap()
";
    let expected = [
        "7 missing_name tea.Cup",
        "8 missing_name tea.Pot.pour",
        "9 missing_name tea.Cup.sip",
        "10 missing_name tea.Cup.sip",
        "13 missing_name tea.Cup.sip",
        "15 missing_name tea.brew",
        "17 missing_name tea.tea.now",
        "20 missing_name tea.Cup.sip",
    ];
    assert_eq!(findings(code), expected);
}

#[test]
fn a_guard_covers_only_what_it_may_rule_out() {
    let code = "import contextlib, sys, time, tea
if sys.version_info >= (3,):
    tea.brow
else:
    tea.old
def serve(cup: tea.Cup, guest):
    if hasattr(guest, 'hat'): tea.brow
    if hasattr(tea, 'new'): tea.newer
    with contextlib.suppress(OSError): tea.brow
    with contextlib.suppress(AttributeError): tea.old
    try: tea.brow
    except BaseException: raise
    try: tea.old
    except Exception: pass
    finally: cup.sap()
def wash(cup):
    isinstance(cup, tea.Mug)
pot = None
pot = tea.Pot(1)
pot.poor(), sys.getwindowsversion, sys.frozen, time.CLOCK_OF_ANOTHER_SYSTEM
time.current_moment()
";
    let lines: Vec<_> =
        findings(code).iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(lines, ["3", "7", "9", "11", "15", "20", "21"]);
}

#[test]
fn nothing_is_said_of_what_is_not_certain() {
    let code = "import os, sys, tea, helper, winreg
try:
    import absent
    tea.gone
except ImportError:
    absent = None
if sys.version_info < (3,):
    tea.old()
tea.made(), tea.Proxy().anything, tea.brew('green', any_option=1), tea.steep(time=3), os.startfile
tea.Pot(*sys.argv), tea.Pot(1).pour().warm(), tea.Cup.sip(tea.Cup(), 1)
tea.added = 1
tea.added, hasattr(tea, 'new') and tea.new
def shadowed(tea, cup: 'tea.Gone'):
    import optional
    tea.anything
either = tea.Pot(1)
either = sys.argv
either.append
import enum, http, threading, typing
http.HTTPStatus(200).phrase
def loose(value: typing.Any): value.anything, threading.local().stack, enum.Enum('E', 'a').a
";
    assert_eq!(findings(code), [""; 0]);
}

#[test]
fn an_early_exit_guards_what_follows_and_an_attribute_set_elsewhere_is_unknown() {
    let code = "import errno, os, sys, tea
os.O_RANDOM, errno.EBADRPC
def a():
    if sys.version_info < (9,): sys.exit('too old')
    tea.new
def b():
    if sys.version_info >= (9,): pass
    else: return
    tea.new
class Shop:
    def __init__(self):
        self.a = tea.Pot(1); self.b = tea.Pot(1); self.c = tea.Pot(1); self.d = tea.Pot(1)
        setattr(self, 'b', tea.Cup())
        self.a.sip(1), self.b.sip(1), self.c.sip(1)
        self.d.sip(1)
class Stall(Shop):
    def open(self): self.a = tea.Cup()
Shop().c = tea.Cup()
";
    let found = findings(code);
    assert!(matches!(&found[..], [only] if only.starts_with("15 missing_name")), "{found:?}");
}

#[test]
fn a_module_is_not_taken_for_its_namesake_inside_it() {
    let world = World::with(&[("tea.py", TEA)]);
    let answer = world.docs().0.ok("get_symbol", json!({"ids": ["tea.brew", "tea.nothing"]}));
    assert_says(&answer["misses"]["tea.nothing"]["reason"], "tea has no");
    assert!(!answer["misses"].to_string().contains("tea.tea"), "{answer}");
}

#[test]
fn folders_are_checked_without_being_run_and_a_finding_fails_the_call() {
    let world = World::with(&[("tea.py", TEA), ("bad.py", "import absent")]);
    let mark = format!("\u{feff}open({:?}, 'w')\r\nimport tea\r\n", world.path("ran"));
    write(&world.project().join("src/good.py"), &mark);
    write(&world.project().join("src/typo.py"), mark + "tea.brow\r\n");
    write(&world.project().join("broken.py"), "def (");
    let docs = world.docs();
    let reply = docs.0.call("check_python", json!({"path": ["."]}));
    let answer = reply.value();
    assert!(reply.is_failing() && !world.path("ran").exists());
    assert_eq!([&answer["total"], &answer["files"], &answer["findings"][0]["line"]], [1, 3, 3]);
    assert_eq!(answer["findings"][0]["path"], "src/typo.py");
    assert_says(&answer["not_checked"], "broken.py");
    assert!(!docs.0.call("check_python", json!({"path": ["src/good.py"]})).is_failing());
    for arguments in [json!({}), json!({"path": ["../outside"]}), json!({"path": ["gone.py"]})] {
        assert_eq!(docs.error("check_python", arguments)["code"], "invalid_arguments");
    }
}
