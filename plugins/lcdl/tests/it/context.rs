use std::fs;

use packhost_plugin_api::Harness;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::repo::{Repo, column};

const TOOL: &str = "lcdl_build_context_pack";

fn filler(functions: usize) -> String {
    (0..functions)
        .map(|n| format!("fn step{n}(value: u32) -> u32 {{\n    value + {n}\n}}\n\n"))
        .collect()
}

fn content(pack: &Value) -> String {
    column(&pack["items"], "content").concat()
}

#[test]
fn a_pack_has_the_matching_file_whole_and_says_why() {
    let pack = Repo::shop().pack("Wait longer between retries");
    let item = &pack["items"][0];
    assert_eq!((&item["path"], &item["kind"]), (&json!("shop/retry.py"), &json!("file")));
    assert_eq!((&item["start_line"], &item["end_line"]), (&json!(1), &json!(3)));
    assert!(item["reason"].as_str().unwrap().starts_with("defines retry_delay; matches "));
    assert_eq!(
        pack["ranked_files"][0],
        json!({"path": "shop/retry.py", "score": 1.0, "role": "source"})
    );
    assert_eq!(pack["actual_content_utf8_bytes"], content(&pack).len());
    assert_eq!(pack["token_or_char_budget"], 24_000);
    assert_eq!(pack["project"]["test_commands"], json!([["python", "-m", "pytest"]]));
    assert_eq!(pack["stats"], json!({"files_scanned": 10, "files_excluded": 0}));
}

#[test]
fn no_match_gives_empty_lists() {
    for repo in [Repo::shop(), Repo::new(&[])] {
        let pack = repo.pack("zebra ???");
        assert_eq!(
            [&pack["items"], &pack["ranked_files"], &pack["included_files"]],
            [&json!([]); 3]
        );
    }
}

#[test]
fn a_task_about_docs_config_or_tests_gets_those_first() {
    let repo = Repo::shop();
    assert_eq!(repo.ranked("Document how a request is retried")[0], "README.md");
    assert_eq!(repo.ranked("Run the CI on a newer Ubuntu")[0], ".github/workflows/ci.yml");
    repo.write("conf/app.ini", "[session]\n");
    repo.write("shop/admin/app.ini", "[session]\ntimeout = 1\n");
    assert_eq!(repo.ranked("Set the session timeout in app.ini")[0], "conf/app.ini");
    assert_eq!(repo.ranked("Bump requests")[0], "pyproject.toml");
    assert_eq!(repo.ranked("Add a test for the cart total")[0], "tests/test_cart.py");
    assert_eq!(repo.ranked("The cart total ignores quantities")[0], "shop/cart.py");
}

#[test]
fn an_empty_file_does_not_crowd_out_the_rest() {
    let repo = Repo::new(&[("widget/__init__.py", ""), ("a.py", "widget"), ("b.py", "widget")]);
    assert_eq!(repo.pack("widget")["included_files"], json!(["a.py", "b.py"]));
}

#[test]
fn a_word_finds_its_abbreviation_where_the_code_defines_one() {
    let repo = Repo::new(&[
        ("a.py", "def concat(left, right):\n    return left + right\n"),
        ("b.py", "def sort(rows):\n    return con.run(rows)\n"),
    ]);
    assert_eq!(repo.ranked("Concatenation loses spaces"), ["a.py"]);
    assert_eq!(repo.pack("where is concatenation defined?")["items"], json!([]));
}

#[test]
fn an_issue_form_does_not_mislead() {
    let repo = Repo::shop();
    let report = "The total is wrong\n\n<!-- Was the \"upstream closed the connection early\"? -->\n\
        - [x] I have read shop/schema.py\n\n### Retry\nI followed README.md, with a plain pyproject.toml.";
    let pack = repo.pack(report);
    assert_eq!(pack["included_files"][0], "shop/cart.py");
    let ranked = column(&pack["ranked_files"], "path");
    assert!(
        !ranked.iter().any(|path| path.ends_with("client.py") || path.ends_with("retry.py")),
        "{ranked:?}"
    );
    assert_eq!(repo.ranked("Wrong total in README.md")[0], "README.md");
}

