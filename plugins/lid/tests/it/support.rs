use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use packhost_plugin_api::{Harness, Reply};
pub use serde_json::{Value, json};

pub const INDEX: &str = "docs/arrows/index.yaml";
pub const SPECS: &str = "docs/intent/cart/cart-specs.md";
pub const DESIGN: &str = "docs/intent/cart/cart-design.md";
pub const ARROW: &str = "docs/arrows/cart.md";

/// A project in a scratch folder, and a pack that serves it.
pub struct Fixture {
    _dir: tempfile::TempDir,
    pub root: PathBuf,
    pub cache: PathBuf,
    pub harness: Harness,
}

impl Fixture {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        // No folder above the root may make its files tests.
        let root = dunce::canonicalize(dir.path()).unwrap().join("test").join("café shop");
        fs::create_dir_all(&root).unwrap();
        let cache = dir.path().join("cache");
        let harness = Harness::with(lid::pack()).cache_dir(&cache).start();
        let fixture = Self { _dir: dir, root, cache, harness };
        files.iter().for_each(|(path, content)| fixture.write(path, content));
        fixture
    }

    /// The segment `cart`, with these lines as its spec file.
    pub fn cart(specs: &str) -> Self {
        let index =
            "schema_version: 2\narrows:\n  cart:\n    status: MAPPED\n    detail: cart.md\n";
        Self::with(&[(INDEX, index), (ARROW, "# Cart\n"), (SPECS, specs)])
    }

    /// `cart`, with open specs that have these numbers.
    pub fn numbered(numbers: &[&str]) -> Self {
        let line = |number| format!("- [ ] **CART-{number}**: The system shall do {number}.\n");
        Self::cart(&numbers.iter().map(line).collect::<String>())
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Every file's bytes, around the project too.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut waiting, mut files) =
            (vec![self.root.parent().unwrap().to_owned()], BTreeMap::new());
        while let Some(folder) = waiting.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                match path.is_dir() {
                    true => waiting.push(path),
                    false => drop(files.insert(path.clone(), fs::read(path).unwrap_or_default())),
                }
            }
        }
        files
    }

    #[track_caller]
    pub fn call(&self, tool: &str, mut arguments: Value) -> Reply {
        let key = if matches!(tool, "lid_init" | "lid_discover") { "path" } else { "project_root" };
        arguments.as_object_mut().unwrap().entry(key).or_insert(json!(self.root));
        self.harness.call(tool, arguments)
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        let reply = self.call(tool, arguments);
        assert!(!reply.is_error(), "{}", reply.first_text());
        reply.value()
    }

    /// Asserts that a call fails with this opening and changes nothing.
    #[track_caller]
    pub fn refuses(&self, tool: &str, arguments: Value, opening: &str) -> String {
        let before = self.snapshot();
        let reply = self.call(tool, arguments);
        let text = reply.first_text();
        assert!(reply.is_error() && text.starts_with(&format!("error: {opening}")), "{text}");
        assert!(before == self.snapshot(), "files changed");
        text.into()
    }

    pub fn relative(&self, path: &Value) -> String {
        let path = Path::new(path.as_str().unwrap()).strip_prefix(&self.root).unwrap();
        path.to_str().unwrap().replace('\\', "/")
    }

    /// `severity path:line` of each finding of a check, or with its name too for `all`.
    #[track_caller]
    pub fn findings(&self, check: &str) -> Vec<String> {
        let checks: &[&str] = if check == "all" { &[] } else { &[check] };
        let report = self.ok("lid_check", json!({"checks": checks}));
        let describe = |finding: &Value| {
            assert_ne!(finding["remediation"], "");
            let name = if check == "all" {
                format!("{} ", text(&finding["check"]))
            } else {
                String::new()
            };
            format!(
                "{name}{} {}:{}",
                text(&finding["severity"]),
                self.relative(&finding["location"]),
                finding["line"]
            )
        };
        report["findings"].as_array().unwrap().iter().map(describe).collect()
    }

    /// `id status text` of each spec.
    pub fn specs(&self) -> Vec<String> {
        let describe =
            |spec: &Value| ["id", "status", "text"].map(|key| text(&spec[key])).join(" ");
        self.ok("lid_list_specs", json!({})).as_array().unwrap().iter().map(describe).collect()
    }

    pub fn segment(&self, id: &str) -> Value {
        self.ok("lid_get_segment", json!({"segment_id": id, "limit": 9999}))
    }

    pub fn owned(&self, segment: &str) -> Vec<String> {
        column(&self.segment(segment)["specs"], "id")
    }

    /// `path:line kind` of each citation.
    pub fn references(&self, id: &str) -> Vec<String> {
        let describe = |site: &Value| {
            format!("{}:{} {}", self.relative(&site["file"]), site["line"], text(&site["kind"]))
        };
        let sites = self.ok("lid_find_spec_references", json!({"spec_id": id}));
        sites.as_array().unwrap().iter().map(describe).collect()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .args([
                "-c",
                "user.name=Test",
                "-c",
                "user.email=test@example.com",
                "-c",
                "commit.gpgsign=false",
            ])
            .args(arguments)
            .current_dir(&self.root)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Commits everything, and gives the hash.
    pub fn commit(&self) -> String {
        if !self.root.ancestors().take(2).any(|folder| folder.join(".git").exists()) {
            self.git(&["init", "-q", "-b", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "Work"]);
        self.git(&["rev-parse", "HEAD"])
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

pub fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| text(&row[key]).into()).collect()
}

pub const NONE: [&str; 0] = [];
