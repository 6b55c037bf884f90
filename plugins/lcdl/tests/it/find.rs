use serde_json::{Value, json};

use crate::repo::{Repo, column};

const TOOL: &str = "lcdl_find";
const CART: &str = "from shop.tax import rate

class Cart(Base):
    def total(self, items):
        # The total, with tax.
        return rate(self.sum(items)) + len(items)

    def sum(self, items): ...
";

fn shop() -> Repo {
    Repo::new(&[
        ("shop/cart.py", CART),
        ("shop/tax.py", "def rate(amount):\n    return amount\n\ndef total(): ...\n"),
        ("README.md", "# Shop\n\n## Tax\n\nSet the rate.\n\n## Carts\n"),
        ("tests/test_tax.py", "def test_rate():\n    assert rate(rate(1)) == Rate\n"),
        (
            "web/pay.rb",
            "class Pay\n  def charge(card)\n    bill(card)\n  end\n\n  def bill(card)\n  end\nend\n",
        ),
    ])
}

fn find(repo: &Repo, arguments: Value) -> Value {
    repo.harness.ok(TOOL, arguments)["data"].take()
}

fn places(list: &Value) -> Vec<String> {
    let place = |one: &Value| {
        format!(
            "{}:{} {}",
            one["path"].as_str().unwrap(),
            one["line"],
            one["kind"].as_str().unwrap()
        )
    };
    list.as_array().unwrap().iter().map(place).collect()
}

#[test]
fn a_name_gives_its_definitions_and_its_references_with_source_first() {
    let found = find(&shop(), json!({"name": "rate"}));
    let definition = json!({"path": "shop/tax.py", "line": 1, "name": "rate", "kind": "function",
        "signature": "def rate(amount)", "start_line": 1, "end_line": 2});
    assert_eq!(found["definitions"], json!([definition]));
    assert_eq!(
        places(&found["references"]),
        [
            "shop/cart.py:6 call",
            "shop/cart.py:1 import",
            "tests/test_tax.py:2 call",
            "README.md:5 mention"
        ]
    );
    assert_eq!(found["references"][0]["enclosing"], "Cart.total");
    assert_eq!((&found["total_references"], found.get("next_offset")), (&json!(4), None));
    assert_eq!(found["notes"], json!(["Matched by name, not by type."]));
}

#[test]
fn the_reading_form_has_a_line_for_each_place() {
    let repo = shop();
    let reading = |arguments| repo.harness.call(TOOL, arguments).reading().unwrap().to_owned();
    let expected = "1 definition:
shop/tax.py:1 function rate, lines 1-2: def rate(amount)
4 references, showing 1-2:
shop/cart.py
  6 call in Cart.total: return rate(self.sum(items)) + len(items)
  1 import: from shop.tax import rate
More: offset 2.
Matched by name, not by type.";
    assert!(reading(json!({"name": "rate", "limit": 2})).ends_with(expected));
    assert!(reading(json!({"name": "ratte"})).contains("`ratte` occurs nowhere. Nearest: "));
    assert!(
        reading(json!({"path": "shop/cart.py"}))
            .contains("\n3-8 class Cart(Base)\n  4-6 def total(")
    );
}

#[test]
fn an_owner_narrows_the_definitions_however_it_is_written() {
    let repo = shop();
    let defined = |name| places(&find(&repo, json!({"name": name}))["definitions"]);
    assert_eq!(defined("total").len(), 2);
    for name in ["Cart.total", " `Cart::total()` ", "shop.cart.Cart#total"] {
        assert_eq!(defined(name), ["shop/cart.py:4 method"], "{name}");
    }
    assert_eq!(defined("tax.total"), ["shop/tax.py:4 function"]);
    let inherited = find(&repo, json!({"name": "Basket.total"}));
    assert!(
        inherited["notes"][0].as_str().unwrap().starts_with("No `total` is defined in `Basket`")
    );
}