#[test]
fn a_stack_frame_brings_in_its_line() {
    let repo =
        Repo::new(&[("src/report.rs", "fn crash_on_start() {}\n"), ("lib/engine.rs", &filler(5))]);
    repo.write("src/engine.rs", filler(400));
    let frames = [
        "  File \"/home/ada/app/src/engine.rs\", line 1202, in run",
        "    at run (C:\\app\\src\\engine.rs:1202:9)",
        "thread 'main' panicked at src/engine.rs:1202:5:",
        "src/engine.rs(1202,5): error TS2322",
        "See `src/engine.rs` at line 1202.",
        "src/engine.rs (Lines 1202-1203)",
    ];
    for frame in frames {
        let pack = repo.pack_with(
            json!({"task": format!("Crash on start\r\n\r\n{frame}"), "budget_chars": 600}),
        );
        assert!(content(&pack).contains("value + 300\n"), "{frame}: {pack}");
    }
}

#[test]
fn a_quoted_message_finds_the_line_that_prints_it() {
    let repo = Repo::shop();
    repo.write(
        "shop/connection.py",
        "def upstream():\n    pass\ndef closed():\n    pass\ndef early():\n    pass\n",
    );
    let pack = repo.pack("Checkout breaks\n\nOSError: upstream closed the connection early");
    assert_eq!(pack["items"][0]["path"], "shop/client.py");
    assert!(pack["items"][0]["reason"].as_str().unwrap().contains("message"));
}

#[test]
fn definitions_are_recognised_across_languages() {
    let sources = [
        ("a.go", "func (s *Server) drainQueue(n int) error {"),
        ("A.java", "    public static List<Job> drainQueue(int n) throws IOException {"),
        ("a.c", "static struct job *drainQueue(int n)"),
        ("a.cpp", "void Server::drainQueue(int n) {"),
        ("a.ts", "export const drainQueue = async (n: number) => {"),
        ("a.js", "  async drainQueue(n) {"),
        ("a.rs", "    pub(crate) async fn drainQueue<T>(n: T) {"),
        ("a.rb", "  def self.drainQueue(n)"),
        ("a.kt", "suspend fun drainQueue(n: Int) {"),
        ("a.py", "\u{feff}async def drainQueue(n):\r"),
    ];
    for (path, line) in sources {
        let pack = Repo::new(&[(path, &format!("{line}\n    work(n);\n"))]).pack("drain the queue");
        assert!(
            pack["items"][0]["reason"].as_str().unwrap().starts_with("defines drainQueue"),
            "{path}"
        );
    }
}

#[test]
fn a_matching_comment_brings_in_the_code_below_it() {
    let wanted = "/// Backs off exponentially.\nfn wait(n: u32) -> u32 {\n    250 << n\n}\n\n";
    let repo = Repo::new(&[("lib.rs", &[&filler(200), wanted, &filler(200)].concat())]);
    let pack = repo.pack_with(json!({"task": "Cap the exponential back-off", "budget_chars": 256}));
    assert!(content(&pack).contains("250 << n"), "{pack}");
}

fn reading(repo: &Repo, arguments: Value) -> String {
    repo.harness.call(TOOL, arguments).reading().expect("a reading form").to_owned()
}

#[test]
fn a_definition_comes_first_when_the_task_is_its_name() {
    let uses = "def step(basket):\n    \"\"\"Copy a Basket.\"\"\"\n    return Basket(basket)\n\n\n"
        .repeat(200);
    let class = format!(
        "class Basket:\n{}    def weigh(self):\n        return 1\n",
        "    size = 1\n".repeat(3)
    );
    let repo =
        Repo::new(&[("basket.py", &uses), ("shop/things.py", &[&*uses, &class, &uses].concat())]);
    for task in ["Basket", "where is Basket defined?", "`Basket.weigh`", "who calls weigh()"] {
        let pack = repo.pack_with(json!({"task": task, "budget_chars": 2000}));
        assert!(
            pack["items"][0]["content"].as_str().unwrap().contains("def weigh"),
            "{task}: {pack}"
        );
    }
    assert_eq!(repo.pack("Basket")["included_files"], json!(["shop/things.py", "basket.py"]));
}

#[test]
fn a_definition_that_is_named_in_passing_is_in_the_pack() {
    let repo = Repo::new(&[
        ("step.rs", &filler(400)),
        ("far.rs", &format!("{}pub struct OddThing {{\n    a: u8,\n}}\n", "// x\n".repeat(900))),
    ]);
    let pack = repo.pack_with(
        json!({"task": "A step gives the wrong value\n\nSeen with OddThing.", "budget_chars": 600}),
    );
    assert!(content(&pack).contains("pub struct OddThing {"), "{pack}");
}

