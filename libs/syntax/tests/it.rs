use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use syntax::{Error, Language, Symbols, new_error, occurrences};

const PYTHON: &str = r#"import os
from shop.tax import rate
LIMIT, SPARE = 3, 4

@register
class Cart(Base):  # a comment
    size: int = 0

    async def total(
        self,
        items,
    ) -> int:
        local = rate(items).round()
        return [*spread(local)]  # not rate
"#;
const JAVASCRIPT: &str = r#"const { rate } = require("./tax");
export const LIMIT = 3;
export class Cart {
  #size = 0;
  total(items) { const local = rate(items); return <Row n={new Sum(local)} />; }
}
Cart.prototype.clear = function clear() {};
const tools = { wipe: () => {}, plain: 1 };
"#;
const TYPESCRIPT: &str = "import { rate } from './tax';
export interface Priced { price: number; tax(): number }
export type Id = string;
enum Size { Small, Large = 2 }
export const total = async (items: Priced[]): Promise<number> => await rate<number>(items);
";
const RUST: &str = "use tax::rate;
pub struct Cart { size: usize }
impl<T> Priced for Cart<T> {
    fn total(&self) -> u32 {
        assert_eq!(rate(1), 2);
        tax::rate::<u32>(3)
    }
}
cfg_net! {
    pub enum Mode { Fast }
}
lazy_static! { static ref TABLE: u32 = 1; }
";
const GO: &str = "package shop
import \"tax\"
const Limit = 3
type Cart struct {
\tsize int
}
func (c *Cart[T]) Total() int {
\tvar local = tax.rate(c)
\treturn local
}
";
const JAVA: &str = "import static tax.Tax.rate;
class Cart {
    int size, spare;
    @Override
    public int total(List<Item> items) { return rate(new Sum<>(items)); }
}
";
const C: &str = "#define TWICE(x) rate(x) * 2
typedef struct cart { int size; } cart_t;
int rate(int);
static char *
total(cart_t *cart) {
    int local = rate(cart->size);
}
";
const SAMPLES: [(&str, &str); 7] = [
    ("a.py", PYTHON),
    ("a.jsx", JAVASCRIPT),
    ("a.ts", TYPESCRIPT),
    ("a.rs", RUST),
    ("a.go", GO),
    ("A.java", JAVA),
    ("a.c", C),
];

fn parse(path: &str, text: &str) -> Symbols {
    Symbols::parse(Language::of(path).unwrap(), text).unwrap()
}