#[test]
fn pages_add_up_to_the_exact_total() {
    let repo = shop();
    (0..12).for_each(|n| repo.write(&format!("use{n}.js"), "rate(1);\n// rate\nrates(Rate);\n"));
    let all = find(&repo, json!({"name": "rate", "limit": 100}));
    let (mut paged, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = find(&repo, json!({"name": "rate", "limit": 3, "offset": offset}));
        assert_eq!(page["total_references"], 28);
        paged.extend(places(&page["references"]));
        offset = page["next_offset"].clone();
    }
    assert_eq!((paged.len(), paged), (28, places(&all["references"])));
    assert_eq!(find(&repo, json!({"name": "rate", "only": "calls"}))["total_references"], 14);
    assert_eq!(find(&repo, json!({"name": "rate", "include": ["tests"]}))["total_references"], 1);
    assert_eq!(find(&repo, json!({"name": "rate", "offset": u64::MAX}))["references"], json!([]));
}

#[test]
fn source_comes_with_the_places_of_what_it_calls() {
    let found = find(&shop(), json!({"name": "Cart.total", "source": true}));
    let total = &found["definitions"][0];
    assert_eq!(total["source"], CART.split_inclusive('\n').skip(3).take(3).collect::<String>());
    let calls = json!([{"name": "rate", "path": "shop/tax.py", "line": 1},
        {"name": "Cart.sum", "path": "shop/cart.py", "line": 8}]);
    assert_eq!((&total["calls"], &total["other_calls"]), (&calls, &json!(["len"])));

    let repo = Repo::new(&[("big.py", &format!("def big():\n{}", "    step()\n".repeat(3000)))]);
    let notes = find(&repo, json!({"name": "big", "source": true}))["notes"].to_string();
    assert!(notes.contains("Source left out for size: big.py:1455-3001"), "{notes}");
}

#[test]
fn a_name_that_occurs_nowhere_gets_the_nearest() {
    let repo = shop();
    for (name, nearest) in
        [("Catr", "Cart"), ("CART", "Cart"), ("test_rates", "test_rate"), ("testRate", "test_rate")]
    {
        let found = find(&repo, json!({"name": name}));
        assert!(found["nearest"].as_array().unwrap().contains(&json!(nearest)), "{found}");
    }
    repo.write("old.c", b"int zebra; /* caf\xe9 */");
    let found = find(&repo, json!({"name": "zebra"}));
    assert!(found["notes"][0].as_str().unwrap().ends_with("not UTF-8): old.c."), "{found}");
}

#[test]
fn names_that_the_index_skips_are_found_too() {
    let repo = Repo::new(&[
        ("a.rs", "impl A {\n    fn from(x: u8) {}\n}\n"),
        ("b.js", "function $() {}\n// 调用pay函数\n"),
    ]);
    assert_eq!(places(&find(&repo, json!({"name": "A::from"}))["definitions"]), ["a.rs:2 method"]);
    assert_eq!(places(&find(&repo, json!({"name": "$"}))["definitions"]), ["b.js:1 function"]);
    assert_eq!(places(&find(&repo, json!({"name": "pay"}))["references"]), ["b.js:2 mention"]);
}

#[test]
fn a_language_without_a_parser_is_said_to_be_approximate() {
    let repo = shop();
    let found = find(&repo, json!({"name": "Pay.bill"}));
    let bill = &found["definitions"][0];
    assert_eq!(
        [&bill["line"], &bill["end_line"], &bill["approximate"]],
        [&json!(6), &json!(7), &json!(true)]
    );
    assert_eq!(found["references"][0]["enclosing"], "Pay.charge");
    let readme = find(&repo, json!({"path": "README.md"}));
    assert_eq!(
        (&readme["precision"], &readme["definitions"][1]["end_line"]),
        (&json!("approximate"), &json!(5))
    );
}