#[test]
fn a_small_function_is_whole_and_part_of_a_large_one_has_its_signature() {
    let function = |name: &str, lines: usize| {
        let body = "        go()\n".repeat(lines);
        format!("    def {name}(self):\n{body}        {name}_zebra()\n{body}\n")
    };
    let text = format!("class Zoo(Base):\n{}{}", function("feed", 900), function("walk", 15));
    let repo = Repo::new(&[("zoo.py", &text)]);
    let pack = repo.pack_with(json!({"task": "the zebra is late", "budget_chars": 2400}));
    assert!(content(&pack).contains(function("walk", 15).trim_end()), "{pack}");
    assert_eq!(pack["items"][0]["within"], "class Zoo(Base) > def feed(self)");
}

#[test]
fn unknown_names_and_weak_evidence_are_told() {
    let repo = Repo::shop();
    let pack = repo.pack("where is retry_dleay defined");
    assert_eq!(
        (&pack["items"], &pack["unknown_identifiers"]),
        (&json!([]), &json!(["retry_dleay"]))
    );
    assert!(pack["warnings"][0].as_str().unwrap().contains("Nearest to retry_dleay: retry_delay"));

    let pack = repo.pack("Give retry_delay a max_wait option");
    assert_eq!(
        (&pack["unknown_identifiers"], &pack["weak_evidence"]),
        (&json!(["max_wait"]), &json!(false))
    );

    repo.write("engine.rs", filler(900));
    let pack = repo.pack("Bluetooth headset crackles at a low volume value");
    assert_eq!(pack["weak_evidence"], true);
    assert!((1..=12_000).contains(&content(&pack).len()));
}

#[test]
fn tasks_without_spaces_find_their_words() {
    let repo = Repo::new(&[
        ("a.py", "# 用户登录验证\n"),
        ("b.py", "# 处理订单退款的逻辑\n"),
        ("c.py", "# ユーザーの返金を処理する\n"),
    ]);
    assert_eq!(repo.ranked("修复订单退款"), ["b.py"]);
    assert_eq!(repo.ranked("返金のバグを直して"), ["c.py"]);
}

#[test]
fn source_with_lock_in_its_name_is_source() {
    let repo = Repo::new(&[("tests/scroll.js", "scroll();\n"), ("scroll-lock.js", "scroll();\n")]);
    for path in ["scroll.min.js", "scroll-lock.json"] {
        repo.write(path, "scroll();\n");
    }
    let pack = repo.pack("The scroll is stuck");
    assert_eq!(pack["included_files"][0], "scroll-lock.js");
    assert_eq!(column(&pack["ranked_files"], "path")[1], "tests/scroll.js");
}

#[test]
fn the_reading_form_is_little_more_than_the_code_and_echoes_no_task() {
    let repo = Repo::new(&[("engine.rs", &filler(2000))]);
    let task = json!({"task": format!("A step gives the wrong value\n{}", "a line of the log\n".repeat(5000))});
    let (text, pack) = (reading(&repo, task.clone()), repo.pack_with(task));
    assert!(text.len() * 10 <= content(&pack).len() * 12, "{text}");
    assert!(!text.contains("wrong value"));
    assert!(text.contains("\nengine.rs:") && text.contains("\n:110\n    value + 27\n"), "{text}");
    assert!(pack["task"].as_str().unwrap().len() < 400);
}

#[test]
fn a_ranking_confirms_no_guess_at_a_configured_password() {
    let repo = Repo::new(&[("app.yaml", "mailer_password: swordfish\nport: 25\n")]);
    let ranked = |task| repo.pack_with(json!({"task": task}))["ranked_files"].clone();
    assert_eq!(ranked("swordfish"), json!([]));
    assert_eq!(ranked("mailer_password")[0]["path"], "app.yaml");
}