fn outline(path: &str, text: &str) -> String {
    let line =
        |one: &syntax::Definition| format!("{} {} {}", one.line, one.kind.name(), one.full_name());
    parse(path, text).definitions.iter().map(line).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_language_has_its_outline_however_it_is_saved() {
    let outlines = [
        "3 variable LIMIT, 3 variable SPARE, 6 class Cart, 7 field Cart.size, 9 method Cart.total",
        "2 variable LIMIT, 3 class Cart, 4 field Cart.size, 5 method Cart.total, 7 method Cart.clear, \
         8 variable tools, 8 function tools.wipe",
        "2 interface Priced, 2 field Priced.price, 2 method Priced.tax, 3 type Id, 4 enum Size, \
         4 variant Size.Small, 4 variant Size.Large, 5 function total",
        "2 struct Cart, 2 field Cart.size, 3 impl Cart, 4 method Cart.total, 10 enum Mode, \
         10 variant Mode.Fast, 12 variable TABLE",
        "3 variable Limit, 4 struct Cart, 5 field Cart.size, 7 method Cart.Total",
        "2 class Cart, 3 field Cart.size, 3 field Cart.spare, 5 method Cart.total",
        "1 macro TWICE, 2 type cart_t, 2 struct cart_t.cart, 2 field cart.size, 3 declaration rate, \
         5 function total",
    ];
    for ((path, text), wanted) in SAMPLES.into_iter().zip(outlines) {
        assert_eq!(outline(path, text), wanted);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(outline(&path.to_uppercase(), &windows), wanted);
        assert_eq!(new_error(path, None, &windows), None, "{path}");
    }
}

#[test]
fn fields_are_defined_once_where_they_get_their_value() {
    let python = "class Cart:\n    size = 0\n    def clear(self):\n        self.items = self.seen = []\n    \
                  def __init__(self, other):\n        self.items, self.size = load(), 1\n        other.cart = self\n";
    let typescript = "class Cart {\n  constructor(private items: Item[], plain: number, readonly id?: string) {\n    \
                      this.items = items;\n    this.size = load();\n  }\n}\n";
    let javascript = "function Cart() {\n  this.size = load();\n}\nconst rule = {\n  'Program:exit'() {},\n  \
                      \"on-save\": () => {},\n  'plain': 1,\n  run() { this.done = true; },\n};\n";
    let cases = [
        (
            "a.py",
            python,
            "__init__",
            "1 class Cart, 2 field Cart.size, 3 method Cart.clear, 4 field Cart.seen, 5 method Cart.__init__, \
          6 field Cart.items",
        ),
        (
            "a.ts",
            typescript,
            "constructor",
            "1 class Cart, 2 method Cart.constructor, 2 field Cart.items, 2 field Cart.id, 4 field Cart.size",
        ),
        (
            "a.js",
            javascript,
            "Cart",
            "1 function Cart, 2 field Cart.size, 4 variable rule, 5 method rule.Program:exit, \
          6 function rule.on-save, 8 method rule.run",
        ),
    ];
    for (path, text, caller, wanted) in cases {
        assert_eq!(outline(path, text), wanted);
        let symbols = parse(path, text);
        assert_eq!(&*symbols.enclosing(text.find("load").unwrap()).unwrap().name, caller);
        assert_admitted(path, text);
    }
}

fn assert_admitted(path: &str, text: &str) {
    for one in parse(path, text).definitions.iter().filter(|one| one.kind != syntax::Kind::Impl) {
        let before = text[..one.offset].rsplit('\n').next().unwrap();
        let after = text[one.offset + one.name.len()..].lines().next().unwrap();
        assert!(Language::of(path).unwrap().may_define(before, after), "{path}: {}", one.name);
    }
}

#[test]
fn a_field_belongs_to_the_class_whose_instance_gets_it() {
    let javascript = "class W {\n  constructor() { this.tick = () => {}; }\n  draw() { this.tick = () => {}; }\n}\n";
    assert_eq!(
        outline("a.js", javascript),
        "1 class W, 2 method W.constructor, 2 field W.tick, 3 method W.draw"
    );
    let python = "class W:\n    def a(self):\n        def b(self): self.alien = 1\n";
    assert!(!outline("a.py", python).contains("alien"));
}

#[test]
fn a_reference_has_its_usage_and_its_function() {
    let wanted = [
        "import -, call total, mention total",
        "import -, call total",
        "import -, call total",
        "import -, call total, call total",
        "call Total",
        "import -, call total",
        "call TWICE, mention rate, call total",
    ];
    for ((path, text), wanted) in SAMPLES.into_iter().zip(wanted) {
        let symbols = parse(path, text);
        let describe = |at| {
            let function = symbols.enclosing(at).map_or("-", |around| &around.name);
            format!("{} {function}", symbols.usage(at).name())
        };
        assert_eq!(occurrences(text, "rate").map(describe).collect::<Vec<_>>().join(", "), wanted);
    }
}

#[test]
fn a_definition_has_its_signature_extent_and_calls() {
    let symbols = parse("a.py", PYTHON);
    let (cart, total) = (&symbols.definitions[2], &symbols.definitions[4]);
    assert_eq!(
        (cart.signature(PYTHON), cart.start_line, cart.end_line),
        ("class Cart(Base)".into(), 5, 14)
    );
    assert_eq!(total.signature(PYTHON), "async def total(self, items) -> int");
    let calls: Vec<_> = symbols.calls_in(total).iter().map(|call| &PYTHON[call.clone()]).collect();
    assert_eq!(calls, ["rate", "round", "spread"]);
}

#[test]
fn the_quick_test_admits_every_definition_and_not_plain_uses() {
    for (path, text) in SAMPLES {
        assert_admitted(path, text);
        assert!(!Language::of(path).unwrap().may_define("    x = cart.", "(1)"));
    }
}

#[test]
fn a_broken_edit_is_found_at_its_line() {
    let edits = [
        ("a.py", PYTHON, "rate(items).round()", "rate(items = = :", 13),
        ("a.py", PYTHON, "        return [", "          return [", 14),
        ("a.py", PYTHON, "    size: int", "  size: int", 9),
        ("a.py", "def f():\n    return 1\n", "f():", "f()", 1),
        ("a.py", PYTHON, "import os\n", "if os:\n", 1),
        ("a.jsx", JAVASCRIPT, "LIMIT = 3", "LIMIT = = 3", 2),
        ("a.ts", TYPESCRIPT, "Id = string", "Id = = string", 3),
        ("a.rs", RUST, "rate::<u32>(3)", "rate::<u32>(3", 6),
        ("a.go", GO, "rate(c)", "rate(c,,)", 8),
        ("A.java", JAVA, "spare;", "spare", 3),
        ("a.c", C, "(cart->size)", "(cart->size", 6),
    ];
    for (path, text, old, new, line) in edits {
        let error = new_error(path, Some(text), &text.replace(old, new));
        assert_eq!(error.map(|error| (error.line, error.is_certain)), Some((line, true)), "{new}");
    }
}

#[test]
fn what_a_grammar_takes_and_its_language_does_not_is_an_error() {
    let pairs = [
        ("a.py", "print 'a'", "print >>log, 'a'"),
        ("a.py", "exec 'a'", "exec('a')"),
        ("a.py", "raise Error, 'a'", "raise Error('a', 1)"),
        ("a.py", "a <> b", "a != b"),
        ("a.py", "a = `b`", "a = u'b'"),
        ("a.py", "a = 0755", "a = 00 + 0o755 + 07j"),
        ("a.py", "f(a=1, 2)", "f(2, a=1, *g(b).c, **d)"),
        ("a.py", "f(**a, *b)", "f(**a, b=1)"),
        ("a.py", "f(a=1, a=2)", "f(a=f(a=2))"),
        ("a.py", "f(a for a in b, 1)", "f((a for a in (b, 1)), 1)"),
        ("a.py", "def f(a=1, b): ...", "def f(a=1, /, *, b, **c): ..."),
        ("a.py", "def f(a, *a): ...", "def f(a: int, *b: int): ..."),
        ("a.py", "def f(**a, b): ...", "lambda *a, b: 1"),
        ("a.py", "class A: return", "def f(): return"),
        ("a.py", "if a: break", "while a: break"),
        ("a.py", "a =\nf()", "a = \\\n  f(\n1)"),
        ("a.py", "a := 1", "(a := 1)"),
        ("a.py", "a = b as C", "with (a as b, c as d): ..."),
        ("a.py", "from a import b,", "from a import (b,)"),
        ("a.js", "f(a, , b);", "f([a, , b], /* c */ c,);"),
        ("a.js", "function (a) {}", "export default function (a) {}"),
        ("a.js", "a && b = c;", "a && (b = c);"),
        ("a.ts", "let a = 1; export const a = 2;", "let a = 1; { const a = 2; }"),
    ];
    for (path, wrong, right) in pairs {
        let check = |text| new_error(path, Some(""), &format!("{text}\n"));
        assert!(check(wrong).is_some_and(|error| error.is_certain), "{wrong}");
        assert_eq!(check(right), None, "{right}");
    }
}

#[test]
fn valid_code_that_a_grammar_does_not_know_is_never_a_certain_error() {
    let valid = [
        ("a.py", "class Box[T = int]: ...\n"),
        ("a.py", "def f(*args: *tuple[int, ...]): ...\n"),
        ("a.py", "x = t'{a}'\ntry: ...\nexcept A, B: ...\n"),
        ("a.py", "def f():\n    x = (a.\nb)\n    return x\n"),
        ("a.py", "print(f\"{t:=^40}\")\n"),
        ("a.ts", "export default function (a: string): void;\nexport default function (a) {}\n"),
        ("a.js", "// @flow\nfunction f(x: number): string {}\n"),
        ("a.ts", "interface Box<in out T> {}\nexport type * from './a';\n"),
        ("a.rs", "unsafe extern \"C\" {\n    pub safe fn f();\n}\n"),
        ("a.go", "package a\nvar x = new(1 + 2)\n"),
        ("A.java", "import module java.base;\nclass A { A() { int x = 1; super(); } }\n"),
        ("a.h", "template <class T> class Box { public: T get() const; };\n"),
        ("a.c", "void f(void) { list_for_each(item, list) { use(item); } }\n"),
        ("a.rb", "def ("),
    ];
    for (path, text) in valid {
        assert!(!new_error(path, None, text).is_some_and(|error| error.is_certain), "{text}");
    }
    let odd = "x = = 1\n";
    assert_eq!(new_error("a.py", Some(odd), &format!("y = 2\n{odd}")), None);
}

#[test]
fn size_and_depth_are_bounded() {
    let large = " ".repeat(syntax::MAX_BYTES + 1);
    assert_eq!(Symbols::parse(Language::Go, &large).unwrap_err(), Error::TooLarge);
    let blocks: String = (0..600).map(|depth| format!("{}if 'x':\n", " ".repeat(depth))).collect();
    assert_eq!(Symbols::parse(Language::Python, &blocks).unwrap_err(), Error::TooDeep);
    let brackets = format!("x = {}1{};", "f(".repeat(10_000), ")".repeat(10_000));
    assert_eq!(parse("a.js", &brackets).calls.len(), 10_000);
    let macros = format!("{}fn f() {{}}{}", "m! {".repeat(500), "}".repeat(500));
    assert_eq!(outline("a.rs", &macros), "1 function f");
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_code_gives_sound_places(sample in 0..7_usize, at in 0..400_usize, cut in 0..30_usize, junk in "[(){}\"é#\n ]{0,4}") {
        let (path, text) = SAMPLES[sample];
        let at = at % text.len();
        let damaged = format!("{}{junk}{}", &text[..at], &text[(at + cut).min(text.len())..]);
        for one in &parse(path, &damaged).definitions {
            prop_assert!(damaged[one.offset..].starts_with(&*one.name));
            prop_assert_eq!(damaged[..one.offset].matches('\n').count() + 1, one.line);
            prop_assert!((one.start_line..=one.end_line).contains(&one.line));
            prop_assert!(one.signature(&damaged).contains(&*one.name));
        }
        let line = new_error(path, Some(text), &damaged).map_or(1, |error| error.line);
        prop_assert!(line <= damaged.lines().count() + 1);
    }
}
