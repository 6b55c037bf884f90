//! Writes a new pack's crate.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use include_dir::{Dir, include_dir};

use crate::config::{check_pack_name, pack_key};

/// The example pack is the template, so the template is compiled and tested with the workspace.
const TEMPLATE: &str = include_str!("../../../examples/greeter/src/lib.rs");
const TEMPLATE_NAME: &str = "greeter";

/// The API crate is on no registry, so each new pack carries a copy.
const API_FOLDER: &str = "packhost-plugin-api";
const API_MANIFEST: &str = include_str!("../../../plugin-api/Cargo.toml");
const API_LICENSE: &str = include_str!("../../../LICENSE");
static API_SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../plugin-api/src");

/// In these, `PACK_NAME` stands for the pack's name and `PACK_SNAKE` for it with underscores.
const DOCUMENTS: [(&str, &str); 2] = [
    ("README.md", include_str!("../../templates/README.md")),
    (".github/workflows/release.yml", include_str!("../../templates/release.yml")),
];

/// Leaves room for a tool's own name within the 40 characters that clients take.
const MAX_NAME_LENGTH: usize = 28;

/// A crate of one of these names would hide a crate that it needs.
const TAKEN_NAMES: [&str; 7] = ["alloc", "core", "std", "test", "serde", "schemars", API_FOLDER];

/// Creates `folder`, whole or not at all, and gives the name of the pack in it.
pub fn create(folder: &Path) -> Result<String> {
    let folder = std::path::absolute(folder)?;
    let name = pack_key(&folder.file_name().unwrap_or_default().to_string_lossy());
    check_pack_name(&name).map_err(|problem| anyhow!(problem))?;
    ensure!(name.len() <= MAX_NAME_LENGTH, "shorten `{name}` to {MAX_NAME_LENGTH} characters");
    ensure!(!TAKEN_NAMES.contains(&&*name), "`{name}` is taken by a crate; choose another name");
    ensure!(
        !name.split('-').any(str::is_empty),
        "put single hyphens between the words of `{name}`"
    );
    ensure!(!folder.exists(), "{} already exists; choose another name", folder.display());

    let write = || -> std::io::Result<()> {
        let parent = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(parent)?;
        let staging = tempfile::tempdir_in(parent)?;
        let root = staging.path().join("pack");
        let api = root.join(API_FOLDER);
        fs::create_dir_all(root.join("src"))?;
        fs::create_dir_all(api.join("src"))?;
        fs::write(root.join("Cargo.toml"), manifest(&name))?;
        fs::write(root.join(".gitignore"), "/target\n")?;
        fs::write(root.join("src/lib.rs"), source(&name))?;
        fs::create_dir_all(root.join(".github/workflows"))?;
        for (path, template) in DOCUMENTS {
            let text = template.replace("PACK_SNAKE", &name.replace('-', "_"));
            fs::write(root.join(path), text.replace("PACK_NAME", &name))?;
        }
        fs::write(api.join("Cargo.toml"), API_MANIFEST)?;
        fs::write(api.join("LICENSE"), API_LICENSE)?;
        API_SOURCES.extract(api.join("src"))?;
        fs::rename(root, &folder)
    };
    write().with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(name)
}

fn source(name: &str) -> String {
    let snake = name.replace('-', "_");
    TEMPLATE
        .replace(&format!("{TEMPLATE_NAME}_"), "\0_")
        .replace(TEMPLATE_NAME, name)
        .replace('\0', &snake)
        .replace(&TEMPLATE_NAME.to_uppercase(), &snake.to_uppercase())
}

fn manifest(name: &str) -> String {
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[lib]
crate-type = ["cdylib", "rlib"]

[dependencies]
packhost-plugin-api = {{ path = "{API_FOLDER}" }}
schemars = "1"
serde = {{ version = "1", features = ["derive"] }}

[lints.rust]
unsafe_code = "forbid"

[workspace]
exclude = ["{API_FOLDER}"]
"#
    )
}
