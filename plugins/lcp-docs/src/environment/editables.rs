//! Reads where editable installs point, without running the hooks that they install.

use std::path::{Path, PathBuf};

/// The folders that a `.pth` file adds, by naming them or by a plain `sys.path.append("…")`.
pub fn added_folders<'a>(pth: &'a str, site: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let lines =
        pth.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.filter_map(|line| match line.strip_prefix("import") {
        Some(code) if code.starts_with([' ', '\t']) => {
            let folder = PathBuf::from(strings(code.split_once("sys.path.")?.1).next()?);
            folder.is_absolute().then_some(folder)
        }
        _ => Some(site.join(line)),
    })
}

/// The pairs of module and path in the import hook that setuptools (`MAPPING = {...}`) or
/// editables (`map_module(...)`) wrote.
pub fn mapping(hook: &str) -> Vec<(String, PathBuf)> {
    let lines =
        hook.lines().filter(|line| line.starts_with("MAPPING") || line.contains(".map_module("));
    let quoted: Vec<_> = lines.flat_map(strings).collect();
    quoted.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone().into())).collect()
}

/// The project that a `direct_url.json` says was installed as editable (PEP 610).
pub fn project(record: &str) -> Option<PathBuf> {
    let record: serde_json::Value = serde_json::from_str(record).ok()?;
    record["dir_info"]["editable"].as_bool().filter(|&is_editable| is_editable)?;
    url::Url::parse(record["url"].as_str()?).ok()?.to_file_path().ok()
}

fn strings(code: &str) -> impl Iterator<Item = String> {
    code.split(['\'', '"']).skip(1).step_by(2).map(|text| text.replace(r"\\", r"\"))
}
