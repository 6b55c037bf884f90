use repo_files::roles::{Role, is_test, names_file};

fn assert_sorts(judge: fn(&str) -> bool, yes: &str, no: &str) {
    yes.split_whitespace().for_each(|word| assert!(judge(word), "{word}"));
    no.split_whitespace().for_each(|word| assert!(!judge(word), "{word}"));
}

#[test]
fn tests_are_known_by_folder_or_name() {
    assert_sorts(
        is_test,
        "tests/a.py cypress/a.js spec/a.rb testing/a.py test-x.js a_test.go a.spec.ts a.test.d.ts
         cart_spec.rb AppTests/A.swift src/test/A.java CartTest.java main.tftest.hcl conftest.py",
        "latest/a.py src/spec/parser.rs openapi_spec.py TypeSpec.java contest.py tests/README.md
         tsconfig.test.json",
    );
}

#[test]
fn other_files_are_source_docs_or_config() {
    let roles = ["src/a.rs", "docs/conf.py", "README", "Cargo.toml", "Makefile"].map(Role::of);
    assert_eq!(roles, [Role::Source, Role::Docs, Role::Docs, Role::Config, Role::Config]);
}

#[test]
fn a_file_is_told_from_other_dotted_words() {
    assert_sorts(
        names_file,
        "cart.py App.js src/a.xyz .gitignore Dockerfile",
        "os.path and/or Node.js example.com/a.js console.log v1.5 Profile self.config",
    );
}
