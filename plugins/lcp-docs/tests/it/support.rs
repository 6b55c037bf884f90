use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use packhost_plugin_api::{Harness, HarnessBuilder, json};
use serde_json::Value;
use tempfile::TempDir;

/// The machine's interpreter and its version.
static PYTHON: LazyLock<(PathBuf, String)> = LazyLock::new(|| {
    let script = "import os, platform, sys; print(os.path.realpath(sys.executable), platform.python_version())";
    let output = Command::new(if cfg!(windows) { "python" } else { "python3" })
        .args(["-c", script])
        .output()
        .expect("python3 on PATH");
    let line = String::from_utf8(output.stdout).unwrap();
    let (path, version) = line.trim().rsplit_once(' ').unwrap();
    (path.into(), version.into())
});

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// The path with the system's own slashes.
fn tidy(path: &Path) -> PathBuf {
    path.components().collect()
}

/// A working virtual environment.
pub struct Venv {
    pub python: PathBuf,
    pub site: PathBuf,
}

impl Venv {
    pub fn at(prefix: &Path) -> Self {
        let (base, version) = &*PYTHON;
        let config = format!("home = {}\nversion = {version}\n", base.parent().unwrap().display());
        write(&prefix.join("pyvenv.cfg"), config);
        let library = format!("lib/python{}/site-packages", version.rsplit_once('.').unwrap().0);
        let [site, python, activate] = match cfg!(windows) {
            true => ["Lib/site-packages", "Scripts/python.exe", "Scripts/activate.bat"],
            false => [&*library, "bin/python", "bin/activate"],
        }
        .map(|path| tidy(&prefix.join(path)));
        fs::create_dir_all(&site).unwrap();
        write(&activate, format!("VIRTUAL_ENV={}", tidy(prefix).display()));
        #[cfg(unix)]
        std::os::unix::fs::symlink(base, &python).unwrap();
        // There it is a launcher, which the pack never runs.
        #[cfg(windows)]
        write(&python, "");
        Self { python, site }
    }

    pub fn write(&self, files: &[(&str, &str)]) {
        files.iter().for_each(|(path, content)| write(&self.site.join(path), content));
    }

    /// Writes files with the records that an installer keeps.
    pub fn install(&self, name: &str, version: &str, files: &[(&str, &str)]) {
        self.write(files);
        let records = self.site.join(format!("{}-{version}.dist-info", name.replace('-', "_")));
        write(
            &records.join("METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"),
        );
        write(
            &records.join("RECORD"),
            files.iter().map(|(path, _)| format!("{path},,\n")).collect::<String>(),
        );
    }
}

/// A home folder, and a project with a `.venv`.
pub struct World {
    folder: TempDir,
    pub venv: Venv,
}

impl World {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let venv = Venv::at(&folder.path().join("my prôject/.venv"));
        venv.write(files);
        Self { folder, venv }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        tidy(&self.folder.path().join(relative))
    }

    pub fn project(&self) -> PathBuf {
        self.path("my prôject")
    }

    pub fn builder(&self) -> HarnessBuilder {
        let (first, rest) = (PYTHON.0.parent().unwrap().display(), std::env::var("PATH").unwrap());
        let path = format!("{first}{}{rest}", if cfg!(windows) { ';' } else { ':' });
        Harness::with(lcp_docs::pack())
            .project(self.project())
            .env(
                if cfg!(windows) { "USERPROFILE" } else { "HOME" },
                self.path("home").to_str().unwrap(),
            )
            .env("PATH", path)
    }

    pub fn serve(&self, config: Value) -> Docs {
        Docs(self.builder().config(config).start())
    }

    pub fn docs(&self) -> Docs {
        self.serve(json!({}))
    }
}

pub struct Docs(pub Harness);

impl Docs {
    #[track_caller]
    pub fn resolve(&self, name: &str) -> Value {
        self.0.ok("resolve_library", json!({"name": name}))
    }

    /// The `error` object of a call that must fail.
    #[track_caller]
    pub fn error(&self, tool: &str, arguments: Value) -> Value {
        let error =
            serde_json::from_str::<Value>(&self.0.error(tool, arguments)).unwrap()["error"].take();
        assert!(!text(&error["hint"]).is_empty(), "{error}");
        error
    }

    #[track_caller]
    pub fn find(&self, id: &str) -> Option<Value> {
        let library = id.split(['.', ':']).next();
        self.0.ok("get_symbol", json!({"ids": [id], "library": library}))["symbols"].get(0).cloned()
    }

    #[track_caller]
    pub fn get(&self, id: &str) -> Value {
        self.find(id).unwrap_or_else(|| panic!("{id} is not found"))
    }

    /// The verdict on an id that must not be found.
    #[track_caller]
    pub fn miss(&self, id: &str) -> Value {
        let mut answer = self.0.ok("get_symbol", json!({"ids": [id]}));
        assert_eq!(answer["not_found"], json!([id]), "{answer}");
        answer["misses"][id].take()
    }

    #[track_caller]
    pub fn summary(&self, id: &str) -> String {
        text(&self.get(id)["semantics"]["summary"]).into()
    }

    /// A symbol's signatures as Python writes them.
    #[track_caller]
    pub fn signatures(&self, id: &str) -> String {
        let arguments =
            json!({"ids": [id], "library": id.split(['.', ':']).next(), "part": "signatures"});
        text(&self.0.ok("get_symbol", arguments)["symbols"][0]["text"]).trim().into()
    }

    #[track_caller]
    pub fn search(&self, library: &str, query: &str) -> Vec<String> {
        column(
            &self.0.ok("search", json!({"query": query, "library": library, "limit": 100}))["results"],
            "id",
        )
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

#[track_caller]
pub fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| text(&row[key]).into()).collect()
}

#[track_caller]
pub fn assert_says(value: &Value, part: &str) {
    assert!(text(value).contains(part), "{value} lacks {part:?}");
}
