use crate::support::*;

const NUMBERS: [&str; 6] = ["001", "002", "005", "007", "010", "011a"];

#[test]
fn lists_are_read_up_to_the_prose() {
    let project = Fixture::numbered(&NUMBERS);
    for (source, cited, undefined) in [
        ("// @spec CART-001, CART-002", "001 002", ""),
        ("x = 1 # @spec CART-001 @spec CART-005", "001 005", ""),
        ("/** @spec CART-001 — UTF-8, not SHA-256 */", "001", ""),
        ("-- @spec CART-001: as CART-007 says", "001 007", ""),
        ("// @spec CART-001 UTF-8 input", "001", ""),
        ("// @spec CART-001 (why), CART-404", "001", "CART-404"),
        ("// @spec CART-001 through CART-007", "001 002 005 007", ""),
        ("// @spec CART-002..CART-006", "002 005", "CART-006"),
        ("// @spec CART-005–010", "005 007 010", ""),
        ("// @spec CART-001/002/010", "001 002 010", ""),
        (
            " * @spec CART-001,\r\n *   CART-002,\r\n *   CART-404\r\n * CART-005",
            "001 002",
            "CART-404",
        ),
        ("// @spec CART-001, UTF-8", "001", ""),
        ("// @spec CART-001, BUG-1234 too", "001", ""),
        ("// @spec CART-001, TAX-404 rounds it", "001", "TAX-404"),
        ("/* @spec CART-001, */\n/* CART-002 */", "001 002", ""),
        ("// @spec\n//   CART-001, CART-404", "001", "CART-404"),
        ("<!-- @spec CART-011a -->", "011a", ""),
        ("// @spec CART-001, CART-001", "001", ""),
        ("// @spec cart-001", "", "cart-001"),
        ("@spec total(t) :: UTF-8\n@specs CART-001", "", ""),
    ] {
        project.write("src/a.ps1", source);
        let is_cited = |number: &&str| {
            let sites = project.references(&format!("CART-{number}"));
            assert!(sites.len() <= 1);
            sites.iter().any(|_| !source.contains("cart-"))
        };
        assert_eq!(
            NUMBERS.into_iter().filter(is_cited).collect::<Vec<_>>().join(" "),
            cited,
            "{source}"
        );
        let report = project.ok("lid_check", json!({"checks": ["reverse-orphan"]}));
        assert_eq!(column(&report["findings"], "spec").join(" "), undefined, "{source}");
    }
}

#[test]
fn the_kind_follows_the_path_from_the_root() {
    let project = Fixture::numbered(&["001"]);
    let kinds = [
        (".cursor/rules/lid.mdc", "other"),
        (".cursorrules", "other"),
        (".github/scripts/a.sh", "code"),
        (".github/workflows/a.yml", "other"),
        ("AGENTS.md.template", "other"),
        ("AppTests/A.swift", "test"),
        ("README.md", "other"),
        ("a.json", "other"),
        ("app/androidTest/A.kt", "test"),
        ("docs/specs/notes.md", "spec"),
        ("lib/a_spec.rb", "test"),
        ("src/CartTest.java", "test"),
        ("src/__tests__/a.js", "test"),
        ("src/a.e2e.ts", "test"),
        ("src/a.test.ts", "test"),
        ("src/latest.rs", "code"),
        ("src/parse-spec.ts", "code"),
        ("src/reset_tests.rs", "test"),
    ];
    let unseen = ["node_modules/a.js", "examples/x/src/a.rs", ".env", ".git/a"];
    for path in kinds.iter().map(|(path, _)| path).chain(&unseen) {
        project.write(path, "@spec CART-001");
    }
    project.write(".gitignore", "node_modules/\n");
    project.write("examples/x/docs/arrows/index.yaml", "arrows: {}\n");
    assert_eq!(
        project.references("cart-001"),
        kinds.map(|(path, kind)| format!("{path}:1 {kind}"))
    );
    assert_eq!(project.references("no such"), NONE);
}

#[test]
fn rust_tests_inside_a_source_file_are_tests() {
    let project = Fixture::numbered(&["001"]);
    let source = r##"// @spec CART-001
#[cfg(not(test))]
fn code<'a>(_: &'a str) -> char { let _ = "#[test] {"; '{' } // @spec CART-001
#[cfg(test)]
use std::fmt;
// @spec CART-001
fn more() {}
/// @spec CART-001
#[tokio::test]
async fn alone() { r#"}"#; }
#[cfg(test)]
mod tests {
    fn helper() { '}'; } // }
    // @spec CART-001
}
// @spec CART-001
"##;
    project.write("src/a.rs", source);
    let expected = ["1 code", "3 code", "6 code", "8 test", "14 test", "16 code"];
    assert_eq!(project.references("CART-001"), expected.map(|site| format!("src/a.rs:{site}")));
}

#[test]
fn a_file_that_cannot_be_searched_is_reported() {
    let project = Fixture::numbered(&["001"]);
    let utf16 = "\u{feff}# @spec CART-001".encode_utf16().flat_map(u16::to_le_bytes);
    project.write("a.ps1", utf16.collect::<Vec<_>>());
    project.write("latin.c", b"/* caf\xe9 */\n/* @spec CART-001 */");
    assert_eq!(project.findings("unreadable"), ["warning a.ps1:1"]);
    assert_eq!(project.references("CART-001"), ["latin.c:2 code"]);
}
