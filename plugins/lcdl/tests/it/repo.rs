//! A scratch repository, with the pack started on it.

use std::fs;

use packhost_plugin_api::Harness;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Repo {
    pub root: TempDir,
    pub harness: Harness,
}

impl Repo {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let repo = Self { harness: Harness::with(lcdl::pack()).project(root.path()).start(), root };
        files.iter().for_each(|(path, text)| repo.write(path, text));
        repo
    }

    /// A small Python project with tests, docs and settings.
    pub fn shop() -> Self {
        Self::new(&[
            ("pyproject.toml", "[project]\nname = \"shop\"\ndependencies = [\"requests>=2\"]\n"),
            (
                "README.md",
                "# Shop\n\n## Install\n\nInstall it with pip.\n\n## Retries\n\nA failed request is retried.\n",
            ),
            (
                "shop/retry.py",
                "def retry_delay(attempt):\n    \"\"\"Seconds to wait between retries.\"\"\"\n    return 1\n",
            ),
            (
                "shop/client.py",
                "from shop.retry import retry_delay\n\ndef fetch(url):\n    raise OSError(\"upstream closed the connection early\")\n",
            ),
            ("shop/cart.py", "def total(items):\n    return sum(item.price for item in items)\n"),
            ("shop/schema.py", "class Order:\n    \"\"\"The schema of an order.\"\"\"\n"),
            ("shop/migrations/0001.py", "def upgrade():\n    pass\n"),
            ("tests/test_retry.py", "def test_retry_delay():\n    assert retry_delay(1) == 1\n"),
            ("tests/test_cart.py", "def test_total():\n    assert total([]) == 0\n"),
            (".github/workflows/ci.yml", "jobs:\n  check:\n    runs-on: ubuntu-22.04\n"),
        ])
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn pack(&self, task: &str) -> Value {
        self.pack_with(json!({"task": task}))
    }

    pub fn pack_with(&self, arguments: Value) -> Value {
        self.harness.ok("lcdl_build_context_pack", arguments)["data"].take()
    }

    pub fn ranked(&self, task: &str) -> Vec<String> {
        column(&self.pack(task)["ranked_files"], "path")
    }
}

pub fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}