#[test]
fn a_path_gives_the_outline_as_the_file_is_now() {
    let repo = shop();
    let names = || column(&find(&repo, json!({"path": ".\\shop\\cart.py"}))["definitions"], "name");
    assert_eq!(names(), ["Cart", "Cart.total", "Cart.sum"]);
    repo.write(
        "shop/cart.py",
        format!("\u{feff}{}", CART.replace("sum", "add").replace('\n', "\r\n")),
    );
    assert_eq!(names(), ["Cart", "Cart.total", "Cart.add"]);
    repo.write("shop/cart.py", CART.replace("len(items)", "len(items = = ("));
    assert_eq!(find(&repo, json!({"path": "shop/cart.py"}))["precision"], "partial");
    assert!(names().iter().any(|name| name.ends_with("sum")));
}

#[test]
fn a_query_gives_a_few_lines_of_the_best_files() {
    let found = find(&shop(), json!({"query": "sum of the items, charge", "limit": 1}));
    let place = &found["places"][0];
    assert_eq!(
        (&place["path"], &place["enclosing"]),
        (&json!("shop/cart.py"), &json!("Cart.total"))
    );
    assert!(place["text"].as_str().unwrap().contains("self.sum(items)"));
    assert_eq!((&found["total_places"], &found["next_offset"]), (&json!(2), &json!(1)));
}

#[test]
fn secrets_never_appear() {
    let token = ["ghp", &"a1B2c3D4e5F6".repeat(3)].join("_");
    let repo = Repo::new(&[
        (".env", "login=hunter2"),
        ("a.py", &format!("def login():\n    login_as('{token}', login)\n")),
    ]);
    for arguments in [
        json!({"name": "login", "source": true}),
        json!({"path": "a.py"}),
        json!({"query": "login"}),
        json!({"name": format!("{token}x")}),
    ] {
        let answer = find(&repo, arguments).to_string().replace(&format!("{token}x"), "");
        assert!(!answer.contains("hunter2") && !answer.contains("a1B2"), "{answer}");
    }
    assert_eq!(find(&repo, json!({"name": "secret"}))["total_references"], 0);
    assert_eq!(find(&repo, json!({"path": "a.py"}))["precision"], "exact");
}