#[test]
fn secrets_never_appear() {
    let key = ["BEGIN", "END"]
        .map(|word| format!("-----{word} RSA PRIVATE KEY-----"))
        .join("\nhunter2token==\n");
    let repo = Repo::new(&[
        (".env", "TOKEN=hunter2"),
        ("config/Secrets.yaml", "token: hunter2"),
        (".cursor/mcp.json", "{\"token\": \"hunter2\"}"),
        ("src/secrets.py", &format!("def token():\n    return KEY\nKEY = '''\n{key}\n'''\n")),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(".env", repo.root.path().join("token.txt")).unwrap();
    let pack = repo.pack_with(
        json!({"task": "Rotate the token in .env", "focus_files": [".env", "src/secrets.py"]}),
    );
    assert!(!pack.to_string().contains("hunter2"), "{pack}");
    assert!(content(&pack).contains("def token"));
    let expected = json!([
        [".env", "secret_name"],
        ["src/secrets.py", "private_key"],
        [".cursor/mcp.json", "secret_name"],
        ["config/Secrets.yaml", "secret_name"]
    ]);
    assert_eq!(pack["excluded_files"], expected);
}

#[cfg(unix)]
#[test]
fn a_focus_file_may_be_given_through_a_link_to_the_root() {
    let (repo, outside) = (Repo::shop(), tempfile::tempdir().unwrap());
    let link = outside.path().join("shop");
    std::os::unix::fs::symlink(repo.root.path(), &link).unwrap();
    let pack = repo.pack_with(
        json!({"task": "Retry", "repo_path": link, "focus_files": [link.join("shop/cart.py")]}),
    );
    assert_eq!(pack["included_files"][0], "shop/cart.py");
}

#[test]
fn a_secret_folder_is_no_less_secret_as_the_repository() {
    let repo =
        Repo::new(&[(".aws/credentials", "token = hunter2"), (".kube/config", "token: hunter2")]);
    for folder in [".aws", ".kube"] {
        assert_eq!(
            repo.pack_with(json!({"task": "token", "repo_path": folder}))["items"],
            json!([])
        );
    }
}

#[test]
fn built_ignored_and_unreadable_files_stay_out_and_lock_files_come_last() {
    let repo = Repo::new(&[
        (".gitignore", "*.log\n"),
        ("web/package.json", "{}"),
        ("Cargo.lock", "widget\nwidget\n"),
    ]);
    for path in [
        "a.log",
        "dist/a.js",
        "web/build/a.js",
        "src/node_modules/a.js",
        "src/build/a.js",
        "tests/a.js",
    ] {
        repo.write(path, "let a = widget;\n");
    }
    repo.write("logo.png", b"widget\0");
    repo.write("latin.txt", b"widget caf\xe9");
    repo.write("huge.txt", "widget ".repeat(200_000));
    assert_eq!(repo.ranked("widget"), ["src/build/a.js", "tests/a.js", "Cargo.lock"]);
    assert_eq!(
        repo.pack("widget")["excluded_files"],
        json!([["huge.txt", "too_large"], ["latin.txt", "not_utf8"]])
    );
    repo.write("src/Cargo.toml", "");
    assert_eq!(repo.ranked("widget"), ["tests/a.js", "Cargo.lock"]);
}

#[test]
fn globs_narrow_the_pack_and_focus_files_lead_it() {
    let repo = Repo::shop();
    let ranked = |arguments| column(&repo.pack_with(arguments)["ranked_files"], "path");
    assert_eq!(ranked(json!({"task": "retry", "include": ["*.md"]})), ["README.md"]);
    assert_eq!(
        ranked(json!({"task": "retry", "include": ["*.py"], "exclude": ["./shop/"]})),
        ["tests/test_retry.py"]
    );
    let absolute = repo.root.path().canonicalize().unwrap().join("shop/cart.py");
    let pack = repo.pack_with(json!({"task": "retry", "focus_files": [absolute]}));
    assert_eq!(column(&pack["items"], "path")[..2], ["shop/cart.py", "shop/retry.py"]);
}

#[test]
fn bad_arguments_say_what_to_do() {
    let repo = Repo::shop();
    let cases = [
        (json!({"task": " "}), "task is empty"),
        (json!({"task": "x".repeat(200_001)}), "Shorten it"),
        (json!({"task": "x", "budget_chars": 10}), "from 256 to 2000000"),
        (json!({"task": "x", "include": ["a{"]}), "Use globs such as"),
        (json!({"task": "x", "focus_files": ["cart.py"]}), "Did you mean shop/cart.py?"),
        (json!({"task": "x", "focus_files": ["../outside.py"]}), "is no file of the repository"),
        (json!({"task": "x", "repo_path": "missing"}), "path_not_found"),
    ];
    for (arguments, expected) in cases {
        let error = repo.harness.error(TOOL, arguments);
        assert!(error.contains(expected), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn too_much_to_index_is_refused_until_it_is_ignored() {
    let repo = Repo::shop();
    for n in 0..4100 {
        // Files with holes take no disk.
        fs::File::create(repo.root.path().join(format!("{n}.bin")))
            .unwrap()
            .set_len(1 << 20)
            .unwrap();
    }
    assert!(repo.harness.error(TOOL, json!({"task": "cart"})).contains("more than 4 GiB"));
    repo.write(".ignore", "*.bin");
    assert_eq!(repo.ranked("cart")[0], "shop/cart.py");
}

#[test]
fn after_edits_a_pack_equals_that_of_a_new_index() {
    let repo = Repo::shop();
    let task = json!({"task": "retry the widget request"});
    for round in 0..60 {
        let path = format!("shop/part{}.py", round % 23);
        repo.write(&path, format!("def widget_{round}():\n{}", "    retry()\n".repeat(round % 7)));
        if round % 5 == 0 {
            fs::remove_file(repo.root.path().join(&path)).unwrap();
        }
        let fresh = Harness::with(lcdl::pack()).project(repo.root.path()).start();
        let packs = [&repo.harness, &fresh]
            .map(|lcdl| crate::support::without_id(&lcdl.ok(TOOL, &task)["data"]));
        assert_eq!(packs[0], packs[1], "round {round}");
    }
}

#[test]
fn more_files_than_one_segment_holds_are_all_found() {
    let repo = Repo::new(&[]);
    (0..1100).for_each(|n| repo.write(&format!("f{n}.c"), format!("int x = {};", n + 5000)));
    for n in [0, 930, 999, 1099] {
        assert_eq!(repo.ranked(&(n + 5000).to_string()), [format!("f{n}.c")]);
    }
}

#[test]
fn test_commands_come_from_manifests() {
    let commands =
        |files: &[(&str, &str)]| Repo::new(files).pack("widget")["project"]["test_commands"].take();
    assert_eq!(
        commands(&[("Cargo.toml", ""), ("go.mod", "")]),
        json!([["cargo", "test"], ["go", "test", "./..."]])
    );
    let package = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"jest\"}}");
    assert_eq!(commands(&[package, ("pnpm-lock.yaml", "")]), json!([["pnpm", "test"]]));
    assert_eq!(
        commands(&[("package.json", "{}"), ("Makefile", "check: all\r\n")]),
        json!([["make", "check"]])
    );
    assert_eq!(
        commands(&[("api/pom.xml", ""), ("api/Widget.java", "class Widget {}")]),
        json!([["mvn", "test", "-f", "api"]])
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn items_are_the_files_own_lines_within_the_budget(
        texts in prop::collection::vec("(fn retry\\(\\) \\{|def |func \\(|retry|é|漢|// |# |\"\"\"|\u{feff}|\\PC| |\n|\n|\r\n){0,300}", 4),
        task in "retry (\"|`|: |Error|a\\.rs|:9|\n|\\PC){0,30}",
        budget in 256_usize..1500,
    ) {
        let files: Vec<_> = ["a.rs", "b.py", "c.md", "d.yml"].into_iter().zip(texts.iter().map(String::as_str)).collect();
        let pack = Repo::new(&files).pack_with(json!({"task": task, "budget_chars": budget}));
        prop_assert!(content(&pack).len() <= budget);
        let mut previous = ("", 0);
        for item in pack["items"].as_array().unwrap() {
            let (path, text) = files.iter().find(|(path, _)| item["path"] == *path).unwrap();
            let [start, end] = ["start_line", "end_line"].map(|key| item[key].as_u64().unwrap() as usize);
            let lines: String = text.split_inclusive('\n').take(end).skip(start - 1).collect();
            prop_assert_eq!(&item["content"], &json!(lines));
            prop_assert!(previous.0 != *path || start > previous.1 + 1);
            previous = (path, end);
        }
    }
}

#[test]
fn a_definition_that_is_looked_up_starts_the_pack() {
    let above: String = (0..20).map(|n| format!("def use{n}():\n    rebate()\n\n")).collect();
    let repo = Repo::new(&[("a.py", &format!("{above}@cache\ndef rebate():\n    pass\n"))]);
    assert_eq!(repo.pack("rebate")["items"][0]["start_line"], 61);
}