#[test]
fn bad_arguments_say_what_to_do() {
    let repo = shop();
    repo.write(".env", "A=1");
    let cases = [
        (json!({}), "exactly one of"),
        (json!({"name": "a", "query": "b"}), "exactly one of"),
        (json!({"name": "cart total"}), "For words use query"),
        (json!({"name": "a", "limit": 0}), "at least 1"),
        (json!({"path": "cart.py"}), "Did you mean shop/cart.py?"),
        (json!({"path": "../cart.py"}), "is no file of the repository"),
        (json!({"path": ".env"}), "never opened"),
    ];
    for (arguments, expected) in cases {
        let error = repo.harness.error(TOOL, arguments);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_search_that_is_repeated_sees_every_edit() {
    let repo = shop();
    let total = || find(&repo, json!({"name": "rate"}))["total_references"].take();
    assert_eq!([total(), total()], [4, 4]);
    repo.write("more.py", "rate(1)\n");
    assert_eq!(total(), 5);
    repo.write("more.py", "rote(1)\n");
    assert_eq!(total(), 4);
}

#[test]
fn a_name_on_a_withheld_line_is_reported_and_its_value_is_not() {
    let token = ["ghp", &"a1B2c3D4e5F6".repeat(3)].join("_");
    let code = format!(
        "class A:\r\n    x = 1\r\ndef login(key='{token}'):\r\n    go(1)\r\nlogin('{token}')\r\nKEY = '{token}'"
    );
    let repo = Repo::new(&[("a.py", &code), ("b.py", &format!("{token} = 1\n"))]);
    let found = find(&repo, json!({"name": "login", "source": true}));
    assert_eq!(places(&found["definitions"]), ["a.py:3 function"]);
    assert!(found["notes"].to_string().contains("not counted: a.py:5."), "{found}");
    assert_eq!(find(&repo, json!({"name": "go"}))["references"][0]["enclosing"], "login");
    let outline = find(&repo, json!({"path": "a.py"}));
    assert_eq!(column(&outline["definitions"], "name"), ["A", "A.x", "login", "KEY"]);
    assert_eq!(outline["definitions"][0]["end_line"], 2);
    for answer in [found, outline, find(&repo, json!({"path": "b.py"}))] {
        assert!(!answer.to_string().contains("a1B2"), "{answer}");
    }
    assert!(!find(&repo, json!({"name": token})).to_string().contains("a.py"));
}

#[test]
fn a_name_after_a_password_is_not_said_to_occur_nowhere() {
    let repo =
        Repo::new(&[("a.py", "connect(password='swordfish', timeout=patience() or 'plaice88')\n")]);
    assert!(find(&repo, json!({"name": "patience"}))["notes"].to_string().contains("a.py:1"));
    for guess in ["swordfish", "plaice88"] {
        assert!(!find(&repo, json!({"name": guess})).to_string().contains("a.py"));
    }
}

#[test]
fn no_search_confirms_a_guess_at_a_password() {
    let code = "db = connect(password='swordfish')\n";
    let repo = Repo::new(&[("a.py", code), ("b.py", "zebra = 1\n")]);
    repo.write("latin.py", [code.as_bytes(), b"# caf\xe9\n"].concat());
    assert_eq!(repo.ranked("swordfish"), repo.ranked("marlinfish"));
    assert_eq!(repo.ranked("password"), ["a.py"]);
    assert!(!find(&repo, json!({"name": "swordf"})).to_string().contains("latin.py"));
    assert!(find(&repo, json!({"name": "db"})).to_string().contains("latin.py"));
}

#[test]
fn every_name_of_a_pattern_is_defined() {
    let repo = Repo::new(&[
        ("a.py", "a, (b, c), *d = x\n"),
        ("a.js", "let { a = z, k: [b, c], ...d } = x;\n"),
    ]);
    for path in ["a.py", "a.js"] {
        let outline = find(&repo, json!({"path": path}));
        assert_eq!(column(&outline["definitions"], "name"), ["a", "b", "c", "d"]);
    }
    for name in ["a", "b", "c", "d"] {
        assert_eq!(find(&repo, json!({"name": name}))["total_definitions"], 2, "{name}");
    }
}

#[test]
fn a_file_that_is_not_indexed_is_named_if_it_has_the_name() {
    let repo = shop();
    repo.write("old.c", b"int x = rate(1); /* caf\xe9 */");
    let notes = |arguments| find(&repo, arguments)["notes"].to_string();
    assert!(notes(json!({"name": "rate"})).contains("old.c"));
    assert!(!notes(json!({"name": "total"})).contains("old.c"));
    assert!(!notes(json!({"name": "rate", "include": ["shop"]})).contains("old.c"));
}

#[test]
fn names_end_where_their_language_ends_them() {
    let repo = Repo::new(&[
        ("a.ts", "const user$ = 1;\n$user(2);\nuser(`${user}`);\n"),
        ("b.sh", "echo $user\n"),
        ("c.md", "Write user(1).\n"),
        ("d.py", "def नमस्ते(): ...\n"),
    ]);
    assert_eq!(
        places(&find(&repo, json!({"name": "user"}))["references"]),
        ["a.ts:3 call", "b.sh:1 mention", "c.md:1 mention"]
    );
    assert_eq!(places(&find(&repo, json!({"name": "user$"}))["definitions"]), ["a.ts:1 variable"]);
    assert_eq!(places(&find(&repo, json!({"name": "नमस्ते"}))["definitions"]), ["d.py:1 function"]);
}

#[test]
fn a_lost_bracket_makes_an_outline_partial() {
    let repo = Repo::new(&[("A.java", "record A(int size) {\n  int a() {\n    return 1;\n  }\n")]);
    let outline = find(&repo, json!({"path": "A.java"}));
    assert_eq!(outline["precision"], "partial");
    assert_eq!(column(&outline["definitions"], "name"), ["A", "A.size", "A.a"]);
}
